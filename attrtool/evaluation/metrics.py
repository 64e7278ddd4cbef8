"""Measures of rankings. Ties never favour the class that happens to come first."""

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector


def credit(logits: Matrix, truth: Indices, top: int) -> Vector:
    """Return each row's chance that its true column is among the `top` best, with ties in random order."""
    own = logits[np.arange(len(truth)), truth][:, None]
    chances: Vector = ((top - (logits > own).sum(axis=1)) / (logits == own).sum(axis=1)).clip(0, 1)
    return chances


def per_class(credits: Vector, labels: Indices) -> Vector:
    """Return the mean credit of each class that occurs, in the order of the labels' values, in percent."""
    local = np.unique(labels, return_inverse=True)[1]
    means: Vector = 100 * np.bincount(local, credits) / np.bincount(local)
    return means


def bootstrap_interval(credits: Vector, labels: Indices, seed: int, draws: int = 2000) -> list[float]:
    """Return the 95% interval of the per-class accuracy, from resampling each class's images, but not the classes."""
    sizes = np.unique(labels, return_counts=True)[1]
    hits = np.random.default_rng(seed).binomial(
        sizes, (per_class(credits, labels) / 100).clip(0, 1), (draws, len(sizes))
    )
    return [round(float(end), 2) for end in np.percentile(100 * (hits / sizes).mean(axis=1), [2.5, 97.5])]


def precision_and_area(scores: Matrix, positive: Mask) -> tuple[Vector, Vector]:
    """Return each column's average precision and area under the ROC curve; NaN where all or none are positive."""
    order = np.argsort(-scores.T, axis=1)
    ranked, hits = np.take_along_axis(scores.T, order, 1), np.take_along_axis(positive.T, order, 1)
    places, found = np.arange(len(scores)), hits.cumsum(axis=1)
    # Rows with equal scores pass a threshold together, so each takes the first and last place of its run.
    differs = ranked[:, 1:] != ranked[:, :-1]
    first = np.maximum.accumulate(np.where(np.pad(differs, ((0, 0), (1, 0))), places, 0), axis=1)
    last = np.minimum.accumulate(np.where(np.pad(differs, ((0, 0), (0, 1))), places, places[-1])[:, ::-1], axis=1)[
        :, ::-1
    ]
    positives = np.where((found[:, -1] > 0) & (found[:, -1] < len(scores)), found[:, -1], np.nan)
    precision = (hits * np.take_along_axis(found, last, 1) / (last + 1)).sum(axis=1) / positives
    misordered = (hits * (first + last)).sum(axis=1) / 2 - positives * (positives - 1) / 2
    return precision, 1 - misordered / positives / (len(scores) - positives)


def seen_unseen_curve(margins: Vector, credits: Vector, labels: Indices, unseen: Mask) -> tuple[Vector, Vector]:
    """Return the seen and the unseen accuracy as an offset to the unseen classes' logits sweeps up (Chao et al. 2016).

    For each image, `margins` is its best seen logit less its best unseen one, `credits` its success within its own
    side, and `unseen` its side.
    """
    order = np.argsort(margins, kind="stable")
    shares = 100 * credits / np.bincount(labels)[labels]
    seen_lost, unseen_won = (
        np.append(0, (shares * side)[order].cumsum()) / len(np.unique(labels[side])) for side in (~unseen, unseen)
    )
    return seen_lost[-1] - seen_lost, unseen_won


def ndcg(similarity: Matrix, relevance: Matrix, depth: int) -> Vector:
    """Return the mean nDCG at 1 to `depth` (Al-Halah, equation 10) of each row's ranking of the columns."""
    gains = 2.0**relevance - 1
    discounts = 1 / np.log2(np.arange(2, min(depth, gains.shape[1]) + 2))
    ideal = (-np.sort(-gains, axis=1)[:, :depth] * discounts).cumsum(axis=1)
    reached = np.empty_like(ideal)
    for row, (scores, own) in enumerate(zip(similarity, gains, strict=True)):
        _, tie, sizes = np.unique(-scores, return_inverse=True, return_counts=True)
        reached[row] = (np.repeat(np.bincount(tie, own) / sizes, sizes)[:depth] * discounts).cumsum()
    means: Vector = np.divide(reached, ideal, out=np.zeros_like(ideal), where=ideal > 0).mean(axis=0)
    return means
