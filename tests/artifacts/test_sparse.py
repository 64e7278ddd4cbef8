import numpy as np
from scipy.sparse import csr_array

from attrtool.artifacts.sparse import Sparse


def test_parts_are_those_of_the_array():
    rng = np.random.default_rng(0)
    values = rng.random((9, 7)) * (rng.random((9, 7)) < 0.3)
    values[[0, 8]] = 0
    matrix, columns, rows = Sparse.of(csr_array(values)), np.array([5, 0, 3]), np.arange(9) % 3 != 1
    np.testing.assert_array_equal(matrix.take(columns).dense(), values[:, columns])
    np.testing.assert_array_equal(matrix.take(columns, rows).csr().toarray(), values[rows][:, columns])
    np.testing.assert_array_equal(matrix.column_counts(), (values > 0).sum(axis=0))
