"""Tables as people and spreadsheets save them, and CSV that is safe to open in a spreadsheet."""

import codecs
import csv
import logging
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from attrtool import files, limits, names
from attrtool.errors import AttrtoolError
from attrtool.inputs import kinds, spreadsheets
from attrtool.inputs.headings import SPACED

log = logging.getLogger(__name__)

csv.field_size_limit(max(csv.field_size_limit(), limits.ARTICLE_CHARACTERS))  # a cell may hold an article

TITLE_ROWS = 12  # the most that may stand above a header
_DELIMITERS = "\t;,"  # commas last, as they also serve as decimal marks and in prose
_QUOTED = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+(?:"|\Z)')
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
    name: str = ""  # in a workbook

    @classmethod
    def read_all(cls, path: Path, *, spaces: bool = False) -> list["Sheet"]:
        """Return the sheets of a workbook, or the one of a text file."""
        if not is_workbook(path):
            return [cls.of(path, files.read_text(path), spaces=spaces)]
        sheets = [cls.of_cells(path, rows, name) for name, rows in spreadsheets.read_workbook(path)]
        return sheets or [cls(path, [""], "\t")]

    @classmethod
    def read(cls, path: Path, *, spaces: bool = False) -> "Sheet":
        """Return the only table of a file. Of a workbook's sheets, the first is taken and the others are named."""
        first, *others = cls.read_all(path, spaces=spaces)
        if others:
            log.warning("%s: only the first sheet is read, not %s", path, names.listed(one.name for one in others))
        return first

    @classmethod
    def of_cells(cls, path: Path, rows: Iterable[Iterable[str]], name: str = "") -> "Sheet":
        """Return a table whose cells are already apart, with a line a row."""
        return cls(path, ["\t".join(map(_quoted, row)) for row in rows], "\t", name)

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


def is_workbook(path: Path) -> bool:
    """Return whether a file is a spreadsheet's own. Some programs give tab-separated text the ending `.xls`."""
    if kinds.ending(path) not in kinds.SPREADSHEETS or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(2) in (b"PK", b"\xd0\xcf")


def unfenced(text: str) -> str:
    """Return text without the Markdown fence that it was copied with."""
    return fenced[1] if (fenced := _FENCE.fullmatch(text)) else text


def _sniff(lines: list[str], delimiters: str) -> str:
    # Rows are often ragged, so the sniffer is shown only which delimiters a line has, not how many.
    bare = _QUOTED.sub("q", "\n".join(lines)).split("\n")
    gap = max((at for at, line in enumerate(bare[:-1][:TITLE_ROWS]) if not line.strip(_DELIMITERS + " ")), default=0)
    marks = ("".join(mark for mark in delimiters if mark in line.strip(" ")) for line in bare[gap:])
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
    """Return a column's name as readers look it up: `Class_Name`, `className` and `CLASSNAME` give `class name`."""
    words = " ".join(re.sub(r"[_\-.#:]|(?<=[a-z])(?=[A-Z])", " ", cell).split()).casefold()
    return SPACED.get(words, words)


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
    rows = list(Sheet.read(path, spaces=spaces).rows())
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
        file.writelines(map(line_of, rows))


def rewrite(path: Path, text: str) -> None:
    """Replace a user's CSV atomically. Unless it was plain UTF-8, it gets the byte-order mark that Excel needs."""
    earlier = path.read_bytes() if path.exists() else b""
    is_plain = not earlier.startswith(codecs.BOM_UTF8) and earlier.decode(errors="ignore").encode() == earlier
    with files.replacing(path) as partial:
        partial.write_text(text, "utf-8" if is_plain else "utf-8-sig")


def line_of(row: Iterable[Any], delimiter: str = ",") -> str:
    """Return a row as `write_rows` writes it, with its line end."""
    return delimiter.join(map(_written, row)) + "\n"


def _written(cell: Any) -> str:
    if isinstance(cell, list):
        return msgspec.json.encode(cell)[1:-1].decode()  # many times quicker than str, and as exact
    text = "" if cell is None else str(cell)
    if not text or (isinstance(cell, float) and cell >= 0):  # most cells of a spreadsheet of answers
        return text
    if _FORMULA.match(text) and not _NEGATIVE.fullmatch(text):
        text = "'" + text
    return _quoted(text)


def _quoted(text: str) -> str:
    # csv.writer would leave semicolons and tabs bare, where some spreadsheets split and then find a formula.
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
