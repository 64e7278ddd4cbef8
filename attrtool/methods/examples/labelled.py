"""The score that labelled photos and the texts give together."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.methods.examples.analogy import fit_analogy
from attrtool.methods.examples.held_out import hold_out, usual_likeness
from attrtool.methods.examples.portraits import portraits_of
from attrtool.methods.examples.space import Variation, Whitening
from attrtool.methods.examples.weighing import biased_share, weigh
from attrtool.methods.prototypes.similarity import View


@dataclass
class Evidence:
    """The score `text_weight` x text + rows @ `directions`.T + `offsets` + `bias`, for whitened rows."""

    text_weight: float
    directions: Matrix  # (classes, axes)
    offsets: Vector  # what a photo's likeness must exceed to speak for the class, negated
    bias: Vector  # corrects texts that like every photo, or none
    held_levels: Vector  # the best logit of each labelled photo while it was held out

    def examples(self, rows: Matrix) -> Matrix:
        """Return the term of the labelled photos, of (rows, classes)."""
        term: Matrix = rows @ self.directions.T + self.offsets
        return term

    def logits(self, rows: Matrix, text: Matrix) -> Matrix:
        """Return the whole score."""
        return np.float32(self.text_weight) * text + self.examples(rows) + self.bias


def fit_evidence(
    points: Matrix, labels: Indices, text: Matrix, folder: Variation, views: Mapping[str, View]
) -> tuple[Whitening, Evidence]:
    """Learn from labelled points, of which there may be none, and their text logits, of (points, classes)."""
    levels, text = text.mean(axis=1), text - text.mean(axis=1, keepdims=True)
    whole = portraits_of(points, labels, text, folder, None)
    if analogy := fit_analogy(views, whole.means, whole.counts):
        whole = portraits_of(points, labels, text, folder, analogy)
    held = hold_out(points, labels, text, folder, analogy, usual_likeness(whole, folder))
    pictured = whole.counts > 0
    own = np.bincount(labels, text[np.arange(len(labels)), labels], len(pictured))[pictured] / whole.counts[pictured]
    biased = biased_share(whole.liking[pictured], own) if len(own) else 0.0
    weights = weigh(held, labels[held.rows], whole.counts, biased)
    of_text, of_liking, of_photos, of_shortfall, of_having, of_guess, of_size = weights.astype(np.float32)
    means, offsets, guesses, sizes = whole.parts(held.bar)
    return whole.whitening, Evidence(
        text_weight=float(of_text),
        directions=of_photos * means + of_guess * guesses,
        offsets=of_photos * offsets + of_having * (whole.counts > 0) + of_size * sizes,
        bias=of_liking * whole.liking + of_shortfall * whole.shortfall,
        held_levels=np.tensordot(weights, held.terms, 1).max(axis=1) + of_text * levels[held.rows],
    )
