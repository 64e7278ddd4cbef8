"""Calibrating the scorer on rehearsals: the same job, fitted again with some classes and some images hidden.

What is hidden takes no part in the whitening or the regression, so it is as strange to them as a new image will be.
A small job has few images to rehearse on, so each fit is drawn towards what is usual in other jobs.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from attrtool.arrays import Array, Indices, Mask, Matrix, Vector, sigmoid, softmax
from attrtool.methods import space
from attrtool.methods.folds import Folds
from attrtool.methods.prototypes import posterior
from attrtool.methods.prototypes.regression import Regression

_IMAGE_FOLDS = 5
_FEW_CLASSES = 30  # fewer are rehearsed twice over
_IMAGES_A_CLASS = 3.0  # that a class is worth as evidence, since its images are far from independent
# The weights of the distance to a seen class, and of the distance, cosine and constant of an unseen one.
_USUAL_LINK, _LINK_DEVIATION = np.array([38.0, 4.0, 1.0, -0.5]), np.array([10.0, 6.0, 4.0, 1.0])
_OUTSIDE_DEVIATION = np.array([1.0, 0.3])


@dataclass
class Rehearsal:
    """Hidden images, scored against classes of which some were hidden."""

    terms: Array  # (4, images, classes) what the links weigh
    truth: Indices  # (images,)
    weights: Vector  # (images,) such that each class counts alike
    hidden: Mask  # (classes,)


def rehearse(
    moments: space.Moments, teaching: Indices, regression: Regression, folds: Folds, rows: Matrix, seed: int
) -> Iterator[Rehearsal]:
    """Yield rehearsals on the folds' classes, whose images are `rows`."""
    rng, classes = np.random.default_rng(seed), np.unique(folds.labels)
    own = np.searchsorted(classes, folds.labels)
    groups = folds.groups
    if len(classes) < _FEW_CLASSES:
        groups = groups + np.array_split(rng.permutation(classes), len(groups))
    turn = np.arange(len(rows)) % _IMAGE_FOLDS
    for number, group in enumerate(groups):
        hidden = np.isin(classes, group) & (len(teaching) - len(group) >= 2)
        # A class with one image can't spare it. As a rival that is never right, it would count against all seen ones.
        competes = hidden | (moments.counts[classes] > 1)
        asked = competes[own] & (hidden[own] | (turn == number % _IMAGE_FOLDS))
        if competes.sum() < 2 or not asked.any():
            continue
        rest = moments.without(rows[asked], folds.labels[asked], classes[hidden])
        if not rest.tells_classes_apart():
            continue
        fitted, means = space.fit(rest)
        places, counts = np.searchsorted(teaching, classes), rest.counts[classes]
        guesses = regression.left_out(means[teaching], places, hidden)
        worth = posterior.text_worth(means[classes[~hidden]], guesses[~hidden], counts[~hidden], fitted.noise)
        points = posterior.blended(means[classes], counts, guesses, worth)[competes]
        products = space.whitened(fitted, rows[asked]) @ points.T
        by_text = posterior.link_terms(products, np.linalg.norm(points, axis=1), fitted.radius)
        by_images = by_text[:1] * posterior.sureness(counts, worth)[competes]  # which is 0 for a hidden class
        yield Rehearsal(
            terms=np.concatenate([by_images, by_text * hidden[competes]]).astype(np.float32),
            truth=(competes.cumsum() - 1)[own[asked]],
            weights=(np.where(hidden, 1, _IMAGE_FOLDS) / np.bincount(own))[own[asked]] / len(groups),
            hidden=hidden[competes],
        )


def links(rehearsals: list[Rehearsal]) -> tuple[Vector, Vector]:
    """Return the links of seen and of unseen classes under which the hidden images' own classes are likeliest."""

    def loss(link: Vector) -> tuple[float, Vector]:
        total, gradient = _pull(link, _USUAL_LINK, _LINK_DEVIATION)
        for one in rehearsals:
            chances, right = softmax(_logits(link, one)), (np.arange(len(one.truth)), one.truth)
            total -= one.weights @ np.log(chances[right])
            chances[right] -= 1
            gradient += np.tensordot(one.terms, chances * one.weights[:, None].astype(np.float32), 2)
        return total, gradient

    bounds = [(1, None), (1, None), (0, None), (None, None)]
    link = optimize.minimize(loss, _USUAL_LINK, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-6}).x
    return np.array([link[0], 0, 0]), link[1:]


def outside(rehearsals: list[Rehearsal], seen_link: Vector, unseen_link: Vector) -> Vector:
    """Return the intercept and slope from an image's support to the log-odds that its class is no candidate.

    The support is the log of the candidates' mean exp(logit). Each image is tried with its own class among the
    candidates, and without.
    """
    supports, is_outside, weights = [np.empty(0)], [np.empty(0)], [np.empty(0)]
    for one in rehearsals:
        logits, own = _logits(np.append(seen_link[0], unseen_link), one), np.eye(len(one.hidden), dtype=bool)[one.truth]
        for among, absent in ((np.ones_like(own), 0), (~own, 1)):
            supports.append(special.logsumexp(logits, axis=1, b=among / among.sum(axis=1, keepdims=True)))
            is_outside.append(np.full(len(own), absent))
            weights.append(one.weights / 2)
    support, answers, weight = map(np.concatenate, (supports, is_outside, weights))

    def loss(line: Vector) -> tuple[float, Vector]:
        total, gradient = _pull(line, posterior.USUAL_OUTSIDE, _OUTSIDE_DEVIATION)
        odds = line[0] - line[1] * support
        errors = weight * (sigmoid(odds) - answers)
        total += weight @ (np.logaddexp(0, odds) - answers * odds)
        return total, gradient + np.array([errors.sum(), -errors @ support])

    line: Vector = optimize.minimize(loss, posterior.USUAL_OUTSIDE, jac=True, method="L-BFGS-B").x
    return line


def _logits(link: Vector, rehearsal: Rehearsal) -> Matrix:
    return np.tensordot(link.astype(np.float32), rehearsal.terms, 1)


def _pull(values: Vector, usual: Vector, deviation: Vector) -> tuple[float, Vector]:
    """Return the loss of a Gaussian prior and its gradient, in units of a class's evidence."""
    gradient = (values - usual) / deviation**2 / _IMAGES_A_CLASS
    return float(gradient @ (values - usual)) / 2, gradient
