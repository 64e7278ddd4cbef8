"""The nearest-neighbour rule of the second paper."""

import numpy as np

from attrtool.arrays import Indices, Matrix


def votes(queries: Matrix, shots: Matrix, labels: Indices, count: int = 3) -> Matrix:
    """Return each class's votes among a query's `count` nearest shots, of (queries, classes).

    Less than one vote is added for the closeness of a class's nearest shot, so ties break by distance.
    """
    squared = (queries**2).sum(axis=1, keepdims=True) - 2 * queries @ shots.T + (shots**2).sum(axis=1)
    squared = squared.clip(0).astype(float)
    members = labels == np.arange(labels.max() + 1)[:, None]
    nearest = np.stack([squared[:, member].min(axis=1) for member in members], axis=1)
    voters = np.argpartition(squared, min(count, len(shots)) - 1, axis=1)[:, :count]
    scores: Matrix = members.T[voters].sum(axis=1) + 0.99 * (nearest.min(axis=1, keepdims=True) + 1e-9) / (
        nearest + 1e-9
    )
    return scores
