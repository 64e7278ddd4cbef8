"""Finding a model's shots again among test images, when their digests differ: saved again, or encoded elsewhere."""

import numpy as np

from attrtool.arrays import Mask, Matrix, spans, unit
from attrtool.artifacts.features import Features

# Between rows of length 1. In trials on birds and leaves, a photo that was saved again as JPEG at a quality of 50
# moved by up to 0.3, and lay at about half the distance of the next photo or less.
_FARTHEST, _SHARE_OF_NEXT = 0.3, 0.55


def copies_of(shots: Matrix, features: Features) -> Mask:
    """Return the images that lie close to a shot, and much closer than any other image does."""
    copies = np.zeros(len(features.labels), bool)
    for span in spans(len(shots) if len(copies) else 0, 4096):
        own = unit(shots[span])
        cosines, rows = np.full((len(own), 2), -1, np.float32), np.zeros((len(own), 2), int)
        for block, values in features.blocks():  # keep each shot's two nearest images
            cosines = np.hstack([cosines, own @ unit(values).T])
            best = np.argpartition(-cosines, (0, 1), axis=1)[:, :2]
            rows = np.where(best < 2, np.take_along_axis(rows, best.clip(max=1), 1), block.start + best - 2)
            cosines = np.take_along_axis(cosines, best, 1)
        nearest, following = np.sqrt((2 - 2 * cosines.T).clip(0))
        copies[rows[nearest < np.minimum(_FARTHEST, _SHARE_OF_NEXT * following), 0]] = True
    return copies
