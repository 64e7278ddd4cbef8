"""A sorted folder's photos, which any later photo consults as far as it resembles them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrtool.arrays import Indices, Matrix, spans, unit
from attrtool.methods.folders.neighbours import Index

_NEIGHBOURS = 10
_SAME = 0.999  # at this likeness a photo is taken for the stored one, whose features were rounded
_OWN_SAY = 0.5
_FLOOR = 0.5  # of the usual likeness to a nearest neighbour


@dataclass
class Consulted:
    """The folder's photos that are nearest to some rows, of (rows, neighbours). A row's says add up to less than 1."""

    found: Indices
    says: Matrix

    def recall(self, values: Matrix) -> Matrix:
        """Return the neighbours' values, weighed by their say."""
        recalled = np.empty((len(self.found), values.shape[1]), np.float32)
        for span in spans(len(recalled), 1024):
            recalled[span] = np.einsum("pn,pnc->pc", self.says[span], values[self.found[span]].astype(np.float32))
        return recalled


@dataclass
class Memory:
    """What sorting a folder added to each of its photos."""

    rows: Matrix  # whitened
    logits: Matrix  # (rows, classes) beyond the part that holds for any photo
    floor: float  # a photo that is less alike than this has no say

    @cached_property
    def _index(self) -> Index:
        return Index(unit(self.rows))

    def consult(self, rows: Matrix) -> Consulted:
        found, cosines = self._index.nearest(unit(rows), _NEIGHBOURS)
        # A photo that lies off the axes has a short row, and is like none of the folder's.
        own, theirs = np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9, np.linalg.norm(self.rows[found], axis=2)
        alike = cosines * np.minimum(own, theirs) / np.maximum(own, theirs)
        says = (alike - self.floor).clip(0) / np.maximum(_SAME - alike, 1e-6)
        return Consulted(found, says / (says.sum(axis=1, keepdims=True) + _OWN_SAY))


def floor_of(cosines: Matrix) -> float:
    """Return a memory's floor, given each photo's cosines to its nearest others."""
    return _FLOOR * float(np.median(cosines[:, 0]))
