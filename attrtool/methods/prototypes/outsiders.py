"""The chance that an image shows none of the candidates.

The evidence is the candidates' support, the log of their mean exp(logit). A line takes it to the log-odds that the
image's class is among them. Classes known by photos say far more than those known by text, so each kind has its line.
"""

import numpy as np

from attrtool.arrays import Matrix, Vector, sigmoid

# An intercept and a slope for classes known by photos, and for those known by text, where a model has fitted none.
UNFITTED_LINES = np.array([[0.0, 0.9], [0.0, 0.3]])
_ODDS = 0.2  # beforehand, that an image shows none of the candidates


def support(logits: Matrix, shares: Matrix) -> Vector:
    """Return the log of each image's mean exp(logit), weighted by `shares`, of (classes,) or (images, classes)."""
    logits = np.where(shares > 0, logits, -np.inf)
    best = logits.max(axis=1)
    total = (np.exp(np.maximum(logits - best[:, None], -60)) * shares).sum(axis=1)
    return np.asarray(best + np.log(total / shares.sum(axis=-1)))


def chances(logits: Matrix, known: Vector, lines: Matrix) -> Vector:
    """Return each image's chance, given how far each candidate is known by photos, from 0 to 1."""
    inside = [
        np.log(shares.mean()) + intercept + slope * support(logits, shares.astype(np.float32))
        for shares, (intercept, slope) in zip((known, 1 - known), lines, strict=True)
        if shares.any()
    ]
    return sigmoid(np.log(_ODDS) - np.logaddexp.reduce(inside))
