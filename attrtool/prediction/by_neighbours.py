"""The second paper's classifier: the nearest shots in the hybrid representation."""

from typing import Any

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.attributes.probabilities import Blocks
from attrtool.augmentation.encoding import encode_blocks
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.methods.sharmanska import neighbours
from attrtool.prediction.classifier import Choices, Classifier


class NeighbourClassifier(Classifier):
    """Lets the nearest shots vote. Every candidate must have a shot."""

    def __init__(self, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        assert model.hybrid and model.shots
        if choices.binary or choices.transductive:
            raise AttrtoolError(
                "this model classifies by its nearest shots, so --associations and --transductive don't apply"
            )
        shots = np.flatnonzero(np.isin(model.shots.labels, candidates))
        self._hybrid, self._codes = model.hybrid, model.hybrid.codes[shots]
        self._columns = np.searchsorted(candidates, model.shots.labels[shots])
        self._images = [model.shots.images[shot] for shot in shots]

    def represent(self, data: Features | Images) -> Blocks:
        return encode_blocks(self.model, data, self.choices.device)

    def logits(self, rows: Matrix) -> Matrix:
        votes = neighbours.votes(rows, self._codes, self._columns, self._hybrid.neighbours)
        logits: Matrix = self._hybrid.vote_scale * votes + self.log_prior
        return logits

    def adapt(self, data: Features | Images) -> None:
        """Nothing in a nearest-neighbour rule adapts."""

    def explain(self, row: Vector, columns: Indices, logits: Vector, reasons: int) -> list[dict[str, Any]]:
        distances = np.linalg.norm(self._codes - row, axis=1)
        nearest = np.argsort(distances, kind="stable")[: self._hybrid.neighbours]
        return [
            {
                "neighbours": [
                    {"image": self._images[shot], "distance": float(distances[shot])}
                    for shot in nearest
                    if self._columns[shot] == column
                ]
            }
            for column in columns
        ]
