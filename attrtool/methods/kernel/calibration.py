"""Scaling each photo's logits, so that its best class gets a given chance and the ranking stays."""

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, softmax

_SCALES, _NEWTON_STEPS = (0.01, 10.0), 6


def odds_of(logits: Matrix, best: Indices) -> Vector:
    """Return the log-odds of each row's class against all the others."""
    leads = logits - np.take_along_axis(logits, best[:, None], 1)
    leads[np.arange(len(best)), best] = -30
    odds: Vector = -np.log(np.exp(leads.clip(-30, 30)).sum(axis=1))
    return odds


def scales_for(logits: Matrix, odds: Vector) -> Vector:
    """Return the factor by which each row's best class gets these log-odds, as nearly as the bounds allow.

    Those are a concave and rising function of the factor, so Newton's method climbs to it from below.
    """
    scales = np.full(len(logits), _SCALES[0] if logits.shape[1] > 1 else 1, np.float32)
    ranked = np.partition(logits, -1, axis=1)
    leads = ranked[:, -1:] - ranked[:, :-1]
    for _ in range(_NEWTON_STEPS if leads.shape[1] else 0):
        shares = softmax(-scales[:, None] * leads)
        reached = scales * leads.min(axis=1) + np.log(shares.max(axis=1))
        scales = (scales + (odds - reached) / (np.vecdot(shares, leads) + 1e-6)).clip(*_SCALES).astype(np.float32)
    return scales
