"""Fitting scores to probabilities, and forecasting accuracy, on seen classes that were held out."""

from collections.abc import Sequence

import numpy as np

from attrtool.arrays import Array, Indices, Matrix, Vector, sigmoid
from attrtool.scorers import Forecast

# It only keeps the scale finite where held-out images are never mistaken.
_PENALTY = 1e-6
_SCALES = (0.1, 2000)


def softmax_scale(problems: Sequence[tuple[Matrix, Indices]]) -> float:
    """Return the factor from scores to logits that makes the true classes likeliest.

    A problem is scores, of (images, classes), with each image's true class.
    """
    from scipy import optimize, special

    def loss(log_scale: float) -> float:
        scale = np.exp(log_scale)
        own = [special.log_softmax(scale * scores, axis=1)[np.arange(len(truth)), truth] for scores, truth in problems]
        return float(_PENALTY * scale**2 - np.concatenate(own).mean())

    return float(np.exp(optimize.minimize_scalar(loss, bounds=np.log(_SCALES)).x))


def logistic_weights(terms: Matrix, answers: Array, offset: Vector | float = 0.0) -> Vector:
    """Return the weights of terms, of (terms, cases), that best predict yes-or-no answers through a sigmoid."""
    weights, penalty = np.zeros(len(terms)), 1e-5 * len(answers) * np.eye(len(terms))
    for _ in range(12):
        chances = sigmoid(weights @ terms + offset)
        curvature = (terms * (chances * (1 - chances) + 1e-3)) @ terms.T + penalty
        weights -= np.linalg.solve(curvature, terms @ (chances - answers) + penalty @ weights)
    return weights


def forecast(better: Indices, rivals: Indices, labels: Indices, wanted: int) -> Forecast:
    """Return the accuracy to expect among `wanted` classes, or among as many as were held out.

    `better` counts, for each image, how many of its `rivals` beat its own class. All draws of rivals are averaged.
    """
    from scipy import special

    draws = min(wanted - 1, int(rivals.min()))
    local = np.unique(labels, return_inverse=True)[1]

    def within(top: int) -> Vector:
        ways = sum(special.comb(better, k) * special.comb(rivals - better, draws - k) for k in range(top))
        per_class: Vector = 100 * np.bincount(local, ways / special.comb(rivals, draws)) / np.bincount(local)
        return per_class

    first = within(1)
    margin = 2 * first.std() * np.sqrt(1 / (draws + 1) + 1 / len(first))
    top1, top5, margin = (round(float(value), 1) for value in (first.mean(), within(5).mean(), margin))
    return Forecast(top1=top1, top5=top5, classes=draws + 1, margin=margin)
