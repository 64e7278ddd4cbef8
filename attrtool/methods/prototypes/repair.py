"""Repairing associations: what a class's images and its other attributes say about each of its entries."""

import logging
from dataclasses import replace

import numpy as np
from scipy import optimize

from attrtool import names
from attrtool.arrays import Mask, Matrix, Vector, sigmoid, unit
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.methods import folds, ridge, space
from attrtool.methods.pairing import pair

log = logging.getLogger(__name__)

_FEWEST_CLASSES = 10
_MOST_ENTRIES = 200_000
_PEER_RIDGE = 2.0
_KEEP_WORD = 0.3  # what an article says outright stays down to this chance, since a backbone may just not see it


def repair(associations: Associations, features: Features, seed: int = 0) -> Associations:
    """Add the seen classes' missing associations, and remove their false ones. Unseen classes stay as they are."""
    pairing = pair(associations, features)
    seen = np.flatnonzero(pairing.seen)
    stated = associations.weights if associations.stated is None else associations.stated
    initial = associations.present if associations.stated is None else associations.initial
    assert initial is not None
    present, weights = initial.copy(), stated.copy()
    if len(seen) < _FEWEST_CLASSES or not associations.named_words.any():
        log.info("a repair needs %d seen classes and some words, so nothing is changed", _FEWEST_CLASSES)
    else:
        sample = folds.draw(seen, pairing.labels, seed)
        histogram = space.choose_histogram("auto", features.read(sample.rows), sample.labels)
        _, means = space.fit(space.measure(features, pairing.labels, len(pairing.classes), histogram))
        cells = np.ix_(seen, associations.named_words)  # most phrases are of one class, which no other can correct
        table = initial[cells].astype(np.float32)
        evidence = (ridge.fit(unit(means[seen]), table).left_out + _from_other_attributes(table)) / 2
        bar = np.where(initial[cells] & bool(associations.text), _KEEP_WORD, 0.5)
        present[cells] = true_probability(evidence, initial[cells], seed) > bar
        for row in seen:
            typical = np.median(stated[row, initial[row]]) if initial[row].any() else 0
            weights[row, present[row] & ~initial[row]] = typical
            weights[row, initial[row] & ~present[row]] = 0
    repaired = replace(associations.without_joint(), present=present, weights=weights, initial=initial, stated=stated)
    for change in ("added", "removed"):
        if entries := repaired.details()[change]:
            log.info("%s %s (`attrtool inspect --json` lists all)", change, names.listed(entries, 3))
    return repaired


def _from_other_attributes(table: Matrix, parts: int = 5) -> Matrix:
    """Predict each entry from the rest of its row, by the attributes' covariance over other classes."""
    predicted = np.empty_like(table)
    for part in range(parts):
        held = np.arange(len(table)) % parts == part
        mean = table[~held].mean(axis=0)
        axes, squares = ridge.principal_axes(table[~held] - mean)
        explained = axes * (squares / (squares + _PEER_RIDGE * squares.sum() / table.shape[1]))[:, None]
        centred = table[held] - mean
        surprise = (centred - centred @ axes.T @ explained) / (1 - (axes * explained).sum(axis=0))
        predicted[held] = table[held] - surprise
    return predicted


def true_probability(evidence: Matrix, stated: Mask, seed: int) -> Matrix:
    """Return each entry's chance of being true, if the table is a noisy copy of a truth that `evidence` predicts.

    How often the table omits and invents is fitted too, so a table that agrees with the evidence is left alone.
    """
    rng = np.random.default_rng(seed)
    picked = rng.choice(evidence.size, min(evidence.size, _MOST_ENTRIES), replace=False)
    values, answers = evidence.ravel()[picked].astype(float), stated.ravel()[picked]

    def loss(parameters: Vector) -> tuple[float, Vector]:
        truth, (hit, false) = sigmoid(parameters[0] * values + parameters[1]), sigmoid(parameters[2:])
        yes = false + truth * (hit - false)
        likelihood = np.where(answers, yes, 1 - yes)
        by_yes = np.where(answers, -1, 1) / likelihood / len(values)
        by_logit = by_yes * (hit - false) * truth * (1 - truth)
        by_rates = by_yes @ truth * hit * (1 - hit), by_yes @ (1 - truth) * false * (1 - false)
        return -np.log(likelihood).mean(), np.array([by_logit @ values, by_logit.sum(), *by_rates])

    # A table is taken to hold over half of the truth, and to invent under 5%. Without those bounds, evidence that
    # says nothing would let the fit call the whole table noise.
    bounds = [(0, 50), (-20, 20), (0.2, 10), (-12, -3)]
    slope, intercept, *rates = optimize.minimize(loss, [8, -3, 2, -4], jac=True, method="L-BFGS-B", bounds=bounds).x
    hit, false = sigmoid(np.array(rates))
    return sigmoid(slope * evidence + intercept + np.log(np.where(stated, hit / false, (1 - hit) / (1 - false))))
