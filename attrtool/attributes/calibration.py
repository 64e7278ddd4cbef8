"""Fitting scores to probabilities, and forecasting accuracy, on seen classes that were held out."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from attrtool.arrays import Array, Indices, Matrix, Vector, sigmoid, softmax
from attrtool.artifacts.model import Forecast

# It only keeps the weights finite where held-out images are never mistaken.
_PENALTY = 1e-6


def softmax_weights(
    problems: Sequence[tuple[Array, Indices]], bounds: Sequence[tuple[float | None, float | None]]
) -> Vector:
    """Return the weights of terms that make the true classes likeliest.

    A problem is terms, of (terms, images, classes), with each image's true class.
    """
    images = sum(len(truth) for _, truth in problems)

    def loss(weights: Vector) -> tuple[float, Vector]:
        total, gradient = 0.0, np.zeros(len(weights))
        for terms, truth in problems:
            chances = softmax(np.tensordot(weights.astype(terms.dtype), terms, 1))
            total -= np.log(chances[np.arange(len(truth)), truth]).sum(dtype=float)
            chances[np.arange(len(truth)), truth] -= 1
            gradient += np.tensordot(terms, chances, 2)
        return float(total / images + _PENALTY * weights @ weights), gradient / images + 2 * _PENALTY * weights

    start = np.zeros(len(bounds))
    options = {"maxiter": 100, "ftol": 1e-6}
    weights: Vector = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return weights


def logistic_weights(terms: Matrix, answers: Array, offset: Vector | float = 0.0) -> Vector:
    """Return the weights of terms, of (terms, cases), that best predict yes-or-no answers through a sigmoid."""
    weights, penalty = np.zeros(len(terms)), 1e-5 * len(answers) * np.eye(len(terms))
    for _ in range(12):
        chances = sigmoid(weights @ terms + offset)
        curvature = (terms * (chances * (1 - chances) + 1e-3)) @ terms.T + penalty
        weights -= np.linalg.solve(curvature, terms @ (chances - answers) + penalty @ weights)
    return weights


def forecast(scores: Matrix, truth: Indices, class_folds: Indices, wanted: int) -> Forecast:
    """Return the accuracy to expect among `wanted` classes, or among as many as were held out.

    `scores` is of (images, held-out classes), each class scored as if its fold were unseen. Rivals are drawn from an
    image's own fold first, since the others were fitted on its class. All possible draws are averaged exactly.
    """
    count = min(wanted if wanted > 1 else max(2, int(np.bincount(class_folds).max())), scores.shape[1])
    rows = np.arange(len(truth))
    beaten_by = scores >= scores[rows, truth][:, None]
    beaten_by[rows, truth] = False
    own = class_folds == class_folds[truth][:, None]
    near, near_better, far_better = own.sum(axis=1) - 1, (beaten_by & own).sum(axis=1), (beaten_by & ~own).sum(axis=1)
    enough = near >= count - 1
    pool = np.where(enough, near, scores.shape[1] - 1 - near)
    better, draws = np.where(enough, near_better, far_better), np.where(enough, count - 1, count - 1 - near)
    certain = np.where(enough, 0, near_better)

    def within(top: int) -> float:
        ways = sum(
            special.comb(better, drawn) * special.comb(pool - better, draws - drawn) * (certain + drawn < top)
            for drawn in range(top)
        )
        per_class = np.bincount(truth, ways / special.comb(pool, draws)) / np.bincount(truth)
        return round(100 * float(per_class.mean()), 1)

    return Forecast(top1=within(1), top5=within(5), classes=count)
