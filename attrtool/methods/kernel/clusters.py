"""Groups of look-alike photos, whatever their classes."""

import numpy as np

from attrtool.arrays import Indices, Matrix, unit

LEAST_LIKENESS = 0.25  # the mean cosine between two groups that are joined


def clusters_of(points: Matrix) -> Indices:
    """Return each point's cluster, by average linkage. They are numbered from 0, the largest first."""
    from scipy.cluster import hierarchy

    if len(points) < 2:
        return np.zeros(len(points), int)
    distances = (1 - unit(points) @ unit(points).T)[np.triu_indices(len(points), 1)].clip(0)
    found = hierarchy.fcluster(hierarchy.linkage(distances, "average"), 1 - LEAST_LIKENESS, "distance") - 1
    ranks: Indices = np.argsort(np.argsort(-np.bincount(found), kind="stable"))[found]
    return ranks
