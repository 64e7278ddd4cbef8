"""Delimited text as people and spreadsheets save it, and CSV that is safe to open in a spreadsheet."""

import csv
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from attrtool import files
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

TITLE_ROWS = 12  # the most that may stand above a header
_DELIMITERS = "\t;,"  # commas last, as they also serve as decimal marks and in prose
_QUOTED = re.compile(r'"[^"]*"')
_FENCE = re.compile(r"```\w*(\n.*\n)```\s*", re.DOTALL)
_FORMULA = re.compile(r"'*\s*[=+\-@]")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?(e[+-]?[0-9]+)?")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^sep=|^```')


class Row(NamedTuple):
    """A row's cells, and the line on which it starts, counting from 1."""

    line: int
    cells: list[str]

    @property
    def extent(self) -> int:
        """Return the number of cells up to the last that is filled."""
        return next((len(self.cells) - back for back, cell in enumerate(reversed(self.cells)) if cell), 0)


@dataclass
class Sheet:
    """The lines of a file, and what separates their cells."""

    path: Path
    lines: list[str]
    delimiter: str

    @classmethod
    def of(cls, path: Path, text: str, *, spaces: bool = False) -> "Sheet":
        """Find the delimiter. With `spaces`, a file that has no other is split at its spaces."""
        lines = unfenced(text).split("\n")
        while lines[1:2] and not lines[-1]:
            lines.pop()
        if declared := re.fullmatch(r"sep=([,;|\t])\s*", lines[0]):
            return cls(path, ["", *lines[1:]], declared[1])
        delimiter = _sniff(lines[:100], _DELIMITERS + " " * spaces)
        return cls(path, [line.strip() for line in lines] if delimiter == " " else lines, delimiter)

    def rows(self) -> Iterator[Row]:
        """Yield the rows that have any content, with no spaces around their cells."""
        # The last row read is the NUL, unless a stray quote has swallowed it along with the rest of the file.
        lines = chain((line + "\n" for line in self.lines), "\0")
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if reader.line_num > len(self.lines) and cells != ["\0"]:
                    raise csv.Error("a quote is never closed")
                if line <= len(self.lines) and any(cleaned := [clean(cell) for cell in cells]):
                    yield Row(line, cleaned)
                line = reader.line_num + 1
        except csv.Error as error:
            raise AttrtoolError(f"{self.path}, line {line}: {error}; check the quotes in that row") from error


def unfenced(text: str) -> str:
    """Return text without the Markdown fence that it was copied with."""
    return fenced[1] if (fenced := _FENCE.fullmatch(text)) else text


def _sniff(lines: list[str], delimiters: str) -> str:
    # Rows are often ragged, so the sniffer is shown only which delimiters a line has, not how many.
    gap = max((at for at, line in enumerate(lines[:-1][:TITLE_ROWS]) if not line.strip(_DELIMITERS + " ")), default=0)
    bare = _QUOTED.sub("q", "\n".join(lines[gap:])).split("\n")
    marks = ("".join(mark for mark in delimiters if mark in line.strip(" ")) for line in bare)
    sniffer = csv.Sniffer()
    sniffer.preferred = list(delimiters)
    try:
        return sniffer.sniff("\n".join(filter(None, marks)), delimiters).delimiter
    except csv.Error:
        return ","


def clean(cell: str) -> str:
    """Return a cell without the spaces around it, and without the apostrophe that kept it from being a formula."""
    cell = cell.strip()
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def heading(cell: str) -> str:
    """Return a column's name as readers look it up: `Class_Name` gives `class name`."""
    return " ".join(re.sub(r"[_\-.#:]", " ", cell).split()).casefold()


def column(header: Sequence[str], known: Iterable[str]) -> int | None:
    """Return the position of the first of the `known` headings that a header has."""
    headings = [heading(cell) for cell in header]
    return next((headings.index(name) for name in known if name in headings), None)


def find_header(rows: Sequence[Row], *wanted: Collection[str]) -> int | None:
    """Return which of the first rows has a heading from each of the `wanted` sets."""
    for at, row in enumerate(rows[:TITLE_ROWS]):
        if all(column(row.cells, known) is not None for known in wanted):
            return at
    return None


def pick_columns(path: Path, rows: Sequence[Row], wanted: Sequence[Collection[str]], spare: int = 0) -> Iterator[Row]:
    """Yield the rows cut to the `wanted` columns: found by their headings, or with no header, the first ones.

    With no header, a row may have `spare` cells more.
    """
    at = find_header(rows, *wanted)
    places = range(len(wanted)) if at is None else [column(rows[at].cells, known) or 0 for known in wanted]
    width = len(wanted) + spare if at is None else len(rows[at].cells)
    for row in rows if at is None else rows[at + 1 :]:
        if len(row.cells) > width and row.extent > width:
            header = ",".join(next(iter(known)) for known in wanted)
            raise AttrtoolError(
                f"{path}, line {row.line}: {row.extent} cells, where at most {width} fit; "
                f"use the header {header}, and quote cells that hold the separator"
            )
        yield Row(row.line, [row.cells[place] if place < len(row.cells) else "" for place in places])


def read_table_rows(path: Path, *, spaces: bool = False) -> list[Row]:
    """Return the rows of a file separated by commas, semicolons or tabs. They may differ in length.

    Left out are empty rows, empty columns at the end, spaces around cells, and a title that an empty row sets apart.
    """
    rows = list(Sheet.of(path, files.read_text(path), spaces=spaces).rows())
    for at, row in islice(enumerate(rows), 1, TITLE_ROWS):
        if row.line > rows[at - 1].line + 1 and all(above.extent < row.extent for above in rows[:at]):
            if not any("\n" in cell for cell in rows[at - 1].cells):
                log.info("%s: taking what stands above line %d as a title", path, row.line)
                rows = rows[at:]
            break
    width = max((row.extent for row in rows), default=0)
    return [Row(row.line, row.cells[:width]) for row in rows]


def write_rows(path: Path, rows: Iterable[Iterable[Any]]) -> None:
    """Write CSV atomically. A cell is text, a number, None for an empty one, or a list of numbers for several."""
    with files.replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.writelines(",".join(map(_written, row)) + "\n" for row in rows)


def _written(cell: Any) -> str:
    if isinstance(cell, list):
        return msgspec.json.encode(cell)[1:-1].decode()  # many times quicker than str, and as exact
    text = "" if cell is None else str(cell)
    if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text):
        text = "'" + text
    # csv.writer would leave semicolons and tabs bare, where some spreadsheets split and then find a formula.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
