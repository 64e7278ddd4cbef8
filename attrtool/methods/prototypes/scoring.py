"""The prototypes at work: logits, the chance that no candidate is right, and the terms of a logit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, sigmoid
from attrtool.artifacts.features import Features
from attrtool.methods import space
from attrtool.methods.kernel.sorting import FEWEST_PHOTOS
from attrtool.methods.pairing import warn_of_ties
from attrtool.methods.prototypes import outsiders, transduction
from attrtool.methods.prototypes.detectors import Discriminants
from attrtool.methods.prototypes.directions import Directions
from attrtool.methods.prototypes.posterior import ClassPoints
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.model import Model
from attrtool.scorers import Scoring, Terms
from attrtool.settings.answers import Choices

if TYPE_CHECKING:  # it needs SciPy, whose import would slow every plain answer
    from attrtool.methods.prototypes.terms import Guess, Guesses

_FAINTEST_PHRASE = 0.5
_NEIGHBOURS = 3


@dataclass
class _Account:
    """A candidate's terms as linear functions of a whitened image: one for each attribute, then one for each key."""

    attributes: Indices  # an attribute's term is what the logit would lose without it
    faintest: Vector  # the presence below which each is no reason
    keys: list[str]
    weights: Matrix
    bias: Vector
    detect: Callable[[Vector, Vector], Vector]  # the attributes' presences, from an image as given and whitened
    examples: Matrix  # the class's labelled images, whitened
    images: list[str]  # their names


class PrototypeScoring(Scoring):
    """Scores rows of features by how near they lie to each candidate's point."""

    def __init__(self, scorer: PrototypeScorer, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        self._scorer = scorer
        if choices.binary:
            self._binary = Directions.of(model, scorer.points, binary=True)
            by_attributes = self._binary.stated @ self._binary.directions + scorer.intercept
            points = np.where((model.unseen & model.described)[:, None], by_attributes, scorer.points)
            self._scorer = replace(scorer, points=points)
        self._classes = self._scorer.class_points(model, candidates)
        self._weights, self._bias = self._classes.form()
        self._batch: transduction.Batch | None = None
        self._accounts: dict[int, _Account] = {}
        warn_of_ties(model.classes, candidates, self._weights)

    def represent(self, rows: Matrix) -> Matrix:
        return rows

    def logits(self, rows: Matrix) -> Matrix:
        whitened = space.whitened(self._scorer.space, rows)
        alone = self._alone(whitened)
        return self._batch.logits(whitened, alone + self._log_prior) - self._log_prior if self._batch else alone

    def _alone(self, whitened: Matrix) -> Matrix:
        logits: Matrix = whitened @ self._weights.T
        logits += self._bias
        return logits

    def unknown(self, rows: Matrix, logits: Matrix) -> Vector:
        # A batch spreads its images over the candidates whatever they show, so each image is judged alone.
        logits = self._alone(space.whitened(self._scorer.space, rows)) if self._batch else logits
        chances = outsiders.chances(logits, self._classes.known, self._scorer.outsider_lines)
        if not (usual := self._scorer.usual):
            return chances
        foreign = usual.foreignness(space.as_histograms(rows, self._scorer.space.histogram))
        if self.model.shots:  # they may show a kind of thing that training never did
            foreign *= sigmoid(-outsiders.support(logits, np.ones(logits.shape[1])))
        return np.asarray(chances + (1 - chances) * foreign)

    def adapt(self, batch: Features, log_prior: Vector) -> None:
        if len(batch.labels) >= FEWEST_PHOTOS:
            some = np.random.default_rng(self.choices.seed).permutation(len(batch.labels))[: transduction.MOST_IMAGES]
            rows = space.whitened(self._scorer.space, batch.read(np.sort(some)))
            estimated = self.model.unseen[self.candidates] & (self.choices.unseen_share is None)
            self._batch, self._log_prior = transduction.adapt(rows, self._alone(rows) + log_prior, estimated), log_prior

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        image = space.whitened(self._scorer.space, row[None])[0]
        found = [self._terms(row, image, column) for column in columns.tolist()]
        if self._batch or len(self.model.shots.unlabelled):
            weights, bias = self._labelled.form()
            changes = self.logits(row[None])[0, columns] - weights[columns] @ image - bias[columns]
            for terms, change in zip(found, changes.tolist(), strict=True):
                terms.other["folder"] = change
        return found

    def _terms(self, row: Vector, image: Vector, column: int) -> Terms:
        """Return the terms of a candidate's logit, before any unlabelled images."""
        if column not in self._accounts:
            self._accounts[column] = self._account(column)
        own = self._accounts[column]
        values, shown = own.weights @ image + own.bias, own.detect(row, image)
        contributions = values[: len(shown)]
        other = dict(zip(own.keys, values[len(shown) :].tolist(), strict=True))
        other["remaining attributes"] -= float(contributions.sum())
        return Terms(
            attributes=own.attributes,
            contributions=contributions,
            expected=(shown >= own.faintest) | (contributions <= 0),
            presences=shown,
            other=other | {"constant": float(self._labelled.links[2, column])},
            neighbours=self._neighbours(image, own) if own.images else None,
        )

    def _account(self, column: int) -> _Account:
        model, row, classes = self.model, self.candidates[column], self._labelled
        guess = self._guess(row)
        trained, shots = (own.take(np.flatnonzero(own.labels == row)) for own in (self._scorer.examples, model.shots))
        # What is left of the guess in the point, once the class's photos have had their say.
        sums, directions = (
            self._scorer.kept(model, row, part) for part in (np.stack([*guess.sums.values()]), guess.directions)
        )
        shares = classes.shares(column, np.vstack([sums, classes.points[column] - sums.sum(axis=0)]))
        losses = classes.losses(column, directions)
        return _Account(
            attributes=guess.attributes,
            faintest=_FAINTEST_PHRASE * model.associations.phrases[guess.attributes],
            keys=[*guess.sums, "examples" if shots.images or not model.unseen[row] else "non-semantic"],
            weights=np.vstack([losses[0], shares[0]]).astype(np.float32),
            bias=np.concatenate([losses[1], shares[1]]).astype(float),
            detect=self._detector(guess.attributes),
            examples=np.concatenate(
                [
                    trained.rows.reshape(-1, len(sums[0])),
                    space.whitened(self._scorer.space, shots.rows.reshape(-1, len(sums[0]))),
                ]
            ),
            images=trained.images + shots.images,
        )

    def _detector(self, columns: Indices) -> Callable[[Vector, Vector], Vector]:
        detector = self.model.detector
        if not isinstance(detector, Discriminants):
            return lambda row, _: self._detect(row[None])[0, columns]
        weights, bias = detector.weights[:, columns], detector.bias[columns]  # far fewer than all
        return lambda _, image: sigmoid(image @ weights + bias)

    def _neighbours(self, image: Vector, own: _Account) -> list[dict[str, object]]:
        offsets = own.examples - image
        distances = np.sqrt(np.vecdot(offsets, offsets)) / self._scorer.space.radius
        nearest = distances.argsort(kind="stable")[:_NEIGHBOURS].tolist()
        return [{"image": own.images[one], "distance": float(distances[one])} for one in nearest]

    def _guess(self, row: int) -> "Guess":
        from attrtool.methods.prototypes.terms import ATTRIBUTES, Guess

        model, points = self.model, self._scorer.points
        if not model.described[row] or not (model.unseen[row] or self._scorer.text_worth):
            return Guess(np.empty(0, int), points[:0], {ATTRIBUTES: np.zeros(points.shape[1])})
        if not (self.choices.binary and model.unseen[row]):
            return self._guesses.of(row)
        stated, directions = self._binary.stated[row], self._binary.directions
        own = np.flatnonzero(model.associations.present[row] & ~model.associations.background & (stated > 0))
        return Guess(own, stated[own, None] * directions[own], {ATTRIBUTES: stated @ directions})

    @cached_property
    def _guesses(self) -> "Guesses":
        from attrtool.methods.prototypes.terms import Guesses

        return Guesses(self.model, self._scorer.views, self._scorer.ridge, self._scorer.dual)

    @cached_property
    def _labelled(self) -> ClassPoints:
        return self._scorer.with_labelled(self.model).class_points(self.model, self.candidates)

    @cached_property
    def _detect(self) -> Callable[[Matrix], Matrix]:
        return self.model.detector.reader(self.model, self.choices.device)
