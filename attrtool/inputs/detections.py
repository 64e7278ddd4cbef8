"""The boxes of a detector or a table, each of which then counts as a photo."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import WHOLE, Box, box_columns, read_boxes
from attrtool.inputs.photo_exports import read_tables
from attrtool.inputs.photo_paths import PhotoIndex, as_written, in_other_folders
from attrtool.inputs.photo_tables import image_columns
from attrtool.inputs.photos import Photo
from attrtool.inputs.records import Table, number
from attrtool.settings.photos import ListingSettings

log = logging.getLogger(__name__)

_CONFIDENCE = ("confidence", "conf", "detection confidence")
_USUAL_CONFIDENCE = 0.2  # MegaDetector's own advice, for files that carry none
_BYSTANDERS = ("person", "vehicle")


def in_boxes(photos: Sequence[Photo], file: Path, settings: ListingSettings) -> list[Photo]:
    """Return a photo for each box that `file` gives to one of `photos`. A photo with no box stays whole.

    A box has its photo's label, unless a detector took it for a person or a vehicle beside an animal.
    """
    found: defaultdict[Path, dict[Box, bool]] = defaultdict(dict)
    if not (tables := read_tables(file)):
        raise AttrtoolError(f"{file}: no table of photos and their boxes; check that the detector finished")
    for table in tables:
        if not table.rows:
            continue
        if box_columns(table) is None:
            raise AttrtoolError(f"{file}: no columns of boxes; head them left,top,right,bottom or x,y,width,height")
        table = confident(table, settings.box_confidence)
        cells = table.cells(image_columns(table, None)[0])
        known = _matched(cells, file, photos)
        table.rows = [row for row, cell in zip(table.rows, cells, strict=True) if cell in known]
        paths = [known[cell] for cell in cells if cell in known]
        categories = table.cells(table.column(["detection category"]))
        for path, box, category in zip(paths, read_boxes(table, paths) or [], categories, strict=False):
            found[path] |= {box: category in _BYSTANDERS}
    if not found:
        log.warning("%s names none of the photos, such as %s, so each is taken whole", file, photos[0].name)
    elif whole := sum(photo.box == WHOLE and set(found.get(photo.path, ())) <= {WHOLE} for photo in photos):
        log.info("%s: no box for %s of %s photos, which are taken whole", file, f"{whole:,}", f"{len(photos):,}")
    parts = []
    for photo in photos:
        boxes = found.get(photo.path) if photo.box == WHOLE else None
        for box, is_bystander in (boxes or {photo.box: False}).items():
            keeps_label = not is_bystander or all(found[photo.path].values())
            parts.append(photo._replace(box=box, label=photo.label if keeps_label else ""))
    return parts


def confident(table: Table, least: float | None) -> Table:
    """Return a table of boxes without those that the detector was unsure of. A photo that has no other stays whole."""
    at, found = table.column(_CONFIDENCE), box_columns(table)
    if at is None or found is None or not table.rows:
        return table
    if least is None:
        stated = map(number, table.cells(table.column(["detection threshold"])))
        least = next((value for value in stated if value is not None), _USUAL_CONFIDENCE)
    sure = [value is None or value >= least for value in map(number, table.cells(at))]
    if all(sure):
        return table
    log.info("%s: passed over %s boxes below --box-confidence %g", table.path, f"{sure.count(False):,}", least)
    cells = table.cells(image_columns(table, None)[0])
    listed = {cell for cell, is_sure in zip(cells, sure, strict=True) if is_sure}
    rows = []
    for row, cell, is_sure in zip(table.rows, cells, sure, strict=True):
        if is_sure:
            rows.append(row)
        elif cell not in listed:
            listed.add(cell)
            rows.append(row._replace(cells=["" if at in found[1] else it for at, it in enumerate(row.cells)]))
    return Table(table.path, table.header, rows)


def _matched(cells: list[str], file: Path, photos: Sequence[Photo]) -> dict[str, Path]:
    """Return the photo that each cell names: from the file's folder, or else by the end of its path."""
    by_place = {os.path.realpath(photo.path): photo.path for photo in photos}
    written = {cell: as_written(file.parent, cell) for cell in set(cells)}
    known = {cell: by_place[place] for cell, path in written.items() if (place := os.path.realpath(path)) in by_place}
    # A cell that leads to another file is about that file, even if a photo here has the same name.
    unplaced = [cell for cell, path in written.items() if not path.is_file()]
    taken = set(known.values())
    absolute = {os.fspath(photo.path.absolute()): photo for photo in photos if photo.path not in taken}
    for cell, path in PhotoIndex(Path(), absolute).find(unplaced).items():
        # Cameras reuse names, so the boxes of `cam1/1.jpg` are not those of `fox/1.jpg`.
        if not in_other_folders(cell, (photo := absolute[os.fspath(path)]).name):
            known[cell] = photo.path
    return known
