"""Holding out a share of each class's images."""

import zlib

import numpy as np

from attrtool import names
from attrtool.arrays import Mask
from attrtool.artifacts.features import Features

USUAL_SHARE = 0.2


def hold_out(features: Features, share: float | None, seed: int) -> Mask:
    """Return the rows to test on: a share of each class, or with no share given, a benchmark's own if there are any.

    A class of two or more images has some on both sides. Its draw depends on its name, not on the other classes.
    """
    if share is None and features.held_out is not None:
        return features.held_out
    held = np.zeros(len(features.labels), dtype=bool)
    order = np.argsort(features.labels, kind="stable")
    labels, starts = np.unique(features.labels[order], return_index=True)
    for label, rows in zip(labels, np.split(order, starts[1:]), strict=False):
        name = names.key(features.classes[label]) if label >= 0 else ""
        count = min(max(1, round((share or USUAL_SHARE) * len(rows))), len(rows) - 1)
        held[np.random.default_rng([seed, zlib.crc32(name.encode())]).permutation(rows)[:count]] = True
    return held
