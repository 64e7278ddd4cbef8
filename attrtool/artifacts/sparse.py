"""A sparse matrix as it is stored."""

from dataclasses import dataclass
from typing import Any, Self

from attrtool.arrays import Array, Indices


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

    def csr(self) -> Any:
        """Return the matrix as a `scipy.sparse.csr_array`."""
        from scipy.sparse import csr_array

        return csr_array((self.data, self.indices, self.indptr), shape=(len(self.indptr) - 1, self.columns))
