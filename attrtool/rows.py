"""Matrices that are read on demand, so that features need not fit in memory."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Matrix, spans

BLOCK_VALUES = 2**22


class Rows:
    """A matrix that is read by a slice or by an array of row numbers. Subclasses say from where."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]
    origin = ""  # the file that they are in, for messages

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        raise NotImplementedError


def blocks(matrix: Matrix | Rows) -> Iterator[slice]:
    """Cut a matrix's rows into slices of a few megabytes."""
    return spans(len(matrix), max(1, BLOCK_VALUES // max(1, matrix.shape[1])))


class ChosenRows(Rows):
    """Some rows of another matrix."""

    def __init__(self, source: Matrix | Rows, chosen: Indices) -> None:
        self.source, self.chosen = source, chosen
        self.origin = getattr(source, "origin", "")
        self.shape, self.dtype = (len(chosen), source.shape[1]), source.dtype

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        return self.source[self.chosen[rows]]


class SideBySide(Rows):
    """The columns of several matrices of one height."""

    def __init__(self, parts: Sequence[Matrix | Rows]) -> None:
        self.parts = parts
        self.shape = (len(parts[0]), sum(part.shape[1] for part in parts))
        self.dtype = np.result_type(*(part.dtype for part in parts))

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        return np.hstack([part[rows] for part in self.parts])


class StackedRows(Rows):
    """The rows of several matrices of one width."""

    def __init__(self, parts: Sequence[Matrix | Rows]) -> None:
        self.parts = parts
        self.starts = np.cumsum([0, *(len(part) for part in parts)])
        self.shape = (int(self.starts[-1]), parts[0].shape[1])
        self.dtype = np.result_type(*(part.dtype for part in parts))

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        wanted = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        owners = np.searchsorted(self.starts, wanted, side="right") - 1
        found = np.empty((len(wanted), self.shape[1]), self.dtype)
        for owner in np.unique(owners):
            found[owners == owner] = self.parts[owner][wanted[owners == owner] - self.starts[owner]]
        return found
