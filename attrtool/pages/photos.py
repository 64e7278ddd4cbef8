"""Small copies of photos, for a page to show."""

import io
from pathlib import Path
from typing import NamedTuple

from attrtool.inputs.boxes import WHOLE, Box
from attrtool.inputs.images import open_image


class Photo(NamedTuple):
    """An image file by its absolute path, or a box in it."""

    path: Path
    box: Box = WHOLE


def shrunk(photo: Photo, side: int, form: str = "JPEG", quality: int = 90) -> bytes:
    """Return the whole photo, upright and at most `side` pixels long, as a file's bytes. Raises UnreadableImage."""
    picture = open_image(photo.path, side * 2 // 3, photo.box)  # that is its shorter side
    picture.thumbnail((side, side))
    picture.info.clear()  # a photo's notes, such as where it was taken, stay out of the page
    stream = io.BytesIO()
    picture.save(stream, form, quality=quality, method=1, subsampling=0)
    return stream.getvalue()
