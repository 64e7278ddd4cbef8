"""Joining the classes that have images to the classes that have associations."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask, Matrix
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features, digests_of_rows, row_digests
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.photos import Photos

log = logging.getLogger(__name__)

_NEARLY = 0.85


class Labelled(Protocol):
    """Features or image files, with their classes and a benchmark's split if they came with one."""

    labels: Indices
    classes: list[str]
    unseen: list[str]
    held_out: Mask | None


@dataclass
class Pairing:
    """Which images may be fitted on, and as which class."""

    classes: list[str]  # those of the associations, then those that have only images
    labels: Indices  # (images,) into `classes`; -1 for an image that must not be fitted on
    seen: Mask  # (classes,) those with an image to fit on


def pair(associations: Associations, data: Labelled, *, keep_undescribed: bool = False, fewest: int = 2) -> Pairing:
    """Join by name. Classes with images but no associations are left out, unless `keep_undescribed`.

    It is an error if fewer than `fewest` classes have both.
    """
    described = associations.classes
    barred = associations.unseen.copy()
    barred[[row for row in names.positions(data.unseen, described) if row >= 0]] = True
    usable = (data.labels >= 0) & (True if data.held_out is None else ~data.held_out)
    pictured = np.isin(np.arange(len(data.classes)), data.labels[usable]) & ~np.isin(data.classes, data.unseen)
    pictured[[label for label in names.positions(associations.withheld, data.classes) if label >= 0]] = False
    rows = np.array(names.positions(data.classes, described), dtype=int)

    alone = sorted(np.flatnonzero((rows < 0) & pictured), key=lambda label: names.key(data.classes[label]))
    undescribed = [data.classes[label] for label in alone]
    refuse_near_misses(undescribed, [described[row] for row in np.setdiff1d(np.arange(len(described)), rows)])
    rows[np.append(barred, True)[rows]] = -1
    if undescribed and fewest:
        fate = "recognised from their images alone" if keep_undescribed else "left out here"
        log.warning("classes with images but no article are %s: %s", fate, names.listed(undescribed))
    extra = undescribed if keep_undescribed else []
    rows[alone[: len(extra)]] = len(described) + np.arange(len(extra))

    labels = np.where(usable, np.append(rows, -1)[data.labels], -1)
    if isinstance(data, Features):
        labels[_contradictions(data, labels >= 0)] = -1
    seen = np.isin(np.arange(len(described) + len(extra)), labels)
    if (count := seen[: len(described)].sum()) < fewest:
        raise AttrtoolError(
            f"{count} seen classes have both images and associations, and at least {fewest} must. "
            f"The images have {names.listed(data.classes, 3) or 'no classes'}; "
            f"the associations have {names.listed(described, 3)}"
        )
    return Pairing([*described, *extra], labels, seen)


def _contradictions(features: Features, used: Mask) -> Indices:
    """Return, and name, the rows of each file that is given under two classes. One of its labels must be wrong."""
    if (digests := features.file_digests) is None:
        return np.empty(0, int)
    pairs = np.unique(np.stack([digests, features.labels.astype(np.uint64)])[:, used & (digests != 0)], axis=1)
    twice = np.flatnonzero(np.isin(digests, pairs[0, 1:][np.diff(pairs[0]) == 0]) & used)
    if files := [str(features.names[row]) for row in twice[digests[twice].argsort(kind="stable")]]:
        log.warning("one photo is given under two classes, and is left out: %s", names.listed(files, 6))
    return twice


def trainable(associations: Associations, data: Labelled) -> Mask:
    """Return the images that are not of a class listed as unseen, and so are worth decoding."""
    listed = [name for name, unseen in zip(associations.classes, associations.unseen, strict=True) if unseen]
    known = [*associations.classes, *associations.withheld]
    barred = {*listed, *associations.withheld}
    allowed = [row < 0 or known[row] not in barred for row in names.positions(data.classes, known)]
    return np.array([*allowed, False])[data.labels]


def digests_of(data: Photos) -> Indices:
    """Return every digest that the images are known by, of (kinds of digest, images)."""
    return np.array([data.digests()] if isinstance(data, Images) else digests_of_rows(data))


def fitted_digests(data: Photos, labels: Indices) -> Indices:
    """Return the sorted digests of the images whose label is not -1."""
    return np.unique(digests_of(data.take(np.flatnonzero(labels >= 0))))


def known_by(digests: Indices, data: Photos) -> Mask:
    """Return the images that have one of these digests."""
    return np.asarray(np.isin(digests_of(data), digests).any(axis=0))


def refuse_near_misses(pictured: Sequence[str], described: Sequence[str]) -> None:
    """Given the names that found no partner on either side, refuse two that look like one class misspelt."""
    for name in pictured:
        other = names.nearest(name, described, _NEARLY)
        # Names such as n01440764 and n01440765 are alike by design.
        if other and _letters(name) != _letters(other):
            raise AttrtoolError(
                f"the images of {name!r} have no article, and the article of {other!r} has no images. "
                "If they are one class, give both the same name; if not, add the missing article"
            )


def warn_of_ties(classes: Sequence[str], candidates: Indices, weights: Matrix) -> None:
    """Name the candidates that always score alike, given a row of weights for each."""
    _, group, sizes = np.unique(row_digests(weights), return_inverse=True, return_counts=True)
    if tied := [classes[row] for row in candidates[sizes[group] > 1]]:
        log.warning("classes that tie with another, since their descriptions don't differ: %s", names.listed(tied))


def _letters(name: str) -> str:
    return "".join(character for character in names.key(name) if not character.isdigit())
