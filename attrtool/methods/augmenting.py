"""Giving a model more photos, which any method then learns from."""

import logging
from dataclasses import replace

import numpy as np

from attrtool import names
from attrtool.artifacts.features import Features, digests_of_rows, row_digests
from attrtool.errors import AttrtoolError
from attrtool.methods.pairing import refuse_near_misses
from attrtool.model import Model
from attrtool.shots import MOST_UNLABELLED

log = logging.getLogger(__name__)


def with_photos(model: Model, labelled: Features | None, unlabelled: Features | None) -> Model:
    """Return the model with these among its `shots`. Its scorers have not learned from them yet."""
    given = [features for features in (labelled, unlabelled) if features]
    if labelled:
        model = _with_labelled(model, labelled)
    # The rows with the smallest digests are a random sample that doesn't depend on their order.
    some = np.argsort(digests_of_rows(unlabelled)[0])[:MOST_UNLABELLED] if unlabelled else np.empty(0, int)
    shots = model.shots.with_unlabelled(given[-1].read(some))
    fitted = [model.fitted, row_digests(shots.rows), row_digests(shots.unlabelled)]
    fitted += [features.file_digests for features in given if features.file_digests is not None]
    return replace(model, shots=shots, fitted=np.unique(np.concatenate(fitted)))


def _with_labelled(model: Model, features: Features) -> Model:
    if loose := [str(name) for name, label in zip(features.names, features.labels, strict=True) if label < 0]:
        raise AttrtoolError(f"shots without a class: {names.listed(loose)}; put each in a folder named after its class")
    used, local = np.unique(features.labels, return_inverse=True)
    pictured = [features.classes[label] for label in used]
    found = names.positions(pictured, model.classes)
    if strangers := [name for name, row in zip(pictured, found, strict=True) if row < 0]:
        waiting = np.setdiff1d(np.flatnonzero(model.unseen), [*found, *model.shots.labels])
        refuse_near_misses(strangers, [model.classes[row] for row in waiting])
        log.warning(
            "classes with shots but no article are recognised from their shots alone: %s", names.listed(strangers)
        )
    model, rows_of_classes = model.with_classes(pictured)

    every = model.shots.followed_by(features, rows_of_classes[local])
    labels = every.labels
    digests, first, same = np.unique(row_digests(every.rows), return_index=True, return_inverse=True)
    for shot in np.flatnonzero(labels != labels[first][same])[:1]:
        one, other = (model.classes[label] for label in (labels[first[same[shot]]], labels[shot]))
        raise AttrtoolError(f"shot {every.images[shot]} is given as both {one!r} and {other!r}; remove it from one")
    trained_on = np.isin(digests, model.fitted) & ~model.unseen[labels[first]] & (first >= len(model.shots.labels))
    if repeats := len(labels) - (~trained_on).sum():
        log.warning("%d shots repeat an image that the model has had, and count only once", repeats)
    return replace(model, shots=every.take(first[~trained_on]))
