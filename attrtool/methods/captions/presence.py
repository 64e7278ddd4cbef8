"""How clearly a photo shows a phrase, from the text tower and from the classes that have labelled photos."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, sigmoid, unit

_HALF_SEEN = 0.012  # a phrase's lead over the usual one, as a cosine, at which its presence is a half
_SLOPE = 60.0
_LEAST_TEACHERS = 10  # classes, below which nothing is learned
_LEARNED_WEIGHT = 1.5  # against the text's 1, with very many classes
_HALF_WEIGHT_AT = 40  # classes
_RIDGE = 2.0
_LIKENESS_POWER = 4


@dataclass(frozen=True)
class Teachers:
    """Classes that have both phrases and labelled photos."""

    means: Matrix  # (teachers, width) of their photos, at unit length
    directions: Matrix  # (terms, width) of their phrases
    owners: Indices  # (terms,) rows of `means`, sorted


@dataclass(frozen=True)
class Presence:
    """A linear detector for each of some phrases."""

    weights: Matrix  # (phrases, width)
    offsets: Matrix  # (phrases,)

    def __call__(self, photos: Matrix, phrases: Indices | slice = slice(None)) -> Matrix:
        """Return the presences, from 0 to 1, of these phrases in photos at unit length."""
        return sigmoid(_SLOPE * (photos @ self.weights[phrases].T + self.offsets[phrases] - _HALF_SEEN))


def presence_of(directions: Matrix, usual: Matrix, teachers: Teachers) -> Presence:
    """Return the detectors of the phrases that have these directions, of (phrases, width).

    A phrase is seen as far as it fits a photo better than the `usual` directions do. Each detector leans towards the
    photos of the classes whose descriptions have a phrase like it. No class's name enters.
    """
    told, count = unit(directions) - unit(usual).mean(axis=0), len(teachers.means)
    if count < _LEAST_TEACHERS:
        return Presence(told, np.zeros(len(told), np.float32))
    middle, centre = teachers.directions.mean(axis=0), teachers.means.mean(axis=0)
    asked, theirs = unit(directions - middle), unit(teachers.directions - middle)
    by_teacher = np.split(theirs, np.flatnonzero(np.diff(teachers.owners)) + 1)
    mentioned = np.stack([(own @ asked.T).max(axis=0).clip(0) ** _LIKENESS_POWER for own in by_teacher])
    means = teachers.means - centre
    ridge = np.linalg.solve(means.T @ means + _RIDGE * np.eye(len(centre), dtype=np.float32), means.T)
    learned = (ridge @ mentioned).T

    def spread(weights: Matrix) -> Matrix:
        deviations: Matrix = (weights @ means.T).std(axis=1, keepdims=True)
        return deviations + 1e-9

    # Over the teachers, the blend has the spread and the mean that the text alone has.
    blend = told / spread(told) + _LEARNED_WEIGHT * count / (count + _HALF_WEIGHT_AT) * learned / spread(learned)
    weights = blend * spread(told) / spread(blend)
    return Presence(weights.astype(np.float32), ((told - weights) @ centre).astype(np.float32))
