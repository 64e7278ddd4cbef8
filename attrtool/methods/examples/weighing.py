"""How much each kind of evidence is worth in a job, judged on its held-out photos."""

import numpy as np

from attrtool.arrays import Array, Indices, Vector, softmax
from attrtool.methods.examples.held_out import HeldOut
from attrtool.methods.examples.portraits import GUESS, LIKING, PHOTOS, SHORTFALL, TEXT

# A weight for each kind of evidence, in the order of `portraits`. It starts from its usual value.
_USUAL_PHOTOS, _USUAL_SHORTFALL, _USUAL_GUESS = 17.0, 0.8, 12.0
# It moves by about its leeway, a standard deviation.
_TEXT_LEEWAY, _LIKING_LEEWAY, _PHOTOS_LEEWAY = 0.25, 0.2, 4.0
_SHORTFALL_LEEWAY, _HAVING_LEEWAY, _GUESS_LEEWAY = 0.3, 1.0, 8.0
_LOWEST = np.array([0.05, -np.inf, 3.0, 0.0, -np.inf, 0.0, 0.0])
_TEXT_BESIDE_PHOTOS = 0.7  # text and photos say partly the same, so text counts for less beside photos than alone
_FEW_CLASSES = 1.4  # photos of few classes show little of how other classes differ from them
_TESTED_GUESSES = 2.5
_FEWEST_LEADS = 5
_REGAINED = 0.3  # how the photos' weight grows from the folds' counts to the full ones
_USUALLY_BIASED, _BIASED_LEEWAY = 0.3, 0.5  # the share of a liking that is bias, until the job shows its own
_BIASED_AT_NO_SLOPE = 0.75
_USUAL_OWN_SPREAD = 3.0  # of the logits of the classes' own photos


def biased_share(liking: Vector, own: Vector) -> float:
    """Return how much of a text's liking for other classes' photos is bias, given the logits of its own photos.

    A bias raises a text's own photos too. A text that is liked because its class is typical leads by less on them.
    """
    liking, own = liking - liking.mean(), own - own.mean()
    spread, noise = liking @ liking + 1e-6, (own @ own + _USUAL_OWN_SPREAD**2) / len(own)
    measured = _BIASED_AT_NO_SLOPE + liking @ own / spread
    known = _BIASED_LEEWAY**2 / (_BIASED_LEEWAY**2 + noise / spread)
    return float(np.clip(_USUALLY_BIASED + known * (measured - _USUALLY_BIASED), 0, 1))


def _usual_weights(held: HeldOut, truth: Indices, counts: Indices, biased: float) -> Vector:
    """Return the weights to expect of a job before its held-out photos are named."""
    usual, pictured = np.array([1, 0, _USUAL_PHOTOS, 0, 0, _USUAL_GUESS, _USUAL_GUESS]), counts > 0
    usual[TEXT] -= (1 - _TEXT_BESIDE_PHOTOS) * pictured.mean()
    usual[LIKING] = -biased * usual[TEXT] * pictured.mean() ** 3  # the photos of some classes show it unfairly
    usual[SHORTFALL] = _USUAL_SHORTFALL * pictured.sum() / max(counts.sum(), 1)  # more photos make up for it themselves
    if not pictured.all():
        usual[PHOTOS] *= 1 - _FEW_CLASSES / (max(pictured.sum(), 1) + 1)
    # Where classes overlap, the leads of held-out photos say so sooner than their few mistakes do.
    likeness, own = held.terms[PHOTOS, held.shown], np.arange(len(counts)) == truth[held.shown, None]
    leads = (likeness[own][:, None] - likeness)[pictured & ~own]
    if len(leads) >= _FEWEST_LEADS:
        usual[PHOTOS] = np.clip(2 * leads.mean() / (leads.var() + 1e-6), _LOWEST[PHOTOS], usual[PHOTOS])
    return usual


def _likeliest_weights(terms: Array, truth: Indices, worth: Vector, usual: Vector, leeway: Vector) -> Vector:
    """Return the weights that best name the true classes, each case counting by its `worth`, drawn to the usual."""
    from scipy import optimize

    cases, worth = np.arange(len(truth)), worth.astype(np.float32)

    def loss(steps: Vector) -> tuple[float, Vector]:
        chances = softmax(np.tensordot((usual + leeway * steps).astype(np.float32), terms, 1))
        total = -worth @ np.log(chances[cases, truth], dtype=float)
        chances[cases, truth] -= 1
        return total + steps @ steps / 2, leeway * np.tensordot(terms, worth[:, None] * chances, 2) + steps

    bounds, options = optimize.Bounds((_LOWEST - usual) / leeway, np.inf), {"maxiter": 40, "ftol": 1e-5}
    steps = optimize.minimize(loss, np.zeros(len(usual)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    weights: Vector = usual + leeway * steps
    return weights


def weigh(held: HeldOut, truth: Indices, counts: Indices, biased: float) -> Vector:
    """Return the weight of each kind of evidence. `counts` are the labelled photos of each class."""
    usual, lone = _usual_weights(held, truth, counts, biased), counts[truth] == 1
    if not len(truth):
        return usual
    # Classes with and without photos count as they do among the job's classes.
    hidden = ~held.shown & ~lone
    odds = np.mean(counts == 0) / np.mean(counts > 0) * held.shown.sum() / max(hidden.sum(), 1)
    worth = np.where(hidden, min(odds, 1), np.where(held.shown, 1 / max(odds, 1), 1))
    leeway = np.r_[_TEXT_LEEWAY, _LIKING_LEEWAY, _PHOTOS_LEEWAY, _SHORTFALL_LEEWAY, _HAVING_LEEWAY, [_GUESS_LEEWAY] * 2]
    if hidden.any():  # only whole classes that were held out show what the guesses are worth
        usual[GUESS:] *= _TESTED_GUESSES
        leeway[GUESS:] *= _TESTED_GUESSES
    alone = np.where(lone, 1 / usual[TEXT], 1).astype(np.float32)[:, None]
    weights = _likeliest_weights(held.terms * alone, truth, worth, usual, leeway)
    if len(full := counts[truth[held.shown]]):
        weights[PHOTOS] *= np.mean(full / (full - 1)) ** _REGAINED
    return weights * (1 - 1 / (len(truth) + 2))  # weights from few photos are unsure, so the scores must be too
