"""The first paper's classifier: direct attribute prediction (equation 9)."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.methods import calibration
from attrtool.methods.folds import Folds
from attrtool.methods.pairing import warn_of_ties
from attrtool.methods.training_set import TrainingSet
from attrtool.model import Model
from attrtool.scorers import Scorer, Scoring, Terms
from attrtool.settings.answers import Choices

log = logging.getLogger(__name__)

_STATISTICS_IMAGES = 50_000


def moments(blocks: Iterable[Matrix]) -> tuple[Vector, Matrix]:
    """Return the mean and the covariance of the blocks' rows."""
    count, total, scatter = 0, np.zeros(1), np.zeros((1, 1))
    for block in blocks:
        rows = block.astype(float)
        count, total, scatter = count + len(rows), total + rows.sum(axis=0), scatter + rows.T @ rows
    mean = total / count
    return mean.astype(np.float32), (scatter / count - np.outer(mean, mean)).astype(np.float32)


def score_weights(associations: Matrix, covariance: Matrix) -> Matrix:
    """Return the weights that take centred probabilities to equation 9's scores with a deviation of 1.

    The equation's denominator cancels in the standardisation. A class with no attribute always scores 0.
    """
    rows = associations.astype(np.float32)
    variances = ((rows @ covariance) * rows).sum(axis=1, keepdims=True)
    weights: Matrix = rows / np.sqrt(np.maximum(variances, 1e-20))
    return weights


def images_to_standardise_by(seen: TrainingSet, seed: int) -> Indices:
    """Return the training images whose probabilities `AttributeScorer.fit` needs."""
    return np.sort(np.random.default_rng(seed).permutation(np.flatnonzero(seen.labels >= 0))[:_STATISTICS_IMAGES])


@dataclass(kw_only=True)
class AttributeScorer(Scorer):
    """Sums the probabilities of a class's attributes, and standardises the sum over the training images or a batch."""

    kind: ClassVar[str] = "attributes"
    mean: Vector  # of the attributes' probabilities over the training images
    covariance: Matrix
    scale: float  # from a standardised score to a logit

    @classmethod
    def fit(cls, seen: TrainingSet, training: Iterable[Matrix], folds: Folds, held_out: Matrix) -> Self:
        """Take the attributes' probabilities in blocks of `training` images, and those of the `held_out` folds."""
        problems = []
        for fold, group in enumerate(folds.groups):  # each has a detector, and so statistics, of its own
            rows = held_out[folds.fold == fold]
            mean, covariance = moments([rows])
            scores = (rows - mean) @ score_weights(seen.associations.weights[group], covariance).T
            problems.append((scores, np.searchsorted(group, folds.labels[folds.fold == fold])))
        scale = calibration.softmax_scale(problems)
        better = [(s >= s[np.arange(len(truth)), truth, None]).sum(axis=1) - 1 for s, truth in problems]
        rivals = np.array([len(group) - 1 for group in folds.groups])[folds.fold]
        mean, covariance = moments(training)
        forecast = seen.forecast(np.concatenate(better), rivals, folds.labels)
        return cls(mean=mean, covariance=covariance, scale=scale, forecast=forecast)

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> Scoring:
        return _Scoring(self, model, candidates, choices)


class _Scoring(Scoring):
    def __init__(self, scorer: AttributeScorer, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        self._scale, self._detect = scorer.scale, model.detector.reader(model, choices.device)
        self._standardise(scorer.mean, scorer.covariance)
        warn_of_ties(model.classes, candidates, self._weights)

    def _standardise(self, mean: Vector, covariance: Matrix) -> None:
        table = self.model.associations.present if self.choices.binary else self.model.associations.weights
        self._weights, self._mean = self._scale * score_weights(table[self.candidates], covariance), mean

    def adapt(self, batch: Features, log_prior: Vector) -> None:
        if len(batch.labels) < max(2, len(self.candidates)):
            log.warning("the batch has fewer images than classes, so the training images' statistics are used")
        else:
            self._standardise(*moments(self._detect(rows) for _, rows in batch.blocks()))

    def represent(self, rows: Matrix) -> Matrix:
        return self._detect(rows) - self._mean

    def logits(self, rows: Matrix) -> Matrix:
        return rows @ self._weights.T

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        every, shown = np.arange(len(row)), row + self._mean
        return [
            Terms(attributes=every, contributions=own * row, expected=own > 0, presences=shown)
            for own in self._weights[columns]
        ]
