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


@dataclass(frozen=True)
class Usual:
    """What is usual in other jobs, and how far a job may stray from it.

    `benchmarks/small_jobs.py` chooses these. The first two and those of the gap are then moved, at some cost in log
    loss, until classes with photos keep their own images and an easy job's scores are as high as its accuracy.
    """

    seen_distance: float = 30.0  # the weight of the distance to a seen class
    lone_distance: float = 34.0  # the same where no class has a second image, so that nothing can correct it
    unseen_distance: float = 1.05
    unseen_cosine: float = 2.6
    seen_deviation: float = 0.48  # of the logarithm of the weight, like the next
    unseen_deviation: float = 1.55
    gap: float = -0.5  # between the levels of unseen and of seen classes
    gap_deviation: float = 1.5
    blind_constant: float = -0.88  # of unseen classes, where no class can be hidden
    seen_line: float = 1.03  # the slope of a line of `outsiders`, like the next
    unseen_line: float = 0.31
    intercept_deviation: float = 2.1  # of those lines, like the next
    slope_deviation: float = 0.18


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
        terms = posterior.terms_of(space.whitened(fitted, rows[asked]), points, fitted.radius)
        yield Rehearsal(
            terms=np.concatenate([terms[:1] * known, terms * (1 - known)]).astype(np.float32),
            truth=own[asked],
            weights=(np.where(hidden, 1, _IMAGE_FOLDS) / np.bincount(own))[own[asked]] / len(groups),
            hidden=hidden,
            competes=competes,
        )


def calibrate(rehearsals: list[Rehearsal], usual: Usual) -> tuple[Vector, Vector, Matrix]:
    """Return the link of seen classes, that of unseen ones, and the lines of `outsiders`."""
    link = term_weights(rehearsals, usual)
    # Adding a number to all logits changes no score. This one makes them log-odds against any other class.
    shift = -_level(rehearsals, link, hidden=True)
    lines = np.stack([_line(rehearsals, link, shift, hidden, usual) for hidden in (False, True)])
    return np.array([link[0], 0, shift]), link[1:] + np.array([0, 0, shift]), lines


def term_weights(rehearsals: list[Rehearsal], usual: Usual) -> Vector:
    """Return the three slopes and the unseen classes' constant."""
    can_spare = any((one.competes & ~one.hidden).any() for one in rehearsals)
    slopes = usual.seen_distance if can_spare else usual.lone_distance, usual.unseen_distance, usual.unseen_cosine
    deviations = np.array([usual.seen_deviation, usual.unseen_deviation, usual.unseen_deviation, usual.gap_deviation])
    centre = point = np.append(np.log(slopes), usual.blind_constant)
    for _ in range(2):
        if any(one.hidden.any() for one in rehearsals):
            centre = np.append(centre[:3], _fair_constant(rehearsals, np.exp(point[:3]), usual.gap))
        point = _likeliest(rehearsals, point, centre, deviations)
    return np.append(np.exp(point[:3]), point[3])


def _likeliest(rehearsals: list[Rehearsal], start: Vector, centre: Vector, deviations: Vector) -> Vector:
    """Return the slopes' logarithms and the constant under which the hidden images' own classes are likeliest."""

    def loss(point: Vector) -> tuple[float, Vector]:
        link, total, gradient = np.append(np.exp(point[:3]), point[3]), 0.0, np.zeros(4)
        for one in rehearsals:
            chances = softmax(np.where(one.competes, one.logits(link), -np.inf))
            right = np.arange(len(one.truth)), one.truth
            total -= one.weights @ np.log(chances[right])
            chances[right] -= 1
            gradient += np.tensordot(one.terms, chances * one.weights[:, None].astype(np.float32), 2)
        pull, by_pull = _pull(point, centre, deviations)
        return total + pull, gradient * np.append(link[:3], 1) + by_pull

    bounds, options = [(-9, 9)] * 3 + [(None, None)], {"ftol": 1e-6}
    return np.asarray(optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x)


def _level(rehearsals: list[Rehearsal], link: Vector, hidden: bool) -> float:
    """Return the log of the mean exp(logit) of the hidden classes, or of the others, for images that are not theirs."""
    logits = np.concatenate([[], *(one.logits(link)[(one.hidden == hidden) & ~one.own] for one in rehearsals)])
    return float(special.logsumexp(logits) - np.log(len(logits))) if len(logits) else float(link[3])


def _fair_constant(rehearsals: list[Rehearsal], slopes: Vector, gap: float) -> float:
    """Return the constant at which seen and unseen classes claim other classes' images alike.

    Where every class has one image, nothing else says how the two kinds compare.
    """
    seen, unseen = (_level(rehearsals, np.append(slopes, 0), hidden) for hidden in (False, True))
    known = np.concatenate([1 - one.terms[3, 0, ~one.hidden] for one in rehearsals]).mean()
    return float((seen - unseen + gap) / known)


def _line(rehearsals: list[Rehearsal], link: Vector, shift: float, hidden: bool, usual: Usual) -> Vector:
    """Fit one line of `outsiders`. Images of that kind of class lie inside, and any without its own class outside."""
    inside, outside = [np.empty((2, 0))], [np.empty((2, 0))]
    for one in rehearsals:
        logits, kind = one.logits(link) + shift, one.hidden == hidden
        for cases, among, wanted in (
            (inside, kind & np.ones_like(one.own), kind[one.truth]),
            (outside, kind & ~one.own, one.hidden[one.truth] & (kind & ~one.own).any(axis=1)),
        ):
            cases.append(np.stack([outsiders.support(logits[wanted], among[wanted]), one.weights[wanted]]))
    sides = [np.hstack(inside), np.hstack(outside)]
    centre = np.array([0, usual.unseen_line if hidden else usual.seen_line])
    mass = min(weights.sum() for _, weights in sides)  # of each side, so that the odds are even
    if not mass:
        return centre

    def loss(line: Vector) -> tuple[float, Vector]:
        total, gradient = _pull(line, centre, np.array([usual.intercept_deviation, usual.slope_deviation]))
        for sign, (support, weights) in zip((-1, 1), sides, strict=True):
            wrong, weights = sign * (line[0] + line[1] * support), weights * mass / weights.sum()
            errors = sign * weights * sigmoid(wrong)
            total += weights @ np.logaddexp(0, wrong)
            gradient += [errors.sum(), errors @ support]
        return total, gradient

    return np.asarray(optimize.minimize(loss, centre, jac=True, method="L-BFGS-B", bounds=[(None, None), (0, None)]).x)


def _pull(values: Vector, centre: Vector, deviation: Vector) -> tuple[float, Vector]:
    """Return the loss of a Gaussian prior and its gradient, in units of a class's evidence."""
    gradient = (values - centre) / deviation**2 / _IMAGES_A_CLASS
    return float(gradient @ (values - centre)) / 2, gradient
