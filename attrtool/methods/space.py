"""Preparing features: histograms, standardisation, and whitening by how images vary within a class."""

from dataclasses import dataclass, replace

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, Matrix, Vector, class_sums, unit
from attrtool.artifacts.features import Features, row_digests
from attrtool.errors import AttrtoolError
from attrtool.rows import blocks

_SHRINKAGE = 1.0
# Few images say little of how features vary. These stand in: so many images whose features all vary alike,
_EVEN_IMAGES = 20
_USUAL_IMAGES, _USUAL_WITHIN = 2, 0.6  # and so many with this share of their variance within a class


@dataclass(kw_only=True)
class Scaling:
    """What standardises features, as learned from the seen classes."""

    histogram: str  # "none"; "sum" makes each row sum to 1; "root" then takes square roots
    mean: Vector
    deviation: Vector


@dataclass(kw_only=True)
class Space(Scaling):
    """What whitens them."""

    whitening: Matrix  # (width, width) from centred rows to those whose shrunk within-class covariance is I
    radius: float  # the typical length of a whitened row
    noise: float  # the within-class variance of a whitened feature

    @property
    def scaling(self) -> Scaling:
        return Scaling(histogram=self.histogram, mean=self.mean, deviation=self.deviation)


def as_histograms(rows: Matrix, kind: str) -> Matrix:
    """Return the rows as `Scaling.histogram` says."""
    if kind == "none":
        return rows
    sizes = np.abs(rows)
    sizes /= np.maximum(sizes.sum(axis=1, keepdims=True), 1e-12)
    return np.copysign(np.sqrt(sizes, out=sizes) if kind == "root" else sizes, rows, out=sizes)


def standardised(space: Scaling, rows: Matrix) -> Matrix:
    """Return rows with mean 0 and deviation 1 in each feature, over the seen classes."""
    scaled: Matrix = (as_histograms(rows, space.histogram) - space.mean) / space.deviation
    return scaled


def whitened(space: Space, rows: Matrix) -> Matrix:
    """Return whitened rows, each of length `space.radius`."""
    return unit((as_histograms(rows, space.histogram) - space.mean) @ space.whitening) * np.float32(space.radius)


def choose_histogram(choice: str, rows: Matrix, labels: Indices) -> str:
    """Settle the choices `auto` and `counts` on a sample of the training rows. Any other stands as it is."""
    if choice not in ("auto", "counts"):
        return choice
    if rows.min() < 0:
        return "none"
    if choice == "counts":
        return "sum" if np.array_equal(rows, rows.round()) else "none"
    classes = np.unique(labels, return_inverse=True)[1]

    def nearest_mean_accuracy(kind: str) -> float:
        prepared: Matrix = as_histograms(rows, kind)
        prepared = unit((prepared - prepared.mean(axis=0)) / (prepared.std(axis=0) + 1e-12))
        means = unit(class_sums(prepared[::2], classes[::2], classes.max() + 1))
        return float(((prepared[1::2] @ means.T).argmax(axis=1) == classes[1::2]).mean())

    return max(("none", "root"), key=nearest_mean_accuracy)


@dataclass
class Moments:
    """All that the closed forms need of the training images."""

    histogram: str
    counts: Indices  # (classes,)
    means: Matrix  # (classes, width)
    within: Matrix  # (width, width) the pooled covariance within classes
    digests: Indices  # sorted, of the rows and their files

    def centre(self) -> Vector:
        centre: Vector = np.average(self.means, axis=0, weights=self.counts)
        return centre

    def freedom(self) -> int:
        """Return the degrees of freedom within classes."""
        return int(self.counts.sum() - np.count_nonzero(self.counts))

    def between(self) -> Vector:
        """Return each feature's variance between classes."""
        variance: Vector = np.average((self.means - self.centre()) ** 2, axis=0, weights=self.counts)
        return variance

    def tells_classes_apart(self) -> bool:
        return bool(self.between().sum() > 1e-10 * (self.between().sum() + np.trace(self.within)))

    def without(self, rows: Matrix, labels: Indices, dropped: Indices) -> "Moments":
        """Return the moments without some of the rows that were measured, and without the `dropped` classes."""
        offsets = (as_histograms(rows, self.histogram) - self.means[labels]).astype(np.float32)
        counts = self.counts - np.bincount(labels, minlength=len(self.counts))
        shifts = class_sums(offsets, labels, len(counts)) / np.maximum(counts, 1)[:, None]
        lost = np.concatenate([offsets, (shifts * np.sqrt(counts)[:, None])[np.unique(labels)]], dtype=np.float32)
        rest = replace(self, counts=counts, means=self.means - shifts)
        rest.within = (self.within * self.freedom() - lost.T @ lost) * (min(rest.freedom(), 1) / max(rest.freedom(), 1))
        counts[dropped] = 0
        return rest

    def covariance(self) -> Matrix:
        """Return the covariance of all images."""
        spread = ((self.means - self.centre()) * np.sqrt(self.counts / self.counts.sum())[:, None])[self.counts > 0]
        total: Matrix = self.within + spread.T @ spread
        return total


def measure(features: Features, labels: Indices, classes: int, histogram: str) -> Moments:
    """Read the rows whose label is not -1, once and a block at a time."""
    used = np.flatnonzero(labels >= 0)
    training, labels = features.take(used), labels[used]
    sums, scatter = np.zeros((classes, features.width)), np.zeros((features.width, features.width))
    digests, origin = [], as_histograms(training.read(slice(256)), histogram).mean(axis=0)
    pieces = list(blocks(training.values))
    for block in progress.track(pieces, "reading features", len(pieces), "block"):
        rows = training.read(block)
        if not np.isfinite(rows).all():
            row = used[block][np.isfinite(rows).all(axis=1).argmin()]
            raise AttrtoolError(f"row {row} of the features (counted from 0) holds NaN or infinity")
        digests.append(row_digests(rows))
        rows = as_histograms(rows, histogram) - origin  # near the mean, so that float32 loses little
        scatter += rows.T @ rows
        present, local = np.unique(labels[block], return_inverse=True)
        sums[present] += class_sums(rows, local, len(present))
    counts = np.bincount(labels, minlength=classes)
    means = sums / np.maximum(counts, 1)[:, None]
    within = (scatter - sums[counts > 0].T @ means[counts > 0]) / max(1, len(used) - int(np.count_nonzero(counts)))
    digests += [] if training.file_digests is None else [training.file_digests]
    return Moments(histogram, counts, means + origin, within, np.unique(np.concatenate(digests)))


def fit(moments: Moments) -> tuple[Space, Matrix]:
    """Return the space, and each class's mean in it. A class without images is at the origin."""
    from scipy import linalg

    if not moments.tells_classes_apart():
        raise AttrtoolError("the features don't tell the seen classes apart: their means are all the same")
    seen, centre, freedom, width = moments.counts > 0, moments.centre(), moments.freedom(), len(moments.within)
    variance = moments.between() + np.diag(moments.within).clip(0)
    deviation = np.sqrt(np.where(variance > 1e-12 * variance.max(), variance, variance.max()))
    scale = np.sqrt(
        deviation**2 + (np.median(deviation) ** 2 - deviation**2) / (1 + moments.counts.sum() / _EVEN_IMAGES)
    )
    within = moments.within / scale / scale[:, None] * (freedom / (freedom + _USUAL_IMAGES))
    usual = _USUAL_WITHIN * np.mean(variance / scale**2) * _USUAL_IMAGES / (freedom + _USUAL_IMAGES)
    ridge = max(_SHRINKAGE * (np.trace(within) / width + usual), 0.01)
    within[np.diag_indices(width)] += ridge
    inverse = linalg.lapack.dtrtri(linalg.cholesky(within, overwrite_a=True, check_finite=False), overwrite_c=True)[0]
    # The whitening flatters the rows that it was fitted on. This is the variance of one that was left out.
    inside = 1 - ridge * (inverse**2).sum() / width
    noise = inside / max(1 - inside * width / freedom, inside) if freedom > _USUAL_IMAGES * 4 else 1.0
    noise = max(noise, 0.01)
    whitening = np.ascontiguousarray(inverse / scale[:, None], np.float32)
    means = np.zeros(moments.means.shape, np.float32)
    means[seen] = (moments.means[seen] - centre).astype(np.float32) @ whitening
    # A mean of few images holds some of their noise, and lies nearer to the centre of few classes than a new one would.
    spread = (means[seen] ** 2).sum(axis=1) * (seen.sum() + 1) / (seen.sum() - 1) - noise * width / moments.counts[seen]
    space = Space(
        histogram=moments.histogram,
        mean=centre.astype(np.float32),
        deviation=deviation.astype(np.float32),
        whitening=whitening,
        radius=float(np.sqrt(noise * width + max(spread.mean(), 0))),
        noise=float(noise),
    )
    return space, means
