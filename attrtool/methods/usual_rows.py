"""What the training rows have in common, by which rows of another scale or another network are noticed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, unit
from attrtool.errors import AttrtoolError
from attrtool.methods import ridge

_MOST_ROWS, _AXES, _NARROWEST = 600, 32, 16
# Rows from another network have a likeness of about 1. The bar is this many times that, or this far below the usual.
_BAR = 2.5
_STEEPNESS = 6


@dataclass(kw_only=True)
class UsualRows:
    """The lengths of the training rows, and the main axes along which they lie."""

    shortest: float
    longest: float
    axes: Matrix  # (axes, width) scaled so that a random row's likeness is 1 on average
    bar: float  # the likeness at which a row is as likely foreign as not

    @classmethod
    def of(cls, rows: Matrix, labels: Indices) -> Self | None:
        """Learn from training rows of at least two classes, sorted by class, unless they are too narrow to tell."""
        if rows.shape[1] < _NARROWEST:
            return None
        shortest, longest = np.quantile(_lengths(rows), [0.01, 0.99]).tolist()
        some = slice(None, None, 1 + len(rows) // _MOST_ROWS)
        # The bar must let other classes pass, so each half of the classes is measured by the axes of the other.
        half = (np.unique(labels[some], return_inverse=True)[1] % 2).astype(bool)
        usual = np.concatenate([_likeness(rows[some][own], _axes(rows[some][~own])) for own in (half, ~half)])
        margin, bar = _margin(len(rows)), min(_BAR, float(np.median(usual)) / _BAR)
        return cls(shortest=shortest / margin, longest=longest * margin, axes=_axes(rows[some]), bar=bar)

    def require_scale(self, rows: Matrix, origin: object) -> None:
        """Refuse rows that were scaled otherwise."""
        length, margin = float(np.median(_lengths(rows))), _margin(len(rows))
        if length * margin < self.shortest or length / margin > self.longest:
            raise AttrtoolError(
                f"{origin}: these rows have a length of about {length:.3g}, and those that the model was trained on of "
                f"about {np.sqrt(self.shortest * self.longest):.3g}; make both with the same network and scaling"
            )

    def foreignness(self, rows: Matrix) -> Vector:
        """Return each row's chance of having nothing in common with the training rows."""
        bar = self.bar**_STEEPNESS
        chances: Vector = bar / (bar + _likeness(rows, self.axes).astype(float) ** _STEEPNESS + 1e-300)
        return chances


def _margin(rows: int) -> float:
    """Return the factor by which the typical length of so many rows may be off."""
    return float(1.1 + 1.5 / np.sqrt(rows))


def _centred(rows: Matrix) -> Matrix:
    # Without its own mean, a row of positive numbers is no longer like every other such row.
    centred: Matrix = rows - rows.mean(axis=1, keepdims=True)
    return centred


def _lengths(rows: Matrix) -> Vector:
    return np.asarray(np.linalg.norm(_centred(rows), axis=1))


def _axes(rows: Matrix) -> Matrix:
    axes, squares = (part[:_AXES] for part in ridge.principal_axes(unit(_centred(rows))))
    scaled: Matrix = axes * np.sqrt(squares * rows.shape[1] / squares.sum())[:, None]
    return scaled


def _likeness(rows: Matrix, axes: Matrix) -> Vector:
    likeness: Vector = ((unit(_centred(rows)) @ axes.T) ** 2).sum(axis=1)
    return likeness
