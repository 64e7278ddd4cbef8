"""Choosing the photos that are most worth a person's label, by kernel herding weighed with doubt."""

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, softmax, spans, unit
from attrtool.methods.kernel.constants import DEFAULTS, Constants

_POOL = 2048  # the most doubtful photos, among which the questions are chosen


def narrowness(logits: Matrix, constants: Constants = DEFAULTS) -> Vector:
    """Return 1 less the margin between each photo's two best classes, from logits before their calibration."""
    chances = np.partition(np.pad(softmax(logits / constants.margin_temperature), ((0, 0), (1, 0))), -2, axis=1)
    narrow: Vector = 1 - chances[:, -1] + chances[:, -2]
    return narrow


def worth_asking(
    points: Matrix, answered: Matrix, doubt: Vector, eligible: Mask, count: int, constants: Constants = DEFAULTS
) -> Indices:
    """Return up to `count` eligible points, best first: doubtful ones that are like many other doubtful ones.

    `answered` has the points of the labelled photos, and `doubt` is from 0, for a settled point, to 1.
    """
    order = np.flatnonzero(eligible)[np.argsort(-doubt[eligible], kind="stable")]
    pool, worth = unit(points[order[:_POOL]]), (doubt[order[:_POOL]] + constants.curiosity).astype(np.float32)

    def likeness(others: Matrix) -> Matrix:
        values: Matrix = np.exp(np.float32(constants.reach) * (unit(others) @ pool.T - 1))
        return values

    kernel, covered, chosen = likeness(pool), np.zeros(len(pool), np.float32), list[int]()
    for span in spans(len(answered), _POOL):
        covered = np.maximum(covered, likeness(answered[span]).max(axis=0))
    gains = (kernel - covered).clip(0) @ worth
    for _ in range(min(count, len(pool))):
        chosen.append(best := int((np.sqrt(worth) * gains).argmax()))
        helped = np.flatnonzero(kernel[best] > covered)
        before, after = covered[helped, None], kernel[best, helped, None]
        gains -= worth[helped] @ (kernel[helped].clip(before, after) - before)
        covered[helped], gains[best] = after[:, 0], -np.inf
    return np.concatenate([order[chosen], order[_POOL:count]])
