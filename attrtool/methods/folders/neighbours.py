"""Finding the rows that are most like others."""

from functools import cached_property
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Matrix, spans

_MOST_EXACT = 16_384
_CELL_ROWS = 256
_GROUP = 16
_BLOCK_PRODUCTS, _BLOCK_QUERIES = 2**22, 16_384


class Index:
    """Rows to search by their product with a query: all of them if they are few, else those in the nearest cells."""

    def __init__(self, rows: Matrix, cells_searched: int = 5) -> None:
        self.rows, self._cells_searched = np.ascontiguousarray(rows, np.float32), cells_searched

    def nearest(self, queries: Matrix, count: int) -> tuple[Indices, Matrix]:
        """Return the nearest rows and their products, of (queries, count), best first. There may be fewer rows."""
        count = min(count, len(self.rows))
        found, products = np.zeros((len(queries), count), int), np.zeros((len(queries), count), np.float32)
        if len(self.rows) > _MOST_EXACT:
            nearness, cells = self._cells.quantizer.search(queries, self._cells_searched)
            order = np.argsort(cells[:, 0])  # queries of one cell read the same rows, which stay in the CPU's cache
            for some in (order[span] for span in spans(len(order), _BLOCK_QUERIES)):
                near = queries[some], count, cells[some], nearness[some]
                products[some], found[some] = self._cells.search_preassigned(*near)
            return found.clip(0), products.clip(-1)  # a place that the cells can't fill is as far as can be
        for span in spans(len(queries) if count else 0, _BLOCK_PRODUCTS // max(len(self.rows), 1)):
            block = queries[span] @ self.rows.T
            some = _columns_of_largest(block, count)
            found[span] = np.take_along_axis(some, np.argsort(-np.take_along_axis(block, some, 1), axis=1), 1)
            products[span] = np.take_along_axis(block, found[span], 1)
        return found, products

    def nearest_others(self, own: Indices, count: int) -> tuple[Indices, Matrix]:
        """Return the same for some of the rows themselves, each leaving itself out."""
        found, products = self.nearest(self.rows[own], count + 1)
        others = np.argsort(found == own[:, None], axis=1, kind="stable")[:, :-1]
        return np.take_along_axis(found, others, 1), np.take_along_axis(products, others, 1)

    @cached_property
    def _cells(self) -> Any:
        import faiss

        cells = min(len(self.rows) // _CELL_ROWS, 2 * int(np.sqrt(len(self.rows))))
        index: Any = faiss.index_factory(self.rows.shape[1], f"IVF{cells},Flat", faiss.METRIC_INNER_PRODUCT)
        index.cp.niter, index.cp.max_points_per_centroid, index.nprobe = 6, 48, self._cells_searched
        index.train(self.rows)
        index.add(self.rows)
        return index


def _columns_of_largest(values: Matrix, count: int) -> Indices:
    """Return the columns of each row's largest values, in any order.

    They lie in the `count` groups of columns with the largest maxima, and a maximum is far quicker to find than a rank.
    """
    rows, width = values.shape
    if (groups := width // _GROUP) < 8 * count:
        return np.argpartition(values, -count, axis=1)[:, -count:]
    best = _columns_of_largest(values[:, : groups * _GROUP].reshape(rows, _GROUP, groups).max(axis=1), count)
    members = (best[:, :, None] + groups * np.arange(_GROUP)).reshape(rows, -1)
    columns = np.hstack([members, np.tile(np.arange(groups * _GROUP, width), (rows, 1))])
    return np.take_along_axis(columns, _columns_of_largest(np.take_along_axis(values, columns, 1), count), 1)
