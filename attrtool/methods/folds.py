"""Seen classes set aside to stand in for unseen ones, with a sample of their images."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices

_FOLDS, _LARGEST_FOLD, _SAMPLE_ROWS = 3, 200, 4000


@dataclass
class Folds:
    """Disjoint groups of classes, and some rows of each class."""

    groups: list[Indices]
    rows: Indices  # into the training data, a class after another
    labels: Indices  # of those rows
    fold: Indices  # of those rows

    def take(self, rows: Indices) -> "Folds":
        """Return these places among the rows, without any later fold."""
        return Folds(self.groups[: self.fold[rows].max() + 1], self.rows[rows], self.labels[rows], self.fold[rows])


def draw(classes: Indices, labels: Indices, seed: int) -> Folds:
    """Deal `classes` into folds. `labels` gives each image's class."""
    rng = np.random.default_rng(seed)
    dealt = rng.permutation(classes)[: _FOLDS * _LARGEST_FOLD]
    groups = [np.sort(dealt[fold::_FOLDS]) for fold in range(min(_FOLDS, len(dealt)))]
    order = np.argsort(labels, kind="stable")
    starts = np.searchsorted(labels[order], np.arange(labels.max() + 2))
    picked = [
        np.concatenate([rng.permutation(order[starts[c] : starts[c + 1]])[: _SAMPLE_ROWS // len(dealt)] for c in group])
        for group in groups
    ]
    rows = np.concatenate(picked)
    return Folds(groups, rows, labels[rows], np.repeat(np.arange(len(groups)), [len(part) for part in picked]))
