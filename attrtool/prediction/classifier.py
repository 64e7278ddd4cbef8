"""A model's scorer at work on some of its classes."""

from collections.abc import Iterator

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, softmax, spans
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.model import Model
from attrtool.scorers import Terms
from attrtool.settings.answers import Choices

_BLOCK_LOGITS = 2**20


class Classifier:
    """Adds the user's prior to the scorer's logits. Logits have a column a candidate."""

    def __init__(self, model: Model, among: Indices | str = "all", choices: Choices | None = None) -> None:
        """`among` is sorted rows of the model's classes, or `all`, `seen` or `unseen`."""
        candidates = np.flatnonzero(model.among(among)) if isinstance(among, str) else among
        if not len(candidates):
            raise AttrtoolError(f"the model has no {among} class; add some with --articles, or use --among all")
        candidates = model.scorer.scorable(model, candidates)
        self.model, self.candidates, self.choices = model, candidates, choices or Choices()
        self.scoring = model.scorer.scoring(model, candidates, self.choices)
        unseen = model.unseen[candidates]
        self._log_prior = np.zeros(len(candidates), np.float32)
        if (share := self.choices.unseen_share) is not None and 0 < unseen.sum() < len(unseen):
            self._log_prior[unseen] = np.log(share / unseen.sum()) - np.log((1 - share) / (~unseen).sum())

    def run(self, features: Features) -> Iterator[tuple[slice, Matrix, Matrix]]:
        """Yield blocks of images: their place, their rows as the scorer represents them, and their logits."""
        if self.choices.transductive:
            self.scoring.adapt(features, self._log_prior)
        for block, rows in features.blocks():
            represented = self.scoring.represent(rows)
            for span in spans(len(rows), max(64, _BLOCK_LOGITS // len(self.candidates))):
                logits = self.scoring.logits(represented[span])
                logits += self._log_prior
                yield slice(block.start + span.start, block.start + span.stop), represented[span], logits

    def judge(self, rows: Matrix, logits: Matrix) -> tuple[Vector, Vector]:
        """Return each image's probability of showing no candidate, and the score that it needs to be sure."""
        unknown = self.scoring.unknown(rows, logits)
        return unknown, self.scoring.sure_from(rows, unknown)

    def scores(self, features: Features) -> tuple[Matrix, Vector, Vector]:
        """Return all images' probabilities of each candidate, and what `judge` gives."""
        blocks = [(softmax(logits), *self.judge(rows, logits)) for _, rows, logits in self.run(features)]
        chances, unknown, sure_from = map(np.concatenate, zip(*blocks, strict=True))
        return chances, unknown, sure_from

    def logits(self, features: Features) -> Matrix:
        """Return the logits of all images."""
        return np.concatenate([logits for _, _, logits in self.run(features)])

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        """Return what the logit of one represented image is the sum of, for each of these candidates."""
        sums = self.scoring.terms(row, columns)
        for terms, prior in zip(sums, self._log_prior[columns].tolist(), strict=True):
            terms.other = terms.other | {"constant": terms.other.get("constant", 0.0) + prior}
        return sums
