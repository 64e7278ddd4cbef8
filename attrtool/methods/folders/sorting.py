"""Sorting a folder as a whole: photos that look alike pool their evidence, and each class learns its own look."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, softmax, spans
from attrtool.methods.folders import graph, naming, shares
from attrtool.methods.ridge import shrinking

FEWEST_PHOTOS = 4
_POOLED = 0.5  # how much of a new photo's evidence a trusted folder takes over
_ROUNDS, _BLOCK_ROWS = 5, 4096
_FIRST = 1.5  # sharpens the pooled evidence, for the first guess at each class's members
_LOOK = 17.0  # the weight of a photo's cosine to a class's members
_BAR = 0.7  # that cosine speaks for the class above this share of its usual value
_SPREAD = 0.6  # how much of it is shared with the neighbours
_RETOLD = 0.4  # the share of the pooled evidence that the looks, being learned from it, say again
_PHOTOS_AN_AXIS = 10.0  # so many photos are needed to tell one direction in which a class varies
_FEW_CLUSTERS = 3.5  # with so many, a folder is half trusted
_LABEL_LEAD, _LABEL_PHOTOS = 3.5, 3.5  # a labelled photo's lead in logits, and how many unlabelled ones it is worth
_SOFT, _TWICE = 1.2, 0.5  # the final temperature: where no class has labels, and how much less where all do


@dataclass
class Sorting:
    """The folder's logits, and the part of them that holds for any photo: rows @ `directions`.T + `offsets`."""

    logits: Matrix
    directions: Matrix
    offsets: Vector
    trust: float  # from 0, for a folder that can teach nothing, to 1

    @property
    def kept(self) -> np.float32:
        """The weight of a photo's own evidence, now that its neighbours speak too."""
        return np.float32(1 - _POOLED * self.trust)

    def of_any_photo(self, rows: Matrix, alone: Matrix) -> Matrix:
        """Return the logits of photos before they consult their neighbours, given those that they have `alone`."""
        logits: Matrix = self.kept * (alone + rows @ self.directions.T + self.offsets)
        return logits

    def remainders(self, rows: Matrix, alone: Matrix) -> Matrix:
        """Return the rest of the logits of the folder's own photos, which is for a `Memory` to keep."""
        rest = self.logits - self.of_any_photo(rows, alone)
        centred: Matrix = rest - rest.mean(axis=1, keepdims=True)
        return centred


def _trust(crowd: float, clusters: float, classes: int) -> float:
    """Return how much a folder can teach: it needs several photos a class, and more than one cluster."""
    others, few = max(clusters - 1, 0), min(_FEW_CLUSTERS, classes / 4)
    return shares.density(crowd) * others**2 / (others**2 + few**2)


def _likeness_to_others(rows: Matrix, members: Matrix, sums: Matrix) -> Matrix:
    """Return each row's cosine to the sum of each class's other members, shrunk where they are few.

    `sums` is each class's sum of all its members, of (classes, width).
    """
    counts, cosines = members.sum(axis=0), np.empty_like(members)
    for span in spans(len(rows), _BLOCK_ROWS):
        own = members[span] * np.vecdot(rows[span], rows[span])[:, None]
        products = rows[span] @ sums.T - own
        squares = np.square(sums).sum(axis=1) - members[span] * (2 * products + own)
        cosines[span] = products / np.sqrt(np.maximum(squares + counts - members[span], 0) + 1)
    return cosines


def _looks(rows: Matrix, members: Matrix) -> tuple[Matrix, Matrix, Vector]:
    """Return how far each row's likeness speaks for each class, and the same as a linear form for new photos."""
    sums, counts = members.T @ rows, members.sum(axis=0)
    cosines = _likeness_to_others(rows, members, sums)
    bar = _BAR * np.vdot(members, cosines) / counts.sum()
    cosines += bar / np.maximum(counts + 1 - members, 1) - bar  # the bar counts by n / (n + 1), for n other members
    directions = sums / np.sqrt(np.square(sums).sum(axis=1) + counts + 1)[:, None]
    return cosines, directions, -bar * counts / (counts + 1)


def _metric(rows: Matrix, members: Matrix) -> Matrix:
    """Return a map that shrinks the directions in which a class's members differ, and keeps the rows' mean length."""
    residuals = members / members.sum(axis=1, keepdims=True) @ naming.cluster_means(members, rows)
    residuals -= rows
    metric = shrinking(residuals.T @ residuals, min(len(rows) / _PHOTOS_AN_AXIS, rows.shape[1]))
    del residuals  # they are as large as the rows
    scaled: Matrix = metric * (np.linalg.norm(rows) / (np.linalg.norm(rows @ metric) + 1e-9))
    return scaled


def sort_folder(
    rows: Matrix, evidence: Matrix, labels: Indices, found: Indices, cosines: Matrix, say: float = 1.0
) -> Sorting:
    """Sort whitened rows, given each one's own logits, its label or -1, and its nearest others with their cosines.

    `say` is how far to believe the evidence about the names of clusters that have no label.
    """
    known, loose, classes = np.flatnonzero(labels >= 0), labels < 0, evidence.shape[1]
    evidence = evidence - evidence.mean(axis=1, keepdims=True)
    evidence[known, labels[known]] = evidence[known].max(axis=1, initial=0) + _LABEL_LEAD
    apparent = softmax(evidence).mean(axis=0)
    crowd = int(loose.sum()) / shares.classes_present(apparent)
    free = graph.join(found, cosines, evidence)
    near, cluster_shares = free.holding(~loose), free.cluster_shares(crowd)[loose]
    cluster_shares *= min(1, shares.most_clusters(apparent) / cluster_shares.sum())
    trust = _trust(crowd, float(cluster_shares.sum()), classes)
    folder = shares.Shares(cluster_shares, trust, shares.largest_bias(evidence))

    pooled = evidence + trust * (near.smooth(evidence) - evidence)
    logits, metric, mapped = (1 + trust * (_FIRST - 1)) * pooled, np.eye(rows.shape[1], dtype=np.float32), rows
    for turn in range(_ROUNDS):
        shift, even = folder.shifts(logits[loose])
        members = softmax(logits + shift)
        if turn == _ROUNDS - 2 and even > 0.5:
            members = naming.renamed(members, evidence)
        members[known] = 0
        members[known, labels[known]] = _LABEL_PHOTOS
        if turn == _ROUNDS // 2:
            metric = _metric(rows, members)
            mapped = rows @ metric
        logits, directions, offsets = _looks(mapped, members)
        logits += _SPREAD * (near.smooth(logits, 1) - logits)
        logits *= trust * _LOOK
        logits += (1 - trust * _RETOLD) * pooled
    del pooled, mapped
    shift, even = folder.shifts(logits[loose])
    labelled = len(np.unique(labels[known])) / classes
    # A labelled photo has spoken twice, in the evidence and as a member of its class.
    logits = (logits + shift) * (1 - trust * (1 - _SOFT + _TWICE * labelled))
    for_names = max(say, labelled) * (evidence + (1 - even) * shift)
    of_clusters = naming.cluster_leads(members, for_names, cluster_shares @ members[loose], even)
    logits = naming.doubted(logits, of_clusters, evidence, trust)
    return Sorting(logits, trust * _LOOK * directions @ metric.T, trust * _LOOK * offsets + shift, trust)
