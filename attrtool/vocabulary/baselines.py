"""The feature selectors that Al-Halah compares with. Each ranks the words of a sparse (classes, words) matrix."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg

from attrtool.arrays import Indices, Matrix, Vector, spans, unit, xlogx
from attrtool.text.views import unit_rows

_CLUSTERS = 10
_MCFS_NEIGHBOURS = 5
_LLC_NEIGHBOURS, _LLC_BETA, _LLC_ROUNDS = 30, 1.0, 20


def mrmr(weights: Any, count: int) -> Indices:
    """Max-relevance, min-redundancy (Peng et al. 2005), as a difference of mutual informations of word presence.

    Each class is one sample, so a word's information about the class is its own entropy.
    """
    present = (weights > 0).astype(float).tocsc()
    classes = present.shape[0]
    share = np.diff(present.indptr) / classes
    entropy = -xlogx(share) - xlogx(1 - share)
    redundancy = np.zeros(len(share))
    chosen: list[int] = []
    for _ in range(count):
        merit = entropy - redundancy / max(1, len(chosen))
        merit[chosen] = -np.inf
        chosen.append(word := int(merit.argmax()))
        both = present.T @ present[:, [word]].toarray().ravel() / classes
        cells = np.stack([both, share - both, share[word] - both, 1 - share - share[word] + both])
        redundancy += entropy + entropy[word] + xlogx(cells.clip(0)).sum(axis=0)
    return np.array(chosen)


def mcfs(weights: Any, count: int) -> Indices:
    """Multi-cluster feature selection (Cai et al. 2010).

    LARS regresses each spectral coordinate of the neighbour graph on the words; a word scores its largest coefficient.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import lars_path

    rows = unit(weights.toarray().astype(float))
    graph = np.zeros((len(rows), len(rows)))
    np.put_along_axis(graph, _nearest(rows @ rows.T, _MCFS_NEIGHBOURS), 1, axis=1)
    graph = np.maximum(graph, graph.T)
    degrees = np.diag(graph.sum(axis=1))
    _, coordinates = linalg.eigh(degrees - graph, degrees, subset_by_index=(1, min(_CLUSTERS, len(rows) - 1)))
    centred = np.asfortranarray(rows - rows.mean(axis=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        coefficients = [
            lars_path(centred, target - target.mean(), max_iter=min(count, len(rows) - 1), return_path=False)[2]
            for target in coordinates.T
        ]
    return _best(np.abs(coefficients).max(axis=0), count)


def llc_fs(weights: Any, count: int) -> Indices:
    """Feature selection for local-learning-based clustering (Zeng and Cheung 2011).

    It alternates between a clustering that local ridge regressions predict well, and the words' weights in them (tau).
    """
    rows = unit_rows(weights.astype(float))
    classes, words = rows.shape
    tau = np.full(words, 1 / words)
    for _ in range(_LLC_ROUNDS):
        # Scaled by the number of words, so that beta means the same for any dictionary.
        kernel = (rows.multiply(tau * words) @ rows.T).toarray()
        near = _nearest(kernel, _LLC_NEIGHBOURS)
        size = near.shape[1]
        centring = np.eye(size) - 1 / size
        local = kernel[near[:, :, None], near[:, None, :]]
        solvers = np.linalg.solve(centring @ local @ centring + np.eye(size) / _LLC_BETA, centring)
        offsets = np.take_along_axis(kernel, near, axis=1) - local.mean(axis=1)
        residual = np.eye(classes)
        np.put_along_axis(residual, near, -np.einsum("ck,ckj->cj", offsets, solvers) - 1 / size, axis=1)
        _, clusters = linalg.eigh(residual.T @ residual, subset_by_index=(0, min(_CLUSTERS, classes) - 1))

        duals = solvers @ clusters[near]
        scatter = np.zeros((classes, classes))
        np.add.at(scatter, (near[:, :, None], near[:, None, :]), duals @ duals.transpose(0, 2, 1))
        tau *= np.sqrt(rows.T.multiply(rows.T @ scatter).sum(axis=1).clip(1e-300))
        tau /= tau.sum()
    return _best(tau, count)


def min_correlation(weights: Any, count: int) -> Indices:
    """The words whose mean absolute Pearson correlation with all the others is least."""
    columns = weights.T.toarray().astype(np.float32)
    columns = unit(columns - columns.mean(axis=1, keepdims=True))
    totals = np.concatenate([np.abs(columns[span] @ columns.T).sum(axis=1) for span in spans(len(columns), 1024)])
    return _best(np.where(columns.any(axis=1), -totals, -np.inf), count)


def _nearest(kernel: Matrix, count: int) -> Indices:
    distances = np.diag(kernel) - 2 * kernel
    np.fill_diagonal(distances, np.inf)
    return np.argsort(distances, axis=1, kind="stable")[:, : min(count, len(kernel) - 1)]


def _best(scores: Vector, count: int) -> Indices:
    return np.argsort(-scores, kind="stable")[:count]


SELECTORS: dict[str, Callable[[Any, int], Indices]] = {
    "mrmr": mrmr,
    "mcfs": mcfs,
    "llc-fs": llc_fs,
    "mincorr": min_correlation,
}
