"""One space for all encoders, in which photos of a class lie close together."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums, spans, unit
from attrtool.methods.kernel.constants import Constants
from attrtool.methods.ridge import principal_axes, shrinking

_BLOCK_ROWS = 1024


@dataclass
class Space:
    """Centres rows, projects them on their principal axes, and whitens them."""

    scales: Vector  # (width,) by which the encoders vary alike
    centre: Vector  # (width,)
    axes: Matrix  # (width, axes)
    whitening: Matrix  # (axes, axes)

    def project(self, rows: Matrix) -> Matrix:
        """Return points, of (rows, axes), whose products are cosines. What lies off the axes shortens a point."""
        points = np.empty((len(rows), len(self.whitening)), np.float32)
        for span in spans(len(rows), _BLOCK_ROWS):
            centred = rows[span] * self.scales - self.centre
            along = centred @ self.axes
            off = np.sqrt((np.vecdot(centred, centred) - np.vecdot(along, along)).clip(0))
            points[span] = unit(np.c_[along @ self.whitening, off])[:, :-1]
        return points


def fit_space(
    rows: Matrix, widths: Indices, labels: Indices, weights: Vector, classes: int, trust: float, constants: Constants
) -> Space:
    """Return the space of some photos, of (photos, width), in which encoders of these widths lie side by side.

    A label is negative where there is none. The `weights` of a class's photos add up to about 1. The job has
    so many `classes`, of which the photos may show few. `trust` is how far unlabelled neighbours are classmates.
    """
    if not len(rows):
        ones = np.ones(rows.shape[1], np.float32)
        return Space(ones, 0 * ones, 0 * ones[:, None], ones[:1, None])
    # The variance of one more imagined photo keeps the scale of very few photos in bounds.
    variances = np.add.reduceat(rows.var(axis=0), np.cumsum(widths) - widths) + 1 / (4 * len(rows))
    scales = np.repeat(variances**-0.5, widths).astype(np.float32)
    shown = weights.sum()
    shrinkage = constants.centre_shrinkage * (1 - shown / classes)
    centre = (weights @ rows * scales * shown / (shown**2 + shrinkage)).astype(np.float32)
    centred = rows * scales - centre
    axes = np.ascontiguousarray(principal_axes(centred)[0][: constants.axes].T)
    return Space(scales, centre, axes, _whitening(centred @ axes, labels, trust, constants))


def _whitening(points: Matrix, labels: Indices, trust: float, constants: Constants) -> Matrix:
    """Shrink the directions in which classmates differ. Where there are no labels, neighbours stand in for those."""
    labelled, loose = points[labels >= 0], points[labels < 0]
    _, local, counts = np.unique(labels[labels >= 0], return_inverse=True, return_counts=True)
    residuals = labelled - (class_sums(labelled, local, len(counts)) / counts[:, None])[local]
    differences = (loose[:, None] - loose[nearest_others(loose, constants.neighbours)]).reshape(-1, points.shape[1])
    scatter = residuals.T @ residuals + trust * differences.T @ differences / (2 * constants.neighbours)
    allowed = constants.whitening_per_photo * trust * len(loose) + constants.whitening_per_label * (
        len(local) - len(counts)
    )
    return shrinking(scatter, allowed * constants.whitening / (allowed + constants.whitening))


def nearest_others(points: Matrix, count: int) -> Indices:
    """Return each point's nearest others by cosine, of (points, count), in any order. There may be fewer."""
    points, count = unit(points), max(min(count, len(points) - 1), 0)
    found = np.empty((len(points), count), int)
    for span in spans(len(points) if count else 0, _BLOCK_ROWS):
        cosines = points[span] @ points.T
        np.fill_diagonal(cosines[:, span], -np.inf)
        found[span] = np.argpartition(cosines, -count, axis=1)[:, -count:]
    return found
