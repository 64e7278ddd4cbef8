"""Prototypes as sums of attributes, which makes a logit a sum of named contributions."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, unit
from attrtool.methods import ridge
from attrtool.model import Classes

# How much less an inferred attribute is trusted along directions that the attributes barely span.
_RELUCTANCE = 0.01


@dataclass
class Directions:
    """Each attribute's direction among the whitened features, and what each class's associations say."""

    directions: Matrix  # (attributes, width)
    stated: Matrix  # (classes, attributes) less the seen classes' mean; 0 without a description

    @classmethod
    def of(cls, model: Classes, points: Matrix, binary: bool = False) -> "Directions":
        """Regress the seen classes' means on their associations."""
        associations = model.associations
        rows = unit((associations.present if binary else associations.weights).astype(np.float32))
        fitted = ridge.fit(rows[model.teaching], points[model.teaching])
        return cls(fitted.weights, (rows - fitted.input_mean) * model.described[:, None])

    def amounts(self, classes: Indices, points: Matrix) -> Matrix:
        """Return these classes' amounts of each attribute: those stated, with the least change to fit their points.

        The change carries what the chosen words don't: other words, the text encoder's views, and photos.
        """
        axes, squares = ridge.principal_axes(self.directions)
        missing = (points - self.stated[classes] @ self.directions) @ axes.T
        damped = squares + _RELUCTANCE * squares.sum() / max(1, len(squares))
        amounts: Matrix = self.stated[classes] + (missing / damped) @ (self.directions @ axes.T).T
        return amounts
