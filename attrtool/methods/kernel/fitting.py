"""One fit to everything that a job has: texts, labelled photos of any classes, and unlabelled photos."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from attrtool.arrays import Array, Indices, Mask, Matrix, Vector, softmax
from attrtool.methods.kernel import analogy, sorting, weighing
from attrtool.methods.kernel.constants import DEFAULTS, Constants
from attrtool.methods.kernel.regression import Kernel, Ridge
from attrtool.methods.kernel.sorting import Looks
from attrtool.methods.kernel.space import Space, fit_space, nearest_others
from attrtool.methods.kernel.weighing import Reading
from attrtool.methods.prototypes.similarity import View

_NEVER = -1e3  # the logit of a class that the folder is known not to show


@dataclass
class Job:
    """Texts and photos. Classes have one more column, the last, for photos that show none of them."""

    readings: Sequence[Reading]
    rows: Matrix  # (photos, width) the labelled ones first, in a random order; each encoder's part has length 1
    widths: Indices  # of the encoders
    labels: Indices  # of the first rows; -1 for none of the classes
    rivals: Vector  # (photos,) the logit of the general word that fits each best
    views: Mapping[str, View] = field(default_factory=dict)  # of the classes' descriptions

    @property
    def classes(self) -> int:
        return len(self.readings[0].credence)

    def sample(self, most: int) -> Indices:
        """Return at most so many labelled rows, evenly over the classes, and then as many unlabelled ones."""
        order = np.argsort(self.labels, kind="stable")
        places = np.arange(len(order)) - np.searchsorted(self.labels[order], self.labels[order])
        labelled = np.sort(order[np.lexsort((order, places))[:most]])
        return np.concatenate([labelled, np.arange(len(order), min(len(order) + most, len(self.rows)))])


@dataclass
class Evidence:
    """Photos as the model sees them. The terms of the photos have one more column, for none of the classes."""

    points: Matrix  # (photos, axes)
    cosines: Matrix  # (photos, landmarks)
    usual: Matrix  # (photos, classes) the readings by their prior weights, so that jobs can be compared
    texts: Matrix  # (photos, classes) the weighed readings and the bias
    examples: Matrix
    folder: Matrix

    @cached_property
    def logits(self) -> Matrix:
        logits: Matrix = self.texts + (self.examples + self.folder)[:, :-1]
        return logits


@dataclass
class Fit:
    """A class's logit is the sum of its weighed readings, its `bias`, and the terms `examples` and `folder`."""

    weights: Matrix  # (readings, classes)
    bias: Vector
    space: Space
    kernel: Kernel
    analogy: Matrix  # (classes, axes) part of the term of the examples
    examples: Looks  # what the labelled photos say by themselves
    folder: Looks  # what the unlabelled ones change
    trust: float = 0.0  # in the folder, from 0 to 1

    @classmethod
    def of_texts(cls, weights: Matrix, space: Space, kernel: Kernel) -> Self:
        """Return the model that has only its readings."""
        classes, (landmarks, axes) = weights.shape[1], kernel.landmarks.shape
        nothing = Looks(np.zeros((landmarks, classes + 1), np.float32), np.zeros(classes + 1, np.float32))
        bias, guesses = np.zeros(classes, np.float32), np.zeros((classes, axes), np.float32)
        return cls(weights, bias, space, kernel, guesses, nothing, nothing)

    def evidence(self, readings: Sequence[Reading], rows: Matrix) -> Evidence:
        """Return what the model makes of any photos, each by itself. They are given as in a `Job`."""
        points = self.space.project(rows)
        cosines = points @ self.kernel.landmarks.T
        values = self.kernel.of_cosines(cosines)
        examples, folder = self.examples(values), self.folder(values)
        examples[:, :-1] += points @ self.analogy.T
        weights = weighing.mixture(readings, DEFAULTS), self.weights
        usual, texts = (rows @ weighing.combined(readings, own, rows.shape[1]).T for own in weights)
        return Evidence(points, cosines, usual, texts + self.bias, examples, folder)


def fit(job: Job, constants: Constants = DEFAULTS, candidates: Indices | None = None) -> Fit:
    """Learn from a job. If `candidates` is given, the unlabelled photos are taken to show no other listed class."""
    listed = np.isin(np.arange(job.classes + 1), np.arange(job.classes) if candidates is None else candidates)
    sample = job.sample(constants.sample)
    rows, loose = job.rows[sample], sample >= len(job.labels)
    labels = np.pad(job.labels[sample[~loose]], (0, loose.sum()), constant_values=-1)

    # A first look by the prior weights: how many classes the photos show, and how far the folder can teach.
    usual = weighing.mixture(job.readings, constants)
    logits = np.stack([reading.logits(rows) for reading in job.readings])
    texts = np.einsum("rc,rpc->pc", usual, logits)
    described = logits[[reading.kind in weighing.DESCRIPTIONS for reading in job.readings]].sum(axis=0)
    cells = np.ix_(loose, listed[:-1])
    variety = sorting.variety_of(rows[loose], [texts[cells], described[cells]], constants)
    trust = variety * sorting.trust_in(texts[cells], constants)
    weights = sorting.class_weights(texts, labels, variety)

    space = fit_space(rows, job.widths, labels, weights, job.classes, trust, constants)
    points = space.project(job.rows)
    fitted = Fit.of_texts(usual, space, Kernel(points[job.sample(constants.landmarks)], constants.sharpness))
    if not len(rows):
        return fitted

    neighbours = nearest_others(points[sample], constants.neighbours)
    crowd = variety * (len(points) - len(job.labels)) / job.classes
    merits = weighing.merits_of(job.readings, logits, weights, neighbours, crowd, constants)
    fitted.weights = weighing.mixture(job.readings, constants, merits)
    fitted.bias = -(fitted.weights * weighing.biases_of(job.readings, logits, weights, constants)).sum(axis=0)
    if (known := labels >= 0).any():
        # The labels of a folder are mostly of its hardest photos, which show a reading at its worst.
        wary = replace(constants, leeway=constants.leeway * max(1 - trust, 0.01))
        _weigh_by_labels(fitted, logits[:, known], points[sample][known], labels[known], job.views, wary)
    if len(job.labels):
        _learn_examples(fitted, job, points, trust, constants)
    _learn_folder(fitted, job, points, listed, variety, constants)
    return fitted


def _weigh_by_labels(
    fitted: Fit, logits: Array, points: Matrix, labels: Indices, views: Mapping[str, View], constants: Constants
) -> None:
    """Refit the weights of the readings, whose `logits` these are, of their bias, and of any analogy."""
    count, offsets, spread = len(logits), 0 * fitted.bias, constants.leeway
    means = np.array([1.0] * (count + 1) + [constants.analogy_weight] * 2)
    deviations = np.r_[spread / np.sqrt(fitted.weights.max(axis=1).clip(0.05)), 3 * spread, means[-2:]]
    if views and len(np.unique(labels)) >= analogy.FEWEST_TEACHERS:
        fitted.analogy, offsets = analogy.guessed_looks(views, points, labels, len(offsets), constants)
    others = np.broadcast_arrays(fitted.bias, points @ fitted.analogy.T, offsets)
    found = weighing.stacked(np.concatenate([fitted.weights[:, None] * logits, others]), labels, means, deviations)
    of_bias, of_directions, of_offsets = found[count:]
    fitted.weights, fitted.analogy = found[:count, None] * fitted.weights, of_directions * fitted.analogy
    fitted.bias = of_bias * fitted.bias + of_offsets * offsets


def _by_texts(fitted: Fit, job: Job, points: Matrix, rows: slice | Indices) -> Matrix:
    """Return the logits that some photos owe to the texts, directly or by analogy."""
    vectors = weighing.combined(job.readings, fitted.weights, job.rows.shape[1])
    logits: Matrix = job.rows[rows] @ vectors.T + points[rows] @ fitted.analogy.T + fitted.bias
    return logits


def _learn_examples(fitted: Fit, job: Job, points: Matrix, trust: float, constants: Constants) -> None:
    """Regress the labels, and weigh that regression against the texts on photos that were held out of it."""
    count, classes = len(job.labels), job.classes
    targets = (job.labels[:, None] % (classes + 1) == np.arange(classes + 1)).astype(np.float32)
    counts, texts = targets.sum(axis=0), _by_texts(fitted, job, points, slice(count))
    # A text is raised if it loses its own class's photos, and lowered if it wins those of others.
    won = (targets[:, :-1] @ (1 / counts[:-1].clip(1))) @ softmax(texts)
    shifts = np.log((1 + (counts[:-1] > 0)) / (1 + won)).astype(np.float32)

    ridge = Ridge(fitted.kernel, points[:count], np.full(count, 1 / constants.label_noise))
    some = job.sample(constants.sample)
    some = some[some < count]
    tested = some[(job.labels[some] >= 0) & (counts[job.labels[some]] > 1)]
    held_out = ridge.held_out(targets)[tested]
    response = (np.vdot(held_out, targets[tested]) + constants.usual_response) / (len(tested) + 1)
    # Likeness speaks for a class only above a threshold, or a label would count against the classes that have none.
    offsets = np.where(counts > 0, -constants.threshold * max(response, 0), 0).astype(np.float32)
    pictured = np.count_nonzero(counts)
    means = np.array([1, constants.label_weight * (1 - (1 - trust) * constants.few_labelled / (pictured + 1))])
    terms = np.stack([texts[tested] + shifts, (held_out + offsets)[:, :-1]])
    of_texts, of_examples = weighing.stacked(terms, job.labels[tested], means, constants.leeway * means)
    fitted.weights, fitted.analogy = of_texts * fitted.weights, of_texts * fitted.analogy
    fitted.bias = of_texts * (fitted.bias + shifts)
    fitted.examples = Looks(of_examples * ridge.coefficients(targets), of_examples * offsets)


def _learn_folder(fitted: Fit, job: Job, points: Matrix, listed: Mask, variety: float, constants: Constants) -> None:
    """Sort the unlabelled photos. As far as they are trusted, the joint regression replaces that of the labels."""
    loose = slice(len(job.labels), None)
    texts = _by_texts(fitted, job, points, loose) + np.where(listed[:-1], 0, _NEVER).astype(np.float32)
    usual = weighing.combined(job.readings, weighing.mixture(job.readings, constants), job.rows.shape[1])
    leads = (job.rows[loose] @ usual[listed[:-1]].T).max(axis=1) - job.rivals[loose]
    texts = np.c_[texts, texts.max(axis=1) - leads - np.float32(constants.unlisted_margin)]
    examples = fitted.examples(fitted.kernel(points[loose]))
    fitted.trust = variety * sorting.trust_in((texts + examples)[:, listed], constants)
    if trust := fitted.trust:
        unary, labels = texts + np.float32(1 - trust) * examples, job.labels % len(listed)
        joint = sorting.sort_folder(fitted.kernel, points, labels, unary, texts + examples, listed, trust, constants)
        fitted.folder = Looks(
            joint.coefficients - np.float32(trust) * fitted.examples.coefficients,
            joint.offsets - np.float32(trust) * fitted.examples.offsets,
        )
