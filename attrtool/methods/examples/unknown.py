"""The chance that a photo shows none of the classes. Each sign of it is judged against the job's own photos."""

from dataclasses import dataclass, field

import numpy as np

from attrtool.arrays import Matrix, Vector, sigmoid

# The signs, a column each: the best text's lead over general words; the best class's logit; the likeness to the
# nearest labelled photo; and how much more like a photo labelled "(none)" it is.
LEAD, LEVEL, NEARNESS, NONE = range(4)
_LEAST_LEAD, _LEAD_MARGIN, _LEAD_SLOPE = -2.5, 1.5, 1.3
_DEVIATIONS = {LEVEL: 3.5, NEARNESS: 4.5}
_LEAST_SPREAD = {LEVEL: 1.0, NEARNESS: 0.04}
_DEVIATION_SLOPE, _NONE_SLOPE = 1.5, 15.0
_FEWEST_PHOTOS = 6


@dataclass
class Limits:
    """Below which value each sign speaks for "none of the classes", and how steeply. A slope of 0 leaves it out."""

    cuts: Vector = field(default_factory=lambda: np.array([_LEAST_LEAD, 0, 0, 0]))
    slopes: Vector = field(default_factory=lambda: np.array([_LEAD_SLOPE, 0, 0, -_NONE_SLOPE]))

    def unknown(self, signs: Matrix) -> Vector:
        """Return the probability for each row of signs. One clear sign is enough."""
        used = self.slopes != 0
        return sigmoid(np.logaddexp.reduce(self.slopes[used] * (self.cuts[used] - signs[:, used]), axis=1))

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
