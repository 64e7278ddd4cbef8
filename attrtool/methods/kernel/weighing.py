"""How much each reading of the texts counts in a job, by its photos and its labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Indices, Matrix, Vector, softmax
from attrtool.methods.kernel.constants import Constants

NAMES = ("name", "bare_name", "other_name")
DESCRIPTIONS = ("phrases", "sentences", "whole_note")
KINDS = NAMES + DESCRIPTIONS


@dataclass
class Reading:
    """One encoder's embedding of one kind of text, for every class."""

    kind: str  # one of KINDS
    columns: slice  # the encoder's, in a row of features
    vectors: Matrix  # (classes, the encoder's width), whose products with a photo are logits beyond the subject's
    credence: Vector  # (classes,) 0 where a class has no such text, and less than 1 where its name is doubted

    def logits(self, rows: Matrix) -> Matrix:
        logits: Matrix = rows[:, self.columns] @ self.vectors.T
        return logits


def combined(readings: Sequence[Reading], weights: Matrix, width: int) -> Matrix:
    """Return each class's vector, of (classes, width), for weights of (readings, classes)."""
    vectors = np.zeros((weights.shape[1], width), np.float32)
    for reading, own in zip(readings, weights, strict=True):
        vectors[:, reading.columns] += own[:, None] * reading.vectors
    return vectors


def mixture(readings: Sequence[Reading], constants: Constants, merits: Vector | None = None) -> Matrix:
    """Return weights, of (readings, classes): prior x exp(merit), shared out among the readings that a class has."""
    odds = np.array([getattr(constants, reading.kind, 1.0) * reading.credence for reading in readings])
    odds *= 1 if merits is None else softmax(merits)[:, None]
    return np.asarray(_lengths(readings, constants) * odds / np.maximum(odds.sum(axis=0), 1e-30), np.float32)


def _lengths(readings: Sequence[Reading], constants: Constants) -> Matrix:
    return np.array([[1 if reading.kind in NAMES else constants.description_length] for reading in readings])


def merits_of(
    readings: Sequence[Reading], logits: Array, weights: Vector, neighbours: Indices, crowd: float, constants: Constants
) -> Vector:
    """Return each reading's log-weight: by how well its best class fits the photos, and how far neighbours agree.

    `logits` is (readings, photos, classes), and the `weights` of a class's photos add up to about 1. `crowd` is the
    number of unlabelled photos for each listed class.
    """
    shares, lengths = weights / weights.sum(), _lengths(readings, constants)
    usual = np.einsum("rc,rpc->pc", mixture(readings, constants), logits)
    levels, agreements = np.zeros((2, len(readings)))
    for place, reading in enumerate(readings):
        own = np.where(reading.credence > 0, lengths[place] * logits[place], usual)
        levels[place] = shares @ own.max(axis=1)
        own -= own.mean(axis=1, keepdims=True)
        own -= shares @ own
        around = sum(own[column] for column in neighbours.T) / max(neighbours.shape[1], 1) + 0 * own
        agreements[place] = shares @ np.vecdot(own, around) / (shares @ np.vecdot(own, own) + 1e-9)
    by_level = constants.level_gain * _say(weights.sum() - 1, constants) * levels
    return by_level + constants.agreement_gain * _say(crowd, constants) * agreements


def biases_of(readings: Sequence[Reading], logits: Array, weights: Vector, constants: Constants) -> Matrix:
    """Return the part of each text's logits, of (readings, classes), by which it likes every photo more than others."""
    has = np.array([reading.credence > 0 for reading in readings])
    means = weights @ logits / weights.sum()
    means -= (has * means).sum(axis=1, keepdims=True) / has.sum(axis=1, keepdims=True).clip(1)
    shares = [[constants.name_bias if reading.kind in NAMES else constants.description_bias] for reading in readings]
    return np.asarray(_say(weights.sum() - 1, constants) * has * shares * means, np.float32)


def _say(count: float, constants: Constants) -> float:
    return max(count, 0) / (max(count, 0) + constants.few_classes)


def stacked(terms: Array, labels: Indices, means: Vector, deviations: Vector) -> Vector:
    """Return the likeliest weights of some terms, of (terms, photos, classes), in a softmax that names these labels.

    The weights have a normal prior, and stay positive.
    """
    from scipy import optimize

    cells = np.arange(len(labels)), labels

    def loss(steps: Vector) -> tuple[float, Vector]:
        chances = softmax(np.tensordot((means + deviations * steps).astype(np.float32), terms, 1))
        total = -np.log(chances[cells], dtype=float).sum()
        chances[cells] -= 1
        return total + steps @ steps / 2, deviations * np.tensordot(terms, chances, 2) + steps

    bounds, options = optimize.Bounds(-0.95 * means / deviations, np.inf), {"maxiter": 30, "ftol": 1e-5}
    steps = optimize.minimize(loss, np.zeros(len(means)), jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    return np.asarray(means + deviations * steps, np.float32)
