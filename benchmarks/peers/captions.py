"""What users of a captioning model would run instead, each written from its paper. All rows are of length 1."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

_NEIGHBOURS, _OUTER_STEPS, _INNER_STEPS = 3, 10, 5
_LIKELIHOOD_SCALE = 1 / 50


def gda(shots, labels, queries):
    """Wang et al. 2024: the logits of a Gaussian discriminant with a shared, shrunk covariance, to add to the text's.

    One shot a class leaves no spread within classes, so the spread of all shots stands in for it.
    """
    means = np.stack([shots[labels == label].mean(axis=0) for label in np.unique(labels)])
    residuals = shots - (means[labels] if len(shots) > len(means) else shots.mean(axis=0))
    scatter, width = residuals.T @ residuals, shots.shape[1]
    weights = width * np.linalg.solve(scatter + np.trace(scatter) / (len(shots) - 1) * np.eye(width), means.T)
    return queries @ weights - np.einsum("cw,wc->c", means, weights) / 2


def _unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


def _affinities(photos):
    cosines = photos @ photos.T
    np.fill_diagonal(cosines, -1)
    nearest = np.argpartition(cosines, -_NEIGHBOURS, axis=1)[:, -_NEIGHBOURS:]
    starts = np.arange(0, nearest.size + 1, _NEIGHBOURS)
    chosen = sparse.csr_array((np.take_along_axis(cosines, nearest, 1).ravel(), nearest.ravel(), starts), cosines.shape)
    return (chosen + chosen.T) / (2 * _NEIGHBOURS)


def _assignments(photos, means, variances, text_logits, affinities, assignments):
    """The update that both papers share: the text, a diagonal Gaussian a class, and the neighbours' assignments."""
    precisions = np.broadcast_to(1 / variances, means.shape)
    squares = photos**2 @ precisions.T - 2 * photos @ (means * precisions).T + (means**2 * precisions).sum(axis=1)
    fixed = text_logits + _LIKELIHOOD_SCALE * (np.log(precisions).sum(axis=1) - squares) / 2
    for _ in range(_INNER_STEPS):
        assignments = softmax(fixed + affinities @ assignments, axis=1)
    return assignments


def _scatter(photos, assignments, means):
    """Return each class's summed squared distances to its mean, of (classes, width)."""
    counts = assignments.sum(axis=0)[:, None]
    return assignments.T @ photos**2 - 2 * means * (assignments.T @ photos) + counts * means**2


def transclip(photos, texts):
    """Zanella et al. 2024: a mixture with one diagonal covariance, held to the text and smoothed over neighbours."""
    logits, affinities = 100 * photos @ texts.T, _affinities(photos)
    assignments = softmax(logits, axis=1)
    surest = np.argsort(-assignments, axis=0)[:8]
    means = _unit(np.einsum("sc,scw->cw", np.take_along_axis(assignments, surest, 0), photos[surest]))
    variances = np.full(photos.shape[1], 1 / photos.shape[1], np.float32)
    for _ in range(_OUTER_STEPS + 1):
        assignments = _assignments(photos, means, variances, logits, affinities, assignments)
        means = _unit(assignments.T @ photos)
        variances = _scatter(photos, assignments, means).sum(axis=0) / len(photos)
    return assignments


def stata(photos, texts):
    """Zanella et al. 2025: the same with a covariance a class, and both moments anchored to the text's."""
    logits, affinities = 100 * photos @ texts.T, _affinities(photos)
    assignments = softmax(logits, axis=1)
    means = texts
    variances = anchor = _scatter(photos, assignments, texts).sum(axis=0) / len(photos)
    for _ in range(_OUTER_STEPS + 1):
        assignments = _assignments(photos, means, variances, logits, affinities, assignments)
        taken = np.bincount(assignments.argmax(axis=1), minlength=len(texts))[:, None].astype(np.float32)
        freedom = taken / (taken + 1)
        means = _unit(freedom * _unit(assignments.T @ photos) + (1 - freedom) * texts)
        own = _scatter(photos, assignments, means) / (assignments.sum(axis=0)[:, None] + 1e-12)
        variances = freedom * own + (1 - freedom) * (anchor + (texts - means) ** 2)
    return assignments
