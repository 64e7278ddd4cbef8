"""The photos that a model keeps. Their order, and the calls that they came in, leave no trace."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Features, row_digests
from attrtool.rows import ChosenRows, Rows, StackedRows, blocks

NONE = "(none)"  # the class of a photo that shows none of the classes
_HELD_VALUES = 2**27  # more unlabelled rows than hold so many values stay in their files


@dataclass(kw_only=True)
class Shots:
    """The labelled and the unlabelled images that a model keeps, each in the order of their rows' digests."""

    rows: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float32))  # (shots, width) as they were given
    labels: Indices = field(default_factory=lambda: np.empty(0, int))  # -1 for none of the classes
    images: list[str] = field(default_factory=list)  # each one's file name, or its row's number where it came from
    digests: Indices = field(default_factory=lambda: np.empty(0, np.uint64))  # of each one's file; 0 if unknown
    unlabelled: Matrix | Rows = field(default_factory=lambda: np.empty((0, 0), np.float32))  # (images, width)

    def __bool__(self) -> bool:
        return bool(len(self.rows) or len(self.unlabelled))

    def take(self, shots: Indices) -> Self:
        """Return these labelled shots, and all unlabelled images."""
        own = {name: getattr(self, name)[shots] for name in ("rows", "labels", "digests")}
        return replace(self, images=[self.images[shot] for shot in shots], **own)

    def followed_by(self, features: Features, labels: Indices) -> Self:
        """Return the shots, and after them these images with their rows in the model's classes."""
        digests = np.zeros(len(labels), np.uint64) if features.file_digests is None else features.file_digests
        return replace(
            self,
            rows=np.concatenate([self.rows.reshape(-1, features.width), features.read()]),
            labels=np.concatenate([self.labels, labels]),
            images=[*self.images, *map(str, features.names)],
            digests=np.concatenate([self.digests, digests]),
        )

    def of_classes(self) -> Self:
        """Return the shots without those that show none of the classes."""
        return self.take(np.flatnonzero(self.labels >= 0))

    def with_unlabelled(self, rows: Matrix | Rows, most: int | None) -> Self:
        """Return the shots with more unlabelled images, less any that repeat or have a label.

        Of more than `most`, those with the smallest digests stay: a random sample that doesn't depend on their order.
        """
        if not (parts := [part for part in (self.unlabelled, rows) if len(part)]):
            return self
        pool = StackedRows(parts) if parts[1:] else parts[0]
        if not most and len(pool) * pool.shape[1] <= _HELD_VALUES:
            pool = pool[:]  # so that they are read once, for their digests and for keeping
        digests, first = np.unique(np.concatenate([row_digests(pool[b]) for b in blocks(pool)]), return_index=True)
        kept = ChosenRows(pool, first[~np.isin(digests, row_digests(self.rows))][:most])
        is_small = most or len(kept) * kept.shape[1] <= _HELD_VALUES
        return replace(self, unlabelled=kept[:].astype(np.float32, copy=False) if is_small else kept)
