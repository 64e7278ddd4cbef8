"""What labelled photos say, and how much that and the text are worth, judged on photos that were held out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Indices, Mask, Matrix, Vector, class_sums, softmax
from attrtool.methods.examples.analogy import Analogy, fit_analogy
from attrtool.methods.examples.space import Variation, Whitening, fit_whitening
from attrtool.methods.prototypes.similarity import View

_FOLDS = 5
_MOST_HELD_LOGITS = 400_000
# The kinds of evidence: the text; how much a text likes all photos; likeness to a class's own photos; having photos at
# all; likeness to the guess from other classes; and that guess's size. Each weight starts from its usual value.
_TEXT, _LIKING, _PHOTOS, _HAVING, _GUESS, _SIZE = range(6)
_USUAL = np.array([1.0, 0.0, 17.0, 0.0, 12.0, 12.0])
_LEEWAY = np.array([0.25, 0.2, 4.0, 1.0, 8.0, 8.0])  # a standard deviation
_LOWEST = np.array([0.05, -np.inf, 3.0, -np.inf, 0.0, 0.0])
_TEXT_BESIDE_PHOTOS = 0.7  # text and photos say partly the same, so text counts for less beside photos than alone
_FEW_CLASSES = 1.4  # photos of few classes show little of how other classes differ from them
_USUAL_LIKENESS, _USUAL_SPREAD = 0.3, 0.17  # of two photos of one class, until the job shows its own
_USUALLY_BIASED, _BIASED_LEEWAY, _BIASED_AT_NO_SLOPE, _USUAL_OWN_SPREAD = 0.3, 0.5, 0.75, 3.0
_OF_NEAREST = 0.9
_BAR = 0.7  # a likeness speaks for a class above this share of its usual value
_REGAINED = 0.3  # how the photos' weight grows from the folds' counts to the full ones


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


@dataclass
class _Classes:
    """What some labelled photos show of each class."""

    whitening: Whitening
    counts: Indices
    means: Matrix
    tightness: Vector  # how much more alike its photos are than those of other classes
    liking: Vector  # its text's mean logit on the other classes' photos
    guesses: Matrix

    def parts(self, bar: float) -> tuple[Matrix, Vector, Matrix, Vector]:
        """Return the directions and offsets of likeness to the photos, and then those of likeness to the guesses."""
        own = (2 * self.counts / (self.counts + 1)).astype(np.float32)
        guessed = (1 / (self.counts + 1)).astype(np.float32)
        sizes = np.square(self.guesses).sum(axis=1) / 2
        return (
            own[:, None] * self.means,
            -own * (self.tightness / 2 + bar),
            guessed[:, None] * self.guesses,
            -guessed * sizes,
        )

    def terms(self, rows: Matrix, text: Matrix, bar: float) -> Array:
        """Return each kind of evidence before it is weighed, of (kinds, rows, classes)."""
        means, offsets, guesses, sizes = self.parts(bar)
        kinds = text, self.liking, rows @ means.T + offsets, self.counts > 0, rows @ guesses.T, sizes
        return np.stack(np.broadcast_arrays(*kinds), dtype=np.float32)


def _summarise(points: Matrix, labels: Indices, text: Matrix, folder: Variation, analogy: Analogy | None) -> _Classes:
    whitening, counts = fit_whitening(points, labels, folder), np.bincount(labels, minlength=text.shape[1])
    rows, sizes = whitening.apply(points), np.maximum(counts, 1).astype(np.float32)
    means = class_sums(rows, labels, len(counts)) / sizes[:, None]
    # The mean product of two of a class's photos, times (n - 1) / n.
    pairs = np.square(means).sum(axis=1) - np.bincount(labels, np.square(rows).sum(axis=1), len(counts)) / sizes**2
    known = 1 - 1 / sizes
    tightness = pairs - known * pairs.sum() / max(known.sum(), 1e-9)
    by_class = class_sums(text, labels, len(counts)) / sizes[:, None]
    others = np.count_nonzero(counts) - (counts > 0)
    np.fill_diagonal(by_class, 0)
    liking = by_class.sum(axis=0) / np.maximum(others, 1)
    liking = (liking - np.average(liking, weights=others + 1e-9)) * others / (others + 2)
    guesses = analogy.guesses(means, counts) if analogy else np.zeros_like(means)
    return _Classes(whitening, counts, means, tightness.astype(np.float32), liking.astype(np.float32), guesses)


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


def _usual_likeness(classes: _Classes, folder: Variation) -> float:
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


def _likeliest_weights(terms: Array, truth: Indices, worth: Vector, usual: Vector) -> Vector:
    """Return the weights that best name the true classes, each case counting by its `worth`, drawn to the usual."""
    from scipy import optimize

    cases, worth = np.arange(len(truth)), worth.astype(np.float32)

    def loss(steps: Vector) -> tuple[float, Vector]:
        chances = softmax(np.tensordot((usual + _LEEWAY * steps).astype(np.float32), terms, 1))
        total = -worth @ np.log(chances[cases, truth], dtype=float)
        chances[cases, truth] -= 1
        return total + steps @ steps / 2, _LEEWAY * np.tensordot(terms, worth[:, None] * chances, 2) + steps

    bounds, options = optimize.Bounds((_LOWEST - usual) / _LEEWAY, np.inf), {"maxiter": 40, "ftol": 1e-5}
    steps = optimize.minimize(loss, np.zeros(len(usual)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights: Vector = usual + _LEEWAY * steps
    return weights


@dataclass
class _HeldOut:
    """Labelled photos, each scored by a fold that was fitted without it."""

    rows: Indices
    terms: Array  # (kinds, photos, classes)
    shown: Mask  # the fold had other photos of its class
    bar: float


def _hold_out(
    points: Matrix, labels: Indices, text: Matrix, folder: Variation, analogy: Analogy | None, usual: float
) -> _HeldOut:
    counts, folds = np.bincount(labels, minlength=text.shape[1]), []
    rows, shown, likeness = np.zeros(0, int), np.zeros(0, bool), np.zeros(0)
    for kept, held in _folds(labels, len(counts)):
        fold = _summarise(points[kept], labels[kept], text[kept], folder, analogy)
        whitened = fold.whitening.apply(points[held])
        rows, shown = np.r_[rows, held], np.r_[shown, fold.counts[labels[held]] > 0]
        likeness = np.r_[likeness, (whitened * fold.means[labels[held]]).sum(axis=1)]
        # Were a class weighed by the photos that the fold left it, its count would give the answer away.
        fold.counts = np.where((fold.counts > 0) | (counts == 1), counts, 0)
        folds.append((fold, whitened, text[held]))
    bar = _bar(likeness[shown], usual, int(np.count_nonzero(counts)))
    scored = [fold.terms(whitened, own, bar) for fold, whitened, own in folds]
    terms = np.concatenate([np.zeros((len(_USUAL), 0, len(counts)), np.float32), *scored], axis=1)
    # A class's only photo can't be compared with another of its kind, so it judges the words alone.
    terms[_PHOTOS : _HAVING + 1, counts[labels[rows]] == 1] = 0
    return _HeldOut(rows, terms, shown, bar)


def _biased_share(liking: Vector, own: Vector) -> float:
    """Return how much of a text's liking for other classes' photos is bias, given the logits of its own photos.

    A bias raises a text's own photos too. A text that is liked because its class is typical leads by less on them.
    """
    liking, own = liking - liking.mean(), own - own.mean()
    spread, noise = liking @ liking + 1e-6, (own @ own + _USUAL_OWN_SPREAD**2) / len(own)
    measured = _BIASED_AT_NO_SLOPE + liking @ own / spread
    known = _BIASED_LEEWAY**2 / (_BIASED_LEEWAY**2 + noise / spread)
    return float(np.clip(_USUALLY_BIASED + known * (measured - _USUALLY_BIASED), 0, 1))


def _usual_weights(held: _HeldOut, truth: Indices, counts: Indices, biased: float) -> Vector:
    """Return the weights to expect of a job before its held-out photos are named."""
    usual, pictured = _USUAL.copy(), counts > 0
    usual[_TEXT] -= (1 - _TEXT_BESIDE_PHOTOS) * pictured.mean()
    usual[_LIKING] = -biased * usual[_TEXT] * pictured.mean() ** 3
    if not pictured.all():
        usual[_PHOTOS] *= 1 - _FEW_CLASSES / (max(pictured.sum(), 1) + 1)
    # Where classes overlap, the leads of held-out photos say so sooner than their few mistakes do.
    likeness, own = held.terms[_PHOTOS, held.shown], np.arange(len(counts)) == truth[held.shown, None]
    leads = (likeness[own][:, None] - likeness)[pictured & ~own]
    if len(leads) >= _FOLDS:
        usual[_PHOTOS] = np.clip(2 * leads.mean() / (leads.var() + 1e-6), _LOWEST[_PHOTOS], usual[_PHOTOS])
    return usual


def _weigh(held: _HeldOut, truth: Indices, counts: Indices, biased: float) -> Vector:
    """Return the weight of each kind of evidence. `counts` are the labelled photos of each class."""
    usual, lone = _usual_weights(held, truth, counts, biased), counts[truth] == 1
    if not len(truth):
        return usual
    # Classes with and without photos count as they do among the job's classes.
    hidden = ~held.shown & ~lone
    odds = np.mean(counts == 0) / np.mean(counts > 0) * held.shown.sum() / max(hidden.sum(), 1)
    worth = np.where(hidden, min(odds, 1), np.where(held.shown, 1 / max(odds, 1), 1))
    alone = np.where(lone, 1 / usual[_TEXT], 1).astype(np.float32)[:, None]
    weights = _likeliest_weights(held.terms * alone, truth, worth, usual)
    if len(full := counts[truth[held.shown]]):
        weights[_PHOTOS] *= np.mean(full / (full - 1)) ** _REGAINED
    return weights * (1 - 1 / (len(truth) + 2))  # weights from few photos are unsure, so the scores must be too


def fit_evidence(
    points: Matrix, labels: Indices, text: Matrix, folder: Variation, views: Mapping[str, View]
) -> tuple[Whitening, Evidence]:
    """Learn from labelled points, of which there may be none, and their text logits, of (points, classes)."""
    levels, text = text.mean(axis=1), text - text.mean(axis=1, keepdims=True)
    whole = _summarise(points, labels, text, folder, None)
    if analogy := fit_analogy(views, whole.means, whole.counts):
        whole.guesses = analogy.guesses(whole.means, whole.counts)
    held = _hold_out(points, labels, text, folder, analogy, _usual_likeness(whole, folder))
    pictured = whole.counts > 0
    own = np.bincount(labels, text[np.arange(len(labels)), labels], len(pictured))[pictured] / whole.counts[pictured]
    biased = _biased_share(whole.liking[pictured], own) if len(own) else 0.0
    weights = _weigh(held, labels[held.rows], whole.counts, biased)
    of_text, of_liking, of_photos, of_having, of_guess, of_size = weights.astype(np.float32)
    means, offsets, guesses, sizes = whole.parts(held.bar)
    return whole.whitening, Evidence(
        text_weight=float(of_text),
        directions=of_photos * means + of_guess * guesses,
        offsets=of_photos * offsets + of_having * (whole.counts > 0) + of_size * sizes,
        bias=of_liking * whole.liking,
        held_levels=np.tensordot(weights, held.terms, 1).max(axis=1) + of_text * levels[held.rows],
    )
