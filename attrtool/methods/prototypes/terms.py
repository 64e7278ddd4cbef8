"""A class's guess, the point that its description predicts, as a sum of one direction an attribute.

The regression is linear in the kernel, and the kernel of words is linear in the attributes' parts (`text.parts`). So
these directions are those that made the point, and are not fitted to it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.methods.prototypes import regression, similarity
from attrtool.model import Classes
from attrtool.text import parts, views

ATTRIBUTES = "remaining attributes"  # the key of all attributes together, from which an explanation takes its reasons
_LEAST_LEFT = 1e-3


@dataclass
class Guess:
    """What a class's description adds to its point, among the whitened features."""

    attributes: Indices  # those that can be given as reasons
    directions: Matrix  # (those, width) what the guess would lose without each
    sums: dict[str, Vector]  # that of all attributes, and that of each view of the text encoder


class Guesses:
    """Takes apart the regression with these weights of the views, this ridge and these coefficients."""

    def __init__(self, model: Classes, weights: dict[str, float], ridge: float, dual: Matrix) -> None:
        self._model, self._weights, self._ridge, self._dual = model, weights, ridge, dual
        self._teaching = model.teaching
        self._views = similarity.views_of(model.associations, self._teaching)

    def of(self, row: int) -> Guess:
        """Return the guess for a described class. A seen class's comes from the regression on all the others."""
        dual = self._dual
        if not self._model.unseen[row]:
            place = np.searchsorted(self._teaching, row)
            dual = dual - np.outer(self._precision[place] / self._precision[place, place], dual[place])
        attributes, kernels, sums = self._by_words(row) if self._model.associations.text else self._by_table(row)
        return Guess(attributes, kernels @ dual, {name: kernel @ dual for name, kernel in sums.items()})

    @cached_property
    def _precision(self) -> Matrix:
        kernel = similarity.blend(self._views, self._weights, self._teaching, self._teaching)
        return regression.solve(kernel, self._ridge, self._dual[:, :0]).precision

    @cached_property
    def _columns(self) -> dict[str, tuple[Any, Vector]]:
        """Each view of words with a column a class, and the factor from a class's stored row to its row there."""
        text = self._model.associations.text
        assert text
        return {
            view: (rows.T.tocsr(), views.lengths(rows) / np.maximum(views.lengths(stored.csr()), 1e-12))
            for view, stored in text.descriptions.words.items()
            for rows in [self._views[view].rows]
        }

    def _kernel(self, view: str, row: int) -> Vector:
        kernel: Vector = self._weights[view] * self._views[view].kernel(np.array([row]), self._teaching)[0]
        return kernel

    def _by_words(self, row: int) -> tuple[Indices, Matrix, dict[str, Vector]]:
        """Return the attributes that can be reasons, what the kernel's row owes to each, and the larger sums."""
        associations = self._model.associations
        text = associations.text
        assert text
        # Words are reasons only for a class that has no phrase.
        attributes = np.array([mention.attribute for mention in associations.mentions(row)], int)
        if not len(attributes):
            attributes = np.flatnonzero(associations.present[row] & associations.named_words)
        kernels, total = np.zeros((len(attributes), len(self._teaching))), np.zeros(len(self._teaching))
        for view, own in parts.of_class(text, row).items():
            (columns, scales), weight = self._columns[view], self._weights[view]
            reasons = own[attributes] * scales[row]
            products = (reasons @ columns).toarray()
            whole = weight * (self._views[view].rows[[row]] @ columns).toarray()[0, self._teaching]
            rest = whole - weight * products[:, self._teaching]
            # Without an attribute, the rest of the row would be scaled back to length 1.
            left = 1 - 2 * products[:, row] + views.lengths(reasons) ** 2
            kernels += whole - rest / np.sqrt(np.maximum(left, _LEAST_LEFT))[:, None]
            total += weight * scales[row] * (own.sum(axis=0) @ columns)[self._teaching]
        embedded = {view: self._kernel(view, row) for view in text.descriptions.embeddings}
        return attributes, kernels, {ATTRIBUTES: total, **embedded}

    def _by_table(self, row: int) -> tuple[Indices, Matrix, dict[str, Vector]]:
        attributes = np.flatnonzero(self._model.associations.present[row] & (self._views["table"].rows[row] > 0))
        kernels = sum(
            self._weights[name] * view.parts(row, attributes, self._teaching) for name, view in self._views.items()
        )
        total = sum(self._kernel(name, row) for name in self._views)
        return attributes, np.asarray(kernels), {ATTRIBUTES: np.asarray(total)}
