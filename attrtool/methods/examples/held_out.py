"""Scoring each labelled photo by a fit that was made without it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Indices, Mask, Matrix, Vector
from attrtool.methods.examples.analogy import Analogy
from attrtool.methods.examples.portraits import HAVING, KINDS, PHOTOS, Portraits, portraits_of
from attrtool.methods.examples.space import Variation

_FOLDS = 5
_MOST_HELD_LOGITS = 400_000
_USUAL_LIKENESS, _USUAL_SPREAD = 0.3, 0.17  # of two photos of one class, until the job shows its own
_OF_NEAREST = 0.9  # a class's usual likeness, as a share of that of its nearer half
_BAR = 0.7  # a likeness speaks for a class above this share of its usual value


@dataclass
class HeldOut:
    """Labelled photos, each scored by a fold that was fitted without it."""

    rows: Indices
    terms: Array  # (kinds, photos, classes)
    shown: Mask  # the fold had other photos of its class
    bar: float  # the likeness above which a photo speaks for a class


def _folds(labels: Indices, classes: int) -> Iterator[tuple[Indices, Indices]]:
    """Yield the rows to keep and those to score. If some classes have no photos, whole classes are held out too."""
    present, local = np.unique(labels, return_inverse=True)
    places = np.argsort(np.argsort(labels, kind="stable"))
    turn = np.random.default_rng(0).permutation(len(present))[local] % _FOLDS
    for fold in range(_FOLDS):
        held = (places % _FOLDS == fold) | ((turn == fold) & (2 < len(present) < classes))
        if held.any() and not held.all():
            scored = np.flatnonzero(held)
            yield np.flatnonzero(~held), scored[:: 1 + _FOLDS * len(scored) * classes // _MOST_HELD_LOGITS]


def usual_likeness(classes: Portraits, folder: Variation) -> float:
    """Return how alike to expect two photos of a class to be. In a folder, a class's nearest photos show it."""
    if not (nearest := len(folder.points) // folder.listed // 2) or not classes.counts.any():
        return _USUAL_LIKENESS
    likeness = classes.whitening.apply(folder.points) @ classes.means[classes.counts > 0].T
    return max(_USUAL_LIKENESS, _OF_NEAREST * float(np.median(np.sort(likeness, axis=0)[-nearest:].mean(axis=0))))


def _bar(likeness: Vector, usual: float, classes: int) -> float:
    """Return the likeness above which a photo speaks for a class, from that of held-out photos to their own."""
    mean = (likeness.sum() + usual) / (len(likeness) + 1)
    spread = np.sqrt((np.square(likeness - mean).sum() + 3 * (_USUAL_SPREAD * (1 - mean)) ** 2) / (len(likeness) + 3))
    return float(max(_BAR * mean, mean - 2 * classes / (classes + 1) * spread))


def hold_out(
    points: Matrix, labels: Indices, text: Matrix, folder: Variation, analogy: Analogy | None, usual: float
) -> HeldOut:
    """Return the evidence for labelled points, over folds that each refit everything. `usual` is `usual_likeness`."""
    counts, folds = np.bincount(labels, minlength=text.shape[1]), []
    rows, shown, likeness = np.zeros(0, int), np.zeros(0, bool), np.zeros(0)
    for kept, held in _folds(labels, len(counts)):
        fold = portraits_of(points[kept], labels[kept], text[kept], folder, analogy)
        whitened = fold.whitening.apply(points[held])
        rows, shown = np.r_[rows, held], np.r_[shown, fold.counts[labels[held]] > 0]
        likeness = np.r_[likeness, (whitened * fold.means[labels[held]]).sum(axis=1)]
        # Were a class weighed by the photos that the fold left it, its count would give the answer away.
        fold.counts = np.where((fold.counts > 0) | (counts == 1), counts, 0)
        folds.append((fold, whitened, text[held]))
    bar = _bar(likeness[shown], usual, int(np.count_nonzero(counts)))
    scored = [fold.terms(whitened, own, bar) for fold, whitened, own in folds]
    terms = np.concatenate([np.zeros((KINDS, 0, len(counts)), np.float32), *scored], axis=1)
    # A class's only photo can't be compared with another of its kind, so it judges the words alone.
    terms[PHOTOS : HAVING + 1, counts[labels[rows]] == 1] = 0
    return HeldOut(rows, terms, shown, bar)
