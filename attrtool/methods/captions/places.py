"""Where in a photo a class or a phrase is, from the embeddings of the photo's patches."""

import numpy as np
from scipy import ndimage
from scipy.special import log_softmax

from attrtool.arrays import Array, Matrix, Vector

_SOFTER = 0.4  # a patch shows less than a photo, so its logits are scaled down
_BLUR = 1.0  # patches
_CLASS_LEVEL, _PHRASE_LEVEL = 0.55, 0.7  # a region's edge, on the way from a map's median to its peak
_FAINT = 8.0  # the deviation of a patch's bytes at which it counts half
_OFF_THE_CLASS = 0.25  # what a phrase counts for where its class is not


def class_maps(patches: Array, classes: Matrix, rivals: Matrix, scale: float) -> Array:
    """Return each patch's log-probability of each class, of (down, across, classes).

    `patches` is (down, across, width). The `rivals` take the patches that show none of the classes.
    """
    maps: Array = log_softmax(_SOFTER * scale * patches @ np.concatenate([classes, rivals]).T, axis=-1)
    return maps[..., : len(classes)]


def class_region(class_map: Matrix, details: Matrix) -> Vector:
    """Return the left, top, right and bottom of a class, as shares of the frame. `details` is from `detail`."""
    return _strongest(_heights(class_map, details), _CLASS_LEVEL)


def detail(square: Array, shape: tuple[int, ...]) -> Matrix:
    """Return how far each patch of a frame's (size, size, 3) bytes is from blank, between 0 and 1.

    The encoder keeps what it knows of the whole photo in blank patches, which therefore match every text.
    """
    side = len(square) // shape[0]
    tiles = square[: side * shape[0], : side * shape[1]].reshape(shape[0], side, shape[1], side, 3)
    variances: Matrix = tiles.var(axis=(1, 3)).mean(axis=-1)
    return variances / (variances + _FAINT**2)


def phrase_region(patches: Array, direction: Vector, class_map: Matrix, details: Matrix) -> Vector:
    """Return the same for a phrase, which is sought above all on its class."""
    on_class = _OFF_THE_CLASS + (1 - _OFF_THE_CLASS) * _heights(class_map, details)
    return _strongest(_heights(patches @ direction, details) * on_class, _PHRASE_LEVEL)


def _heights(values: Matrix, details: Matrix) -> Matrix:
    """Return a map blurred, with blank patches at its median, at 0 up to there and at 1 at its peak."""
    blurred = ndimage.gaussian_filter((values - np.median(values)) * details, _BLUR, mode="nearest")
    above: Matrix = (blurred - np.median(blurred)).clip(0)
    return above / (above.max() or 1)


def _strongest(heights: Matrix, level: float) -> Vector:
    """Return the box around the largest hill that rises above a share of the highest."""
    hills, count = ndimage.label(heights >= level * heights.max())
    down, across = ndimage.find_objects(hills)[np.argmax(ndimage.sum(heights, hills, range(1, count + 1)))]
    box: Vector = np.array([across.start, down.start, across.stop, down.stop]) / np.tile(heights.shape[::-1], 2)
    return box
