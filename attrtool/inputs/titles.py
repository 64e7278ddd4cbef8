"""Titles files: a row a class, with its name and then the titles of its pages."""

import logging
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from attrtool import files, names
from attrtool.errors import AttrtoolError
from attrtool.inputs import delimited, headings

log = logging.getLogger(__name__)

_NO_ARTICLE = "-"
_TITLE_HEADINGS = ("title", "titles", "page", "page title", "article", "wikipedia title", "wikipedia", "url")
_PAGE_ADDRESS = re.compile(r"https?://[^/]+/(?:.*?[?&]title=([^&]+).*|(?:wiki|(?:w/)?index\.php)/(.+))")
_NEARLY = 0.8
_MISSPELLINGS_SOUGHT = 200


class TitlesRow(NamedTuple):
    """A class and its titles. An empty list says that it has no article, and None leaves the choice open."""

    name: str
    titles: list[str] | None
    note: str = ""


def read_titles(path: Path, classes: Sequence[str]) -> dict[str, list[str]]:
    """Return the titles that a file gives to some of the classes. `-` gives an empty list.

    The file may have rows for other classes too. A cell that starts with `#`, and the rest of its row, is a note.
    """
    given: dict[str, list[str]] = {}
    for name, titles in _rows(path):
        if titles:
            given.setdefault(name, []).extend(_title(cell) for cell in titles if cell != _NO_ARTICLE)
    positions = names.positions(given, classes)
    found = {
        classes[at]: list(dict.fromkeys(given[name])) for name, at in zip(given, positions, strict=True) if at >= 0
    }
    unknown = [name for name, at in zip(given, positions, strict=True) if at < 0]
    free = [name for name in classes if name not in found and not name[1:].isdigit()]
    for name in unknown[:_MISSPELLINGS_SOUGHT]:
        if near := names.nearest(name, free, _NEARLY):
            log.warning("%s: the row of %r is not used, as no class has that name; the nearest is %r", path, name, near)
    if given and not found:
        raise AttrtoolError(f"{path}: names none of the classes, but {names.listed(given)}; write rows of class,title")
    if unknown:
        log.info("%s: %d rows name other classes, and are not used: %s", path, len(unknown), names.listed(unknown, 3))
    return found


def write_titles(path: Path, rows: Iterable[TitlesRow]) -> None:
    """Write rows that read_titles reads back. A file that exists keeps all its rows, and gains the classes it lacks."""
    if not path.is_file() or not path.stat().st_size:
        delimited.write_rows(path, [["class", "title"], *map(_cells, rows)])
        return
    try:
        held = {names.key(name) for name, _ in _rows(path)}
        text = files.read_text(path)
    except AttrtoolError as error:
        raise AttrtoolError(f"{path}: exists, and is no review in CSV; name another file") from error
    sheet = delimited.Sheet.of(path, text)
    top = list(islice(sheet.rows(), delimited.TITLE_ROWS))
    at = delimited.find_header(top, headings.CLASS, _TITLE_HEADINGS)
    new = [row for row in rows if names.key(row.name) not in held]
    if not new:
        return
    if at is None or [delimited.heading(cell) for cell in top[at].cells[:2]] != ["class", "title"]:
        raise AttrtoolError(f"{path}: exists, and doesn't start with the columns class,title; name another file")
    # Cells under a heading that the user has added would be passed over, so further titles skip those columns.
    skipped = [""] * (top[at].extent - 2)
    lines = (delimited.line_of([*cells[:2], *skipped, *cells[2:]], sheet.delimiter) for cells in map(_cells, new))
    delimited.rewrite(path, text.rstrip("\n") + "\n" + "".join(lines))
    log.info("%s: its rows are kept, and %d are added", path, len(new))


def _cells(row: TitlesRow) -> list[str]:
    titles = [""] if row.titles is None else row.titles or [_NO_ARTICLE]
    return [row.name, *titles, *([f"# {row.note}"] if row.note else [])]


def _rows(path: Path) -> list[tuple[str, list[str]]]:
    sheet = delimited.Sheet.read(path)
    sheet.lines = ["" if line.startswith("# ") else line for line in sheet.lines]
    rows = list(sheet.rows())
    name, columns = 0, None
    if (at := delimited.find_header(rows, headings.CLASS, _TITLE_HEADINGS)) is not None:
        header, rows = rows[at].cells, rows[at + 1 :]
        name = delimited.column(header, headings.CLASS) or 0
        # Further titles stand under no heading, or under one such as "title 2".
        kinds = [delimited.heading(cell).rstrip("0123456789 ") for cell in header]
        columns = {place for place, kind in enumerate(kinds) if kind and kind not in _TITLE_HEADINGS}
    if rows and columns is None and all(len(row.cells) == 1 for row in rows):
        raise AttrtoolError(f"{path}, line {rows[0].line}: no title after the class; write rows of class,title")
    found = []
    for row in (row for row in rows if len(row.cells) > name):
        cells = [cell for place, cell in enumerate(row.cells) if cell and place not in (columns or {name})]
        note = next((place for place, cell in enumerate(cells) if cell.startswith("#")), None)
        found.append((row.cells[name], cells[:note]))
    return found


def _title(cell: str) -> str:
    address = _PAGE_ADDRESS.fullmatch(cell)
    return unquote(address[1] or address[2]).replace("_", " ") if address else cell
