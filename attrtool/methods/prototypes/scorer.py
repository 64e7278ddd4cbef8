"""The nearest class prototype: its state, and how it learns from new classes and from shots."""

import logging
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums, padded, sigmoid
from attrtool.artifacts.features import Features
from attrtool.methods import ridge, space
from attrtool.methods.kernel.sorting import FEWEST_PHOTOS
from attrtool.methods.prototypes import outsiders, posterior, transduction
from attrtool.methods.prototypes.directions import Directions
from attrtool.methods.prototypes.posterior import ClassPoints, PriorCovariance
from attrtool.methods.space import Space
from attrtool.methods.usual_rows import UsualRows
from attrtool.model import Classes, Model
from attrtool.scorers import Scorer, Scoring
from attrtool.settings.answers import Choices
from attrtool.settings.shots import ShotSettings
from attrtool.shots import Shots

log = logging.getLogger(__name__)

_CHECKED_ROWS = 200


@dataclass(kw_only=True)
class Evidence:
    """What the shots taught: each class's sum of whitened photos, and their number."""

    sums: Matrix  # (classes, width)
    counts: Vector  # an unlabelled photo counts for a fraction


@dataclass(kw_only=True)
class PrototypeScorer(Scorer):
    """A point for each class among the whitened features (docs/methods.md)."""

    kind: ClassVar[str] = "prototypes"
    learns_by: ClassVar[str] = "default"
    space: Space
    points: Matrix  # (classes, width) what each description predicts, moved by its class's training images
    views: dict[str, float]  # the weight of each similarity between classes
    dual: Matrix  # (teaching classes, width) coefficients of the kernel regression
    intercept: Vector
    prior: PriorCovariance
    seen_link: Vector  # from a point to logits, for a class known by its images
    unseen_link: Vector  # the same for a class known by its text
    ridge: float = 0.0  # of the regression
    text_worth: float = 0.0  # in training images, for a seen class's point
    outsider_lines: Matrix = field(default_factory=outsiders.UNFITTED_LINES.copy)
    usual: UsualRows | None = None
    examples: Shots = field(default_factory=Shots)  # some training images, whitened, to show as neighbours
    evidence: Evidence | None = None
    dimensions: int = 50  # the most that `encode` adds to the attributes
    # Earlier releases stored these. Nothing reads them, and they are carried so that such a file stays whole.
    same_class: Vector | None = None
    hedge: float | None = None

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> Scoring:
        from attrtool.methods.prototypes.scoring import PrototypeScoring

        return PrototypeScoring(self, model, candidates, choices)

    def check(self, model: Model, features: Features) -> None:
        if self.usual and len(features.labels):
            some = np.arange(0, len(features.labels), 1 + len(features.labels) // _CHECKED_ROWS)
            rows = space.as_histograms(features.read(some), self.space.histogram)
            self.usual.require_scale(rows, features.origin)
            if np.median(self.usual.foreignness(rows)) > 0.5 and not model.shots:
                log.warning(
                    "%s: these rows have nothing in common with those that the model was trained on. "
                    "They are from another network, or show another kind of thing",
                    features.origin,
                )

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

    def with_labelled(self, model: Model) -> Self:
        """Return the scorer with the evidence of the labelled shots alone."""
        shots, classes = model.shots.of_classes(), len(model.classes)
        if not shots:
            return self
        rows = space.whitened(self.space, shots.rows.reshape(-1, len(self.space.mean)))
        counts = np.bincount(shots.labels, minlength=classes).astype(np.float32)
        return replace(self, evidence=Evidence(sums=class_sums(rows, shots.labels, classes), counts=counts))

    def with_examples(self, model: Model) -> Self:
        shots, every, updated = model.shots, np.arange(len(model.classes)), self.with_labelled(model)
        if len(shots.unlabelled) >= FEWEST_PHOTOS and (evidence := updated.evidence):
            rows = space.whitened(self.space, shots.unlabelled[:])
            weights, bias = updated.class_points(model, every).form()
            alone = rows @ weights.T + bias
            sums, counts = transduction.adapt(rows, alone, model.unseen).evidence(rows, alone)
            evidence.sums, evidence.counts = evidence.sums + sums, evidence.counts + counts
        return updated

    def augmented(self, model: Model, settings: ShotSettings) -> Model:
        return model.answering_by(replace(self, dimensions=settings.dims)).refitted()

    def class_points(
        self, model: Classes, classes: Indices, sums: Matrix | float = 0.0, counts: Vector | float = 0.0
    ) -> ClassPoints:
        """Update the classes' points by the shots, and by further photos with these sums and counts."""
        points, unseen = self.points[classes], model.unseen[classes]
        trained, removed = (model.image_counts[classes] + self.text_worth).astype(np.float32), np.zeros(len(classes))
        if self.evidence:
            sums, counts = sums + self.evidence.sums[classes], counts + self.evidence.counts[classes]
        if isinstance(sums, np.ndarray) and isinstance(counts, np.ndarray):
            updated, removed = posterior.update(points, sums, counts, self.prior, self.space.noise)
            pooled = (trained[:, None] * points + sums) / np.maximum(trained + counts, 1)[:, None]
            points = np.where(unseen[:, None], updated, pooled).astype(np.float32)
        known = np.where(unseen, removed, posterior.known(model.image_counts[classes] + counts, self.text_worth))
        links = np.outer(self.seen_link, known) + np.outer(self.unseen_link, 1 - known)
        return ClassPoints.linked(points, links, self.space.radius, known)

    def kept(self, model: Model, row: int, directions: Matrix) -> Matrix:
        """Return what stays in a class's point of these parts of its guess, given its labelled images."""
        shots = int((model.shots.labels == row).sum())
        if model.unseen[row]:
            counts = np.full(len(directions), shots)
            return posterior.update(directions, np.zeros_like(directions), counts, self.prior, self.space.noise)[0]
        return directions * (self.text_worth / (self.text_worth + int(model.image_counts[row]) + shots))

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
