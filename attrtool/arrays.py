"""Names for array types, and the row operations that every layer needs."""

from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = NDArray[Any]  # floats, two dimensions
Vector: TypeAlias = NDArray[Any]  # floats, one dimension
Indices: TypeAlias = NDArray[Any]  # integers
Mask: TypeAlias = NDArray[Any]  # booleans


def unit(rows: Matrix) -> Matrix:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    scaled: Matrix = rows / np.maximum(lengths, 1e-12)
    return scaled


def padded(rows: Array, count: int) -> Array:
    """Return a copy that has `count` rows, the new ones zero."""
    return np.concatenate([rows, np.zeros((count - len(rows), *rows.shape[1:]), rows.dtype)])


def spans(count: int, size: int) -> Iterator[slice]:
    """Cut range(count) into consecutive slices of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def xlogx(values: Array) -> Array:
    """Return x log x, which is 0 at 0. NumPy's vectorised log makes it several times faster than SciPy's xlogy."""
    logs: Array = np.maximum(values, 1e-300)
    np.log(logs, out=logs)
    logs *= values
    return logs


def sigmoid(logits: Array) -> Array:
    """Return 1 / (1 + exp(-x)), without overflow."""
    values: Array = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return values


def softmax(logits: Matrix) -> Matrix:
    """Return each row as probabilities."""
    # The floor keeps clear of denormal numbers, which are very slow.
    values: Matrix = np.exp(np.maximum(logits - logits.max(axis=-1, keepdims=True), -60))
    values /= values.sum(axis=-1, keepdims=True)
    return values


def class_sums(rows: Matrix, labels: Indices, classes: int) -> Matrix:
    """Return the sum of each class's rows, of (classes, width)."""
    from scipy.sparse import csc_array

    members = csc_array((np.ones(len(labels), rows.dtype), labels, np.arange(len(labels) + 1)), (classes, len(labels)))
    return np.asarray(members @ rows)
