"""From a class's point and its photos to its logits: the text is a prior, which each photo updates."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Matrix, Vector

_LEAST_MISSED = 0.1  # of a guess's error is the text's own, however noisy the photos


@dataclass(kw_only=True)
class PriorCovariance:
    """How far a class's true mean strays from what its text predicts: a variance along some axes, and elsewhere."""

    axes: Matrix  # (axes, width) orthonormal
    along: Vector
    elsewhere: float


def update(prior: Matrix, sums: Matrix, counts: Vector, spread: PriorCovariance, noise: float) -> tuple[Matrix, Vector]:
    """Return each class's posterior mean, and the share of the prior's variance that its photos removed.

    `sums` and `counts` are of each class's whitened photos. A photo moves the point furthest along the axes on
    which the seen classes differ most.
    """
    photos = counts[:, None].astype(np.float32)
    surprise = sums - photos * prior
    along, elsewhere = (variance / (photos * variance + noise) for variance in (spread.along, spread.elsewhere))
    points = prior + elsewhere * surprise + ((along - elsewhere) * (surprise @ spread.axes.T)) @ spread.axes
    rest = (prior.shape[1] - len(spread.along)) * spread.elsewhere
    removed = counts * (along @ spread.along + elsewhere[:, 0] * rest) / (spread.along.sum() + rest)
    return points, removed


def text_worth(means: Matrix, guesses: Matrix, counts: Vector, noise: float) -> float:
    """Return how many photos a description is worth, from how far some classes' means lie from their texts' guesses."""
    missed = ((means - guesses) ** 2).mean()
    return float(noise / max(missed - (noise / counts).mean(), _LEAST_MISSED * missed, 1e-9))


def blended(means: Matrix, counts: Vector, guesses: Matrix, worth: float) -> Matrix:
    """Return each class's mean of so many photos, drawn towards its text's guess, which is `worth` so many."""
    points: Matrix = guesses + known(counts, worth)[:, None].astype(np.float32) * (means - guesses)
    return points


def known(counts: Vector, worth: float) -> Vector:
    """Return how far classes with so many training photos have moved from the unseen link to the seen one."""
    shares: Vector = counts / np.maximum(counts + worth, 1e-9)
    return shares


def link_terms(products: Array, lengths: Array, radius: float) -> Array:
    """Return the terms that a link weighs, stacked first, given images' products with points and the points' lengths.

    The first two are a distance and a cosine, so that validation can pick what lies between them.
    """
    distance = (products - lengths**2 / 2) / radius**2
    return np.stack(np.broadcast_arrays(distance, products / (lengths + 1e-3 * radius) / radius, np.float32(1)))


def terms_of(images: Matrix, points: Matrix, radius: float) -> Array:
    """Return the `link_terms` of whitened images and points, of (terms, images, points)."""
    return link_terms(images @ points.T, np.linalg.norm(points, axis=1), radius)


@dataclass
class ClassPoints:
    """A logit is slope x (whitened image . point) + bias."""

    points: Matrix
    slopes: Vector
    bias: Vector
    links: Matrix
    radius: float
    known: Vector  # how far each class is known by photos, from 0 to 1

    @classmethod
    def linked(cls, points: Matrix, links: Matrix, radius: float, known: Vector) -> "ClassPoints":
        """Take each class's weights of the `link_terms`, of (terms, classes)."""
        lengths = np.linalg.norm(points, axis=1).astype(float)
        bias, at_one = ((links * link_terms(np.array(product), lengths, radius)).sum(axis=0) for product in (0.0, 1.0))
        return cls(points, (at_one - bias).astype(np.float32), bias.astype(np.float32), links, radius, known)

    def losses(self, place: int, parts: Matrix) -> tuple[Matrix, Vector]:
        """Return the weights and bias of what one class's logit would lose without each of these parts of its point."""
        points = np.vstack([self.points[place], self.points[place] - parts]).astype(float)
        weights, bias = ClassPoints.linked(points, self.links[:, place, None], self.radius, self.known).form()
        return weights[0] - weights[1:], bias[0] - bias[1:]

    def shares(self, place: int, parts: Matrix) -> tuple[Matrix, Vector]:
        """Return the weights and bias of each part's share of one class's logit."""
        return self.slopes[place] * parts, -self.links[0, place] * (parts @ self.points[place]) / (2 * self.radius**2)

    def form(self) -> tuple[Matrix, Vector]:
        """Return the weights, of (classes, width), and the bias."""
        return self.points * self.slopes[:, None], self.bias
