"""The presence of every attribute of a model whose scorer reads captions."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from attrtool.arrays import Matrix
from attrtool.methods.captions.notes import as_words
from attrtool.methods.captions.scorer import CaptionScorer
from attrtool.methods.captions.tower import Embedder
from attrtool.model import Model
from attrtool.scorers import Detector
from attrtool.text.tokens import words_of


@dataclass(kw_only=True)
class PhraseDetector(Detector):
    """A phrase is read by the text tower. A single word has the mean of the phrases that hold it, or else 0."""

    kind: ClassVar[str] = "phrases"
    predictor: ClassVar[str] = "captions"

    def reader(self, model: Model, device: str) -> Callable[[Matrix], Matrix]:
        scorer, associations = model.scorer_of(CaptionScorer), model.associations
        attributes = [as_words(attribute) for attribute in associations.attributes]
        is_read = associations.phrases | (associations.text is None)
        phrases = [attributes[column] for column in np.flatnonzero(is_read)]
        presence = scorer.presence(phrases, Embedder(scorer.towers[0], device))
        holding = defaultdict(list)
        for place, phrase in enumerate(phrases):
            for word in set(words_of(phrase)):
                holding[word].append(place)
        words = [column for column in np.flatnonzero(~is_read) if attributes[column] in holding]

        def read(rows: Matrix) -> Matrix:
            presences = np.zeros((len(rows), len(attributes)), np.float32)
            presences[:, is_read] = of_phrases = presence(scorer.towers[0].photos(rows))
            for column in words:
                presences[:, column] = of_phrases[:, holding[attributes[column]]].mean(axis=1)
            return presences

        return read
