"""The prototypes at work: logits, the chance that no candidate is right, and the terms of a logit."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, sigmoid
from attrtool.artifacts.features import Features
from attrtool.methods import space
from attrtool.methods.pairing import warn_of_ties
from attrtool.methods.prototypes import transduction
from attrtool.methods.prototypes.directions import Directions
from attrtool.methods.prototypes.posterior import ClassPoints
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.model import Model
from attrtool.scorers import Scoring, Terms
from attrtool.settings.answers import Choices

if TYPE_CHECKING:  # it needs SciPy, whose import would slow every plain answer
    from attrtool.methods.prototypes.terms import Guess, Guesses

_OUTSIDE_ODDS = 0.2  # beforehand, that an image shows none of the candidates
_FAINTEST_PHRASE = 0.3  # the presence below which a phrase is no reason
_NEIGHBOURS = 3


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
        self._weights, self._bias = self._scorer.class_points(model, candidates).form()
        self._batch: transduction.Batch | None = None
        self._guessed: dict[int, Guess] = {}
        warn_of_ties(model.classes, candidates, self._weights)

    def represent(self, rows: Matrix) -> Matrix:
        return rows

    def logits(self, rows: Matrix) -> Matrix:
        whitened = space.whitened(self._scorer.space, rows)
        return self._batch.logits(whitened) if self._batch else self._alone(whitened)

    def _alone(self, whitened: Matrix) -> Matrix:
        logits: Matrix = whitened @ self._weights.T
        logits += self._bias
        return logits

    def unknown(self, rows: Matrix, logits: Matrix) -> Vector:
        # A batch spreads its images over the candidates whatever they show, so each image is judged alone.
        logits = self._alone(space.whitened(self._scorer.space, rows)) if self._batch else logits
        best = logits.max(axis=1)
        support = best + np.log(np.exp(np.maximum(logits - best[:, None], -60)).mean(axis=1))
        support -= self._scorer.seen_link[2]  # a constant in every logit
        intercept, slope = self._scorer.outside
        chances: Vector = sigmoid(np.log(_OUTSIDE_ODDS) + intercept - slope * support)
        if usual := self._scorer.usual:
            foreign = usual.foreignness(space.as_histograms(rows, self._scorer.space.histogram))
            # Shots may show a kind of thing that training never did, and then an image that fits them well is known.
            chances += (1 - chances) * foreign * (sigmoid(-support) if self.model.shots else 1)
        return chances

    def adapt(self, batch: Features, log_prior: Vector) -> None:
        def refit(sums: Matrix | float = 0.0, counts: Vector | float = 0.0) -> transduction.LinearForm:
            weights, bias = self._scorer.class_points(self.model, self.candidates, sums, counts).form()
            return weights, bias + log_prior

        if len(batch.labels) > 1:
            some = np.random.default_rng(self.choices.seed).permutation(len(batch.labels))[: transduction.MOST_IMAGES]
            rows = space.whitened(self._scorer.space, batch.read(np.sort(some)))
            adapted = transduction.adapt(rows, self._scorer.same_class, refit(), refit)
            self._batch = replace(adapted, form=(adapted.form[0], adapted.form[1] - log_prior))

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        image, presences = space.whitened(self._scorer.space, row[None])[0], self._detect(row[None])[0]
        found = [self._terms(image, presences, column) for column in columns.tolist()]
        if self._batch or len(self.model.shots.unlabelled):
            weights, bias = self._labelled.form()
            changes = self.logits(row[None])[0, columns] - weights[columns] @ image - bias[columns]
            for terms, change in zip(found, changes.tolist(), strict=True):
                terms.other["folder"] = change
        return found

    def _terms(self, image: Vector, presences: Vector, column: int) -> Terms:
        """Return the terms of a candidate's logit, before any unlabelled images."""
        row, classes, guess = self.candidates[column], self._labelled, self._guess(column)
        pull = classes.slopes[column] * image
        # An attribute also lengthens the point, which has a price. Its term is what the logit would lose without it.
        contributions = classes.losses(column, image, guess.directions)
        other = {name: float(direction @ pull) for name, direction in guess.sums.items()}
        rest = float(classes.points[column] @ pull) - sum(other.values())
        other["remaining attributes"] = other.pop("attributes", 0.0) - float(contributions.sum())
        shots = np.flatnonzero(self.model.shots.labels == row)
        other["examples" if len(shots) or not self.model.unseen[row] else "non-semantic"] = rest
        shown = presences[guess.attributes]
        faint = self._phrases[guess.attributes] & (shown < _FAINTEST_PHRASE)
        return Terms(
            attributes=guess.attributes,
            contributions=contributions,
            expected=~(faint & (contributions > 0)),
            presences=shown,
            other=other | {"constant": float(classes.bias[column])},
            neighbours=self._neighbours(image, shots) if len(shots) else None,
        )

    def _neighbours(self, image: Vector, shots: Indices) -> list[dict[str, object]]:
        distances = np.linalg.norm(self._shots[shots] - image, axis=1) / self._scorer.space.radius
        nearest = np.argsort(distances, kind="stable")[:_NEIGHBOURS]
        return [{"image": self.model.shots.images[shots[one]], "distance": float(distances[one])} for one in nearest]

    def _guess(self, column: int) -> "Guess":
        """Return what is left of a candidate's guess in its point, once its photos have had their say."""
        from attrtool.methods.prototypes.terms import Guess

        if column not in self._guessed:
            model, row = self.model, self.candidates[column]
            guess = Guess(np.empty(0, int), self._scorer.points[:0], {})
            if self.choices.binary and model.unseen[row] and model.described[row]:
                stated, directions = self._binary.stated[row], self._binary.directions
                own = np.flatnonzero(model.associations.present[row] & ~model.associations.background & (stated > 0))
                guess = Guess(own, stated[own, None] * directions[own], {"attributes": stated @ directions})
            elif model.described[row] and (model.unseen[row] or self._scorer.text_worth):
                guess = self._guesses.of(row)
            sums = {name: self._scorer.kept(model, row, one[None])[0] for name, one in guess.sums.items()}
            self._guessed[column] = Guess(guess.attributes, self._scorer.kept(model, row, guess.directions), sums)
        return self._guessed[column]

    @cached_property
    def _guesses(self) -> "Guesses":
        from attrtool.methods.prototypes.terms import Guesses

        return Guesses(self.model, self._scorer.views, self._scorer.ridge, self._scorer.dual)

    @cached_property
    def _labelled(self) -> ClassPoints:
        return self._scorer.with_labelled(self.model).class_points(self.model, self.candidates)

    @cached_property
    def _shots(self) -> Matrix:
        return space.whitened(self._scorer.space, self.model.shots.rows)

    @cached_property
    def _phrases(self) -> Vector:
        return self.model.associations.phrases

    @cached_property
    def _detect(self) -> Callable[[Matrix], Matrix]:
        return self.model.detector.reader(self.model, self.choices.device)
