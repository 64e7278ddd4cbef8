"""Decoding an image file to the picture that a person sees."""

import hashlib
import io
import math
import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attrtool import limits
from attrtool.arrays import Indices, Matrix
from attrtool.errors import AttrtoolError
from attrtool.inputs import kinds
from attrtool.inputs.boxes import WHOLE, box_text

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "JPEG2000", "AVIF")
_WHAT_IS_READ = "JPEG, PNG, HEIC, WebP, TIFF, AVIF, GIF, BMP, JPEG 2000 and PPM are"
_ORIENTATION = 0x0112
_TURNS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 4, 7: 6, 8: 2}  # from EXIF's orientation to Pillow's Transpose
_SIDEWAYS = (5, 6, 7, 8)
_JPEG_END = b"\xff\xd9"

# Pillow warns of large images and odd metadata. The picture is either right or refused.
warnings.filterwarnings("ignore", module=r"PIL\.")


class UnreadableImage(AttrtoolError):
    """A file that gives no picture."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


def open_image(path: Path, at_least: int | None = None, box: Sequence[float] = WHOLE) -> "Image":
    """Return a file's picture, or the part in `box`, as upright RGB on white. Otherwise raise UnreadableImage.

    With `at_least`, a large JPEG may be decoded at a fraction of its size that leaves the result so many pixels a side.
    """
    from PIL import Image

    left, top, right, bottom = box
    if at_least:
        at_least = math.ceil(at_least / min(right - left, bottom - top))
    try:
        picture = _as_rgb(_upright(_decoded(path, at_least)))
    except Image.DecompressionBombError as error:
        raise UnreadableImage(path, f"more than the limit of {limits.IMAGE_PIXELS:,} pixels") from error
    except (UnreadableImage, MemoryError):
        raise
    except Exception as error:  # the decoders raise many unrelated types
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({error})"
        raise UnreadableImage(path, cause) from error
    if tuple(box) == WHOLE:
        return picture
    x, y = min(round(left * picture.width), picture.width - 1), min(round(top * picture.height), picture.height - 1)
    return picture.crop((x, y, max(x + 1, round(right * picture.width)), max(y + 1, round(bottom * picture.height))))


def upright_size(path: Path) -> tuple[int, int] | None:
    """Return a picture's width and height from its header, or None if the file can't be read."""
    with suppress(Exception), _opened(path) as image:
        is_sideways = image.format != "TIFF" and _orientation(image) in _SIDEWAYS  # a TIFF's size is already upright
        return (image.height, image.width) if is_sideways else image.size
    return None


def _opened(path: Path) -> "Image":
    from PIL import Image, UnidentifiedImageError

    if not path.is_file():
        raise UnreadableImage(path, "no such file")
    if kinds.ending(path) in kinds.CAMERA_RAW:  # many are TIFF inside, and would give their thumbnail
        raise UnreadableImage(path, _not_read(kinds.ending(path)))
    Image.MAX_IMAGE_PIXELS = limits.IMAGE_PIXELS // 2  # Pillow refuses twice this, before it decodes
    with suppress(UnidentifiedImageError):
        return Image.open(path, formats=_FORMATS)
    content, ending = kinds.ending_by_content(path), kinds.ending(path)
    if content == ".heic" or (ending in (".heic", ".heif", ".hif") and path.stat().st_size):
        with suppress(UnidentifiedImageError):
            return _opened_heif(path)
    if content in (".tif", ".bmp"):
        raise UnreadableImage(path, f"{kinds.describe(content)} of a variety that isn't read; save it as PNG or JPEG")
    if (kind := content or ending) and kind not in kinds.PICTURES:
        raise UnreadableImage(path, _not_read(kind))
    raise UnreadableImage(path, "damaged, or not an image" if path.stat().st_size else "an empty file")


def _opened_heif(path: Path) -> "Image":
    import pi_heif
    from PIL import Image

    pi_heif.register_heif_opener()
    return Image.open(path, formats=["HEIF"])


def _not_read(ending: str) -> str:
    return f"{kinds.describe(ending)}, which isn't read as a photo; {_WHAT_IS_READ}"


def _decoded(path: Path, at_least: int | None) -> "Image":
    from PIL import Image

    image = _opened(path)
    try:
        return _loaded(image, at_least)
    except OSError:
        if image.format not in ("JPEG", "MPO"):
            raise
        # Some cameras leave out the end marker. If what follows the file's bytes changes no pixel, none was missing.
        endings = (filler * 64 + _JPEG_END for filler in (b"\x00", b"\xaa"))
        content = path.read_bytes().removesuffix(_JPEG_END[:1])
        first, second = (_loaded(Image.open(io.BytesIO(content + ending)), at_least) for ending in endings)
        if first.tobytes() != second.tobytes():
            raise
        return first


def _loaded(image: "Image", at_least: int | None) -> "Image":
    with image:
        if at_least:
            image.draft(None, (at_least, at_least))
        image.load()
        return image


def _orientation(image: "Image") -> int:
    with suppress(Exception):  # a flaw in the metadata must not cost the picture
        return int(image.getexif().get(_ORIENTATION, 1))
    return 1


def _upright(image: "Image") -> "Image":
    from PIL.Image import Transpose

    # ImageOps.exif_transpose would also write the EXIF anew, which fails on many cameras' tags.
    turn = _TURNS.get(_orientation(image))
    return image if turn is None else image.transpose(Transpose(turn))


def _as_rgb(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith(("I", "F")):
        # Pillow would clip these at 255. Sensors of 10, 12 or 14 bits fill only the low bits of a 16-bit file.
        levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
        white = next(scale for scale in (1, 255, 1023, 4095, 16383, 65535, levels.max()) if levels.max() <= scale)
        image = Image.fromarray((levels.clip(0) * (255 / white)).round().astype(np.uint8))
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # with a broken profile, the plain formula is the best there is
            inks = io.BytesIO(image.info["icc_profile"])
            image = ImageCms.profileToProfile(image, inks, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def file_digests(paths: Iterable[Path], boxes: Matrix | None = None) -> Indices:
    """Return the first 64 bits of the SHA-256 of each file's bytes, or 0 for a file that can't be read.

    With `boxes` (files, 4), each part of a photo has a digest of its own.
    """
    return with_boxes(np.array([_file_digest(path) for path in paths], dtype=np.uint64), boxes)


def with_boxes(digests: Indices, boxes: Matrix | None) -> Indices:
    """Return the digests of parts of photos from those of their files. The whole photo keeps its file's digest."""
    if boxes is None:
        return digests
    mixed = [
        int.from_bytes(hashlib.sha256(f"{digest} {box_text(box)}".encode()).digest()[:8])
        if digest and tuple(box) != WHOLE
        else digest
        for digest, box in zip(digests.tolist(), boxes.tolist(), strict=True)
    ]
    return np.array(mixed, dtype=np.uint64)


def _file_digest(path: Path) -> int:
    if not path.is_file() or not os.access(path, os.R_OK):
        return 0
    digest = hashlib.sha256()
    # hashlib.file_digest sets up a buffer for each file, which takes as long as hashing a small photo.
    with path.open("rb", buffering=0) as file:
        while piece := file.read(2**20):
            digest.update(piece)
    return int.from_bytes(digest.digest()[:8])
