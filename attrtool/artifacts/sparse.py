"""A sparse matrix as it is stored."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from attrtool.arrays import Array, Indices, Mask, Matrix


@dataclass
class Sparse:
    """Compressed sparse rows, under SciPy's names. Picking parts needs no SciPy, whose import is slow."""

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

    @property
    def height(self) -> int:
        return len(self.indptr) - 1

    @property
    def rows(self) -> Indices:
        """The row of each entry."""
        return np.repeat(np.arange(self.height), np.diff(self.indptr))

    def column_counts(self) -> Indices:
        """Return the number of entries in each column."""
        return np.bincount(self.indices, minlength=self.columns)

    def take(self, columns: Indices, rows: Mask | None = None) -> "Sparse":
        """Return these distinct columns, of some rows or of all."""
        rows = np.ones(self.height, bool) if rows is None else rows
        places = np.full(self.columns, -1)
        places[columns] = np.arange(len(columns))
        owners, places = self.rows, places[self.indices]
        kept = (places >= 0) & rows[owners]
        ends = np.bincount(owners[kept], minlength=self.height)[rows].cumsum()
        return Sparse(self.data[kept], places[kept], np.append(0, ends), len(columns))

    def row(self, row: int) -> "Sparse":
        """Return one row as a matrix."""
        start, end = self.indptr[row : row + 2]
        return Sparse(self.data[start:end], self.indices[start:end], np.array([0, end - start]), self.columns)

    def dense(self) -> Matrix:
        """Return the matrix as an array."""
        values = np.zeros((self.height, self.columns), self.data.dtype)
        values[self.rows, self.indices] = self.data
        return values

    def csr(self) -> Any:
        """Return the matrix as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=(self.height, self.columns))
