"""The topics artifact: LDA topics of the seen classes' articles, the most significant first."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from attrtool.arrays import Mask, Matrix, Vector
from attrtool.artifacts.artifact import Hdf5Artifact


@dataclass(kw_only=True)
class Topics(Hdf5Artifact):
    """Topics over those terms of a tfidf artifact that enough articles use."""

    kind: ClassVar[str] = "topics"
    corpus: str  # digest of the counts that the topics were fitted on
    terms: list[str]
    words: list[str]
    word_given_topic: Matrix  # (topics, terms)
    share: Vector  # (topics,) p(topic)
    significance: Vector  # (topics,) descending
    junk: Mask  # (topics,)

    def top_words(self, count: int) -> list[list[str]]:
        """Return each topic's likeliest words. Those that only smoothing gave it are left out."""
        return [
            [self.words[term] for term in np.argsort(-row, kind="stable")[:count] if row[term] > row.min()]
            for row in self.word_given_topic
        ]

    def summary(self) -> str:
        return f"{len(self.junk):,} topics ({self.junk.sum():,} junk) over {len(self.terms):,} terms"

    def details(self) -> dict[str, Any]:
        lines = np.array([" ".join(words) for words in self.top_words(8)])
        return {"terms": len(self.terms), "topics": lines[~self.junk].tolist(), "junk": lines[self.junk].tolist()}
