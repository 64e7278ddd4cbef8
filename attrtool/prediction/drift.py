"""Noticing that a batch is unlike the photos that a model learned from, as another camera's is."""

import numpy as np

from attrtool.arrays import Matrix, Vector, unit
from attrtool.artifacts.features import Features
from attrtool.model import Model
from attrtool.photos import FrozenEncoders

_FEWEST_KNOWN, _FEWEST_NEW = 30, 10
_MOST_KNOWN, _MOST_NEW = 1024, 256  # labelled and unlabelled photos each, and those of the batch
_RANK = 8  # of the neighbour that a photo is measured by; nearer ones may be of its own burst
_UNUSUAL, _MOST_UNUSUAL = 0.05, 0.5  # shares of the known photos, and of a batch


def unusual_share(known: Matrix, new: Matrix) -> float:
    """Return the share of new rows that are further from the known ones than nearly all of those are."""

    def likeness(rows: Matrix, rank: int) -> Vector:
        return np.partition(rows @ known.T, -rank, axis=1)[:, -rank]

    return float(np.mean(likeness(new, _RANK) < np.quantile(likeness(known, _RANK + 1), _UNUSUAL)))


def drift_warning(model: Model, batch: Features) -> str | None:
    """Return a line for the user if most of a batch is unlike the photos of a model that keeps all of its own."""
    encoders, shots = model.encoders, model.shots
    some = [rows[:_MOST_KNOWN] for rows in (shots.rows, shots.unlabelled) if len(rows)]
    has_enough = sum(map(len, some)) >= _FEWEST_KNOWN and len(batch.labels) >= _FEWEST_NEW
    if not (has_enough and isinstance(encoders, FrozenEncoders)) or model.scorer.most_unlabelled:
        return None
    known, new = (
        np.hstack([unit(part) for part in encoders.split(np.asarray(rows, np.float32))])
        for rows in (np.concatenate(some), batch.read(batch.sample(_MOST_NEW)))
    )
    if (share := unusual_share(known, new)) <= _MOST_UNUSUAL:
        return None
    return (
        f"about {share:.0%} of these photos are unlike those that the model learned from, so its answers may be worse. "
        "Let it learn from them with --transductive or `attrtool augment --unlabelled`, and label a few"
    )
