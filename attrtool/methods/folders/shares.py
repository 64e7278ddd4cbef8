"""Telling a class that is common in a folder from a text that likes too many photos."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Matrix, Vector, softmax, xlogx

_STEPS = 15
_CLUSTER_POWER, _EVEN_POWER = 0.9, 0.95  # how far towards one cluster a class, and towards equal shares
_UNEVEN, _EVEN = 0.8, 0.97  # the share of classes present, from which and at which a folder is taken to be even
_COMMON = 0.2  # the weight of a class's share in an uneven folder
_FEW_PHOTOS = 6.0
_HIDDEN_POWER, _BIAS_IF_UNSURE = 1.25, 4.0


def classes_present(shares: Vector) -> float:
    """Return how many equally common classes would be as varied as these shares."""
    return float(np.exp(-xlogx(shares.astype(float)).sum()))


def density(crowd: float) -> float:
    """Return how far a photo's neighbours can be taken for its classmates, in a folder with so many photos a class."""
    return crowd**2 / (crowd**2 + _FEW_PHOTOS**2)


def most_clusters(shares: Vector) -> float:
    """Return how many classes a folder can be believed to hold, if the evidence gives them these shares.

    The photos of one class form clusters too, by specimen or by pose, and must not be dealt out to the others.
    """
    return float(classes_present(shares) ** _HIDDEN_POWER)


def balance(logits: Matrix, worth: Vector, least: float, most: float, power: float) -> Vector:
    """Return a shift a class that moves the `worth` of its photos towards the range. A power of 1 goes all the way."""
    chances = softmax(logits)
    factors: Vector = np.ones(logits.shape[1], np.float32)
    for _ in range(_STEPS):
        taken = (worth / (chances @ factors)) @ chances + 1e-12
        factors = np.clip(np.ones_like(taken), least / taken, most / taken) ** np.float32(power)
    return np.log(factors)


def largest_bias(evidence: Matrix) -> float:
    """Return how far a class's logits may be shifted: far if they are unsure, or differ more by class than by photo."""
    unsure = 1 - softmax(evidence).max(axis=1).mean()
    return float(_BIAS_IF_UNSURE * unsure + evidence.mean(axis=0).var() / (evidence.std() + 1e-9))


@dataclass
class Shares:
    """What is known of a folder before its photos are sorted."""

    cluster_shares: Vector  # for each photo, one over the size of its cluster
    trust: float
    largest_bias: float

    def shifts(self, logits: Matrix) -> tuple[Vector, float]:
        """Return what to add to each class's logits, and how sure it is that the classes are equally common.

        A class should take about one cluster, of whatever size. If the classes then come out nearly equal, the rest
        of the difference is taken for error and removed. If not, common classes are favoured.
        """
        photos, classes = logits.shape
        filled = float(self.cluster_shares.sum()) / classes
        # With few clusters a class may have none, and with many it may have many.
        least, most = min(filled, 1) ** 2, max(filled, 1) ** 2
        shift = balance(logits, self.cluster_shares, least, most, _CLUSTER_POWER)
        shift = self.trust * shift.clip(-self.largest_bias, self.largest_bias)
        shares = softmax(logits + shift).mean(axis=0)
        if even := float(np.interp(classes_present(shares) / classes, (_UNEVEN, _EVEN), (0, 1))):
            alike = np.full(photos, classes / photos, np.float32)
            shift += self.trust * balance(logits + shift, alike, 1, 1, _EVEN_POWER * even)
        common = np.log1p(photos * shares)
        return shift + self.trust * _COMMON * (1 - even) * (common - common.mean()), even
