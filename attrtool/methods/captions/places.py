"""Where in a photo a class or a phrase may be, from the embeddings of the photo's patches.

A box is the left, top, right and bottom of a place, as shares of the frame.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import log_softmax

from attrtool.arrays import Array, Mask, Matrix, Vector

_SOFTER = 0.4  # a patch shows less than a photo, so its logits are scaled down
_BLUR = 1.0  # patches
_CLASS_LEVEL, _PHRASE_LEVEL = 0.55, 0.7  # a region's edge, on the way from a map's median to its peak
_SHOULDER_LEVEL = 0.85  # the same for a hill that joins a higher one above that level
_LOWEST_HILL, _MOST_HILLS = 0.3, 4
_FAINT = 8.0  # the deviation of a patch's bytes at which it counts half
_OFF_THE_CLASS = 0.25  # what a phrase counts for where its class is not


class Hill(NamedTuple):
    """A place where a class's map rises."""

    patches: Mask  # (down, across)
    size: float  # its height times the area of its box

    @property
    def box(self) -> Vector:
        return _box(self.patches)


def class_maps(patches: Array, classes: Matrix, rivals: Matrix, scale: float) -> Array:
    """Return each patch's log-probability of each class, of (down, across, classes).

    `patches` is (down, across, width). The `rivals` take the patches that show none of the classes.
    """
    maps: Array = log_softmax(_SOFTER * scale * patches @ np.concatenate([classes, rivals]).T, axis=-1)
    return maps[..., : len(classes)]


def detail(square: Array, shape: tuple[int, ...]) -> Matrix:
    """Return how far each patch of a frame's (size, size, 3) bytes is from blank, between 0 and 1.

    The encoder keeps what it knows of the whole photo in blank patches, which therefore match every text.
    """
    side = len(square) // shape[0]
    tiles = square[: side * shape[0], : side * shape[1]].reshape(shape[0], side, shape[1], side, 3)
    variances: Matrix = tiles.var(axis=(1, 3)).mean(axis=-1)
    return variances / (variances + _FAINT**2)


def hills(class_map: Matrix, details: Matrix) -> list[Hill]:
    """Return a few places where a class may be, the largest first. A flat map gives the whole frame."""
    heights, found = _heights(class_map, details), []
    peaks = np.flatnonzero((heights == ndimage.maximum_filter(heights, 3)) & (heights >= _LOWEST_HILL))
    for peak in peaks:
        height = heights.flat[peak]
        for level in _CLASS_LEVEL, _SHOULDER_LEVEL:
            parts = ndimage.label(heights >= level * height)[0]
            own = parts == parts.flat[peak]
            if np.where(own, heights, 0).argmax() == peak:
                left, top, right, bottom = _box(own)
                found.append(Hill(own, float(height * (right - left) * (bottom - top))))
                break
    return sorted(found, key=lambda hill: -hill.size)[:_MOST_HILLS] or [Hill(np.ones_like(heights, bool), 1.0)]


def phrase_region(patches: Array, direction: Vector, on_class: Hill, details: Matrix) -> Vector:
    """Return the box of a phrase, which is sought above all on its class."""
    nearness = ndimage.gaussian_filter(on_class.patches.astype(float), _BLUR, mode="nearest")
    weights = _OFF_THE_CLASS + (1 - _OFF_THE_CLASS) * nearness / nearness.max()
    heights = _heights(patches @ direction, details) * weights
    parts, count = ndimage.label(heights >= _PHRASE_LEVEL * heights.max())
    return _box(parts == 1 + np.argmax(ndimage.sum(heights, parts, range(1, count + 1))))


def _heights(values: Matrix, details: Matrix) -> Matrix:
    """Return a map blurred, with blank patches at its median, at 0 up to there and at 1 at its peak."""
    blurred = ndimage.gaussian_filter((values - np.median(values)) * details, _BLUR, mode="nearest")
    above: Matrix = (blurred - np.median(blurred)).clip(0)
    return above / (above.max() or 1)


def _box(patches: Mask) -> Vector:
    down, across = ndimage.find_objects(patches.astype(int))[0]
    box: Vector = np.array([across.start, down.start, across.stop, down.stop]) / np.tile(patches.shape[::-1], 2)
    return box
