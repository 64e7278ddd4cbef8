"""What all classifiers share: candidates, the user's prior, and the way through a batch of images."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Matrix, Vector, spans
from attrtool.artifacts.features import Features, row_digests
from attrtool.artifacts.model import Model
from attrtool.attributes.probabilities import Blocks
from attrtool.inputs.images import Images
from attrtool.text.sentences import Sentences

log = logging.getLogger(__name__)

_BLOCK_LOGITS = 2**20


@dataclass(frozen=True, kw_only=True)
class Choices:
    """How a model is to be used."""

    binary: bool = False  # use the yes-or-no associations
    transductive: bool = False
    unseen_share: float | None = None  # the prior; by default, every class is equally likely
    device: str = "auto"
    seed: int = 0


class Classifier(ABC):
    """A model's way to rank some of its classes. Logits have a column a candidate."""

    def __init__(self, model: Model, candidates: Indices, choices: Choices) -> None:
        self.model, self.candidates, self.choices = model, candidates, choices
        unseen = model.unseen[candidates]
        self.log_prior = np.zeros(len(candidates), np.float32)
        if (share := choices.unseen_share) is not None and 0 < unseen.sum() < len(unseen):
            self.log_prior[unseen] = np.log(share / unseen.sum()) - np.log((1 - share) / (~unseen).sum())

    @abstractmethod
    def represent(self, data: Features | Images) -> Blocks:
        """Yield row numbers with the rows that `logits` and `explain` take."""

    @abstractmethod
    def logits(self, rows: Matrix) -> Matrix:
        """Return the logits, of (rows, candidates)."""

    @abstractmethod
    def adapt(self, data: Features | Images) -> None:
        """Learn from an unlabelled batch."""

    @abstractmethod
    def explain(self, row: Vector, columns: Indices, logits: Vector, reasons: int) -> list[dict[str, Any]]:
        """Return the keys of `--explain` for each of an image's best classes."""

    def run(self, data: Features | Images) -> Iterator[tuple[Indices, Matrix, Matrix]]:
        """Yield blocks of row numbers, represented rows and logits, having adapted to the batch if that was chosen."""
        if self.choices.transductive:
            self.adapt(data)
        for numbers, rows in self.represent(data):
            for span in spans(len(rows), max(64, _BLOCK_LOGITS // len(self.candidates))):
                yield numbers[span], rows[span], self.logits(rows[span])


class LinearClassifier(Classifier):
    """A classifier whose logit is a sum over attributes, of the class's amount of each times the image's response."""

    weights: Matrix  # (candidates, the representation's width)
    bias: Vector

    @abstractmethod
    def amounts(self, columns: Indices) -> Matrix:
        """Return these candidates' amounts of each attribute."""

    @abstractmethod
    def responses(self, row: Vector) -> Vector:
        """Return an image's response to each attribute."""

    def logits(self, rows: Matrix) -> Matrix:
        logits: Matrix = rows @ self.weights.T
        logits += self.bias + self.log_prior
        return logits

    def warn_of_ties(self) -> None:
        """Name the candidates that always score alike."""
        _, group, sizes = np.unique(row_digests(self.weights), return_inverse=True, return_counts=True)
        if tied := [self.model.classes[row] for row in self.candidates[sizes[group] > 1]]:
            log.warning("classes that tie with another, since their descriptions don't differ: %s", names.listed(tied))

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self.model.associations.text)

    def explain(self, row: Vector, columns: Indices, logits: Vector, reasons: int) -> list[dict[str, Any]]:
        amounts = self.amounts(columns)
        contributions = amounts.astype(float) * self.responses(row)
        explanations = []
        for column, logit, amount, parts in zip(columns, logits.tolist(), amounts, contributions, strict=True):
            # A reason is an attribute that both the class and the image have. Shared absences stay in the rest.
            supporting = np.flatnonzero((amount > 0) & (parts > 0))
            best = supporting[np.argsort(-parts[supporting], kind="stable")[:reasons]]
            constant, named = float(self.bias[column] + self.log_prior[column]), float(parts.sum())
            because = [
                {
                    "attribute": self.model.associations.attributes[attribute],
                    "contribution": float(parts[attribute]),
                    "sentence": self._sentences.find(self.candidates[column], attribute),
                }
                for attribute in best
            ]
            other = {
                "remaining attributes": named - float(parts[best].sum()),
                "non-semantic": logit - named - constant,
                "constant": constant,
            }
            explanations.append({"because": because, "other": other})
        return explanations
