"""Guessing how a class looks from what its words looked like in the classes that have photos."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.methods.prototypes import regression
from attrtool.methods.prototypes.similarity import View, blend

_FEWEST_TEACHERS, _TUNING_CLASSES = 16, 200


@dataclass
class Analogy:
    """A kernel regression from descriptions to mean photos, tuned on the classes that have photos."""

    teachers: Indices
    kernel: Matrix  # (classes, teachers)
    ridge: float

    def guesses(self, means: Matrix, counts: Indices) -> Matrix:
        """Return each class's mean as the other classes predict it, scaled by how well such predictions hold."""
        used = np.flatnonzero(counts[self.teachers])
        teachers, kernel = self.teachers[used], self.kernel[:, used]
        fitted = regression.solve(kernel[teachers].astype(float), self.ridge, means[teachers].astype(float))
        guesses = kernel @ fitted.dual + fitted.intercept
        guesses[teachers] = fitted.targets - fitted.dual / np.diag(fitted.precision)[:, None]
        guesses -= fitted.targets.mean(axis=0)
        slope = np.vdot(guesses[teachers], fitted.targets) / (np.square(guesses[teachers]).sum() + 1e-12)
        scaled: Matrix = (np.clip(slope, 0, 2) * guesses).astype(np.float32)
        return scaled


def fit_analogy(views: Mapping[str, View], means: Matrix, counts: Indices) -> Analogy | None:
    """Return the regression, or None where too few classes have photos to learn it from."""
    teachers = np.flatnonzero(counts)
    if not views or len(teachers) < _FEWEST_TEACHERS:
        return None
    some = teachers[:: -(-len(teachers) // _TUNING_CLASSES)]
    shares, ridge = regression.tune([view.kernel(some, some) for view in views.values()], means[some])
    weights = dict(zip(views, shares.tolist(), strict=True))
    return Analogy(teachers, blend(dict(views), weights, np.arange(len(counts)), teachers), ridge)
