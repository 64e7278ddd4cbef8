"""Which class each cluster of a folder is. A cluster can be tight and still have the wrong name."""

import numpy as np

from attrtool.arrays import Matrix, Vector, softmax
from attrtool.methods.folders.shares import balance

_CONTRAST = 2.5
_INCUMBENT = 0.3  # deviations by which another name must fit a cluster better than its present one
_NAMING = 1.5  # the log-odds of a cluster's name, for each logit of its photos' mean evidence
_LEAD, _LEAST_LEAD = 1.0, 0.1  # what a cluster's present name gains, and the lead that it keeps whatever is against it
_LOAD = 1.5
_LEAST_EVEN = 0.59  # even in a lopsided folder, a name that fits many clusters says less of each
_BLIND, _INFORMED, _LEAST_SAY = 0.5, 3.2, 0.15  # by how many logits the best text beats the bare subject


def cluster_means(members: Matrix, values: Matrix) -> Matrix:
    """Return the mean values of each cluster. `members` is of (photos, clusters)."""
    means: Matrix = members.T @ values / (members.sum(axis=0)[:, None] + 1e-6)
    return means


def renamed(members: Matrix, evidence: Matrix) -> Matrix:
    """Pair clusters and classes one to one, by the evidence that sets each cluster apart from those it resembles."""
    from scipy import optimize

    means = cluster_means(members, evidence)
    means -= means.mean(axis=0)
    # Texts that are liked by the same clusters say the same thing many times, and should count once.
    contrast = _CONTRAST * softmax(evidence).max(axis=1).mean() ** 2  # what is left of unsure texts is mostly noise
    left, sizes, right = np.linalg.svd(means)
    apart = left * (sizes / np.sqrt(1 + contrast * sizes**2 / (np.mean(sizes**2) + 1e-9))) @ right
    apart += _INCUMBENT * apart.std() * np.eye(len(apart))
    return members[:, optimize.linear_sum_assignment(apart.T, maximize=True)[1]]


def say_of_texts(leads: Vector) -> float:
    """Return how far to believe the texts about a cluster's name, from 0 to 1.

    Texts that know nothing still favour some class for each cluster, but fit no better than the subject alone does.
    `leads` is each photo's best text logit less the subject's.
    """
    return float(np.interp(np.median(leads), (_BLIND, _INFORMED), (_LEAST_SAY, 1)))


def cluster_leads(members: Matrix, evidence: Matrix, loads: Vector, even: float) -> Matrix:
    """Return the log-odds of each cluster's name against every other name, of (clusters, classes).

    `even` is how sure it is that each class has one cluster. A class whose members fill several clusters, by `loads`,
    is unlikely to be right about all of them.
    """
    names = np.float32(_NAMING) * cluster_means(members, evidence)
    names += balance(names, np.ones(len(names), np.float32), 1, 1, max(even, _LEAST_EVEN))
    names += np.diag(-_LOAD * (1 - even) * np.log(np.maximum(loads / max(1, loads.mean()), 1)))
    leads: Matrix = np.maximum(np.diag(names)[:, None] - names + _LEAD, _LEAST_LEAD)
    return leads


def doubted(logits: Matrix, of_clusters: Matrix, alone: Matrix, trust: float) -> Matrix:
    """Cut the lead of each photo's best class over any other to the lead that its whole cluster has.

    A text errs alike on all photos of a class, so many photos are little surer than one. As far as the clusters are not
    trusted, a photo keeps the lead that it has `alone`.
    """
    best = logits.argmax(axis=1)
    leads, own = of_clusters[best], np.take_along_axis(alone, best[:, None], 1) - alone
    leads += (1 - trust) * np.maximum(own - leads, 0)
    cut: Matrix = np.maximum(logits, logits.max(axis=1, keepdims=True) - leads)
    return cut
