"""Choosing how to ask for the classes. The photos overrule the usual wording only where they clearly favour another."""

from dataclasses import replace

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, softmax, unit
from attrtool.methods.captions.captions import PHRASES_ALONE, Captions, Wording

_PHRASES, _COST = 0.2, 1.0
_NEIGHBOURS = 3
_PHOTOS_A_CLASS = 3  # in a sparser folder, neighbours are mostly of other classes
_LEAST_GROUPS = 6
_LEAST_ERRORS = 2.5  # standard errors by which another wording must lead
_SHARPNESS = 3.0  # the spread that logits are given before they become chances


def usual(names_imply_subject: bool) -> Wording:
    """Return the wording for a job with no photos. A bare name misleads where it calls another picture to mind."""
    return Wording(bare=float(names_imply_subject), phrases=_PHRASES, cost=_COST)


def chosen(start: Wording, captions: Captions, photos: Matrix, labels: Indices, joint: Matrix) -> Wording:
    """Return the wording that agrees best with the labels, and between neighbouring photos.

    `photos` is (photos, width) at unit length, `joint` the same photos by all encoders, and a label is -1 if unknown.
    """
    wordings = [start, *(wording for wording in _alternatives(start) if wording != start)]
    logits = [photos @ captions.vectors(wording).T for wording in wordings]
    leads = []
    if (known := labels >= 0).any():
        # Only labelled classes compete, or a wording would gain by favouring them over the others.
        classes, places = np.unique(labels[known], return_inverse=True)
        leads.append(_leads([_reciprocal_ranks(own[known][:, classes], places) for own in logits], places))
    if len(photos) >= _PHOTOS_A_CLASS * max(len(captions.doubt), _LEAST_GROUPS):
        neighbours = _nearest(joint)
        leads.append(_leads([_agreement(own, neighbours) for own in logits], logits[0].argmax(axis=1)))
    lead = np.sum([np.zeros(len(wordings)), *leads], axis=0) / np.sqrt(max(len(leads), 1))
    return wordings[lead.argmax()] if lead.max() >= _LEAST_ERRORS else start


def _alternatives(start: Wording) -> list[Wording]:
    names = [
        replace(start, bare=bare, with_subject=with_subject, other_name=share * (bare + with_subject))
        for bare, with_subject in ((1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
        for share in (0.0, 0.5)
    ]
    # For made-up names, which look like any word that the tower does not know.
    nameless = replace(start, bare=0.0, with_subject=0.0, phrases=PHRASES_ALONE)
    return [*names, replace(start, phrases=(start.phrases + PHRASES_ALONE) / 2), nameless]


def _reciprocal_ranks(logits: Matrix, labels: Indices) -> Vector:
    ranks: Vector = (logits >= logits[np.arange(len(labels)), labels, None]).sum(axis=1)
    return 1 / ranks


def _nearest(rows: Matrix) -> Indices:
    centred = unit(rows - rows.mean(axis=0))
    likeness = centred @ centred.T
    np.fill_diagonal(likeness, -np.inf)
    return np.argpartition(-likeness, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]


def _agreement(logits: Matrix, neighbours: Indices) -> Vector:
    """Return how much likelier than by chance each photo is of the class of its neighbours, as a logarithm."""
    chances = softmax(logits * _SHARPNESS / max(logits.std(axis=1).mean(), 1e-9))
    lift = (chances / chances.mean(axis=0) * chances[neighbours].mean(axis=1)).sum(axis=1)
    agreement: Vector = np.log(0.9 * lift + 0.1)
    return agreement


def _leads(merits: list[Vector], groups: Indices) -> Vector:
    """Return each wording's lead over the first, in standard errors. The photos of one group count as one."""
    _, places, counts = np.unique(groups, return_inverse=True, return_counts=True)
    if len(counts) < _LEAST_GROUPS:
        return np.zeros(len(merits))
    gains = np.array([np.bincount(places, merit - merits[0]) for merit in merits])
    spread = np.linalg.norm(gains - np.outer(gains.sum(axis=1), counts / counts.sum()), axis=1)
    ratios = gains.sum(axis=1) / np.maximum(spread * np.sqrt(len(counts) / (len(counts) - 1)), 1e-6)
    # Wallace's approximation turns Student's t into a normal deviate, since few groups give large ratios by luck.
    leads: Vector = np.sign(ratios) * np.sqrt((len(counts) - 1.5) * np.log1p(ratios**2 / (len(counts) - 1)))
    return leads
