"""The default classifier's points and logits for some of a model's classes, given all the photos that it has had."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.model import Model
from attrtool.methods.prototypes import posterior


@dataclass
class ClassPoints:
    """A logit is slope x (whitened image . point) + bias."""

    points: Matrix
    slopes: Vector
    bias: Vector

    def form(self) -> tuple[Matrix, Vector]:
        """Return the weights, of (classes, width), and the bias."""
        return self.points * self.slopes[:, None], self.bias


def class_points(
    model: Model,
    classes: Indices,
    sums: Matrix | float = 0.0,
    counts: Vector | float = 0.0,
    prior: Matrix | None = None,
) -> ClassPoints:
    """Update the classes' points by the model's shots, and by further photos with these sums and counts."""
    assert model.prototypes and model.space
    points = (model.prototypes.points if prior is None else prior)[classes]
    unseen, trained = model.unseen[classes], model.image_counts[classes, None].astype(np.float32)
    known = (~unseen).astype(float)
    if model.evidence:
        sums, counts = sums + model.evidence.sums[classes], counts + model.evidence.counts[classes]
    if isinstance(sums, np.ndarray) and isinstance(counts, np.ndarray):
        updated, removed = posterior.update(points, sums, counts, model.prototypes.doubt, model.space.noise)
        pooled = (trained * points + sums) / np.maximum(trained + counts[:, None], 1)
        points, known = np.where(unseen[:, None], updated, pooled).astype(np.float32), np.where(unseen, removed, 1)
    return ClassPoints(points, *posterior.linear_form(points, known, model.prototypes, model.space.radius))
