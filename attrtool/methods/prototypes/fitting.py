"""Fitting the default predictor. Every setting is chosen on seen classes that stand in for unseen ones."""

import itertools
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Indices, Matrix, Vector, class_sums
from attrtool.artifacts.features import Features
from attrtool.methods import ridge, space
from attrtool.methods.folds import Folds
from attrtool.methods.prototypes import posterior, regression, rehearsal, similarity
from attrtool.methods.prototypes.posterior import PriorCovariance
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.methods.space import Moments, Space
from attrtool.methods.training_set import TrainingSet
from attrtool.methods.usual_rows import UsualRows
from attrtool.shots import Shots

_TUNING_CLASSES = 400
_MOST_AXES = 512
_PRIOR_SHARES = tuple(itertools.product((0.2, 0.08, 0.5), (0.4, 0.15, 0.8)))
_EPISODE_SHOTS = (1, 1, 2, 2, 3, 5, 10)


@dataclass
class Training:
    """The seen classes in the whitened space."""

    space: Space
    means: Matrix  # (classes, width)
    moments: Moments
    teaching: Indices
    folds: Folds
    rows: Matrix  # the folds' rows as they were given
    sample: Matrix  # the same, whitened
    images: list[str]  # their names

    @classmethod
    def of(cls, seen: TrainingSet, features: Features, moments: Moments) -> "Training":
        fitted, means = space.fit(moments)
        rows = features.read(seen.folds.rows)
        names = features.names
        images = [str(names[row]) for row in seen.folds.rows]
        return cls(fitted, means, moments, seen.teaching, seen.folds, rows, space.whitened(fitted, rows), images)


def fit(seen: TrainingSet, training: Training, seed: int, forecast: bool = True) -> PrototypeScorer:
    """Return the scorer, with a point for every class that has images or a description."""
    teaching, folds = training.teaching, training.folds
    views = similarity.views_of(seen.associations, teaching)
    some = np.sort(np.random.default_rng(seed).permutation(teaching)[:_TUNING_CLASSES])
    shares, strength = regression.tune([view.kernel(some, some) for view in views.values()], training.means[some])
    weights = dict(zip(views, shares.tolist(), strict=True))
    fitted = regression.solve(similarity.blend(views, weights, teaching, teaching), strength, training.means[teaching])
    guesses = [fitted.without(np.searchsorted(teaching, group)) for group in folds.groups]

    rehearsals = list(rehearsal.rehearse(training.moments, teaching, fitted, folds, training.rows, seed))
    seen_link, unseen_link, lines = rehearsal.calibrate(rehearsals, rehearsal.Usual())

    by_text, counts = np.zeros_like(training.means), training.moments.counts
    by_text[teaching] = fitted.targets - fitted.dual / np.diag(fitted.precision)[:, None]
    worth = posterior.text_worth(fitted.targets, by_text[teaching], counts[teaching], training.space.noise)
    scorer = PrototypeScorer(
        space=training.space,
        points=posterior.blended(training.means, counts, by_text, worth),
        ridge=strength,
        examples=Shots(
            rows=training.sample.astype(np.float16),
            labels=folds.labels,
            images=training.images,
            digests=np.zeros(len(folds.rows), np.uint64),
        ),
        text_worth=worth,
        usual=UsualRows.of(space.as_histograms(training.rows, training.space.histogram), folds.labels),
        views=weights,
        dual=fitted.dual,
        intercept=fitted.intercept,
        prior=_tuned_prior(training, guesses, seed),
        seen_link=seen_link,
        unseen_link=unseen_link,
        outsider_lines=lines,
    )
    if forecast:
        rivals = np.full(len(folds.rows), sum(map(len, folds.groups)) - 1)
        scorer.forecast = seen.forecast(_duels(training, fitted, unseen_link), rivals, folds.labels)
    return scorer.with_classes(seen, np.flatnonzero(seen.unseen))


def _duels(training: Training, fitted: regression.Regression, link: Vector) -> Indices:
    """Count the rivals that beat each image's class when just those two are unseen.

    A whole fold held out would leave a third fewer classes to learn from, and so forecast far too little.
    """
    labels = training.folds.labels
    held = np.searchsorted(training.teaching, np.unique(labels))
    better = np.zeros(len(labels), int)
    for place in held:
        rows = labels == training.teaching[place]
        own, rival = (
            np.tensordot(link, posterior.terms_of(training.sample[rows], points, training.space.radius), 1)
            for points in fitted.without_pairs(place, held[held != place])
        )
        better[rows] = (rival >= own).sum(axis=1)
    return better


def _priors(means: Matrix) -> list[PriorCovariance]:
    """Return the priors to try: a share of the variance between these classes, and a share of it spread evenly."""
    axes, squares = ridge.principal_axes(means)
    variances, even = squares[:_MOST_AXES] / len(means), float(squares.sum()) / means.size + 1e-9
    return [
        PriorCovariance(axes=axes[:_MOST_AXES], along=along * variances + spread * even, elsewhere=spread * even)
        for along, spread in _PRIOR_SHARES
    ]


def _tuned_prior(training: Training, guesses: list[Matrix], seed: int) -> PriorCovariance:
    """Return the prior under which a few photos of held-out classes teach most."""
    rng, folds = np.random.default_rng(seed), training.folds
    right = np.zeros(len(_PRIOR_SHARES))
    for fold, (group, prior) in enumerate(zip(folds.groups, guesses, strict=True)):
        rows, labels = training.sample[folds.fold == fold], np.searchsorted(group, folds.labels[folds.fold == fold])
        others = np.setdiff1d(training.teaching, group)
        spreads = _priors(training.means[rng.permutation(others)[:_MOST_AXES]])
        for shots in _EPISODE_SHOTS:
            given = _first_of_each(labels, shots, rng)
            sums, counts = class_sums(rows[given], labels[given], len(group)), np.bincount(labels[given])
            points = np.stack(
                [posterior.update(prior, sums, counts, spread, training.space.noise)[0] for spread in spreads]
            )
            products = (points.reshape(-1, rows.shape[1]) @ rows.T).reshape(len(spreads), len(group), -1)
            answers = (products - (points**2).sum(axis=2, keepdims=True) / 2).argmax(axis=1)
            right += (answers == labels)[:, ~given].sum(axis=1)
    return _priors(training.means[training.teaching])[int(right.argmax())]


def _first_of_each(labels: Indices, count: int, rng: np.random.Generator) -> Array:
    """Return a mask of `count` random rows of each class. The labels are sorted."""
    return np.lexsort((rng.random(len(labels)), labels)) - np.searchsorted(labels, labels) < count
