"""What the review needs of a work folder and of its model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.pages.classes import Description
from attrtool.pages.photos import Photo

Record = dict[str, Any]  # as `predict --explain` prints it
Labels = Mapping[int, str]  # a class's name, or NONE, by photo


class Opinion(Protocol):
    """What the model makes of the photos to sort, once it has learned from some labels."""

    classes: list[str]
    best: Indices  # (photos,) into `classes`
    scores: Vector  # (photos,) the probability of the best class
    unknown: Vector  # (photos,) the probability of none of the classes
    verdicts: list[str]

    def worth_asking(self, count: int, eligible: Mask) -> Indices:
        """Return at most `count` of the eligible photos, those whose labels would teach most first."""

    def explain(self, photo: int, top: int, regions: bool = False) -> Record:
        """Return a photo's likeliest classes with their reasons. Finding their `regions` runs an encoder."""

    def write_spreadsheet(self, path: Path) -> None:
        """Write a row for each photo."""

    def save(self) -> Path:
        """Bring the work folder's own spreadsheet up to date, and return its path."""

    def sort_into(self, folder: Path) -> None:
        """Link or copy each photo into the folder of its class."""


class Job(Protocol):
    """The photos of a work folder. Those to sort come first, and then those that came with a class."""

    folder: Path
    classes: list[str]
    photos: list[Photo]
    names: list[str]  # of each photo, as the user gave it
    examples: dict[int, str]  # the photos that came with a class
    groups: list[str]  # of each photo to sort: its table's `group`, or empty
    features: list[Matrix]  # an encoder's (photos to sort, width)

    def describe(self, name: str) -> Description:
        """Return a class's description, which is empty for a class known by its name alone."""

    def digest(self, photo: int) -> int | None:
        """Return the digest that a photo to sort had when it was encoded, if that is known."""

    def learn(self, labels: Labels) -> Opinion:
        """Fit the model on these labels, in place of any earlier ones."""
