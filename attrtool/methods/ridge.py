"""Linear ridge regression between classes, with its strength chosen by leaving each class out."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Matrix, Vector

_STRENGTHS = (0.03, 0.1, 0.3, 1.0, 3.0, 10.0)


def principal_axes(rows: Matrix) -> tuple[Matrix, Vector]:
    """Return the axes of uncentred rows, of (axes, width), and the sum of squares along each, descending."""
    rows = rows.astype(float)
    wide = len(rows) < rows.shape[1]
    squares, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    kept = np.flatnonzero(squares > 1e-10 * squares[-1])[::-1]
    axes = vectors[:, kept].T @ rows / np.sqrt(squares[kept])[:, None] if wide else vectors[:, kept].T
    return axes.astype(np.float32), squares[kept].astype(np.float32)


def shrinking(scatter: Matrix, strength: float) -> Matrix:
    """Return a map that shrinks each direction that holds more than about 1 / `strength` of a scatter."""
    from scipy import linalg

    factor = linalg.cholesky(np.eye(len(scatter)) + strength * scatter / (np.trace(scatter) + 1e-9), check_finite=False)
    inverse: Matrix = linalg.lapack.dtrtri(factor)[0].astype(np.float32)
    return inverse


@dataclass
class Ridge:
    """A fitted regression, and each training row's prediction from all the others."""

    weights: Matrix  # (inputs, outputs)
    input_mean: Vector
    left_out: Matrix


def fit(inputs: Matrix, outputs: Matrix, least: float = 0.0) -> Ridge:
    """Regress rows of outputs on rows of inputs. `least` is added to each strength that is tried."""
    input_mean, output_mean = (rows.mean(axis=0, dtype=np.float32) for rows in (inputs, outputs))
    centred, targets = inputs - input_mean, outputs - output_mean
    axes, squares = principal_axes(centred)
    scores = centred @ axes.T
    products = scores.T @ targets

    def errors(strength: float) -> Matrix:
        shrunk = scores / (squares + strength)
        leverage = (shrunk * scores).sum(axis=1, keepdims=True) + 1 / len(inputs)
        left_out: Matrix = (targets - shrunk @ products) / np.maximum(1 - leverage, 1e-6)
        return left_out

    typical = float(squares.sum()) / max(1, len(squares))
    best = min((least + share * typical for share in _STRENGTHS), key=lambda strength: (errors(strength) ** 2).sum())
    return Ridge(axes.T @ (products / (squares + best)[:, None]), input_mean, outputs - errors(best))
