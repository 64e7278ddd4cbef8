"""How many of the unlabelled photos are sorted rightly, judged from questions that were drawn at random."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Mask, Vector, sigmoid

FEWEST_CHECKS = 10
_COVERAGE = 0.9
_SLOPES, _SHIFTS = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 2, 11), np.linspace(-6, 6, 49)))
# Before any check, the model's confidence is believed only loosely.
_LOG_PRIOR = -0.5 * (((_SLOPES - 0.7) / 0.4) ** 2 + (_SHIFTS / 1.5) ** 2)
_LEVELS = np.linspace(-4, 4, 33)  # log-odds of a confidence, from 2% to 98%


@dataclass
class Estimate:
    """A share from 0 to 1, with its 90% interval."""

    accuracy: float
    low: float
    high: float


def estimate(confidences: Vector, right: Mask, rest: Vector) -> Estimate | None:
    """Return the accuracy to expect on the other photos, or None from too few checks.

    The plain share of right checks would describe an older model, and photos of which the user has since labelled
    the hardest or the easiest. So the checks only show how confidence turns into accuracy, as a logistic curve, which
    is then applied to what is left.

    Args:
        confidences: (checks,) the model's confidence in its guess when each random question was asked.
        right: (checks,) whether the answer agreed with that guess.
        rest: (photos,) its present confidence in each unlabelled photo.
    """
    if len(right) < FEWEST_CHECKS or not len(rest):
        return None
    chances = sigmoid(_SLOPES[:, None] * _LEVELS + _SHIFTS[:, None])  # (curves, levels)
    log_posterior = _LOG_PRIOR + np.log(chances) @ _counts(confidences[right])
    log_posterior += np.log1p(-chances) @ _counts(confidences[~right])
    weights = np.exp(log_posterior - log_posterior.max())
    rng = np.random.default_rng(0)
    curves = rng.choice(len(weights), 1000, p=weights / weights.sum())
    accuracies = rng.binomial(_counts(rest), chances[curves]).sum(axis=1) / len(rest)
    low, high = np.quantile(accuracies, [(1 - _COVERAGE) / 2, (1 + _COVERAGE) / 2]).tolist()
    return Estimate(float(accuracies.mean().clip(low, high)), low, high)


def _counts(confidences: Vector) -> Vector:
    """Return how many confidences lie nearest to each level."""
    edges = sigmoid((_LEVELS[1:] + _LEVELS[:-1]) / 2)
    return np.bincount(np.searchsorted(edges, confidences), minlength=len(_LEVELS))
