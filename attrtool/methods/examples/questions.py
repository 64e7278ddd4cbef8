"""Choosing the photos that are most worth a person's label."""

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, unit
from attrtool.methods.folders.neighbours import Index

_REACHED = 25
_CURIOSITY = 0.15  # the doubt that even a sure photo is given, since a whole cluster can be confidently misnamed
_POWER = 0.5


def worth_asking(rows: Matrix, doubt: Vector, answered: Mask, eligible: Mask, count: int) -> Indices:
    """Return up to `count` eligible rows, best first: each settles most of the doubt that the answers so far leave.

    `rows` are whitened photos, and `doubt` is the chance that each is named wrongly.
    """
    from scipy import sparse

    rows = unit(rows)
    found, cosines = Index(rows).nearest(rows, _REACHED)
    floor = min(float(np.median(cosines[:, -1])), 0.99)
    # How well an answer about a neighbour would settle each photo.
    settles = np.clip((cosines - floor) / (1 - floor), 0, 1) ** _POWER
    settled = (settles * answered[found]).max(axis=1)
    starts = np.arange(0, found.size + 1, found.shape[1])
    reach = sparse.csr_array((settles.ravel(), found.ravel(), starts), (len(rows),) * 2).tocsc()
    worth = np.where(answered, 0, doubt + _CURIOSITY)
    gains = np.bincount(found.ravel(), (worth[:, None] * (settles - settled[:, None]).clip(0)).ravel(), len(rows))
    gains[answered | ~eligible] = -np.inf
    chosen = []
    for _ in range(min(count, int((eligible & ~answered).sum()))):
        chosen.append(best := int(gains.argmax()))
        span = slice(*reach.indptr[best : best + 2])
        helped, before = reach.indices[span], settled[reach.indices[span], None]
        after = np.maximum(before, reach.data[span, None])
        np.subtract.at(gains, found[helped], worth[helped, None] * (settles[helped].clip(before, after) - before))
        settled[helped], gains[best] = after[:, 0], -np.inf
    return np.array(chosen, int)
