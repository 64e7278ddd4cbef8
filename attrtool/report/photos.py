"""The photos behind rows of features, as thumbnails that a page can hold."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import ImageOps

from attrtool import progress
from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Features
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.images import UnreadableImage, file_digests, open_image

MOST_PHOTOS = 2400
_PER_ATTRIBUTE, _SIDE, _LARGE_SIDE, _QUALITY, _THREADS = 5, 96, 224, 55, 8


def top_rows(scores: Matrix, labels: Indices) -> Indices:
    """Return each attribute's top-scoring rows, one to a class, of (attributes, places).

    There are as many places as keep the number of different photos within the page's budget.
    """
    left = scores.T.copy()
    groups = np.where(labels >= 0, labels, -1 - np.arange(len(labels)))  # a photo without a class stands alone
    best = np.empty((len(left), 0), int)
    for _ in range(min(_PER_ATTRIBUTE, len(np.unique(groups)))):
        more = np.hstack([best, left.argmax(axis=1)[:, None]])
        if best.size and len(np.unique(more)) > MOST_PHOTOS:
            break
        best = more
        left[groups[best[:, -1:]] == groups] = -1
    return best


def thumbnails(data: Features, source: Path, rows: Sequence[int], large: bool = False) -> dict[int, str]:
    """Return these rows' photos as data URLs, from a folder or a table of images.

    A file is left out if it can't be read, or is no longer the one that gave the row.
    """
    root, side = source if source.is_dir() else source.parent, _LARGE_SIDE if large else _SIDE

    def shrink(row: int) -> str | None:
        assert data.images
        path = root / data.images[row]
        box = WHOLE if data.boxes is None else data.boxes[row].tolist()
        if data.file_digests is not None and file_digests([path], np.array([box]))[0] != data.file_digests[row]:
            return None
        try:
            picture = ImageOps.fit(open_image(path, side, box), (side, side))
        except UnreadableImage:
            return None
        stream = io.BytesIO()
        picture.info.clear()  # a photo's notes, such as where it was taken, stay out of the page
        picture.save(stream, "WEBP", quality=80 if large else _QUALITY, method=1)
        return "data:image/webp;base64," + base64.b64encode(stream.getvalue()).decode()

    with ThreadPoolExecutor(_THREADS) as pool:
        made = progress.track(pool.map(shrink, rows), "thumbnails", len(rows), "photo")
        return {row: url for row, url in zip(rows, made, strict=True) if url}
