"""Image files: finding them, and decoding them to the picture that a person sees."""

import hashlib
import io
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from attrtool import limits
from attrtool.arrays import Indices, Mask
from attrtool.errors import AttrtoolError
from attrtool.inputs import delimited

if TYPE_CHECKING:
    from PIL.Image import Image

# HEIC can't be decoded. It is listed all the same, so that a phone's photos are named rather than passed over.
_IMAGE_NAME = re.compile(r"\.(jpe?g|jpe|jfif|jp2|png|webp|gif|bmp|tiff?|avif|p[pgb]m|hei[cf])$", re.IGNORECASE)
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "PPM", "JPEG2000", "AVIF")
_SYSTEM_FOLDERS = ("__MACOSX", "@eaDir", "$RECYCLE.BIN", "__pycache__")
_PATH_HEADINGS = ("path", "file", "filename", "file name", "filepath", "file path", "image", "image path")
_CLASS_HEADINGS = ("class", "class name", "label", "label name", "category", "species")


class UnreadableImage(AttrtoolError):
    """A file that gives no picture."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


@dataclass
class Images:
    """Image files with their labels."""

    paths: list[Path]
    names: list[str]  # what messages and artifacts call each file
    labels: Indices  # (images,) into `classes`; -1 for an image without a class
    classes: list[str]
    unseen: list[str] = field(default_factory=list)
    held_out: Mask | None = None

    def take(self, rows: Indices) -> Self:
        """Return these images alone, with all the classes."""
        return replace(
            self,
            paths=[self.paths[row] for row in rows],
            names=[self.names[row] for row in rows],
            labels=self.labels[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
        )


def names_images(path: Path) -> bool:
    """Return whether a file's name is that of an image, or of a table that could list images."""
    return bool(_IMAGE_NAME.search(path.name)) or path.suffix.lower() in _TABLE_SUFFIXES


def list_images(*sources: Path) -> Images:
    """List image files, folders with a subfolder a class, and tables of path and class, in the order given."""
    paths, names, labels = [], [], []
    classes: dict[str, int] = {}
    for source in sources:
        if source.is_dir():
            found = list(_in_folder(source, prefix=f"{source.as_posix()}/" if len(sources) > 1 else ""))
        elif source.suffix.lower() in _TABLE_SUFFIXES:
            found = list(_in_table(source))
        else:
            found = [(source, str(source), "")]
        if not found:
            raise AttrtoolError(f"{source}: no images (files that end in .jpg, .png, .webp or the like)")
        for path, name, label in found:
            paths.append(path)
            names.append(_printable(name))
            labels.append(classes.setdefault(label, len(classes)) if label else -1)
        if len(classes) > limits.CLASSES:
            raise AttrtoolError(f"{source}: more than the limit of {limits.CLASSES:,} classes")
    return Images(paths, names, np.array(labels, dtype=np.int64), [_printable(name) for name in classes])


def _printable(name: str) -> str:
    # A file's name may be any bytes, and artifacts hold UTF-8.
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _in_folder(
    folder: Path, prefix: str, label: str = "", above: tuple[Path, ...] = ()
) -> Iterator[tuple[Path, str, str]]:
    real = folder.resolve()
    if any(parent.is_relative_to(real) for parent in above):
        return  # a link that leads back up
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        if entry.is_dir():
            yield from _in_folder(folder / entry.name, f"{prefix}{entry.name}/", label or entry.name, (*above, real))
        elif _IMAGE_NAME.search(entry.name):
            yield folder / entry.name, prefix + entry.name, label


def _in_table(table: Path) -> Iterator[tuple[Path, str, str]]:
    rows = delimited.read_table_rows(table)
    header, rows, path_column = _find_paths(rows)
    class_column = delimited.column(header, _CLASS_HEADINGS)
    if class_column is None:
        others = {column for row in rows for column, cell in enumerate(row.cells) if cell} - {path_column}
        if len(others) > 1:
            raise AttrtoolError(f"{table}: several columns could hold the class; give one the heading `class`")
        class_column = others.pop() if others else -1
    for row in rows:
        cells = dict(enumerate(row.cells))
        if not (name := cells.get(path_column)):
            raise AttrtoolError(f"{table}, line {row.line}: no path of an image; complete or remove the row")
        yield table.parent / name.replace("\\", "/"), name, cells.get(class_column, "")


def _find_paths(rows: list[delimited.Row]) -> tuple[list[str], list[delimited.Row], int]:
    """Return a table's header, the rows below it, and the column of paths: by a file's ending, or by its heading."""
    headed = delimited.find_header(rows, _PATH_HEADINGS)
    for at, row in enumerate(rows):
        for column, cell in enumerate(row.cells):
            if _IMAGE_NAME.search(cell):
                first = at if headed is None else min(at, headed + 1)
                return rows[first - 1].cells if first else [], rows[first:], column
    if headed is None:
        return [], [], 0
    return rows[headed].cells, rows[headed + 1 :], delimited.column(rows[headed].cells, _PATH_HEADINGS) or 0


def open_image(path: Path, at_least: int | None = None) -> "Image":
    """Return a file's picture as upright RGB on white, or raise UnreadableImage.

    With `at_least`, a large JPEG may be decoded at a fraction of its size that keeps so many pixels a side.
    """
    from PIL import Image, ImageOps, UnidentifiedImageError

    if not path.is_file():
        raise UnreadableImage(path, "no such file")
    Image.MAX_IMAGE_PIXELS = limits.IMAGE_PIXELS // 2  # Pillow refuses twice this, before it decodes
    try:
        with Image.open(path, formats=_FORMATS) as image:
            if at_least:
                image.draft(None, (at_least, at_least))
            image.load()
            ImageOps.exif_transpose(image, in_place=True)
            return _as_rgb(image)
    except Image.DecompressionBombError as error:
        raise UnreadableImage(path, f"more than the limit of {limits.IMAGE_PIXELS:,} pixels") from error
    except UnidentifiedImageError as error:
        cause = "damaged, or not an image in a known format; save it as JPEG or PNG"
        raise UnreadableImage(path, cause if path.stat().st_size else "an empty file") from error
    except MemoryError:
        raise
    except Exception as error:  # the decoders raise many unrelated types
        cause = getattr(error, "strerror", None) or f"truncated or damaged ({error})"
        raise UnreadableImage(path, cause) from error


# Pillow warns of large images and odd metadata. The picture is either right or refused.
warnings.filterwarnings("ignore", module=r"PIL\.")


def _as_rgb(image: "Image") -> "Image":
    from PIL import Image

    if image.mode.startswith(("I", "F")):
        # Pillow would clip these at 255, which turns a 16-bit picture white.
        levels = np.nan_to_num(np.asarray(image, dtype=np.float32))
        scales = [65535] if image.mode.startswith("I;16") else [1, 255, 65535, levels.max()]
        white = next(scale for scale in scales if levels.max() <= scale)
        image = Image.fromarray((levels.clip(0) * (255 / white)).round().astype(np.uint8))
    elif image.mode == "CMYK" and image.info.get("icc_profile"):
        from PIL import ImageCms

        with suppress(ImageCms.PyCMSError):  # with a broken profile, the plain formula is the best there is
            inks = io.BytesIO(image.info["icc_profile"])
            image = ImageCms.profileToProfile(image, inks, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def file_digests(paths: Iterable[Path]) -> Indices:
    """Return the first 64 bits of the SHA-256 of each file's bytes, or 0 for a file that can't be read."""
    return np.array([_file_digest(path) for path in paths], dtype=np.uint64)


def _file_digest(path: Path) -> int:
    if not path.is_file() or not os.access(path, os.R_OK):
        return 0
    with path.open("rb") as file:
        return int.from_bytes(hashlib.file_digest(file, "sha256").digest()[:8])
