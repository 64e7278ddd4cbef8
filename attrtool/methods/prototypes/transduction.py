"""Learning from an unlabelled batch, by sorting it as a folder."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Mask, Matrix, Vector, sigmoid, softmax, unit
from attrtool.methods.folders import graph
from attrtool.methods.folders.memory import Memory, floor_of
from attrtool.methods.folders.neighbours import Index
from attrtool.methods.folders.sorting import Sorting, sort_folder

MOST_IMAGES = 8192
_SHARE_STEPS = 30
_USUAL_IMAGES = 5  # imagined ones, at the usual share
_TRUST, _HALF_TRUST_IMAGES = 3.0, 10.0  # a class's share of the batch counts for this many photos at most


@dataclass
class Batch:
    """A sorted batch."""

    sorting: Sorting
    memory: Memory
    favour: Vector  # what each class's logit gained from the batch's share of unseen classes

    def logits(self, rows: Matrix, alone: Matrix) -> Matrix:
        """Return the logits of whitened rows, in the batch or not, given those that they have `alone`."""
        rows = unit(rows)
        recalled = self.memory.consult(rows).recall(self.memory.logits)
        return self.sorting.of_any_photo(rows, alone + self.favour) + recalled

    def evidence(self, rows: Matrix) -> tuple[Matrix, Vector]:
        """Return the sums and counts of labelled photos that the batch's whitened rows are worth."""
        chances = softmax(self.sorting.logits)
        counts = chances.sum(axis=0)
        trust = _TRUST * self.sorting.trust / (counts + _HALF_TRUST_IMAGES)
        return trust[:, None] * (chances.T @ rows), trust * counts


def adapt(rows: Matrix, alone: Matrix, unseen: Mask) -> Batch:
    """Sort whitened rows, which have these logits alone. It first estimates the share of the classes in `unseen`."""
    rows, favour = unit(rows), unseen * np.float32(_unseen_shift(alone, unseen))
    found, cosines = Index(rows).nearest_others(np.arange(len(rows)), graph.NEIGHBOURS)
    sorting = sort_folder(rows, alone + favour, np.full(len(rows), -1), found, cosines)
    return Batch(sorting, Memory(rows, sorting.remainders(rows, alone + favour), floor_of(cosines)), favour)


def _unseen_shift(logits: Matrix, unseen: Mask) -> float:
    """Return what to add to the unseen classes' logits, for their share of the images.

    Their share is found by expectation maximisation (Saerens et al. 2002). Without it, seen classes take whole clusters
    of a batch that has none of their images.
    """
    usual, shift = float(unseen.mean()), 0.0
    if usual in (0, 1):
        return shift
    odds = np.logaddexp.reduce(logits[:, unseen], axis=1) - np.logaddexp.reduce(logits[:, ~unseen], axis=1)
    for _ in range(_SHARE_STEPS):
        share = (sigmoid(odds.astype(float) + shift).sum() + _USUAL_IMAGES * usual) / (len(odds) + _USUAL_IMAGES)
        shift = np.log(share / (1 - share) * (1 - usual) / usual)
    return float(shift)
