"""Any model's attribute probabilities for images, and equation 9's class scores from them."""

from collections.abc import Iterable, Iterator

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, sigmoid
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.inputs.images import Images
from attrtool.methods import space

Blocks = Iterator[tuple[Indices, Matrix]]


def numbered_blocks(features: Features | Images) -> Blocks:
    """Yield the rows of features a block at a time, each block with its row numbers."""
    assert isinstance(features, Features), "only a network reads pixels"
    return ((np.arange(block.start, block.stop), rows) for block, rows in features.blocks())


def predict(model: Model, data: Features | Images, device: str = "auto") -> Blocks:
    """Yield row numbers with the probability of each attribute. Unreadable images are left out."""
    if model.predictor == "network" and model.network:
        from attrtool.methods.al_halah.networks import attribute_probabilities

        yield from attribute_probabilities(model.network, data, device)
        return
    assert model.space and model.detectors
    prepare = space.whitened if model.predictor == "prototype" else space.standardised
    for numbers, rows in numbered_blocks(data):
        yield numbers, sigmoid(prepare(model.space, rows) @ model.detectors.weights + model.detectors.bias)


def gather(blocks: Iterable[tuple[Indices, Matrix]]) -> tuple[Indices, Matrix]:
    """Join blocks into all their row numbers and all their values."""
    numbers, values = zip(*blocks, strict=True)
    return np.concatenate(numbers), np.concatenate(values)


def moments(blocks: Iterable[tuple[Indices, Matrix]]) -> tuple[Vector, Matrix]:
    """Return the mean and the covariance of the blocks' rows."""
    count, total, scatter = 0, np.zeros(1), np.zeros((1, 1))
    for _, block in blocks:
        rows = block.astype(float)
        count, total, scatter = count + len(rows), total + rows.sum(axis=0), scatter + rows.T @ rows
    mean = total / count
    return mean.astype(np.float32), (scatter / count - np.outer(mean, mean)).astype(np.float32)


def score_weights(associations: Matrix, covariance: Matrix) -> Matrix:
    """Return the weights that take centred probabilities to equation 9's scores with a deviation of 1.

    The equation's denominator cancels in the standardisation. A class with no attribute always scores 0.
    """
    rows = associations.astype(np.float32)
    variances = ((rows @ covariance) * rows).sum(axis=1, keepdims=True)
    weights: Matrix = rows / np.sqrt(np.maximum(variances, 1e-20))
    return weights
