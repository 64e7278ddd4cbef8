"""Guessing how a class looks from what its words looked like in the classes that have photos."""

from collections.abc import Mapping

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums
from attrtool.methods.kernel.constants import Constants
from attrtool.methods.prototypes import regression
from attrtool.methods.prototypes.similarity import View, blend
from attrtool.methods.ridge import shrinking

FEWEST_TEACHERS, _TUNING_CLASSES = 16, 200


def guessed_looks(
    views: Mapping[str, View], points: Matrix, labels: Indices, classes: int, constants: Constants
) -> tuple[Matrix, Vector]:
    """Return a linear discriminant: directions, of (classes, axes), and offsets. `views` describe the classes.

    A kernel regression takes descriptions to mean points. A class that has photos is guessed from the others, so that
    its photos can tell what a guess is worth.
    """
    teachers, local, counts = np.unique(labels, return_inverse=True, return_counts=True)
    means = class_sums(points, local, len(teachers)) / counts[:, None]
    some = slice(None, None, -(-len(teachers) // _TUNING_CLASSES))
    shares, ridge = regression.tune(
        [view.kernel(teachers[some], teachers[some]) for view in views.values()], means[some]
    )
    kernel = blend(dict(views), dict(zip(views, shares.tolist(), strict=True)), np.arange(classes), teachers)
    fitted = regression.solve(kernel[teachers].astype(float), ridge, means)
    guesses = kernel @ fitted.dual + fitted.intercept
    guesses[teachers] = means - fitted.dual / np.diag(fitted.precision)[:, None]
    guesses -= means.mean(axis=0)
    guesses *= np.clip(np.vdot(guesses[teachers], means) / (np.square(guesses[teachers]).sum() + 1e-12), 0, 2)
    misses = points - guesses[labels]
    metric = shrinking(misses.T @ misses, constants.analogy_whitening)
    directions = (guesses @ metric @ metric.T).astype(np.float32)
    return directions, (-np.vecdot(guesses, directions) / 2).astype(np.float32)
