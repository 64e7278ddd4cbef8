"""Adding photos to those that a model has had. Their order, and the calls that they came in, leave no trace."""

import logging
from dataclasses import replace

import numpy as np

from attrtool import names
from attrtool.arrays import Matrix
from attrtool.artifacts.features import Features, digests_of_rows, row_digests
from attrtool.artifacts.model import Model, Shots
from attrtool.attributes import extension
from attrtool.errors import AttrtoolError
from attrtool.methods.pairing import refuse_near_misses
from attrtool.methods.prototypes import transduction

log = logging.getLogger(__name__)


def with_photos(model: Model, labelled: Features | None, unlabelled: Features | None) -> Model:
    """Return a copy of the model whose `shots` include these. What it makes of them is still to be set."""
    assert model.space
    nothing = np.empty((0, len(model.space.mean)), np.float32)
    model = replace(
        model, shots=model.shots or Shots(rows=nothing, labels=np.empty(0, int), images=[], unlabelled=nothing)
    )
    if labelled:
        model = _with_labelled(model, labelled)
    assert model.shots
    shots = model.shots
    pool = np.concatenate([shots.unlabelled, *([_sampled(unlabelled)] if unlabelled else [])])
    digests, first = np.unique(row_digests(pool), return_index=True)
    pool = pool[first[~np.isin(digests, row_digests(shots.rows))][: transduction.MOST_IMAGES]]
    fitted = [model.fitted, row_digests(shots.rows), row_digests(pool)]
    fitted += [given.file_digests for given in (labelled, unlabelled) if given and given.file_digests is not None]
    return replace(model, shots=replace(shots, unlabelled=pool), fitted=np.unique(np.concatenate(fitted)))


def _sampled(features: Features) -> Matrix:
    """Return the rows with the smallest digests: a random sample that doesn't depend on their order."""
    return features.read(np.argsort(digests_of_rows(features)[0])[: transduction.MOST_IMAGES])


def _with_labelled(model: Model, features: Features) -> Model:
    assert model.shots
    old = model.shots
    given = features.images or [str(row) for row in range(len(features.labels))]
    if loose := [name for name, label in zip(given, features.labels, strict=True) if label < 0]:
        raise AttrtoolError(f"shots without a class: {names.listed(loose)}; put each in a folder named after its class")
    used, local = np.unique(features.labels, return_inverse=True)
    pictured = [features.classes[label] for label in used]
    found = names.positions(pictured, model.classes)
    if strangers := [name for name, row in zip(pictured, found, strict=True) if row < 0]:
        waiting = np.setdiff1d(np.flatnonzero(model.unseen), [*found, *old.labels])
        refuse_near_misses(strangers, [model.classes[row] for row in waiting])
        log.warning(
            "classes with shots but no article are recognised from their shots alone: %s", names.listed(strangers)
        )
    model, rows_of_classes = extension.with_classes(model, pictured)

    rows, labels = np.concatenate([old.rows, features.read()]), np.concatenate([old.labels, rows_of_classes[local]])
    images = [*old.images, *given]
    digests, first, same = np.unique(row_digests(rows), return_index=True, return_inverse=True)
    for shot in np.flatnonzero(labels != labels[first][same])[:1]:
        one, other = (model.classes[label] for label in (labels[first[same[shot]]], labels[shot]))
        raise AttrtoolError(f"shot {images[shot]} is given as both {one!r} and {other!r}; remove it from one")
    trained_on = np.isin(digests, model.fitted) & ~model.unseen[labels[first]] & (first >= len(old.labels))
    first = first[~trained_on]
    if repeats := len(rows) - len(first):
        log.warning("%d shots repeat an image that the model has had, and count only once", repeats)
    return replace(model, shots=replace(old, rows=rows[first], labels=labels[first], images=[images[i] for i in first]))
