"""The tfidf artifact: each class's articles as numbers, and the way to read one more."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.artifacts.artifact import Hdf5Artifact
from attrtool.artifacts.sparse import Sparse


@dataclass(kw_only=True)
class Reader:
    """How an article becomes numbers. Fitted on the seen classes alone."""

    language: str
    stop_words: list[str]
    max_words: int  # 0 for the whole article
    weighting: str  # "paper" or "fading" (docs/methods.md)
    terms: list[str]  # stems, sorted
    words: list[str]  # each term's commonest spelling
    idf: dict[str, Vector]  # for each view of words, a value a column; "main" is always there
    pairs: Indices  # the columns of the "pairs" view, as term x looks + look, sorted
    encoder: str | None = None


@dataclass(kw_only=True)
class Descriptions:
    """The articles of some classes, and each class's row in every view of them."""

    texts: list[str]  # all articles
    owners: Indices  # (articles,) the class of each
    words: dict[str, Sparse]  # (classes, columns) each; "main" is the paper's V, with a column a term
    embeddings: dict[str, Matrix] = field(default_factory=dict)  # (classes, the encoder's width) each


@dataclass(kw_only=True)
class TfIdf(Hdf5Artifact):
    """All classes, sorted by name, with their descriptions."""

    kind: ClassVar[str] = "tfidf"
    classes: list[str]
    unseen: Mask  # (classes,)
    withheld: list[str]  # classes that are listed as unseen and have no article
    reader: Reader
    descriptions: Descriptions
    counts: Sparse  # (the seen classes' articles, terms) occurrences in each article's opening, for the topics
    capitalised: Vector  # (terms,) the share of mid-sentence occurrences that start with a capital
    nominal: Vector  # (terms,) the share of occurrences that follow "a", "the" or the like within two words

    def seen_weights(self, terms: Indices) -> Sparse:
        """Return the main view of the seen classes, of (seen classes, these terms)."""
        return self.descriptions.words["main"].take(terms, ~self.unseen)

    def summary(self) -> str:
        return f"{len(self.classes):,} classes ({self.unseen.sum():,} unseen), {len(self.reader.terms):,} terms"

    def details(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "unseen": [name for name, unseen in zip(self.classes, self.unseen, strict=True) if unseen],
            "articles": len(self.descriptions.texts),
            "terms": len(self.reader.terms),
            "views": [*self.descriptions.words, *self.descriptions.embeddings],
            "text_encoder": self.reader.encoder,
        }
