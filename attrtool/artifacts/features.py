"""The features artifact: a row of numbers an image."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix
from attrtool.artifacts.artifact import Hdf5Artifact
from attrtool.rows import ChosenRows, Rows, SideBySide, blocks


@dataclass(frozen=True)
class Backbone:
    """An encoder of photos, and how a photo is shown to it."""

    name: str  # on the hub, or a folder's absolute path
    size: int  # the side in pixels of the square that it sees
    frame: str = "centre"  # the largest square in the photo's "centre", or the "whole" photo, resized to a square
    revision: str = ""  # the hub's commit, or a digest of the folder's files; empty if unknown

    def fits(self, other: "Backbone") -> bool:
        """Return whether the two give the same features. An unknown revision fits any."""
        known = self.revision and other.revision
        return self == other if known else replace(self, revision="") == replace(other, revision="")

    def __str__(self) -> str:
        return f"{self.name} at {self.size} px" + (" (whole frame)" if self.frame == "whole" else "")


@dataclass
class FeatureMatrix:
    """What one encoder made of the images. Loaded from a file, `values` stays on disk until it is read."""

    values: Matrix | Rows  # (images, the encoder's width)
    backbone: Backbone | None = None  # None for imported rows of unknown origin


@dataclass
class Shard:
    """Part `index` of `count` of one extraction. `listing` is a digest of the whole list of images."""

    index: int
    count: int
    listing: str


@dataclass(kw_only=True)
class Features(Hdf5Artifact):
    """Images as a matrix an encoder, with their labels."""

    kind: ClassVar[str] = "features"
    matrices: list[FeatureMatrix]
    labels: Indices  # (images,) into `classes`; -1 for an image without a class
    classes: list[str]
    images: list[str] | None = None  # each row's file name
    paths: list[str] | None = None  # each row's file as it was given, with its folder
    file_digests: Indices | None = None  # (images,) uint64, of each image file's bytes, and its box
    boxes: Matrix | None = None  # (images, 4) the part of its photo that each row is of; see Images
    groups: list[str] | None = None  # shared by the photos of one burst or specimen; empty for a photo with none
    columns: list[str] | None = None  # names of the columns, where they have any (from `encode`)
    unseen: list[str] = field(default_factory=list)  # a benchmark's own unseen classes
    held_out: Mask | None = None  # (images,) a benchmark's test images, which training leaves out
    skipped: dict[str, list[str]] = field(default_factory=dict)  # unreadable files: "images", "paths" and "causes"
    shard: Shard | None = None

    @property
    def values(self) -> Matrix | Rows:
        """The encoders' matrices side by side, in their order."""
        return SideBySide([part.values for part in self.matrices]) if self.matrices[1:] else self.matrices[0].values

    @property
    def backbones(self) -> list[Backbone]:
        """The encoders, or none if any is unknown."""
        known = [part.backbone for part in self.matrices if part.backbone]
        return known if len(known) == len(self.matrices) else []

    @property
    def names(self) -> Sequence[str | int]:
        """What answers call each image: its file's name, or else its row's number."""
        return self.images or range(len(self.labels))

    @property
    def origin(self) -> str:
        """What a message calls these features."""
        return getattr(self.matrices[0].values, "origin", "") or "features"

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def read(self, rows: slice | Indices = slice(None)) -> Matrix:
        """Return some rows, or all, as float32."""
        return np.asarray(self.values[rows], dtype=np.float32)

    def blocks(self) -> Iterator[tuple[slice, Matrix]]:
        """Yield all rows as float32, a few megabytes at a time, each block with its place."""
        return ((block, self.read(block)) for block in blocks(self.values))

    def sample(self, count: int) -> Indices:
        """Return up to `count` rows, drawn in a way that doesn't depend on their order."""
        return np.argsort(digests_of_rows(self)[0])[:count]

    def take(self, rows: Indices) -> Self:
        """Return these rows as features of their own, without reading them."""
        return replace(
            self,
            matrices=[replace(part, values=ChosenRows(part.values, rows)) for part in self.matrices],
            labels=self.labels[rows],
            images=None if self.images is None else [self.images[row] for row in rows],
            paths=None if self.paths is None else [self.paths[row] for row in rows],
            file_digests=None if self.file_digests is None else self.file_digests[rows],
            boxes=None if self.boxes is None else self.boxes[rows],
            groups=None if self.groups is None else [self.groups[row] for row in rows],
            held_out=None if self.held_out is None else self.held_out[rows],
        )

    def summary(self) -> str:
        source = f" ({named(self.backbones)})" if self.backbones else ""
        classes = len(np.unique(self.labels[self.labels >= 0]))
        return f"{len(self.labels):,} images of {classes:,} classes, {self.width:,} features each{source}"

    def details(self) -> dict[str, Any]:
        return {
            "images": len(self.labels),
            "width": self.width,
            "backbone": named(self.backbones) or None,
            "classes": self.classes,
            "unseen": self.unseen,
            "held_out": 0 if self.held_out is None else int(self.held_out.sum()),
            "skipped": self.skipped.get("images", []),
            "shard": f"{self.shard.index}/{self.shard.count}" if self.shard else None,
        }


def named(backbones: Iterable[Backbone]) -> str:
    """Return encoders as a message names them."""
    return " and ".join(map(str, backbones))


def row_digests(rows: Matrix) -> Indices:
    """Return a 64-bit digest of each row's float32 values, by which a model knows the images it was fitted on."""
    # Stored in models, so the multipliers (SplitMix64 of the column's number) must never change.
    mixed = np.arange(1, rows.shape[1] + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    bits = np.ascontiguousarray(rows, dtype=np.float32).view(np.uint32)
    digests: Indices = np.einsum("ij,j->i", bits ^ (bits >> 16), mixed | np.uint64(1))
    return digests


def digests_of_rows(features: Features) -> list[Indices]:
    """Return every digest that the rows are known by: of their values, and of their files if they came from any."""
    of_values = np.concatenate([np.empty(0, np.uint64), *(row_digests(rows) for _, rows in features.blocks())])
    return [of_values] if features.file_digests is None else [of_values, features.file_digests]
