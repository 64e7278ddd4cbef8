"""One space for all encoders, in which photos of a class lie close together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums, spans, unit
from attrtool.methods.folders import shares
from attrtool.methods.folders.neighbours import Index
from attrtool.methods.ridge import shrinking

_WIDTH = 256
_BLOCK_ROWS = 4096
_USUAL_SPREAD = 0.2  # the variance of an encoder's unit rows
_MERIT_POWER, _FEW_PAIRS = 3.0, 4.0
_RARE = 0.5  # a class with less than this share of the mean count weighs less in the centre
_PHOTOS_A_CLASS = 12.2  # a smaller folder is not believed to hold many classes
_RIDGE, _RIDGE_ROWS = 0.8, 400.0  # whitening grows with the photos, up to 400 directions' worth
_PAIRS, _MOST_PAIRED = 3, 8192  # neighbours of each photo, and photos, that show how a class varies
_DOUBT = 1.5  # photos at the centre that are added to each class's mean, so that a lone photo shows variation too


@dataclass
class Axes:
    """The main directions of a job's photos. Encoders count alike, unless labelled photos favour one."""

    scales: Vector  # (encoders,)
    directions: Matrix  # (the encoders' widths together, axes)

    def project(self, matrices: Sequence[Matrix]) -> Matrix:
        """Return each photo's place on the axes, and in one more column its distance from them."""
        points = np.empty((len(matrices[0]), self.directions.shape[1] + 1), np.float32)
        for span in spans(len(points), _BLOCK_ROWS):
            rows = _joined(matrices, self.scales, span)
            along = rows @ self.directions
            points[span] = np.c_[along, np.linalg.norm(rows - along @ self.directions.T, axis=1)]
        return points


@dataclass
class Whitening:
    """Centres projected photos, and shrinks the directions in which photos of one class differ."""

    centre: Vector
    matrix: Matrix

    def apply(self, points: Matrix) -> Matrix:
        """Return rows whose products are cosines. What lies off the axes makes a row shorter than 1."""
        return np.ascontiguousarray(unit(np.c_[(points[:, :-1] - self.centre) @ self.matrix, points[:, -1]])[:, :-1])


def _joined(matrices: Sequence[Matrix], scales: Vector, rows: slice | Indices) -> Matrix:
    parts = [scale * unit(matrix[rows].astype(np.float32)) for matrix, scale in zip(matrices, scales, strict=True)]
    return np.hstack(parts)


def _merits(matrices: Sequence[Matrix], rows: Indices, labels: Indices) -> Vector:
    """Return a factor for each encoder: more than 1 if it keeps the labelled classes further apart than the others."""
    present, local, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(present) < 2 or not (freedom := len(rows) - len(present)):
        return np.ones(len(matrices))
    ratios = []
    for matrix in matrices:
        photos = unit(matrix[rows].astype(np.float32))
        means = class_sums(photos, local, len(present)) / counts[:, None].astype(np.float32)
        ratios.append((photos.var(axis=0).sum() + 1e-3) / (np.square(photos - means[local]).sum() / freedom + 1e-3))
    merits: Vector = np.array(ratios) ** (_MERIT_POWER * freedom / (freedom + _FEW_PAIRS))
    return merits / float(np.sqrt(np.mean(merits**2)))


def fit_axes(matrices: Sequence[Matrix], rows: Indices, labels: Indices) -> Axes:
    """Return the axes of some photos, whose `labels` are negative if they have no class.

    There is a matrix an encoder, of (photos, its width).
    """
    from scipy import linalg

    count, width = len(rows), sum(matrix.shape[1] for matrix in matrices)
    if not count:
        return Axes(np.ones(len(matrices), np.float32), np.zeros((width, 1), np.float32))
    blocks = [rows[span] for span in spans(count, _BLOCK_ROWS)]
    sums = [sum(unit(matrix[block].astype(np.float32)).sum(axis=0) for block in blocks) for matrix in matrices]
    # One imagined photo at a usual distance keeps the scale of very few photos in bounds.
    spreads = np.array([max(count - np.square(total).sum() / count, 0) + _USUAL_SPREAD for total in sums]) / count
    scales = (_merits(matrices, rows[labels >= 0], labels[labels >= 0]) / np.sqrt(len(matrices) * spreads)).astype(
        np.float32
    )
    if count < width:
        joined = _joined(matrices, scales, rows)
        squares, mixes = linalg.eigh(joined.astype(float) @ joined.T, driver="evd")
        directions = unit(mixes[:, squares >= 1e-9 * squares[-1]][:, -_WIDTH:].T @ joined).T
    else:
        scatter = sum((joined := _joined(matrices, scales, block)).T @ joined for block in blocks)
        directions = linalg.eigh(scatter, driver="evd")[1][:, -_WIDTH:]
    return Axes(scales, np.ascontiguousarray(directions, np.float32))


def _neighbour_differences(points: Matrix, unlabelled: Indices) -> Matrix:
    """Return how unlabelled photos differ from their nearest neighbours, which stands in for variation in a class."""
    some = unlabelled[:: 1 + len(unlabelled) // _MOST_PAIRED]
    centre = points[:, :-1].sum(axis=0) / max(len(points), 1)
    found = Index(unit(points[:, :-1] - centre)).nearest_others(some, _PAIRS)[0]
    differences: Matrix = (points[some, None, :-1] - points[found, :-1]).reshape(-1, points.shape[1] - 1)
    return differences / np.float32(np.sqrt(2 * _PAIRS))


@dataclass
class Variation:
    """What the unlabelled photos add to a whitening."""

    scatter: Matrix
    count: float  # the photos that it is worth
    mean: Vector
    classes: float  # about how many classes the photos stand for
    listed: int  # the classes of the job
    points: Matrix  # some of the photos


def variation_of(points: Matrix, unlabelled: Indices, chances: Matrix) -> Variation:
    """Sum up the unlabelled rows of `points`, which have these chances of each class."""
    differences, counts = _neighbour_differences(points, unlabelled), chances.sum(axis=0)
    apparent = counts / max(len(chances), 1)
    density = shares.density(len(chances) / shares.classes_present(apparent))
    # A common class must not draw the centre to itself: photos at the centre have no direction in common.
    worth = chances @ (1 / (counts + _RARE * counts.mean() + 1e-9))
    return Variation(
        scatter=density * differences.T @ differences,
        count=density * len(chances),
        mean=worth @ points[unlabelled, :-1] / (worth.sum() + 1e-9),
        classes=min(shares.most_clusters(apparent), len(counts), len(chances) / _PHOTOS_A_CLASS),
        listed=len(counts),
        points=points[unlabelled[:: 1 + len(unlabelled) // _MOST_PAIRED]],
    )


def fit_whitening(points: Matrix, labels: Indices, folder: Variation) -> Whitening:
    """Return the whitening for labelled points and the folder beside them."""
    present, local, counts = np.unique(labels, return_inverse=True, return_counts=True)
    rows = points[:, :-1]
    means = class_sums(rows, local, len(present)) / counts[:, None].astype(np.float32)
    # The folder stands in for the classes that have no labelled photo.
    others = folder.classes * max(1 - len(present) / folder.listed, 0)
    covered = len(present) + others
    # The mean of one or two classes is no centre for the others, so it is drawn towards the origin.
    centre = ((means.sum(axis=0) + others * folder.mean) * covered / (covered**2 + 1)).astype(np.float32)
    residuals = rows - centre - (counts / (counts + _DOUBT)).astype(np.float32)[local, None] * (means - centre)[local]
    strength = 1 / (_RIDGE / max(len(rows) + folder.count, 1) + 1 / _RIDGE_ROWS)
    return Whitening(centre, shrinking(residuals.T @ residuals + folder.scatter, strength))
