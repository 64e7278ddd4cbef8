"""Finding the photos that show one specimen: those that a table groups, and near-duplicates."""

from collections.abc import Sequence

import numpy as np

from attrtool.arrays import Indices, Matrix, spans, unit

# Cosine distances, averaged over the encoders. docs/review.md says how they were chosen.
_IDENTICAL, _NEAR = 0.005, 0.06
# With a fixed camera, or in a class of like things, all photos are near each other. So a pair must also be far nearer
# than the photos around it, and than the farthest of its class.
_SHARE_OF_SURROUNDINGS, _SURROUNDING_RANK = 0.35, 20
_MOST_COMPARED = 4096


def first_shots(features: Sequence[Matrix], groups: Sequence[str], classes: Indices) -> Indices:
    """Return, for each photo, the first photo of its burst, which for most is the photo itself.

    Args:
        features: each encoder's (photos, width).
        groups: each photo's group in the user's table. Only those with an empty one are compared.
        classes: each photo's likeliest class.
    """
    firsts: dict[str, int] = {}
    result = np.array([firsts.setdefault(group, photo) if group else photo for photo, group in enumerate(groups)], int)
    loose = np.flatnonzero([not group for group in groups])
    # A burst mostly has one class and consecutive files, so a large folder is compared in pieces of that order.
    by_class = loose[np.argsort(classes[loose], kind="stable")]
    for piece in (np.sort(by_class[span]) for span in spans(len(loose), _MOST_COMPARED)):
        rows = np.hstack([unit(matrix[piece].astype(np.float32)) for matrix in features]) / len(features) ** 0.5
        result[piece] = piece[_first_duplicates(rows, classes[piece])]
    return result


def _first_duplicates(rows: Matrix, classes: Indices) -> Indices:
    """Join each unit row to the nearest earlier first shot, if that is a near-duplicate. So bursts never chain."""
    firsts, is_first = np.arange(len(rows)), np.ones(len(rows), bool)
    rank = min(_SURROUNDING_RANK, len(rows) - 1)
    for block in spans(len(rows), 512):
        distances = 1 - rows[block] @ rows.T
        farthest = distances.max(axis=1, where=classes[block, None] == classes, initial=0)
        surroundings = np.minimum(np.partition(distances, rank)[:, rank], farthest)
        reaches = (_SHARE_OF_SURROUNDINGS * surroundings).clip(_IDENTICAL, _NEAR)
        for photo, (own, reach) in enumerate(zip(distances, reaches, strict=True), block.start):
            if len(near := np.flatnonzero((own[:photo] < reach) & is_first[:photo])):
                firsts[photo], is_first[photo] = near[own[near].argmin()], False
    return firsts
