"""Sorting a folder: mean-field ascent on the objective of docs/methods.md, a form of discriminative clustering."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, softmax, xlogx
from attrtool.methods.kernel.constants import Constants
from attrtool.methods.kernel.regression import Kernel, Ridge
from attrtool.methods.kernel.space import nearest_others

FEWEST_PHOTOS = 4
_SINKHORN_STEPS = 10
_LEAST_SHARE = 0.01  # of an equal share; it bounds the shift of an absent class


@dataclass
class Looks:
    """A term of the logits that holds for any photo: its kernel values @ `coefficients` + `offsets`."""

    coefficients: Matrix  # (landmarks, classes)
    offsets: Vector  # (classes,)

    def __call__(self, kernel_values: Matrix) -> Matrix:
        logits: Matrix = kernel_values @ self.coefficients + self.offsets
        return logits


def variety_of(rows: Matrix, readings: Sequence[Matrix], constants: Constants) -> float:
    """Return from 0, if a folder seems to hold one class, to 1: by how far any of some logits differ between clusters.

    The photos of one class differ too, by specimen or by pose, and must not be dealt out to the other classes.
    """
    if len(rows) < FEWEST_PHOTOS:
        return 0.0
    nearest, shares = nearest_others(rows - rows.mean(axis=0), 2), []
    for logits in readings:
        centred = logits - logits.mean(axis=1, keepdims=True)
        means = centred.mean(axis=0)
        shared = max(np.mean((centred - means) * (centred[nearest].mean(axis=1) - means)), 0)
        shares.append(shared / (shared + np.square(means).mean() + 1e-6) if logits.shape[1] > 1 else 1)
    return float(np.clip(max(shares) / constants.least_variety - 1, 0, 1))


def class_weights(logits: Matrix, labels: Indices, variety: float) -> Vector:
    """Return a weight for each photo, so that a common class counts little more than a rare one.

    A folder without `variety` counts as one class, or beside labels as none, however texts would deal it out.
    """
    members = softmax(2 * logits)
    members[labels >= 0] = labels[labels >= 0, None] == np.arange(logits.shape[1])
    weights: Vector = np.sum(members / (members.sum(axis=0) + 0.5), axis=1)
    weights[labels < 0] /= max(weights[labels < 0].sum(), 1) ** (1 - variety)
    weights[labels < 0] *= variety if (labels >= 0).any() else 1
    return weights


def trust_in(logits: Matrix, constants: Constants) -> float:
    """Return how far a folder with these logits can show its classes' looks, from 0 to 1, by its photos a class."""
    if len(logits) < FEWEST_PHOTOS:
        return 0.0
    crowd = len(logits) / np.exp(-xlogx(softmax(logits).mean(axis=0, dtype=float)).sum())
    return float(crowd**2 / (crowd**2 + constants.few_photos**2))


def balance(logits: Matrix, power: float) -> Vector:
    """Return shifts that move the classes towards equal shares, by unbalanced Sinkhorn steps.

    They maximise the objective with a penalty of power / (1 - power) on the divergence from equal shares.
    """
    chances, (photos, classes) = softmax(logits), logits.shape
    factors = np.ones(classes, np.float32)
    for _ in range(_SINKHORN_STEPS):
        loads = classes / photos * (1 / (chances @ factors)) @ chances
        factors = (loads + _LEAST_SHARE / factors) ** np.float32(-power)
    shifts: Vector = np.log(factors) - np.log(factors).mean()
    return shifts


def evenness_of(members: Matrix, constants: Constants) -> float:
    """Return 1 if the classes have equal shares of these (photos, classes), and towards 0 if they have a long tail."""
    divergence = xlogx(members.mean(axis=0, dtype=float) * members.shape[1]).mean()
    return float(1 / (1 + (divergence / constants.unevenness) ** 2))


def _shifts(logits: Matrix, listed: Mask, powers: tuple[float, float], constants: Constants) -> Vector:
    """Balance the listed classes: by the first power if they have a long tail, by the second if they are even."""
    evenness, shifts = evenness_of(softmax(logits[:, listed]), constants), np.zeros(len(listed), np.float32)
    shifts[listed] = balance(logits[:, listed], np.interp(evenness, (0, 1), powers))
    return shifts


def _scales(members: Matrix, responses: Matrix, constants: Constants) -> Vector:
    """Return a factor for each class's response, since ridge regression answers faintly for a rare or varied class."""
    counts, own = members.sum(axis=0), np.vecdot(members.T, responses.T).clip(0)
    usual = (own.sum() + constants.usual_response) / (counts.sum() + 1)
    return np.asarray(np.sqrt((counts + 1) / (own + usual)), np.float32)


def sort_folder(
    kernel: Kernel,
    points: Matrix,
    labels: Indices,
    unary: Matrix,
    start: Matrix,
    listed: Mask,
    trust: float,
    constants: Constants,
) -> Looks:
    """Return the term that a folder adds to `unary` logits.

    `labels` are those of the first points, and the logits, of (the other points, classes), are of the folder. The
    ascent begins at the logits `start`. Only the classes in `listed` are expected to share the folder among them.
    """
    count, weight = len(labels), np.float32(trust * constants.look_weight)
    noises = np.repeat([constants.label_noise_in_folder, constants.folder_noise], [count, len(unary)])
    ridge, members = Ridge(kernel, points, 1 / noises), np.zeros((len(points), len(listed)), np.float32)
    members[np.arange(count), labels] = 1
    least = constants.least_balance / (1 + listed[labels].sum() / listed.sum() / constants.labels_for_balance)
    logits, powers = start, (trust * least, trust)
    for _ in range(constants.rounds):
        members[count:] = softmax((logits + _shifts(logits, listed, powers, constants)) / constants.temperature)
        responses = ridge.from_others(members)[count:]
        scales = weight * _scales(members[count:], responses, constants)
        logits = unary + scales * responses
    return Looks(scales * ridge.coefficients(members), _shifts(logits, listed, powers, constants))
