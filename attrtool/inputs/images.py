"""Listing photos with their labels, from files, folders and tables."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask, Matrix
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds, detections, kinds, photo_exports, photo_folders, photo_tables
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.photos import Photo
from attrtool.inputs.pictures import UnreadableImage, file_digests, open_image, with_boxes
from attrtool.settings.photos import ListingSettings

__all__ = ["Images", "UnreadableImage", "file_digests", "list_images", "names_images", "open_image"]

log = logging.getLogger(__name__)

_TABLES = (*kinds.DELIMITED, ".txt", *kinds.SPREADSHEETS, *kinds.JSON_LINES, ".json")
# Where Hugging Face and Roboflow leave the labels of a folder's photos.
_LABEL_FILES = ("metadata.csv", "metadata.jsonl", "_classes.csv", "_annotations.csv", "_annotations.coco.json")


@dataclass
class Images:
    """Photos with their labels. A photo with several boxes has a row for each."""

    paths: list[Path]
    names: list[str]  # what messages and artifacts call each file
    labels: Indices  # (images,) into `classes`; -1 for an image without a class
    classes: list[str]
    unseen: list[str] = field(default_factory=list)
    held_out: Mask | None = None
    boxes: Matrix | None = None  # (images, 4) left, top, right and bottom, as shares of the upright photo
    groups: list[str] | None = None  # shared by the photos of one burst or specimen; empty for a photo with none
    stamps: Indices | None = None  # (images, 2) each file's digest and state, if a stage has already taken them

    @classmethod
    def of(cls, photos: Sequence[Photo]) -> Self:
        """Gather photos, with the classes in the order in which they first appear."""
        classes = {label: at for at, label in enumerate(dict.fromkeys(photo.label for photo in photos if photo.label))}
        return cls(
            [photo.path for photo in photos],
            [_printable(photo.name) for photo in photos],
            np.array([classes.get(photo.label, -1) for photo in photos], dtype=np.int64),
            [_printable(name) for name in classes],
            boxes=np.array([photo.box for photo in photos]) if any(photo.box != WHOLE for photo in photos) else None,
            groups=[photo.group for photo in photos] if any(photo.group for photo in photos) else None,
        )

    def photos(self) -> list[Photo]:
        """Return the rows one by one."""
        labels = [self.classes[label] if label >= 0 else "" for label in self.labels.tolist()]
        boxes = [WHOLE] * len(labels) if self.boxes is None else map(tuple, self.boxes.tolist())
        groups = self.groups or [""] * len(labels)
        return [Photo._make(row) for row in zip(self.paths, self.names, labels, boxes, groups, strict=True)]

    def digests(self) -> Indices:
        """Return a digest of each row's file and box, or 0 if the file can't be read."""
        return with_boxes(file_digests(self.paths) if self.stamps is None else self.stamps[:, 0], self.boxes)

    def rows_of_shard(self, index: int, count: int) -> Indices:
        """Return the rows of one of `count` consecutive pieces."""
        return np.arange(len(self.paths) * index // count, len(self.paths) * (index + 1) // count)

    def take(self, rows: Indices) -> Self:
        """Return these images alone, with all the classes."""
        return replace(
            self,
            paths=[self.paths[row] for row in rows],
            names=[self.names[row] for row in rows],
            labels=self.labels[rows],
            held_out=None if self.held_out is None else self.held_out[rows],
            boxes=None if self.boxes is None else self.boxes[rows],
            stamps=None if self.stamps is None else self.stamps[rows],
            groups=None if self.groups is None else [self.groups[row] for row in rows],
        )


def names_images(path: Path) -> bool:
    """Return whether a file's name is that of a picture, or of a table that could list photos."""
    return kinds.ending(path) in (*kinds.PICTURES, *_TABLES) or kinds.is_unread_footage(path.name)


def list_images(*sources: Path, settings: ListingSettings | None = None, labelled: bool = True) -> Images:
    """List image files, folders and tables of photos, in the order given. Without `labelled`, no class is read."""
    settings = settings or ListingSettings()
    labelled = labelled and settings.reads_classes
    photos: list[Photo] = []
    for source in sources:
        if source.is_dir():
            photos += _in_folder(source, f"{source.as_posix()}/" if len(sources) > 1 else "", settings, labelled)
        elif kinds.ending(source) in _TABLES:
            photos += _in_table(source, settings, labelled)
        else:
            photos.append(Photo(source, str(source)))
    images = Images.of(detections.in_boxes(photos, settings.boxes, settings) if settings.boxes else photos)
    if settings.boxes and images.boxes is None:
        images.boxes = np.tile(WHOLE, (len(images.paths), 1))
    bounds.check_classes(len(images.classes), ", ".join(map(str, sources[:3])))
    if twins := [name for name, count in Counter(map(names.key, images.classes)).items() if count > 1]:
        spellings = names.listed(name for name in images.classes if names.key(name) == twins[0])
        log.warning("%s: %s are kept apart; if they are one class, spell them alike", sources[0], spellings)
    return images


def _in_table(path: Path, settings: ListingSettings, labelled: bool) -> list[Photo]:
    tables = (
        detections.confident(one, settings.box_confidence)
        for one in photo_exports.read_tables(path, settings.image_column)
    )
    photos = [photo for table in tables if table.rows for photo in photo_tables.read_photos(table, settings, labelled)]
    if not photos:
        raise AttrtoolError(
            f"{path}: no images are listed; name their column with --image-column. "
            "If it holds features, give it to import-features"
        )
    return photos


def _in_folder(path: Path, prefix: str, settings: ListingSettings, labelled: bool) -> list[Photo]:
    root = photo_folders.Folder.scan(path)
    listing = root.listing()
    others = [(folder, name) for folder in root.walk() for name in folder.others]
    if not listing:
        only = f", only {kinds.counted(name for _, name in others)}" if others else ""
        raise AttrtoolError(f"{path}: no images (files that end in .jpg, .png, .heic or the like){only}")
    labels = photo_folders.labels_by_folder(root, settings.class_depth) if labelled else {}
    photos = [Photo(path / name, prefix + name, labels.get(name[: name.rfind("/") + 1], "")) for name in listing]
    tables = [folder.path / name for folder, name in others if name in _LABEL_FILES and folder.prefix not in labels]
    if labelled and tables and not any(photo.label for photo in photos):
        photos = _labelled_by(tables, photos, settings)
        others = [(folder, name) for folder, name in others if folder.path / name not in tables]
    if others:
        level = logging.WARNING if root.unread_footage() else logging.INFO
        log.log(
            level, "%s: passed over files that aren't read as photos: %s", path, kinds.counted(n for _, n in others)
        )
    return photos


def _labelled_by(tables: list[Path], photos: list[Photo], settings: ListingSettings) -> list[Photo]:
    """Give a folder's photos the classes, boxes and groups that the tables among them hold."""
    rows: dict[Path, list[Photo]] = {}
    for table in tables:
        log.info("%s: taking the photos' classes from this file", table)
        for row in _in_table(table, replace(settings, image_folder=None), labelled=True):
            rows.setdefault(row.path, []).append(row)
    return [row._replace(name=photo.name) for photo in photos for row in rows.get(photo.path, [photo])]


def _printable(name: str) -> str:
    # A file's name may be any bytes, and artifacts hold UTF-8.
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
