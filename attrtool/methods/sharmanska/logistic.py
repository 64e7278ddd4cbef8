"""Sharmanska's attribute predictor: L2 logistic regression for all attributes at once, cross-validated over classes."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import linalg, optimize

from attrtool.arrays import Indices, Mask, Matrix, Vector, sigmoid
from attrtool.artifacts.features import Features
from attrtool.methods.folds import Folds
from attrtool.methods.space import Scaling, standardised
from attrtool.model import Model
from attrtool.scorers import Detector

log = logging.getLogger(__name__)

Batches = Callable[[], Iterable[tuple[Matrix, Indices]]]

_STRENGTHS = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 3e-3, 1e-3, 1e-4)
_KEPT_VALUES = 2**27
_CURVATURE = 0.15


@dataclass(kw_only=True)
class LogisticDetector(Detector):
    """Attribute logits as a linear function of standardised features."""

    kind: ClassVar[str] = "logistic"
    predictor: ClassVar[str] = "logistic"
    scaling: Scaling
    weights: Matrix  # (width, attributes)
    bias: Vector

    def reader(self, model: Model, device: str) -> Callable[[Matrix], Matrix]:
        return lambda rows: sigmoid(standardised(self.scaling, rows) @ self.weights + self.bias)


def loss(parameters: Matrix, batches: Batches, present: Mask, strength: float) -> tuple[float, Matrix]:
    """Return the images' mean cross entropy plus strength / 2 x the squared weights, and its gradient.

    `parameters` is of (width + 1, attributes), with the bias last.
    """
    weights, bias = parameters[:-1].astype(np.float32), parameters[-1].astype(np.float32)
    total, gradient, images = 0.0, np.zeros_like(parameters), 0
    for rows, labels in batches():
        logits, wanted = rows @ weights + bias, present[labels]
        total += (np.log1p(np.exp(-np.abs(logits))) + logits.clip(0) - logits * wanted).sum(dtype=float)
        errors = sigmoid(logits) - wanted
        gradient[:-1] += rows.T @ errors
        gradient[-1] += errors.sum(axis=0)
        images += len(rows)
    gradient /= images
    gradient[:-1] += strength * parameters[:-1]
    return total / images + strength / 2 * float((parameters[:-1] ** 2).sum()), gradient


class _Solver:
    """L-BFGS in coordinates where the loss is nearly round, so that a few passes over the images are enough."""

    def __init__(self, correlation: Matrix, strength: float, present: Mask) -> None:
        curvature = linalg.block_diag(_CURVATURE * correlation + strength * np.eye(len(correlation)), _CURVATURE)
        self.factor = linalg.cholesky(curvature.astype(np.float32), check_finite=False)
        self.strength, self.present = strength, present

    def _divide(self, values: Matrix, transposed: bool = False) -> Matrix:
        solved = linalg.solve_triangular(self.factor, values.astype(np.float32), trans=transposed, check_finite=False)
        return np.asarray(solved, float)

    def solve(self, start: Matrix, batches: Batches, tolerance: float) -> Matrix:
        def rounded(step: Vector) -> tuple[float, Vector]:
            value, gradient = loss(
                start + self._divide(step.reshape(start.shape)), batches, self.present, self.strength
            )
            return value, self._divide(gradient, transposed=True).ravel()

        options = {"ftol": tolerance, "maxiter": 200, "maxcor": 5}
        step = optimize.minimize(rounded, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x
        solution: Matrix = start + self._divide(step.reshape(start.shape))
        return solution


def fit(
    features: Features,
    labels: Indices,
    present: Mask,
    space: Scaling,
    covariance: Matrix,
    folds: Folds,
    strength: float | None,
) -> tuple[LogisticDetector, Matrix]:
    """Return the predictor, and the sample's probabilities from predictors that were fitted without each row's fold.

    The strength falls for as long as the attributes' AUC on held-out classes rises, unless it is given.
    """
    fold_of = np.full(len(present) + 1, len(folds.groups))
    fold_of[-1] = -1
    for fold, group in enumerate(folds.groups):
        fold_of[group] = fold
    parts = [_batches(features, labels, fold_of[labels] == fold, space) for fold in range(len(folds.groups) + 1)]

    def without(fold: int) -> Batches:
        return lambda: (batch for other, part in enumerate(parts) if other != fold for batch in part())

    correlation = covariance / space.deviation / space.deviation[:, None]
    sample = standardised(space, features.read(folds.rows))
    rates = (present[labels[labels >= 0]].sum(axis=0) + 0.5) / ((labels >= 0).sum() + 1)
    solutions = [np.vstack([np.zeros((features.width, len(rates))), np.log(rates / (1 - rates))])] * len(folds.groups)
    best = None
    for tried in (strength,) if strength else _STRENGTHS:
        solver = _Solver(correlation, tried, present)
        solutions = [solver.solve(start, without(fold), 1e-3) for fold, start in enumerate(solutions)]
        logits = np.concatenate([sample[folds.fold == fold] @ w[:-1] + w[-1] for fold, w in enumerate(solutions)])
        area = np.mean(
            [_mean_area(logits[folds.fold == f], present[folds.labels[folds.fold == f]]) for f in range(len(solutions))]
        )
        log.debug("strength %g: held-out AUC %.4f", tried, area)
        if best and area < best[0]:
            break
        best = area, solver, np.mean(solutions, axis=0), logits
    assert best
    _, solver, start, logits = best
    solution = solver.solve(start, without(-1), 1e-5).astype(np.float32)
    return LogisticDetector(scaling=space, weights=solution[:-1], bias=solution[-1]), sigmoid(logits)


def _mean_area(scores: Matrix, positive: Mask) -> float:
    """Return the mean area under the ROC curve of the columns that have both answers."""
    count = positive.sum(axis=0)
    pairs = count * (len(positive) - count)
    ordered = (scores.argsort(axis=0).argsort(axis=0) * positive).sum(axis=0) - count * (count - 1) / 2
    return float((ordered[pairs > 0] / pairs[pairs > 0]).mean()) if pairs.any() else 0.5


def _batches(features: Features, labels: Indices, chosen: Mask, space: Scaling) -> Batches:
    """Return a way to go through some rows again and again: from memory, unless the features are large."""
    some, labels_of_some = features.take(np.flatnonzero(chosen)), labels[chosen]

    def read() -> Iterable[tuple[Matrix, Indices]]:
        return ((standardised(space, rows), labels_of_some[block]) for block, rows in some.blocks())

    if len(labels) * features.width > _KEPT_VALUES:
        return read
    kept = list(read())
    return lambda: kept
