"""Learning from an unlabelled batch, whatever the sizes of its classes.

A class should take about one cluster of the batch, not an equal share of its images. So each image is weighed by one
over the number of images like it, and it is those weights that are balanced.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from attrtool.arrays import Mask, Matrix, Vector, sigmoid, softmax, unit

LinearForm = tuple[Matrix, Vector]

MOST_IMAGES = 8192
_ROUNDS, _BALANCING_STEPS = 10, 10
_BALANCING_POWER = 0.6
_ODDS_GAIN = 2.0  # by which a batch raises the odds of a right answer
_GENEROSITY = 0.5  # added to the log-odds that two images share a class
_SHARE_STEPS, _USUAL_SHIFT = 30, 0.75  # the log-odds of unseen classes stray so far even in an even batch
_TRUST, _HALF_TRUST_IMAGES = 3.0, 10.0  # a class's share of the batch counts for this many photos at most


@dataclass
class Batch:
    """The images that a classifier has adapted to, and what it became."""

    rows: Matrix  # unit length
    crowding: Vector  # how many of the rows are like each
    same_class: Vector
    form: LinearForm
    evidence: tuple[Matrix, Vector] | None = None  # the sums and counts of photos that the batch is worth

    def logits(self, rows: Matrix) -> Matrix:
        """Return the adapted classifier's logits for whitened rows."""
        logits: Matrix = self.smoothed(rows) @ self.form[0].T + self.form[1]
        return logits

    def smoothed(self, rows: Matrix) -> Matrix:
        """Move each row towards the batch's images that are surely of its class."""
        alike = _alike(unit(rows), self.rows, self.same_class)
        pulled = (alike * alike * alike / np.sqrt(self.crowding)) @ self.rows
        # A row of the batch pulls itself. One outside it may have nothing near, and then stays.
        moved: Matrix = unit(pulled + 1e-3 * unit(rows)) * np.linalg.norm(rows, axis=1, keepdims=True)
        return moved


def _alike(rows: Matrix, others: Matrix, same_class: Vector) -> Matrix:
    cosines = rows @ others.T
    alike = sigmoid(np.float32(same_class[0]) * cosines + np.float32(same_class[1] + _GENEROSITY))
    alike[cosines > 0.9999] = 1
    return alike


def adapt(
    rows: Matrix,
    same_class: Vector,
    start: LinearForm,
    refit: Callable[[Matrix, Vector], LinearForm],
    unseen: Mask | None = None,
) -> Batch:
    """Self-train on whitened rows. `refit` gives the classifier that has had photos with these sums and counts.

    Given which classes are `unseen`, it first estimates their share of the batch.
    """
    directions = unit(rows)
    batch = Batch(directions, _alike(directions, directions, same_class).sum(axis=1), same_class, start)
    smoothed, shares = batch.smoothed(rows), 1 / batch.crowding
    weights, bias = start
    alone = rows @ weights.T + bias
    favour = np.float32(0) if unseen is None else unseen * np.float32(_unseen_shift(alone, unseen, shares))
    for _ in range(_ROUNDS):
        bias = bias + favour
        chances = softmax(smoothed @ weights.T + bias)
        factors = _balancing(chances, shares)
        batch.form = weights, bias + np.log(factors)
        chances *= factors
        chances /= chances.sum(axis=1, keepdims=True)
        counts = chances.sum(axis=0)
        trust = _TRUST / (counts + _HALF_TRUST_IMAGES)
        batch.evidence = trust[:, None] * (chances.T @ rows), trust * counts
        weights, bias = refit(*batch.evidence)
    return replace(batch, form=_tempered(batch.form, smoothed, _confidence(alone + favour)))


def _unseen_shift(logits: Matrix, unseen: Mask, shares: Vector) -> float:
    """Return what to add to the unseen classes' logits, if they have far more or fewer of the clusters than usual.

    Their share is found by expectation maximisation (Saerens et al. 2002), with one more cluster at the usual share.
    Without it, seen classes take whole clusters of a batch that has none of their images.
    """
    usual, shift = float(unseen.mean()), 0.0
    if usual in (0, 1):
        return shift
    odds = np.logaddexp.reduce(logits[:, unseen], axis=1) - np.logaddexp.reduce(logits[:, ~unseen], axis=1)
    for _ in range(_SHARE_STEPS):
        share = (shares @ sigmoid(odds.astype(float) + shift) + usual) / (shares.sum(dtype=float) + 1)
        shift = np.log(share / (1 - share) * (1 - usual) / usual)
    return float(shift - np.clip(shift, -_USUAL_SHIFT, _USUAL_SHIFT))


def _confidence(logits: Matrix) -> float:
    return float(softmax(logits).max(axis=1).mean())


def _tempered(form: LinearForm, rows: Matrix, before: float) -> LinearForm:
    """Soften a self-taught classifier, which is too sure, to the gain that held-out seen classes have shown."""
    logits, target = rows @ form[0].T + form[1], _ODDS_GAIN * before / (1 + (_ODDS_GAIN - 1) * before)
    scale = 1.0
    while scale > 0.1 and _confidence(scale * logits) > target:
        scale *= 0.93
    return scale * form[0], scale * form[1]


def _balancing(chances: Matrix, shares: Vector) -> Vector:
    """Return a factor a class that evens out the clusters. The fewer there are, the freer a class is to have none."""
    clusters = float(shares.sum()) / chances.shape[1]
    most = max(1.0, clusters)
    least = most * min(1.0, clusters) ** 2
    factors = np.ones(chances.shape[1], np.float32)
    for _ in range(_BALANCING_STEPS):
        taken = (shares / (chances @ factors)) @ chances + 1e-12
        factors = np.clip(1, least / taken, most / taken) ** _BALANCING_POWER
    return factors
