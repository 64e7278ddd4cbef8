"""Kernel ridge regression from classes' descriptions to their mean features, with leave-out errors in closed form."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from attrtool.arrays import Array, Indices, Mask, Matrix, Vector, spans

_PULL_TO_EVEN = 0.03  # shared among the classes, so it counts most where they are few
_LEAST_RIDGE = 1e-3


@dataclass
class Regression:
    """A fitted regression with a free intercept: a class's prediction is its kernel row x `dual` + `intercept`."""

    targets: Matrix
    precision: Matrix  # the inverse of kernel + ridge, with the constant projected out
    dual: Matrix
    intercept: Vector

    def without(self, group: Indices) -> Matrix:
        """Return the predictions for a group of classes by the regression that was fitted on all the others."""
        errors = np.linalg.solve(self.precision[np.ix_(group, group)], self.dual[group])
        predictions: Matrix = self.targets[group] - errors
        return predictions

    def left_out(self, targets: Matrix, places: Indices, hidden: Mask) -> Matrix:
        """Predict other `targets` at some places, each by the regression fitted without it and the `hidden` places."""
        rows = self.precision[places]
        dual, among = rows @ targets, rows[:, places].astype(float)
        through = np.linalg.solve(among[np.ix_(hidden, hidden)], np.hstack([dual[hidden], among[hidden]]))
        errors, crossed = through[:, : dual.shape[1]], through[:, dual.shape[1] :]
        own = np.diag(among) - (among[hidden] * crossed).sum(axis=0)
        predictions: Matrix = targets[places] - (dual - among[:, hidden] @ errors) / np.where(hidden, 1, own)[:, None]
        predictions[hidden] = targets[places[hidden]] - errors
        return predictions.astype(np.float32)

    def without_pairs(self, one: int, others: Indices) -> tuple[Matrix, Matrix]:
        """Return the predictions for `one` and for each of `others`, by the regressions fitted without that pair."""
        own, shared = self.precision[one, one], self.precision[one, others][:, None]
        theirs = self.precision[others, others][:, None]
        determinant = np.maximum(own * theirs - shared**2, 1e-12)
        return (
            self.targets[one] - (theirs * self.dual[one] - shared * self.dual[others]) / determinant,
            self.targets[others] - (own * self.dual[others] - shared * self.dual[one]) / determinant,
        )


def solve(kernel: Matrix, ridge: float, targets: Matrix) -> Regression:
    """Fit the regression. The kernel's memory is reused, since it is the largest thing that training holds."""
    kernel[np.diag_indices_from(kernel)] += ridge
    factor, invert = linalg.get_lapack_funcs(("potrf", "potri"), (kernel,))
    precision = invert(factor(kernel.T, overwrite_a=True)[0], overwrite_c=True)[0].T  # only the lower triangle
    rows = list(spans(len(precision), 1024))
    for span in rows:
        precision[span, span] += np.tril(precision[span, span], -1).T
        precision[span, span.stop :] = precision[span.stop :, span].T
    sums = precision.sum(axis=1)
    shares = sums / sums.sum()
    for span in rows:
        precision[span] -= np.outer(sums[span], shares)
    return Regression(targets, precision, precision @ targets, shares @ targets)


def leave_one_out_loss(log_weights: Vector, kernels: Array, targets: Matrix) -> tuple[float, Vector]:
    """Return minus the mean cosine between each centred target and its prediction from the others, and the gradient.

    `kernels` is of (views, classes, classes), the last one being the identity that the ridge weighs.
    """
    weights = np.exp(log_weights)
    fitted = solve(np.tensordot(weights, kernels, 1), 0, targets)
    diagonal = np.diag(fitted.precision)[:, None]
    errors = fitted.dual / diagonal
    predicted = targets - errors
    lengths, target_lengths = (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9 for rows in (predicted, targets))
    cosines = (predicted * targets).sum(axis=1, keepdims=True) / lengths / target_lengths

    by_errors = (targets / target_lengths - cosines * predicted / lengths) / lengths / len(targets)
    by_precision = (by_errors / diagonal) @ targets.T - np.diag((by_errors * errors / diagonal).sum(axis=1))
    by_kernel = -fitted.precision @ by_precision @ fitted.precision
    pull = _PULL_TO_EVEN / len(targets) * log_weights
    return float(pull @ log_weights - cosines.mean()), weights * np.tensordot(kernels, by_kernel, 2) + 2 * pull


def tune(kernels: list[Matrix], targets: Matrix) -> tuple[Vector, float]:
    """Return the weights of the kernels, which sum to 1, and the ridge."""
    from scipy import optimize  # slow to import, and explanations need only `solve`

    stacked = np.stack([*kernels, np.eye(len(targets))])
    centred = targets.astype(float) - targets.mean(axis=0)
    if centred.shape[1] > len(centred):  # only the targets' inner products matter
        centred = linalg.qr(centred.T, mode="economic")[1].T
    result = optimize.minimize(
        leave_one_out_loss,
        np.zeros(len(stacked)),
        args=(stacked, centred),
        jac=True,
        method="L-BFGS-B",
        bounds=[(-6, 3)] * len(stacked),
        options={"maxiter": 30, "ftol": 1e-6},
    )
    weights = np.exp(result.x) / np.exp(result.x[:-1]).sum()
    return weights[:-1], max(float(weights[-1]), _LEAST_RIDGE)
