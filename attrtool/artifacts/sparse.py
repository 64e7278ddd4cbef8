"""A sparse matrix as it is stored."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from attrtool.arrays import Array, Indices, Matrix


@dataclass
class Sparse:
    """Compressed sparse rows, under SciPy's names. Importing SciPy waits until someone computes with them."""

    data: Array
    indices: Indices
    indptr: Indices
    columns: int

    @classmethod
    def of(cls, matrix: Any) -> Self:
        """Wrap any SciPy sparse matrix."""
        rows = matrix.tocsr()
        rows.sort_indices()
        return cls(rows.data, rows.indices, rows.indptr, int(rows.shape[1]))

    def dense(self, columns: Indices) -> Matrix:
        """Return these distinct columns as an array."""
        places = np.full(self.columns, -1)
        places[columns] = np.arange(len(columns))
        rows, places = np.repeat(np.arange(len(self.indptr) - 1), np.diff(self.indptr)), places[self.indices]
        values = np.zeros((len(self.indptr) - 1, len(columns)), self.data.dtype)
        values[rows[places >= 0], places[places >= 0]] = self.data[places >= 0]
        return values

    def csr(self) -> Any:
        """Return the matrix as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=(len(self.indptr) - 1, self.columns))
