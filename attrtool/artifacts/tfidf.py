"""The tfidf artifact: each class's articles as numbers, and the way to read one more."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.artifacts.artifact import Hdf5Artifact
from attrtool.artifacts.sparse import Sparse

ARTICLE_COLUMNS = ("texts", "titles", "urls", "licences", "matches")  # what `Descriptions` lists of each article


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
    stemmer: str = "nltk"  # or "pystemmer", whose newer rules differ for about one word in 500
    encoder: str | None = None
    encoder_revision: str = ""  # without one, a text is the plain mean of its tokens
    reads_phrases: bool = False  # it finds the phrases about looks, and skips the words that an article denies

    @cached_property
    def term_numbers(self) -> dict[str, int]:
        """Each term's place in `terms`."""
        return {term: number for number, term in enumerate(self.terms)}


@dataclass
class FoundPhrases:
    """Phrases with the sentences that they came from. The arrays have an entry for each phrase of each article."""

    phrases: list[str] = field(default_factory=list)
    articles: Indices = field(default_factory=lambda: np.empty(0, int))
    spans: Indices = field(default_factory=lambda: np.empty((0, 2), int))  # the sentence's start and end in its article

    @classmethod
    def of(cls, texts: Sequence[str], found: Sequence[tuple[int, str, str]]) -> "FoundPhrases":
        """Take the number of a text, a phrase and its verbatim sentence, for each."""
        starts = np.array([texts[article].index(sentence) for article, _, sentence in found], int)
        ends = starts + np.array([len(sentence) for _, _, sentence in found], int)
        articles = np.array([article for article, _, _ in found], int)
        return cls([phrase for _, phrase, _ in found], articles, np.stack([starts, ends], axis=1))

    def followed_by(self, later: "FoundPhrases") -> "FoundPhrases":
        """Return these and more of the same articles."""
        articles, spans = np.concatenate([self.articles, later.articles]), np.concatenate([self.spans, later.spans])
        return FoundPhrases(self.phrases + later.phrases, articles, spans)

    def renumbered(self, numbers: Indices) -> "FoundPhrases":
        """Return them with a new number for each article. Those of an article whose number is -1 are left out."""
        kept = np.flatnonzero(numbers[self.articles] >= 0)
        return FoundPhrases([self.phrases[place] for place in kept], numbers[self.articles[kept]], self.spans[kept])


@dataclass(frozen=True)
class Credit:
    """Where an article came from. What is not known is empty."""

    title: str
    url: str
    licence: str


@dataclass(kw_only=True)
class Descriptions:
    """The articles of some classes, and each class's row in every view of them."""

    texts: list[str]  # all articles
    owners: Indices  # (articles,) the class of each
    words: dict[str, Sparse]  # (classes, columns) each; "main" is the paper's V, with a column a term
    embeddings: dict[str, Matrix] = field(default_factory=dict)  # (classes, the encoder's width) each
    found: FoundPhrases = field(default_factory=FoundPhrases)
    names: list[str] = field(default_factory=list)  # (classes,) as prose would write each; empty where not known
    titles: list[str] = field(default_factory=list)  # (articles,) like the next three
    urls: list[str] = field(default_factory=list)
    licences: list[str] = field(default_factory=list)
    matches: list[str] = field(default_factory=list)  # "name" where the text is only its class's name

    def __post_init__(self) -> None:
        self.names = self.names + [""] * (self.words["main"].height - len(self.names))
        for column in ARTICLE_COLUMNS:
            setattr(self, column, getattr(self, column) or [""] * len(self.texts))

    def credit(self, article: int) -> Credit:
        """Return what must travel with a quotation from one of `texts`."""
        return Credit(self.titles[article], self.urls[article], self.licences[article])

    def bare(self) -> Indices:
        """Return the classes that are known by their names alone."""
        bare: Indices = self.owners[np.array([match == "name" for match in self.matches], bool)]
        return bare

    def of_class(self, row: int) -> "Descriptions":
        """Return the descriptions of one class alone."""
        own = self.owners == row
        return Descriptions(
            owners=np.zeros(own.sum(), int),
            words={view: rows.row(row) for view, rows in self.words.items()},
            embeddings={view: rows[row : row + 1] for view, rows in self.embeddings.items()},
            found=self.found.renumbered(np.where(own, own.cumsum() - 1, -1)),
            names=[self.names[row]],
            **{column: [getattr(self, column)[i] for i in np.flatnonzero(own)] for column in ARTICLE_COLUMNS},
        )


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
        phrases = f", {self.details()['phrases']:,} phrases" if self.reader.reads_phrases else ""
        return (
            f"{len(self.classes):,} classes ({self.unseen.sum():,} unseen), {len(self.reader.terms):,} terms{phrases}"
        )

    def details(self) -> dict[str, Any]:
        return {
            "classes": self.classes,
            "unseen": [name for name, unseen in zip(self.classes, self.unseen, strict=True) if unseen],
            "articles": len(self.descriptions.texts),
            "terms": len(self.reader.terms),
            "phrases": len(set(self.descriptions.found.phrases)),
            "views": [*self.descriptions.words, *self.descriptions.embeddings],
            "text_encoder": self.reader.encoder,
        }
