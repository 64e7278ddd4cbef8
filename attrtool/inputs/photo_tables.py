"""Tables of photos: which column holds the photo, and which its class."""

import logging
import re
import unicodedata
from pathlib import Path

from attrtool import names
from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.boxes import WHOLE, box_columns, read_boxes
from attrtool.inputs.photo_exports import IDS, PATHS
from attrtool.inputs.photo_folders import Folder
from attrtool.inputs.photo_paths import PhotoIndex, as_written, names_picture
from attrtool.inputs.photos import NONE, Photo
from attrtool.inputs.records import LIST_BREAK, Table, number
from attrtool.settings.photos import ListingSettings

log = logging.getLogger(__name__)

_CLASSES = (
    *("class", "class name", "label", "label name", "labels", "category", "category name"),
    *("choice", "choices", *headings.SPECIES, "class id", "label id", "category id", "species id", "target"),
)
_NO_CLASS = re.compile(
    r"(.* )?(id|index|date|time|timestamp|at|url|path|width|height|size|split|fold|latitude|longitude|lat|lon"
    r"|licen[cs]e|mediatype|annotator|photographer|author|comments?|notes?|caption|site|location|camera|confidence|conf)"
    r"|group|unnamed \d+|file \w+|detection \w+|capture method|favorite|exif data|datetime"
)
_BOOKKEEPING = re.compile(r"(.* )?(id|index|annotator|fold|confidence|threshold)|unnamed \d+|file public|favorite")
_FLAGS = {"true": 1, "false": 0, "": 0}
_MISSING = ("NA", "N/A", "#N/A", "NaN", "nan", "NULL", NONE)
_ROWS_SAMPLED = 200


def read_photos(table: Table, settings: ListingSettings, labelled: bool) -> list[Photo]:
    """Return a photo for each row. Without `labelled`, the classes are not read."""
    at, paths = find_photos(table, settings)
    cells = table.cells(at)
    if not all(cells):
        line = table.rows[cells.index("")].line
        raise AttrtoolError(f"{table.path}, line {line}: no path of an image; complete or remove the row")
    labels = _labels(table, at, settings.class_column) if labelled else [""] * len(cells)
    boxes = read_boxes(table, paths) or [WHOLE] * len(cells)
    groups = table.cells(table.column(headings.GROUP))
    return [Photo(*row) for row in zip(paths, cells, labels, boxes, groups, strict=True)]


def find_photos(table: Table, settings: ListingSettings) -> tuple[int, list[Path]]:
    """Return the column that names the photos, and their files.

    Paths count from the table's folder. If none leads to a file, the photos are sought by name below that folder.
    """
    folder = settings.image_folder or table.path.parent
    columns = image_columns(table, settings.image_column)
    written = {at: [as_written(folder, cell) for cell in table.cells(at)] for at in columns}
    found = {at: paths for at, paths in written.items() if any(map(Path.is_file, paths))}
    moved = [at for at, paths in found.items() if _is_from_elsewhere(table.cells(at), paths)] if found else columns
    index = PhotoIndex(folder, Folder.scan(folder).listing() if moved else [])
    for at in moved:
        if not (found and table.headings[at] in IDS) and (known := index.find(table.cells(at))):
            pairs = zip(table.cells(at), written[at], strict=True)
            found[at] = [path if path.is_file() else known.get(cell, path) for cell, path in pairs]
    if not found:
        example = next(filter(None, table.cells(columns[0])), "")
        raise AttrtoolError(
            f"{table.path}: none of its photos, such as {example[:80]!r}, is found once in {folder}; name their folder "
            "with --image-folder or their column with --image-column. If it holds features, give it to import-features"
        )
    headed = {at: paths for at, paths in found.items() if table.headings[at] in PATHS} or found
    first, *others = headed
    if any(headed[at] != headed[first] and all(map(Path.is_file, headed[at])) for at in others):
        raise AttrtoolError(
            f"{table.path}: the photos could be in {table.titles(headed)}; name one with --image-column"
        )
    return first, headed[first]


def _is_from_elsewhere(cells: list[str], paths: list[Path]) -> bool:
    """Return whether there are absolute paths or addresses, and none of them leads to a file here."""
    absolute = [path for cell, path in zip(cells, paths, strict=True) if re.match(r"[/\\]|\w+:[/\\]", cell)]
    return bool(absolute) and not any(map(Path.is_file, absolute))


def image_columns(table: Table, given: str | None) -> list[int]:
    """Return the columns that may name photos, the likeliest first: by their cells' endings, then by their headings."""
    if given:
        return [table.named(given, "--image-column")]
    sample = table.rows[:_ROWS_SAMPLED]
    pictured = [at for at in range(len(table.header)) if any(names_picture(row.cells[at]) for row in sample)]
    if found := list(dict.fromkeys([*pictured, *table.columns((*PATHS, *IDS))])):
        return found
    raise AttrtoolError(f"{table.path}: no column names photos; name one with --image-column")


def _labels(table: Table, image_column: int, given: str | None) -> list[str]:
    if given:
        return _single(table, table.cells(table.named(given, "--class-column")))
    if known := table.class_columns(_CLASSES, lambda at: at != image_column):
        _refuse_finer_species(table, known)
        if table.headings[known[0]] != "class" and "class" in table.headings:
            log.info("%s: the classes are taken from the column %s", table.path, table.titles(known[:1]))
        return _single(table, table.cells(known[0]))
    if any(title in _CLASSES and not table.is_filled(at) for at, title in enumerate(table.headings)):
        return table.cells(None)  # a sheet that is yet to be filled in
    taken = {image_column, *(box_columns(table) or ("", []))[1]}
    has_header = bool(table.header[image_column])
    others = [at for at in range(len(table.header)) if at not in taken and bool(table.header[at]) == has_header]
    flags = [
        at for at in others if has_header and _is_flag(table, at) and not _BOOKKEEPING.fullmatch(table.headings[at])
    ]
    if sum(map(table.is_filled, flags)) > 1:
        return _single(table, _one_hot(table, flags))
    free = [at for at in others if table.is_filled(at) and not _NO_CLASS.fullmatch(table.headings[at])]
    if len(free) > 1 or any(map(table.is_rank, free)):
        raise AttrtoolError(
            f"{table.path}: the class could be in any of the columns {table.titles(free)}; "
            "name one with --class-column, or give --class-column none"
        )
    if free and table.header[free[0]]:
        log.info("%s: the classes are taken from the column %s", table.path, table.titles(free))
    return _single(table, table.cells(free[0] if free else None))


def _refuse_finer_species(table: Table, known: list[int]) -> None:
    """Refuse to choose between `class` or `category` and a column of species that divides it further."""
    species = [at for at in known if table.headings[at] in headings.SPECIES]
    if species and species[0] != known[0]:
        pairs = {pair for pair in zip(table.cells(known[0]), table.cells(species[0]), strict=True) if all(pair)}
        if len({coarse for coarse, _ in pairs}) < len({fine for _, fine in pairs}) == len(pairs):
            raise AttrtoolError(
                f"{table.path}: the class could be in either of the columns {table.titles([known[0], species[0]])}; "
                "name one with --class-column"
            )


def _is_flag(table: Table, column: int) -> bool:
    return all(_flag(row.cells[column]) in (0, 1) for row in table.rows)


def _flag(cell: str) -> float | None:
    return _FLAGS.get(cell.lower(), number(cell))


def _one_hot(table: Table, flags: list[int]) -> list[str]:
    named = [at for at in flags if table.headings[at] not in ("unlabeled", "unlabelled")]
    return [LIST_BREAK.join(table.header[at] for at in named if _flag(row.cells[at])) for row in table.rows]


def _single(table: Table, cells: list[str]) -> list[str]:
    """Return a label for each cell. A photo that is given several classes can teach none of them."""
    labels = ["" if cell in _MISSING else cell for cell in cells]
    several = [at for at, label in enumerate(labels) if LIST_BREAK in label or label.startswith('{"choices"')]
    if several:
        lines = names.listed(str(table.rows[at].line) for at in several).replace("'", "")
        if 2 * len(several) > sum(map(bool, labels)):
            raise AttrtoolError(f"{table.path}: lines {lines} give a photo several classes; give each photo one")
        log.warning("%s: lines %s give a photo several classes, so it is left unlabelled", table.path, lines)
    for at in several:
        labels[at] = ""
    return [" ".join(unicodedata.normalize("NFC", label).split()) for label in labels]
