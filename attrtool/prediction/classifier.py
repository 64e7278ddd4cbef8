"""A model's scorers at work together on some of its classes."""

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
    """Adds up the scorers' logits and the user's prior. Logits have a column a candidate."""

    def __init__(self, model: Model, among: Indices | str = "all", choices: Choices | None = None) -> None:
        """`among` is sorted rows of the model's classes, or `all`, `seen` or `unseen`."""
        candidates = np.flatnonzero(model.among(among)) if isinstance(among, str) else among
        if not len(candidates):
            raise AttrtoolError(f"the model has no {among} class; add some with --articles, or use --among all")
        for scorer in model.scorers:
            candidates = scorer.scorable(model, candidates)
        self.model, self.candidates, self.choices = model, candidates, choices or Choices()
        self.scorings = [scorer.scoring(model, candidates, self.choices) for scorer in model.scorers]
        unseen = model.unseen[candidates]
        self._log_prior = np.zeros(len(candidates), np.float32)
        if (share := self.choices.unseen_share) is not None and 0 < unseen.sum() < len(unseen):
            self._log_prior[unseen] = np.log(share / unseen.sum()) - np.log((1 - share) / (~unseen).sum())

    def run(self, features: Features) -> Iterator[tuple[slice, list[Matrix], Matrix]]:
        """Yield blocks of images: their place, their rows as each scorer represents them, and their logits."""
        for scoring in self.scorings if self.choices.transductive else ():
            scoring.adapt(features, self._log_prior)
        for block, rows in features.blocks():
            represented = [scoring.represent(rows) for scoring in self.scorings]
            for span in spans(len(rows), max(64, _BLOCK_LOGITS // len(self.candidates))):
                some = [own[span] for own in represented]
                logits = self.scorings[0].logits(some[0])
                for scoring, own in zip(self.scorings[1:], some[1:], strict=True):
                    logits = scoring.weight_of_earlier * logits + scoring.logits(own)
                logits += self._log_prior
                yield slice(block.start + span.start, block.start + span.stop), some, logits

    def unknown(self, rows: list[Matrix], logits: Matrix) -> Vector:
        """Return the probability that each image of a block shows none of the candidates. The last scorer judges."""
        return self.scorings[-1].unknown(rows[-1], logits)

    def scores(self, features: Features) -> tuple[Matrix, Vector]:
        """Return all images' probabilities of each candidate, and of none."""
        blocks = [(softmax(logits), self.unknown(rows, logits)) for _, rows, logits in self.run(features)]
        return np.concatenate([block[0] for block in blocks]), np.concatenate([block[1] for block in blocks])

    def logits(self, features: Features) -> Matrix:
        """Return the logits of all images."""
        return np.concatenate([logits for _, _, logits in self.run(features)])

    def terms(self, rows: list[Vector], columns: Indices) -> list[Terms]:
        """Return what one image's logit for each of these candidates is the sum of. `rows` has a row a scorer."""
        sums = self.scorings[0].terms(rows[0], columns)
        for scoring, row in zip(self.scorings[1:], rows[1:], strict=True):
            own = scoring.terms(row, columns)
            sums = [earlier.followed_by(new, scoring.weight_of_earlier) for earlier, new in zip(sums, own, strict=True)]
        for terms, prior in zip(sums, self._log_prior[columns].tolist(), strict=True):
            terms.other = terms.other | {"constant": terms.other.get("constant", 0.0) + prior}
        return sums
