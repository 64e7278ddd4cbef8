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


def spans(count: int, size: int) -> Iterator[slice]:
    """Cut range(count) into consecutive slices of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
