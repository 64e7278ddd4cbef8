"""Images as attributes, followed by the non-semantic part where the model has had shots."""

from dataclasses import replace

import numpy as np

from attrtool.arrays import Matrix, sigmoid
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.artifacts.model import Model
from attrtool.attributes import probabilities
from attrtool.inputs.images import Images
from attrtool.methods import ridge, space
from attrtool.methods.prototypes.class_points import class_points
from attrtool.methods.prototypes.directions import Directions
from attrtool.methods.sharmanska.autoencoder import hybrid_codes


def encode_blocks(model: Model, data: Features | Images, device: str = "auto") -> probabilities.Blocks:
    """Yield row numbers with [a, b]. Every value lies between 0 and 1."""
    axes = _non_semantic_axes(model) if model.evidence else None
    for numbers, a in probabilities.predict(model, data, device):
        if not (model.space and model.shots and isinstance(data, Features)):
            yield numbers, a
        elif hybrid := model.hybrid:
            semantic = (a > 0.5).astype(np.float32) if hybrid.semantic == "thresholded" else a
            x = space.standardised(model.space, data.read(numbers))
            yield numbers, hybrid_codes(x, semantic, hybrid.encoder, hybrid.semantic != "none")
        else:
            assert axes is not None
            yield numbers, np.hstack([a, sigmoid(space.whitened(model.space, data.read(numbers)) @ axes.T)])


def _non_semantic_axes(model: Model) -> Matrix:
    """Return the main directions of what the shots taught and the attributes can't express."""
    assert model.evidence
    classes = np.flatnonzero(model.evidence.counts)
    if not len(classes):
        return model.evidence.sums[:0]
    points, directions = class_points(model, classes).points, Directions.of(model)
    axes = ridge.principal_axes(points - directions.amounts(classes, points) @ directions.directions)[0]
    return axes[: model.evidence.dimensions]


def encode(model: Model, data: Features | Images, device: str = "auto") -> Features:
    """Return the representation as features, with named columns and the input's labels."""
    numbers, values = probabilities.gather(encode_blocks(model, data, device))
    named = [] if model.hybrid and model.hybrid.semantic == "none" else model.associations.attributes
    columns = [*named, *(f"non-semantic {number + 1}" for number in range(values.shape[1] - len(named)))]
    data = data.take(numbers)
    if isinstance(data, Features):
        return replace(data, matrices=[FeatureMatrix(values)], columns=columns, shard=None)
    return Features(
        matrices=[FeatureMatrix(values)], labels=data.labels, classes=data.classes, images=data.names, columns=columns
    )
