"""Learning from an unlabelled batch, by sorting it as a folder."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Mask, Matrix, Vector, sigmoid, softmax, unit
from attrtool.methods.kernel import sorting
from attrtool.methods.kernel.calibration import odds_of, scales_for
from attrtool.methods.kernel.constants import FOR_BATCHES
from attrtool.methods.kernel.regression import Kernel
from attrtool.methods.kernel.sorting import Looks
from attrtool.methods.kernel.space import Space, fit_space

MOST_IMAGES = 8192
_POOLING = 2.0  # how much surer the mean logits of a cluster are than those of one image
_SHARE_STEPS = 30
_USUAL_IMAGES = 5  # imagined ones, at the usual share
_TRUST, _HALF_TRUST_IMAGES = 3.0, 10.0  # a class's share of the batch counts for this many photos at most


@dataclass
class Batch:
    """A sorted batch."""

    space: Space
    kernel: Kernel
    looks: Looks
    trust: float
    name_odds: Vector  # (classes,) the log-odds that the images which each class gets are of that class, as a whole

    def logits(self, rows: Matrix, alone: Matrix) -> Matrix:
        """Return the logits of whitened rows, in the batch or not, given those that they have `alone`."""
        logits: Matrix = alone + self.looks(self.kernel(self.space.project(unit(rows))))
        # A text errs alike on all images of a class, so none is surer than its cluster's name is.
        best = logits.argmax(axis=1)
        odds = np.minimum(odds_of(logits, best) / FOR_BATCHES.temperature, self.name_odds[best])
        odds += (1 - self.trust) * (odds_of(logits, best) - odds)
        return scales_for(logits, odds)[:, None] * logits

    def evidence(self, rows: Matrix, alone: Matrix) -> tuple[Matrix, Vector]:
        """Return the sums and counts of labelled photos that the batch's whitened rows are worth."""
        chances = softmax(self.logits(rows, alone))
        counts = chances.sum(axis=0)
        trust = _TRUST * self.trust / (counts + _HALF_TRUST_IMAGES)
        return trust[:, None] * (chances.T @ rows), trust * counts


def adapt(rows: Matrix, alone: Matrix, unseen: Mask) -> Batch:
    """Sort whitened rows, which have these logits alone. It first estimates the share of the classes in `unseen`."""
    favour, unlabelled = unseen * np.float32(_unseen_shift(alone, unseen)), np.full(len(rows), -1)
    logits, rows = alone + favour, unit(rows)
    variety = sorting.variety_of(rows, [logits], FOR_BATCHES)
    weights = sorting.class_weights(logits, unlabelled, variety)
    trust = variety * sorting.trust_in(logits, FOR_BATCHES)
    space = fit_space(rows, np.array(rows.shape[1:]), unlabelled, weights, len(unseen), trust, FOR_BATCHES)
    points = space.project(rows)
    some = np.random.default_rng(0).permutation(len(rows))[: FOR_BATCHES.landmarks]
    kernel, listed = Kernel(points[some], FOR_BATCHES.sharpness), np.ones(len(unseen), bool)
    looks = sorting.sort_folder(kernel, points, unlabelled[:0], logits, logits, listed, trust, FOR_BATCHES)
    members = softmax(logits + looks(kernel(points)))
    pooled = members.T @ logits / (members.sum(axis=0)[:, None] + 1) + looks.offsets
    name_odds = odds_of(_POOLING * pooled, np.arange(len(pooled)))
    return Batch(space, kernel, Looks(looks.coefficients, looks.offsets + favour), trust, name_odds)


def _unseen_shift(logits: Matrix, unseen: Mask) -> float:
    """Return what to add to the unseen classes' logits, for their share of the images.

    Their share is found by expectation maximisation (Saerens et al. 2002). Without it, seen classes take whole clusters
    of a batch that has none of their images.
    """
    usual, shift = float(unseen.mean()), 0.0
    if usual in (0, 1):
        return shift
    odds = np.logaddexp.reduce(logits[:, unseen], axis=1) - np.logaddexp.reduce(logits[:, ~unseen], axis=1)
    for _ in range(_SHARE_STEPS):
        share = (sigmoid(odds.astype(float) + shift).sum() + _USUAL_IMAGES * usual) / (len(odds) + _USUAL_IMAGES)
        shift = np.log(share / (1 - share) * (1 - usual) / usual)
    return float(shift)
