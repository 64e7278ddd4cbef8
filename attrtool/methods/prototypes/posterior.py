"""From a class's point and its photos to its logits: the text is a prior, which each photo updates."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Matrix, Vector

USUAL_OUTSIDE = np.array([0.5, 1.0])  # what `rehearsal.outside` gives in most jobs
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
    points: Matrix = guesses + (counts / (counts + worth))[:, None].astype(np.float32) * (means - guesses)
    return points


def sureness(counts: Vector, worth: float) -> Vector:
    """Return the factor of the logits of seen classes with so many photos. Few leave a point uncertain."""
    factors: Vector = np.sqrt(counts / np.maximum(counts + worth, 1e-9))
    return factors


def link_terms(products: Array, lengths: Array, radius: float) -> Array:
    """Return the terms that a link weighs, stacked first, given images' products with points and the points' lengths.

    The first two are a distance and a cosine, so that validation can pick what lies between them.
    """
    distance = (products - lengths**2 / 2) / radius**2
    return np.stack(np.broadcast_arrays(distance, products / (lengths + 1e-3 * radius) / radius, np.float32(1)))


@dataclass
class ClassPoints:
    """A logit is slope x (whitened image . point) + bias."""

    points: Matrix
    slopes: Vector
    bias: Vector
    links: Matrix
    radius: float

    @classmethod
    def linked(cls, points: Matrix, links: Matrix, radius: float) -> "ClassPoints":
        """Take each class's weights of the `link_terms`, of (terms, classes)."""
        lengths = np.linalg.norm(points, axis=1).astype(float)
        bias, at_one = ((links * link_terms(np.array(product), lengths, radius)).sum(axis=0) for product in (0.0, 1.0))
        return cls(points, (at_one - bias).astype(np.float32), bias.astype(np.float32), links, radius)

    def losses(self, place: int, image: Vector, parts: Matrix) -> Vector:
        """Return what one class's logit for a whitened image would lose without each of these parts of its point."""
        points = np.vstack([self.points[place], self.points[place] - parts]).astype(float)
        logits: Vector = self.links[:, place] @ link_terms(points @ image, np.linalg.norm(points, axis=1), self.radius)
        return np.asarray(logits[0] - logits[1:])

    def form(self) -> tuple[Matrix, Vector]:
        """Return the weights, of (classes, width), and the bias."""
        return self.points * self.slopes[:, None], self.bias
