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
from attrtool.methods.prototypes import outsiders, posterior
from attrtool.methods.prototypes.regression import Regression

_IMAGE_FOLDS = 5
_FEW_CLASSES = 30  # fewer are rehearsed twice over
_IMAGES_A_CLASS = 5.0  # that a class is worth as evidence, since its images are far from independent
# The weights of the distance to a seen class, and of the distance and the cosine to an unseen one,
_USUAL_SLOPES, _SLOPES_DEVIATION = np.array([38.0, 4.0, 1.5]), np.array([0.5, 1.2, 1.2])  # and that of their logarithms
_USUAL_GAP, _GAP_DEVIATION = -0.4, 1.0  # between the levels of unseen and of seen classes
_BLIND_CONSTANT = -2.5  # of unseen classes, where nothing at all can be hidden
_LINE_DEVIATION = np.array([1.0, 0.4])


@dataclass
class Rehearsal:
    """Hidden images, scored against classes of which some were hidden."""

    terms: Array  # (4, images, classes) that the three slopes and the unseen classes' constant weigh
    truth: Indices  # (images,)
    weights: Vector  # (images,) such that each class counts alike
    hidden: Mask  # (classes,)
    # A class with one image can't spare it. As a rival that is never right, it would count against all seen ones.
    competes: Mask  # (classes,)

    def logits(self, link: Vector) -> Matrix:
        """Return the logits, of (images, classes), given the weights of the terms."""
        return np.tensordot(link.astype(np.float32), self.terms, 1)

    @property
    def own(self) -> Mask:
        """Each image's class, of (images, classes)."""
        return np.asarray(self.truth[:, None] == np.arange(len(self.hidden)))


def rehearse(
    moments: space.Moments, teaching: Indices, regression: Regression, folds: Folds, rows: Matrix, seed: int
) -> Iterator[Rehearsal]:
    """Yield rehearsals on the folds' classes, whose images are `rows`."""
    rng, classes = np.random.default_rng(seed), np.unique(folds.labels)
    own, groups = np.searchsorted(classes, folds.labels), folds.groups
    if len(classes) < _FEW_CLASSES:
        groups = groups + np.array_split(rng.permutation(classes), len(groups))
    turn = np.arange(len(rows)) % _IMAGE_FOLDS
    for number, group in enumerate(groups):
        hidden = np.isin(classes, group) & (len(teaching) - len(group) >= 2)
        competes = hidden | (moments.counts[classes] > 1)
        asked = competes[own] & (hidden[own] | (turn == number % _IMAGE_FOLDS))
        if not asked.any():
            continue
        rest = moments.without(rows[asked], folds.labels[asked], classes[hidden])
        if not rest.tells_classes_apart():
            continue
        fitted, means = space.fit(rest)
        counts = rest.counts[classes]
        guesses = regression.left_out(means[teaching], np.searchsorted(teaching, classes), hidden)
        worth = posterior.text_worth(means[classes[~hidden]], guesses[~hidden], counts[~hidden], fitted.noise)
        points, known = posterior.blended(means[classes], counts, guesses, worth), posterior.known(counts, worth)
        products = space.whitened(fitted, rows[asked]) @ points.T
        terms = posterior.link_terms(products, np.linalg.norm(points, axis=1), fitted.radius)
        yield Rehearsal(
            terms=np.concatenate([terms[:1] * known, terms * (1 - known)]).astype(np.float32),
            truth=own[asked],
            weights=(np.where(hidden, 1, _IMAGE_FOLDS) / np.bincount(own))[own[asked]] / len(groups),
            hidden=hidden,
            competes=competes,
        )


def calibrate(rehearsals: list[Rehearsal]) -> tuple[Vector, Vector, Matrix]:
    """Return the link of seen classes, that of unseen ones, and the lines of `outsiders`."""
    usual = point = np.append(np.log(_USUAL_SLOPES), _BLIND_CONSTANT)
    for _ in range(2):
        if any(one.hidden.any() for one in rehearsals):
            usual = np.append(usual[:3], _fair_constant(rehearsals, np.exp(point[:3])))
        point = _likeliest(rehearsals, point, usual)
    link = np.append(np.exp(point[:3]), point[3])
    # Adding a number to all logits changes no score. This one makes them log-odds against any other class.
    shift = -_level(rehearsals, link, hidden=True) if any(one.hidden.any() for one in rehearsals) else -link[3]
    lines = np.stack([_line(rehearsals, link, shift, hidden) for hidden in (False, True)])
    return np.array([link[0], 0, shift]), link[1:] + np.array([0, 0, shift]), lines


def _likeliest(rehearsals: list[Rehearsal], start: Vector, usual: Vector) -> Vector:
    """Return the slopes' logarithms and the constant under which the hidden images' own classes are likeliest."""

    def loss(point: Vector) -> tuple[float, Vector]:
        link, total, gradient = np.append(np.exp(point[:3]), point[3]), 0.0, np.zeros(4)
        for one in rehearsals:
            chances = softmax(np.where(one.competes, one.logits(link), -np.inf))
            right = np.arange(len(one.truth)), one.truth
            total -= one.weights @ np.log(chances[right])
            chances[right] -= 1
            gradient += np.tensordot(one.terms, chances * one.weights[:, None].astype(np.float32), 2)
        pull, by_pull = _pull(point, usual, np.append(_SLOPES_DEVIATION, _GAP_DEVIATION))
        return total + pull, gradient * np.append(link[:3], 1) + by_pull

    bounds, options = [(-9, 9)] * 3 + [(None, None)], {"ftol": 1e-6}
    return np.asarray(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


def _level(rehearsals: list[Rehearsal], link: Vector, hidden: bool) -> float:
    """Return the log of the mean exp(logit) of the hidden classes, or of the others, for images that are not theirs."""
    logits = np.concatenate([one.logits(link)[(one.hidden == hidden) & ~one.own] for one in rehearsals])
    return float(special.logsumexp(logits) - np.log(len(logits))) if len(logits) else float(link[3])


def _fair_constant(rehearsals: list[Rehearsal], slopes: Vector) -> float:
    """Return the constant at which seen and unseen classes claim other classes' images alike.

    Where every class has one image, nothing else says how the two kinds compare.
    """
    seen, unseen = (_level(rehearsals, np.append(slopes, 0), hidden) for hidden in (False, True))
    known = np.concatenate([1 - one.terms[3, 0, ~one.hidden] for one in rehearsals]).mean()
    return float((seen - unseen + _USUAL_GAP) / known)


def _line(rehearsals: list[Rehearsal], link: Vector, shift: float, hidden: bool) -> Vector:
    """Fit one line of `outsiders`. Images of that kind of class lie inside, and any without its own class outside."""
    inside, outside = [np.empty((2, 0))], [np.empty((2, 0))]
    for one in rehearsals:
        logits, kind = one.logits(link) + shift, one.hidden == hidden
        for cases, among, wanted in (
            (inside, kind & np.ones_like(one.own), kind[one.truth]),
            (outside, kind & ~one.own, one.hidden[one.truth] & (kind & ~one.own).any(axis=1)),
        ):
            cases.append(np.stack([outsiders.support(logits[wanted], among[wanted]), one.weights[wanted]]))
    sides, usual = [np.hstack(inside), np.hstack(outside)], outsiders.USUAL_LINES[int(hidden)]
    mass = min(weights.sum() for _, weights in sides)  # of each side, so that the odds are even
    if not mass:
        return np.asarray(usual)

    def loss(line: Vector) -> tuple[float, Vector]:
        total, gradient = _pull(line, usual, _LINE_DEVIATION)
        for sign, (support, weights) in zip((-1, 1), sides, strict=True):
            wrong, weights = sign * (line[0] + line[1] * support), weights * mass / weights.sum()
            errors = sign * weights * sigmoid(wrong)
            total, gradient = (
                total + weights @ np.logaddexp(0, wrong),
                gradient + np.array([errors.sum(), errors @ support]),
            )
        return total, gradient

    return np.asarray(optimize.minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=[(None, None), (0, None)]).x)


def _pull(values: Vector, usual: Vector, deviation: Vector) -> tuple[float, Vector]:
    """Return the loss of a Gaussian prior and its gradient, in units of a class's evidence."""
    gradient = (values - usual) / deviation**2 / _IMAGES_A_CLASS
    return float(gradient @ (values - usual)) / 2, gradient
