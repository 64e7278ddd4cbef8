"""Kernel ridge regression on landmarks (Nyström's approximation), with each photo's prediction from the others."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Matrix, Vector

_JITTER = 1e-3  # copies among the landmarks would make their kernel singular


@dataclass
class Kernel:
    """(exp(sharpness x cosine) - 1), scaled to 1 between copies, from any point to each landmark."""

    landmarks: Matrix  # (landmarks, axes)
    sharpness: float

    def __call__(self, points: Matrix) -> Matrix:
        return self.of_cosines(points @ self.landmarks.T)

    def of_cosines(self, cosines: Matrix) -> Matrix:
        values: Matrix = np.float32(self.sharpness) * cosines
        np.expm1(values, out=values)
        values /= np.float32(np.expm1(self.sharpness))
        return values


class Ridge:
    """The regression on some points, for any targets. A point's `precision` is 1 over the variance of its target."""

    def __init__(self, kernel: Kernel, points: Matrix, precisions: Vector) -> None:
        self._precisions = precisions.astype(np.float32)[:, None]
        to_features = _inverse_root(kernel(kernel.landmarks), _JITTER)
        features = kernel(points) @ to_features
        features *= np.sqrt(self._precisions)
        to_basis = _inverse_root(features.T @ features, 1)
        # In this basis, the hat matrix of the weighted targets is basis @ basis.T.
        self._basis, self._to_landmarks = features @ to_basis, to_features @ to_basis
        self.leverages = np.vecdot(self._basis, self._basis).clip(max=1 - _JITTER)[:, None]

    def coefficients(self, targets: Matrix) -> Matrix:
        """Return (landmarks, columns), whose product with a point's kernel values is its prediction."""
        coefficients: Matrix = self._to_landmarks @ (self._basis.T @ (np.sqrt(self._precisions) * targets))
        return coefficients

    def from_others(self, targets: Matrix) -> Matrix:
        """Return each point's prediction, less the part that is due to its own target."""
        roots = np.sqrt(self._precisions)
        predictions: Matrix = self._basis @ (self._basis.T @ (roots * targets)) / roots - self.leverages * targets
        return predictions

    def held_out(self, targets: Matrix) -> Matrix:
        """Return each point's prediction by the regression that was fitted without it."""
        predictions: Matrix = self.from_others(targets) / (1 - self.leverages)
        return predictions


def _inverse_root(gram: Matrix, ridge: float) -> Matrix:
    """Return R, for which R @ R.T is the inverse of the matrix with `ridge` added to its diagonal."""
    from scipy import linalg

    factor = linalg.cholesky(gram + ridge * np.eye(len(gram), dtype=np.float32), check_finite=False)
    inverse: Matrix = linalg.lapack.strtri(factor)[0]
    return inverse
