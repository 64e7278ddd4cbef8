"""The associations artifact: which class has which attribute."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, padded
from attrtool.artifacts.artifact import Hdf5Artifact
from attrtool.artifacts.features import Backbone
from attrtool.artifacts.network import Network
from attrtool.artifacts.tfidf import Credit, Descriptions, Reader


@dataclass(kw_only=True)
class Text:
    """The articles behind mined associations, and what is needed to read another."""

    reader: Reader
    descriptions: Descriptions  # whose views of words hold only what counts
    attribute_terms: Indices  # (attributes,) into the reader's terms; -1 for a phrase
    phrases: list[str] = field(default_factory=list)  # (attributes,) the phrase of an article that gives each
    background: Mask = field(default_factory=lambda: np.empty(0, bool))  # (attributes,) words that are never reasons
    sought: list[str] = field(default_factory=list)  # phrases that the user named, looked for in every sentence
    other_words_count: bool = True  # in the views, though they are no attributes
    is_open: bool = False  # a new class brings its own phrases,
    struck_out: list[str] = field(default_factory=list)  # except these,
    excluded: list[str] = field(default_factory=list)  # and those that have one of these words or phrases

    @cached_property
    def columns(self) -> dict[str, int]:
        """The attribute of each phrase."""
        return {phrase: column for column, phrase in enumerate(self.phrases)}

    def phrases_of(self, row: int) -> list[tuple[int, int, str]]:
        """Return the attribute, the article and the sentence of each phrase of a class that is an attribute."""
        found, texts = self.descriptions.found, self.descriptions.texts
        return [
            (self.columns[found.phrases[place]], article, texts[article][slice(*found.spans[place])])
            for place in np.flatnonzero(self.descriptions.owners[found.articles] == row)
            if found.phrases[place] in self.columns
            for article in [int(found.articles[place])]
        ]


@dataclass(frozen=True)
class Mention:
    """A phrase of a class's description that is an attribute."""

    attribute: int
    phrase: str  # the attribute's name
    sentence: str  # verbatim
    credit: Credit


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

    @property
    def phrases(self) -> Mask:
        """The attributes that are phrases, and not words or columns of a table."""
        return self.text.attribute_terms < 0 if self.text else np.zeros(len(self.attributes), bool)

    @property
    def background(self) -> Mask:
        """The words that count in the default score but are never given as reasons."""
        return padded(self.text.background if self.text else np.empty(0, bool), len(self.attributes))

    @property
    def named_words(self) -> Mask:
        """The attributes that are neither phrases nor background: the chosen words, or all columns of a table."""
        return ~(self.phrases | self.background)

    def mentions(self, row: int) -> list[Mention]:
        """Return a class's distinct phrases in reading order, after those that the user named."""
        first: dict[int, Mention] = {}
        if text := self.text:
            for column, article, sentence in text.phrases_of(row):
                credit = text.descriptions.credit(article)
                first.setdefault(column, Mention(column, self.attributes[column], sentence, credit))
        return list(first.values())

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
