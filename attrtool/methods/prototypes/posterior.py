"""From a class's point and its photos to its logits: the text is a prior, which each photo updates."""

import numpy as np

from attrtool.arrays import Array, Matrix, Vector
from attrtool.artifacts.model import Doubt, Prototypes


def update(prior: Matrix, sums: Matrix, counts: Vector, doubt: Doubt, noise: float) -> tuple[Matrix, Vector]:
    """Return each class's posterior mean, and the share of the prior's variance that its photos removed.

    `sums` and `counts` are of each class's whitened photos. A photo moves the point furthest along the axes on
    which the seen classes differ most.
    """
    photos = counts[:, None].astype(np.float32)
    surprise = sums - photos * prior
    along, elsewhere = (variance / (photos * variance + noise) for variance in (doubt.along, doubt.elsewhere))
    points = prior + elsewhere * surprise + ((along - elsewhere) * (surprise @ doubt.axes.T)) @ doubt.axes
    rest = (prior.shape[1] - len(doubt.along)) * doubt.elsewhere
    removed = counts * (along @ doubt.along + elsewhere[:, 0] * rest) / (doubt.along.sum() + rest)
    return points, removed


def link_terms(products: Array, lengths: Array, radius: float) -> Array:
    """Return the terms that a link weighs, stacked first, given images' products with points and the points' lengths.

    The first two are a distance and a cosine, so that validation can pick what lies between them.
    """
    distance = (products - lengths**2 / 2) / radius**2
    return np.stack(np.broadcast_arrays(distance, products / (lengths + 1e-3 * radius) / radius, np.float32(1)))


def linear_form(points: Matrix, known: Vector, prototypes: Prototypes, radius: float) -> tuple[Vector, Vector]:
    """Return each class's slope and bias, so that a logit is slope x (image . point) + bias.

    `known` runs from 0, for a class known by its text alone, to 1 for a seen one.
    """
    links = np.outer(prototypes.seen_link, known) + np.outer(prototypes.unseen_link, 1 - known)
    lengths = np.linalg.norm(points, axis=1).astype(float)
    bias, at_one = ((links * link_terms(np.array(product), lengths, radius)).sum(axis=0) for product in (0.0, 1.0))
    return (at_one - bias).astype(np.float32), bias.astype(np.float32)
