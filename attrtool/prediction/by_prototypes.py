"""The default classifier: the nearest class prototype."""

from functools import cached_property

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.attributes.probabilities import Blocks, gather, numbered_blocks
from attrtool.inputs.images import Images
from attrtool.methods import space
from attrtool.methods.prototypes import transduction
from attrtool.methods.prototypes.class_points import class_points
from attrtool.methods.prototypes.directions import Directions
from attrtool.prediction.classifier import Choices, LinearClassifier


class PrototypeClassifier(LinearClassifier):
    """Scores whitened features against each class's point. What a batch changes is explained as non-semantic."""

    def __init__(self, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        assert model.prototypes
        self._prior = model.prototypes.points
        if choices.binary:
            by_attributes = self._directions.stated @ self._directions.directions + model.prototypes.intercept
            self._prior = np.where((model.unseen & model.described)[:, None], by_attributes, self._prior)
        self._classes = class_points(model, candidates, prior=self._prior)
        self.weights, self.bias = self._classes.form()
        self._batch: transduction.Batch | None = None
        self.warn_of_ties()

    def represent(self, data: Features | Images) -> Blocks:
        assert self.model.space
        for numbers, rows in numbered_blocks(data):
            yield numbers, space.whitened(self.model.space, rows)

    def logits(self, rows: Matrix) -> Matrix:
        return self._batch.logits(rows) if self._batch else super().logits(rows)

    def adapt(self, data: Features | Images) -> None:
        assert self.model.prototypes
        if len(data.labels) < 2:
            return

        def refit(sums: Matrix | float = 0.0, counts: Vector | float = 0.0) -> transduction.LinearForm:
            weights, bias = class_points(self.model, self.candidates, sums, counts, self._prior).form()
            return weights, bias + self.log_prior

        some = np.random.default_rng(self.choices.seed).permutation(len(data.labels))[: transduction.MOST_IMAGES]
        _, rows = gather(self.represent(data.take(np.sort(some))))
        self._batch = transduction.adapt(rows, self.model.prototypes.same_class, refit(), refit)

    @cached_property
    def _directions(self) -> Directions:
        return Directions.of(self.model, self.choices.binary)

    @cached_property
    def _amounts(self) -> Matrix:
        return self._directions.amounts(self.candidates, self._classes.points) * self._classes.slopes[:, None]

    def amounts(self, columns: Indices) -> Matrix:
        return self._amounts[columns]

    def responses(self, row: Vector) -> Vector:
        responses: Vector = self._directions.directions @ row
        return responses
