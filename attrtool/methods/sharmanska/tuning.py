"""Choosing the autoencoder's regularisers, on episodes of seen classes or by the paper's cross-validation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.errors import AttrtoolError
from attrtool.methods.sharmanska import neighbours
from attrtool.methods.sharmanska.autoencoder import Problem, Regularisers, hybrid_codes
from attrtool.settings.shots import ShotSettings

_EPISODES, _MOST_WAYS, _QUERIES = 9, 10, 60
_FACTOR = 4.0
_ETAS = (0.001, 0.003, 0.01, 0.03)  # as shares of gamma


@dataclass(kw_only=True)
class Sample:
    """Some training images, with attributes predicted by a model that was fitted without their fold of classes."""

    rows: Matrix  # (images, width) standardised
    labels: Indices
    folds: Indices
    attributes: Matrix  # (images, attributes) probabilities


@dataclass
class Examples:
    """Images as the autoencoder sees them: standardised features, predicted attributes, and labels from 0."""

    x: Matrix
    a: Matrix
    labels: Indices
    truth: Mask  # each image's class's attributes

    def __getitem__(self, rows: Indices | Mask) -> "Examples":
        return Examples(
            self.x[rows], self.a[rows], np.unique(self.labels[rows], return_inverse=True)[1], self.truth[rows]
        )

    def semantic(self, settings: ShotSettings, training: bool) -> Matrix:
        """Return a. Only training images may have the ground truth, since it gives away the class."""
        chosen = self.truth if training and settings.ground_truth else self.a > 0.5 if settings.threshold else self.a
        return chosen.astype(np.float32)


@dataclass
class Episode:
    """Shots to learn from, and queries to be named by them."""

    shots: Examples
    queries: Examples
    settings: ShotSettings

    @cached_property
    def problem(self) -> Problem:
        return Problem(
            self.shots.x, self.shots.semantic(self.settings, training=True), self.shots.labels, self.settings
        )

    @cached_property
    def _queries_in_span(self) -> Matrix:
        return self.queries.x @ self.problem.basis.T

    def votes(self, weights: Regularisers, seed: int) -> Matrix:
        """Learn the augmentation, and return the queries' votes."""
        encoder, settings = self.problem.learn(weights, seed), self.settings
        shots = hybrid_codes(self.problem.x, self.problem.a, encoder, not settings.no_semantic)
        queries = hybrid_codes(
            self._queries_in_span, self.queries.semantic(settings, False), encoder, not settings.no_semantic
        )
        return neighbours.votes(queries, shots, self.shots.labels, settings.neighbours)


def episodes_for(sample: Sample, present: Mask, shots: Examples, settings: ShotSettings) -> list[Episode]:
    """Return the episodes on which to choose the regularisers for these shots: of `seen` classes, or of the `shots`."""
    if settings.tune_on == "shots":
        return list(_shot_episodes(shots, settings))
    ways = int(shots.labels.max()) + 1
    return list(_seen_episodes(sample, present, ways, round(len(shots.labels) / ways), settings))


def _seen_episodes(sample: Sample, present: Mask, ways: int, shots: int, settings: ShotSettings) -> Iterator[Episode]:
    """Yield episodes like the user's own, each from the classes of one fold, whose attributes are cross-fitted."""
    rng = np.random.default_rng(settings.seed)
    every = Examples(
        sample.rows.astype(np.float32), sample.attributes.astype(np.float32), sample.labels, present[sample.labels]
    )
    usable = np.bincount(sample.labels)[sample.labels] > 1
    groups = [np.unique(sample.labels[usable & (sample.folds == fold)]) for fold in np.unique(sample.folds)]
    groups = [group for group in groups if len(group) > 1]
    if not groups:
        raise AttrtoolError("too few seen classes or images to choose the regularisers on; use --tune-on shots")
    for episode in range(_EPISODES):
        classes = rng.permutation(groups[episode % len(groups)])[: min(ways, _MOST_WAYS)]
        rows = [rng.permutation(np.flatnonzero(sample.labels == label)) for label in classes]
        cuts = [min(shots, len(own) * 2 // 3) for own in rows]
        given = np.concatenate([own[:cut] for own, cut in zip(rows, cuts, strict=True)])
        asked = np.concatenate([own[cut : cut + _QUERIES] for own, cut in zip(rows, cuts, strict=True)])
        yield Episode(every[given], every[asked], settings)


def _shot_episodes(shots: Examples, settings: ShotSettings) -> Iterator[Episode]:
    """Yield the folds of the paper's own cross-validation."""
    counts = np.bincount(shots.labels)
    if counts.min() < 2:
        raise AttrtoolError("cross-validating on the shots needs two of every class; use --tune-on seen")
    order = np.argsort(shots.labels, kind="stable")
    folds = min(5, counts.min())
    for fold in range(folds):
        held = np.isin(np.arange(len(order)), order[fold::folds])
        yield Episode(shots[~held], shots[held], settings)


def choose(episodes: list[Episode], given: dict[str, float], seed: int) -> tuple[Regularisers, Regularisers]:
    """Return the best regularisers for unsupervised and for supervised learning. Those `given` stay as they are.

    As in the paper, alpha, beta and gamma come first, and then eta. Each moves by a factor for as long as that helps.
    """

    @cache
    def accuracies(weights: Regularisers) -> Vector:
        return np.array([(e.votes(weights, seed).argmax(axis=1) == e.queries.labels).mean() for e in episodes])

    settings, shots = episodes[0].settings, episodes[0].shots
    # The reconstruction loss grows with a sample's squared length, so gamma starts in that unit.
    energy = float((shots.x**2).sum(axis=1).mean())
    start = Regularisers(**{"alpha": 100.0, "beta": 10.0, "gamma": 60 * energy, **given, "eta": 0.0})
    if not settings.margin_only:
        for name in ("gamma", "beta", "alpha"):
            start = start if name in given else _climb(start, name, accuracies)
    if settings.unsupervised:
        return start, start
    etas = [given["eta"]] if "eta" in given else [start.gamma * share for share in _ETAS]
    return start, max((replace(start, eta=eta) for eta in etas), key=lambda weights: accuracies(weights).mean())


def _climb(start: Regularisers, name: str, accuracies: Callable[[Regularisers], Vector]) -> Regularisers:
    for factor in (_FACTOR, 1 / _FACTOR):
        best = start
        for _ in range(4):
            moved = replace(best, **{name: getattr(best, name) * factor})
            gains = accuracies(moved) - accuracies(best)
            if gains.mean() <= 2 * gains.std() / np.sqrt(len(gains)):  # within the episodes' noise
                break
            best = moved
        if best is not start:
            return best
    return start
