"""The associations artifact: which class has which attribute."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix
from attrtool.artifacts.artifact import Hdf5Artifact
from attrtool.artifacts.features import Backbone
from attrtool.artifacts.network import Network
from attrtool.artifacts.tfidf import Descriptions, Reader


@dataclass(kw_only=True)
class Text:
    """The articles behind mined associations, and what is needed to read another."""

    reader: Reader
    descriptions: Descriptions
    attribute_terms: Indices  # (attributes,) into the reader's terms


@dataclass(kw_only=True)
class Associations(Hdf5Artifact):
    """A table of classes by attributes, both as a yes or no (the paper's M) and as a strength."""

    kind: ClassVar[str] = "associations"
    classes: list[str]
    attributes: list[str]
    unseen: Mask  # (classes,)
    weights: Matrix  # (classes, attributes) float32, never negative
    present: Mask  # (classes, attributes)
    initial: Mask | None = None  # `present` before optimize-assoc
    stated: Matrix | None = None  # `weights` before a repair
    withheld: list[str] = field(default_factory=list)  # classes that are listed as unseen and have no article
    text: Text | None = None  # None for a table made by people
    joint: Network | None = None  # the joint model of equation 8
    joint_fitted: Indices | None = None  # digests of the images that it was fitted on
    joint_backbones: list[Backbone] = field(default_factory=list)  # of their features

    def without_joint(self) -> Self:
        """Return the associations alone."""
        return replace(self, joint=None, joint_fitted=None, joint_backbones=[])

    def changes(self) -> tuple[Mask, Mask]:
        """Return the entries that optimize-assoc added, and those that it removed."""
        initial = self.present if self.initial is None else self.initial
        return self.present & ~initial, initial & ~self.present

    def summary(self) -> str:
        added, removed = self.changes()
        changed = "" if self.initial is None else f"; {added.sum():,} added, {removed.sum():,} removed"
        return (
            f"{len(self.classes):,} classes ({self.unseen.sum():,} unseen), {len(self.attributes):,} attributes, "
            f"{self.present.sum():,} associations{changed}"
        )

    def details(self) -> dict[str, Any]:
        added, removed = (
            [f"{self.classes[row]}: {self.attributes[column]}" for row, column in np.argwhere(changed)]
            for changed in self.changes()
        )
        return {
            "classes": self.classes,
            "unseen": [name for name, unseen in zip(self.classes, self.unseen, strict=True) if unseen],
            "attributes": self.attributes,
            "associations": int(self.present.sum()),
            "source": "articles" if self.text else "table",
            "added": added,
            "removed": removed,
        }
