"""Giving a model more photos, which any method then learns from."""

import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from attrtool import names
from attrtool.arrays import Indices
from attrtool.artifacts.features import Features, digests_of_rows, row_digests
from attrtool.errors import AttrtoolError
from attrtool.methods.pairing import refuse_near_misses
from attrtool.model import Model
from attrtool.shots import NONE

log = logging.getLogger(__name__)


def with_photos(
    model: Model,
    labelled: Features | None,
    unlabelled: Features | None,
    device: str = "auto",
    *,
    reviewed: bool = False,
) -> Model:
    """Return the model with these among its `shots`. Its scorers have not learned from them yet.

    A label replaces any that the same photo had before. The class `(none)` means none of the classes. A new
    class whose name is nearly another's counts as misspelt, unless the labels were `reviewed` beside the classes.
    """
    if labelled and len(labelled.labels):
        model = _with_labelled(model, labelled, device, reviewed)
    pool = unlabelled.values if unlabelled else model.shots.rows[:0]
    return replace(model, shots=model.shots.with_unlabelled(pool, model.scorer.most_unlabelled))


def relabelled(model: Model, features: Features, labels: Mapping[int, str], device: str = "auto") -> Model:
    """Return the model once it has learned these rows' classes, which may be new. An empty name takes a label back."""
    rows = np.array(list(labels), dtype=int)
    classes = sorted(set(labels.values()) - {""})
    numbers = np.array([classes.index(name) if name else -1 for name in labels.values()], dtype=int)
    given = replace(features.take(rows), labels=numbers, classes=classes)
    labelled, taken_back = (given.take(np.flatnonzero(side)) for side in (numbers >= 0, numbers < 0))
    return with_photos(_without(model, given), labelled, taken_back, device, reviewed=True).refitted()


def _without(model: Model, features: Features) -> Model:
    """Return the model without the labels that it has for these photos."""
    shots, known = model.shots, np.concatenate(digests_of_rows(features))
    digests = np.array([row_digests(shots.rows), shots.digests])
    had = (np.isin(digests, known) & (digests != 0)).any(axis=0)
    return replace(model, shots=shots.take(np.flatnonzero(~had)), fitted=np.setdiff1d(model.fitted, digests[:, had]))


def _with_labelled(model: Model, features: Features, device: str, reviewed: bool) -> Model:
    if loose := [str(name) for name, label in zip(features.names, features.labels, strict=True) if label < 0]:
        raise AttrtoolError(f"shots without a class: {names.listed(loose)}; put each in a folder named after its class")
    count, (model, labels) = len(model.shots.labels), _with_their_classes(model, features, device, reviewed)
    model = _without(model, features)
    if again := count - len(model.shots.labels):
        log.warning(
            "%d shots repeat a photo that the model has had; they count only once, with their new labels", again
        )

    every = model.shots.followed_by(features, labels)
    labels = every.labels
    digests, first, same = np.unique(row_digests(every.rows), return_index=True, return_inverse=True)
    for shot in np.flatnonzero(labels != labels[first][same])[:1]:
        one, other = ([*model.classes, NONE][label] for label in (labels[first[same[shot]]], labels[shot]))
        raise AttrtoolError(f"shot {every.images[shot]} is given as both {one!r} and {other!r}; remove it from one")
    is_seen = np.append(~model.unseen, False)[labels[first]]
    trained_on = np.isin(digests, model.fitted) & is_seen & (first >= len(model.shots.labels))
    if repeats := len(labels) - (~trained_on).sum():
        log.warning("%d shots repeat an image that the model has had, and count only once", repeats)
    return replace(
        model,
        shots=every.take(first[~trained_on]),
        fitted=np.union1d(model.fitted, np.append(digests, every.digests[every.digests != 0])),
    )


def _with_their_classes(model: Model, features: Features, device: str, reviewed: bool) -> tuple[Model, Indices]:
    """Return the model with any classes that only these photos have, and each photo's row in it, or -1 for none."""
    used = [label for label in np.unique(features.labels) if features.classes[label] != NONE]
    pictured = [features.classes[label] for label in used]
    found = names.positions(pictured, model.classes)
    rows = np.full(len(features.classes), -1)
    rows[used] = found
    if strangers := [name for name, row in zip(pictured, found, strict=True) if row < 0]:
        waiting = np.setdiff1d(np.flatnonzero(model.unseen), [*found, *model.shots.labels])
        refuse_near_misses([] if reviewed else strangers, [model.classes[row] for row in waiting])
        log.warning("new classes, which have shots but no article: %s", names.listed(strangers))
        model, rows[used] = model.with_classes(pictured, device)
    return model, rows[features.labels]
