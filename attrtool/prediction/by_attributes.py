"""The first paper's classifier: direct attribute prediction (Al-Halah, equation 9)."""

import logging

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.attributes import probabilities
from attrtool.inputs.images import Images
from attrtool.prediction.classifier import Choices, LinearClassifier

log = logging.getLogger(__name__)


class AttributeClassifier(LinearClassifier):
    """Sums the probabilities of a class's attributes, and standardises the sum over the training images or a batch."""

    def __init__(self, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        assert model.statistics
        self._scale = model.statistics.scale
        self._standardise(model.statistics.mean, model.statistics.covariance)
        self.warn_of_ties()

    def _standardise(self, mean: Vector, covariance: Matrix) -> None:
        associations = self.model.associations
        table = (associations.present if self.choices.binary else associations.weights)[self.candidates]
        self.weights = self._scale * probabilities.score_weights(table, covariance)
        self.bias, self._mean = 0 * self.log_prior, mean

    def represent(self, data: Features | Images) -> probabilities.Blocks:
        for numbers, rows in probabilities.predict(self.model, data, self.choices.device):
            yield numbers, rows - self._mean

    def adapt(self, data: Features | Images) -> None:
        if len(data.labels) < max(2, len(self.candidates)):
            log.warning("the batch has fewer images than classes, so the training images' statistics are used")
            return
        self._standardise(*probabilities.moments(probabilities.predict(self.model, data, self.choices.device)))

    def amounts(self, columns: Indices) -> Matrix:
        return self.weights[columns]

    def responses(self, row: Vector) -> Vector:
        return row
