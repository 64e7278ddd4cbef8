"""The photos that a model keeps. Their order, and the calls that they came in, leave no trace."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Features, row_digests

MOST_UNLABELLED = 8192


@dataclass(kw_only=True)
class Shots:
    """The labelled and the unlabelled images that `augment` was given, each in the order of their rows' digests."""

    rows: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float32))  # (shots, width) as they were given
    labels: Indices = field(default_factory=lambda: np.empty(0, int))
    images: list[str] = field(default_factory=list)  # each one's file name, or its row's number where it came from
    digests: Indices = field(default_factory=lambda: np.empty(0, np.uint64))  # of each one's file; 0 if unknown
    unlabelled: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float32))  # (images, width)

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

    def with_unlabelled(self, rows: Matrix) -> Self:
        """Return the shots with more unlabelled images, less any that repeat or have a label."""
        pool = np.concatenate([self.unlabelled.reshape(-1, rows.shape[1]), rows])
        digests, first = np.unique(row_digests(pool), return_index=True)
        return replace(self, unlabelled=pool[first[~np.isin(digests, row_digests(self.rows))][:MOST_UNLABELLED]])
