"""The user's labels.csv: a row for each answer, of which the last for a photo counts."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.boxes import WHOLE, Box, box_text, read_boxes
from attrtool.inputs.delimited import TITLE_ROWS, Row, Sheet, column, find_header, line_of, rewrite
from attrtool.inputs.photo_exports import PATHS
from attrtool.inputs.photo_paths import as_written, names_picture
from attrtool.inputs.photos import NONE
from attrtool.inputs.records import Table

__all__ = ["NONE", "Label", "append_labels", "read_labels"]

_CLASS = ("class", "class name", "label")


class Label(NamedTuple):
    """The class of a photo, or of a box in one. `name` is NONE for none of the classes."""

    path: Path
    name: str
    box: Box = WHOLE
    group: str = ""


def read_labels(path: Path) -> list[Label]:
    """Return the labels that stand, in the order in which they were last given, with absolute and resolved paths."""
    if not path.exists():
        return []
    sheet = Sheet.read(path)
    rows = list(sheet.rows())
    header, start = _header(path, rows)
    table = Table.of(path, header, [row for row in rows[start:] if row.cells != header])
    cells, classes, groups = (table.cells(column(header, known)) for known in (PATHS, _CLASS, headings.GROUP))
    for row, cell, name in zip(table.rows, cells, classes, strict=True):
        if (name and not cell) or row.extent > len(header):
            cause = "more cells than the header; quote a name that holds the separator" if cell else "no image"
            raise AttrtoolError(f"{path}, line {row.line}: {cause}")
    photos = [Path(os.path.realpath(as_written(path.parent, cell))) for cell in cells]
    standing: dict[tuple[Path, Box], Label] = {}
    for photo, box, name, group in zip(
        photos, read_boxes(table, photos) or [WHOLE] * len(photos), classes, groups, strict=True
    ):
        standing.pop((photo, box), None)
        if name:
            standing[photo, box] = Label(photo, NONE if name.lower() == NONE else " ".join(name.split()), box, group)
    return list(standing.values())


def append_labels(path: Path, labels: Sequence[Label]) -> None:
    """Add a row for each label, atomically. An empty name takes a label back.

    The file keeps its rows, its columns and its delimiter. One in an older encoding becomes UTF-8.
    """
    text = files.read_text(path) if path.exists() else ""
    sheet = Sheet.of(path, text if text.strip() else "image,class")
    rows = list(islice(sheet.rows(), TITLE_ROWS))
    header, start = _header(path, rows)
    lines = text.rstrip("\n").split("\n") if text.strip() else ["image,class"]
    needed = {"box": any(label.box != WHOLE for label in labels), "group": any(label.group for label in labels)}
    added = [title for title, is_needed in needed.items() if is_needed and column(header, [title]) is None]
    if not start:
        lines.insert(0, sheet.delimiter.join(header))
    lines[rows[start - 1].line - 1 if start else 0] += "".join(sheet.delimiter + title for title in added)
    header = [*header, *added]
    places = [column(header, known) for known in (PATHS, _CLASS, ["box"], headings.GROUP)]
    text = "\n".join(lines) + "\n"
    for label in labels:
        cells = dict(zip(places, (label.path, label.name, box_text(label.box), label.group), strict=True))
        text += line_of((cells.get(at) for at in range(len(header))), sheet.delimiter)
    rewrite(path, text)


def _header(path: Path, rows: list[Row]) -> tuple[list[str], int]:
    """Return the header, and the place of the first row below it. Rows of a photo and its class need none."""
    if (at := find_header(rows, PATHS, _CLASS)) is not None:
        return rows[at].cells, at + 1
    if rows and not names_picture(rows[0].cells[0]):
        raise AttrtoolError(f"{path}: the columns `image` and `class` are missing; make its first line image,class")
    return ["image", "class"], 0
