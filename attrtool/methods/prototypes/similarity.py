"""How alike two classes are, by each view of their descriptions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Matrix, spans, unit
from attrtool.artifacts.associations import Associations
from attrtool.text.views import unit_rows

_SHARPNESS = 2.0
_BLOCK_CLASSES = 512


@dataclass
class View:
    """A row a class, of length 1 at most. A `sharp` view makes much of near neighbours and little of the rest."""

    rows: Any
    sharp: bool = False

    def kernel(self, left: Indices, right: Indices) -> Matrix:
        product = self.rows[left] @ self.rows[right].T
        cosines: Matrix = product if isinstance(product, np.ndarray) else product.toarray()
        return np.exp(_SHARPNESS * (cosines - 1)) if self.sharp else cosines

    def parts(self, row: int, columns: Indices, right: Indices) -> Matrix:
        """Return what some columns of a dense row add to its kernel, of (columns, right). If sharp, to first order."""
        products: Matrix = (self.rows[row, columns] * self.rows[right][:, columns]).T
        return products * _SHARPNESS * self.kernel(np.array([row]), right) if self.sharp else products


def views_of(associations: Associations, teaching: Indices) -> dict[str, View]:
    """Return the views of every class.

    They are of what was stated, before any repair: a repair draws on a class's images, and an unseen class has none.
    """

    def centred(rows: Matrix) -> Matrix:
        return unit(rows - rows[teaching].mean(axis=0))

    if text := associations.text:
        words = {name: rows.csr() for name, rows in text.descriptions.words.items()}
        views = {
            name: View(unit_rows(rows) if text.reader.weighting == "paper" else rows) for name, rows in words.items()
        }
        return views | {name: View(centred(rows)) for name, rows in text.descriptions.embeddings.items()}
    table = associations.weights if associations.stated is None else associations.stated
    plain, root = centred(table), centred(np.sqrt(table))
    return {"table": View(plain), "root": View(root), "sharp table": View(plain, True), "sharp root": View(root, True)}


def blend(views: dict[str, View], weights: dict[str, float], left: Indices, right: Indices) -> Matrix:
    """Return the weighted sum of the views' kernels, of (left, right)."""
    kernel = np.zeros((len(left), len(right)), np.float32)
    for span in spans(len(left), _BLOCK_CLASSES):
        for name in sorted(weights):
            kernel[span] += weights[name] * views[name].kernel(left[span], right)
    return kernel
