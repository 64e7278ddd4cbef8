"""The graph that joins each photo to those most like it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, softmax, spans

NEIGHBOURS = 10
_REACH = 0.17  # a neighbour whose cosine is lower by this much counts 1/e as much
_ONE_SIDED = 0.2  # the worth of an edge that only one of its photos chose
_SELF = 2.0  # the worth of a photo's edge to itself; with less, a rare class's photos are swallowed by their neighbours
_ONWARD, _STEPS = 0.9, 6  # of smoothing: the chance of each further step, and the most steps
_ACCORD_SCALE, _ACCORD_POWER = 0.5, 1.3  # how much an edge loses where its photos' logits disagree
_WALK, _USUAL_CROWD, _LONGEST_WALK = 4, 40, 60  # so many steps cross a cluster of so many photos
_PROBES, _PROBE_VALUES = (48, 512), 2**20  # random signs a photo that estimate where its walk goes, and in all


@dataclass
class Graph:
    """A random walk over photos. What a row of `moves` lacks to 1 is the chance of staying."""

    moves: Any  # sparse, of (photos, photos)

    def holding(self, fixed: Mask) -> "Graph":
        """Return the walk that never leaves these photos, so that they pass their values on and take none."""
        return Graph(self.moves.multiply(~fixed[:, None]).tocsr())

    def smooth(self, values: Matrix, steps: int | None = None) -> Matrix:
        """Average each photo's values with those around it."""
        onward = self.moves * np.float32(_ONWARD)
        own, smoothed = (1 - onward.sum(axis=1))[:, None] * values, values
        for _ in range(_STEPS if steps is None else steps):
            smoothed = onward @ smoothed
            smoothed += own
        return smoothed

    def cluster_shares(self, crowd: float) -> Vector:
        """Return one over the size of the cluster around each photo: the chance that two walks from it meet.

        The more photos a class has, `crowd`, the longer the walks.
        """
        stay = (1 - self.moves.sum(axis=1))[:, None]
        count = int(np.clip(_PROBE_VALUES // len(stay), *_PROBES))
        probes = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (len(stay), count))
        for _ in range(round(np.clip(_WALK * crowd / _USUAL_CROWD, _WALK, _LONGEST_WALK))):
            probes = self.moves @ probes + stay * probes
        shares: Vector = 1 / self.smooth(1 / (np.square(probes).mean(axis=1, keepdims=True) + 1e-9))[:, 0]
        return shares


def join(found: Indices, cosines: Matrix, logits: Matrix) -> Graph:
    """Return the graph of photos with these neighbours. Photos that `logits` sets apart are hardly joined."""
    from scipy import sparse

    roots, accord = np.sqrt(softmax(np.float32(_ACCORD_SCALE) * logits)), np.empty_like(cosines)
    for span in spans(len(found), 1024):
        accord[span] = np.einsum("pc,pnc->pn", roots[span], roots[found[span]])
    weights = np.exp(np.minimum(cosines - np.median(cosines[:, 0]), 0) / _REACH) * accord**_ACCORD_POWER
    starts = np.arange(0, found.size + 1, found.shape[1])
    chosen = sparse.csr_array((weights.ravel(), found.ravel(), starts), (len(found),) * 2, copy=True)
    edges = (1 - _ONE_SIDED) * chosen.minimum(chosen.T) + _ONE_SIDED * chosen.maximum(chosen.T)
    return Graph((sparse.diags_array(1 / (edges.sum(axis=1) + _SELF)) @ edges).astype(np.float32))
