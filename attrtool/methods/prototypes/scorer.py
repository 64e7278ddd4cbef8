"""The nearest class prototype: its state, how it learns from shots, and its logits with their terms."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums, padded, sigmoid
from attrtool.artifacts.features import Features
from attrtool.methods import ridge, space
from attrtool.methods.pairing import warn_of_ties
from attrtool.methods.prototypes import posterior, transduction
from attrtool.methods.prototypes.directions import Directions
from attrtool.methods.prototypes.posterior import ClassPoints, PriorCovariance
from attrtool.methods.space import Space
from attrtool.model import Classes, Model
from attrtool.scorers import Scorer, Scoring, Terms
from attrtool.settings.answers import Choices


@dataclass(kw_only=True)
class Evidence:
    """What the shots taught: each class's sum of whitened photos, and their number."""

    sums: Matrix  # (classes, width)
    counts: Vector  # an unlabelled photo counts for a fraction


@dataclass(kw_only=True)
class PrototypeScorer(Scorer):
    """A point for each class among the whitened features (docs/methods.md)."""

    kind: ClassVar[str] = "prototypes"
    space: Space
    points: Matrix  # (classes, width) a seen class's mean; for any other, what its associations predict
    views: dict[str, float]  # the weight of each similarity between classes
    dual: Matrix  # (teaching classes, width) coefficients of the kernel regression
    intercept: Vector
    prior: PriorCovariance
    seen_link: Vector  # from a point to logits, for a class known by its images
    unseen_link: Vector  # the same for a class known by its text
    same_class: Vector  # slope and intercept from two images' cosine to the log-odds that they share a class
    evidence: Evidence | None = None
    dimensions: int = 50  # the most that `encode` adds to the attributes

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> Scoring:
        return _Scoring(self, model, candidates, choices)

    def with_classes(self, model: Classes, described: Indices, device: str = "auto") -> Self:
        count, points = len(model.classes), padded(self.points, len(model.classes))
        if len(described):
            from attrtool.methods.prototypes import similarity

            views = similarity.views_of(model.associations, model.teaching)
            kernel = similarity.blend(views, self.views, described, model.teaching)
            points[described] = kernel.astype(float) @ self.dual + self.intercept
        had = self.evidence
        return replace(
            self,
            points=points,
            evidence=had and Evidence(sums=padded(had.sums, count), counts=padded(had.counts, count)),
        )

    def with_examples(self, model: Model) -> Self:
        shots, every = model.shots.of_classes(), np.arange(len(model.classes))
        if not shots:
            return self
        rows = space.whitened(self.space, shots.rows.reshape(-1, len(self.space.mean)))
        counts = np.bincount(shots.labels, minlength=len(every)).astype(np.float32)
        evidence = Evidence(sums=class_sums(rows, shots.labels, len(every)), counts=counts)
        updated = replace(self, evidence=evidence)
        if len(shots.unlabelled) > 1:
            batch = transduction.adapt(
                space.whitened(self.space, shots.unlabelled[:]),
                self.same_class,
                updated.class_points(model, every).form(),
                lambda sums, counts: updated.class_points(model, every, sums, counts).form(),
            )
            assert batch.evidence
            evidence.sums, evidence.counts = evidence.sums + batch.evidence[0], evidence.counts + batch.evidence[1]
        return updated

    def class_points(
        self, model: Classes, classes: Indices, sums: Matrix | float = 0.0, counts: Vector | float = 0.0
    ) -> ClassPoints:
        """Update the classes' points by the shots, and by further photos with these sums and counts."""
        points, unseen = self.points[classes], model.unseen[classes]
        trained, known = model.image_counts[classes, None].astype(np.float32), (~unseen).astype(float)
        if self.evidence:
            sums, counts = sums + self.evidence.sums[classes], counts + self.evidence.counts[classes]
        if isinstance(sums, np.ndarray) and isinstance(counts, np.ndarray):
            updated, removed = posterior.update(points, sums, counts, self.prior, self.space.noise)
            pooled = (trained * points + sums) / np.maximum(trained + counts[:, None], 1)
            points, known = np.where(unseen[:, None], updated, pooled).astype(np.float32), np.where(unseen, removed, 1)
        links = np.outer(self.seen_link, known) + np.outer(self.unseen_link, 1 - known)
        return ClassPoints.linked(points, links, self.space.radius)

    def codes(self, model: Model, features: Features, presences: Matrix) -> tuple[Matrix, Matrix]:
        """The non-semantic part is the main directions of what the shots taught and the attributes can't express."""
        if not self.evidence or not len(classes := np.flatnonzero(self.evidence.counts)):
            return super().codes(model, features, presences)
        points, directions = self.class_points(model, classes).points, Directions.of(model, self.points)
        rest = points - directions.amounts(classes, points) @ directions.directions
        axes = ridge.principal_axes(rest)[0][: self.dimensions]
        return presences, np.concatenate(
            [sigmoid(space.whitened(self.space, x) @ axes.T) for _, x in features.blocks()]
        )

    def details(self) -> dict[str, Any]:
        return {"views": self.views}


class _Scoring(Scoring):
    def __init__(self, scorer: PrototypeScorer, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        self._scorer = scorer
        if choices.binary:
            by_attributes = self._directions.stated @ self._directions.directions + scorer.intercept
            points = np.where((model.unseen & model.described)[:, None], by_attributes, scorer.points)
            self._scorer = replace(scorer, points=points)
        self._classes = self._scorer.class_points(model, candidates)
        self._weights, self._bias = self._classes.form()
        self._batch: transduction.Batch | None = None
        warn_of_ties(model.classes, candidates, self._weights)

    def represent(self, rows: Matrix) -> Matrix:
        return space.whitened(self._scorer.space, rows)

    def logits(self, rows: Matrix) -> Matrix:
        if self._batch:
            return self._batch.logits(rows)
        logits: Matrix = rows @ self._weights.T
        logits += self._bias
        return logits

    def adapt(self, batch: Features, log_prior: Vector) -> None:
        def refit(sums: Matrix | float = 0.0, counts: Vector | float = 0.0) -> transduction.LinearForm:
            weights, bias = self._scorer.class_points(self.model, self.candidates, sums, counts).form()
            return weights, bias + log_prior

        if len(batch.labels) > 1:
            some = np.random.default_rng(self.choices.seed).permutation(len(batch.labels))[: transduction.MOST_IMAGES]
            adapted = transduction.adapt(
                self.represent(batch.read(np.sort(some))), self._scorer.same_class, refit(), refit
            )
            self._batch = replace(adapted, form=(adapted.form[0], adapted.form[1] - log_prior))

    @cached_property
    def _directions(self) -> Directions:
        return Directions.of(self.model, self._scorer.points, self.choices.binary)

    @cached_property
    def _amounts(self) -> Matrix:
        return self._directions.amounts(self.candidates, self._classes.points) * self._classes.slopes[:, None]

    @cached_property
    def _unexpressed(self) -> Matrix:
        """The part of each candidate's weights that no attribute's direction expresses."""
        return np.asarray(self._weights - self._amounts @ self._directions.directions)

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        responses, rest = self._directions.directions @ row, self._unexpressed[columns] @ row
        if self._batch:  # what a batch changes is non-semantic too
            rest += self._batch.logits(row[None])[0, columns] - self._weights[columns] @ row - self._bias[columns]
        return [
            Terms(
                attributes=np.arange(len(responses)),
                contributions=amounts * responses,
                expected=amounts > 0,
                other={"non-semantic": unnamed, "constant": bias},
            )
            for amounts, unnamed, bias in zip(
                self._amounts[columns], rest.tolist(), self._bias[columns].tolist(), strict=True
            )
        ]
