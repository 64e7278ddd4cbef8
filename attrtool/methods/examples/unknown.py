"""The chance that a photo shows none of the classes. Each sign of it is judged against the job's own photos."""

from dataclasses import dataclass, field

import numpy as np

from attrtool.arrays import Matrix, Vector, sigmoid

# The signs, a column each. The first three speak for "none of the classes" when they are low.
LEAD = 0  # of the best class's text over general words
LEVEL = 1  # the best class's logit
NEARNESS = 2  # the encoders' own cosine to the nearest labelled photo
PARDON = 3  # the log-odds that it is let off, for being like a labelled photo that looked foreign too
REJECTION = 4  # the log-odds that it is like a photo labelled "(none)"
SIGNS = 5

_LEAST_LEAD, _LEAD_MARGIN, _LEAD_SLOPE = -2.5, 1.5, 1.3
_DEVIATIONS = {LEVEL: 3.5, NEARNESS: 4.5}
_LEAST_SPREAD = {LEVEL: 1.0, NEARNESS: 0.04}
_DEVIATION_SLOPE = 1.5
_FEWEST_PHOTOS = 6
_UNLIKE, _ALIKE = 0.1, 0.35  # whitened cosines
_PARDON_MARGIN, _LARGEST_PARDON = 6.0, 14.0
_REJECTION_SLOPE = 15.0


def pardons_of(leads: Vector) -> Vector:
    """Return the log-odds that labelled photos with these leads must be let off, to be plainly of their classes."""
    pardons: Vector = np.clip(_LEAD_SLOPE * (_LEAST_LEAD - leads) + _PARDON_MARGIN, 0, _LARGEST_PARDON)
    return pardons


def by_likeness(cosines: Matrix, pardons: Matrix, to_rejected: Matrix) -> tuple[Vector, Vector]:
    """Return the last two signs, from cosines to near labelled photos, their pardons, and cosines to "(none)"."""
    rejection = to_rejected.max(axis=1, initial=-1) - cosines.max(axis=1, initial=_ALIKE)
    return (pardons * np.interp(cosines, (_UNLIKE, _ALIKE), (0, 1))).max(
        axis=1, initial=0
    ), _REJECTION_SLOPE * rejection


@dataclass
class Limits:
    """Below which value each of the first three signs counts, and how steeply. A slope of 0 leaves it out."""

    cuts: Vector = field(default_factory=lambda: np.array([_LEAST_LEAD, 0, 0]))
    slopes: Vector = field(default_factory=lambda: np.array([_LEAD_SLOPE, 0, 0]))

    def unknown(self, signs: Matrix) -> Vector:
        """Return the probability for each row of signs. One clear sign is enough."""
        odds = np.where(self.slopes > 0, self.slopes * (self.cuts - signs[:, :PARDON]), -np.inf)
        odds[:, [LEAD, LEVEL]] -= signs[:, [PARDON]]
        return sigmoid(np.logaddexp.reduce(np.c_[odds, signs[:, REJECTION]], axis=1))

    def by_lead(self, leads: Vector) -> Vector:
        """Return the probability by the first sign alone."""
        return sigmoid(self.slopes[LEAD] * (self.cuts[LEAD] - leads))

    def fit_lead(self, leads: Vector) -> None:
        """Lower the cut on the lead where the texts don't even lead on photos that are known to belong."""
        if len(leads):
            margin = _LEAD_MARGIN * (1 + 2 / len(leads))
            self.cuts[LEAD] = min(_LEAST_LEAD, np.quantile(leads, 0.25) - margin - np.std(leads))

    def fit_sign(self, sign: int, values: Vector) -> None:
        """Cut a sign far below its values on photos that mostly belong, if there are enough of them to tell."""
        if len(values) >= _FEWEST_PHOTOS:
            low, middle, high = np.quantile(values, (0.25, 0.5, 0.75))
            spread = np.hypot((high - low) / 1.35, _LEAST_SPREAD[sign]) * (1 + _FEWEST_PHOTOS / len(values))
            self.cuts[sign], self.slopes[sign] = middle - _DEVIATIONS[sign] * spread, _DEVIATION_SLOPE / spread
