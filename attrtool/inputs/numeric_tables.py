"""Delimited text that is mostly numbers: attribute tables and features."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import compress, dropwhile, islice, pairwise
from pathlib import Path

import numpy as np

from attrtool.arrays import Matrix
from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.delimited import TITLE_ROWS, Row, Sheet, clean, heading
from attrtool.inputs.photo_paths import names_picture

_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_MISSING = {"", "na", "n/a", "#n/a", "null", "none", "?", "-"}
_GROUPED = re.compile(r"-?[1-9]\d{0,2}(?:(,\d{3})+\.\d+|(\.\d{3})+,\d+|(\s\d{3})+[.,]\d+)")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


@dataclass
class NumericTable:
    """A file's numbers, and its columns of text."""

    values: Matrix  # (rows, columns) float64; NaN where a cell is missing
    columns: list[str] | None  # the headings of `values`, if the file has a header
    texts: list[tuple[str, list[str]]]  # every other column that has content: its heading and its cells


@dataclass
class _Layout:
    header: list[str] | None
    width: int
    first_line: int
    numbers: list[int]
    texts: list[int]


def read_numeric_table(path: Path, keys: Collection[str], *, samples: bool = False) -> NumericTable:
    """Read a file whose rows are named in a column under one of the headings `keys`, if they are named at all.

    With `samples`, many rows may share a name, and no number may be missing.
    """
    sheet = Sheet.read(path, spaces=True)
    layout = _layout(sheet, keys, samples)
    values, texts = _read_plain(sheet, layout) or _read_by_cell(sheet, layout, complete=samples)
    header = layout.header or [""] * layout.width
    if len(values) > 2 and np.allclose(values[-1], np.nansum(values[:-1], axis=0), rtol=1e-3):
        for cells in texts:
            if re.fullmatch(r"(grand )?(totals?|sum)", heading(cells[-1])):
                raise AttrtoolError(f"{path}: the last row, {cells[-1]!r}, is the sum of the others; remove it")
    return NumericTable(
        values,
        layout.header and [header[at] for at in layout.numbers],
        [(header[at], cells) for at, cells in zip(layout.texts, texts, strict=True) if any(cells)],
    )


def _number(cell: str) -> float | None:
    """Return a cell's value, NaN if it says that there is none, or None if it is text."""
    try:
        return float(unicodedata.normalize("NFKC", _ungrouped(cell)).replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if cell.casefold() in _MISSING else _WORDS.get(cell.casefold())


def _ungrouped(cell: str) -> str:
    """Drop the marks between thousands where a decimal mark leaves no doubt about them: 1,234.5 or 1.234,5."""
    return re.sub(r"[.,\s](?=.*[.,])", "", cell) if _GROUPED.fullmatch(cell) else cell


def _is_text(cells: list[str]) -> bool:
    values = [value for value in map(_number, cells) if value is None or not math.isnan(value)]
    return 2 * values.count(None) > len(values)


def _layout(sheet: Sheet, keys: Collection[str], samples: bool) -> _Layout:
    rows = list(islice(sheet.rows(), 4 * TITLE_ROWS))
    if not rows:
        raise AttrtoolError(f"{sheet.path}: the file is empty")
    first, *body = rows = _below_titles(rows)
    top = first.cells
    if body and _is_text(top) and all(len(row.cells) == row.extent == len(top) + 1 for row in body):
        top = ["", *top] if _is_text([row.cells[0] for row in body]) else top  # R leaves out the corner
    below = [[row.cells[at] for row in body or rows if at < len(row.cells)] for at in range(len(top))]
    textual = [_is_text(cells) for cells in below]
    has_header = _is_header(top, textual, keys, samples)
    if not body and (has_header or all(textual)):
        raise AttrtoolError(f"{sheet.path}: no rows of numbers below line {first.line}")
    if has_header:
        textual = _with_identifiers([heading(cell) for cell in top], below, textual, keys, samples)
    numbers = [at for at, text in enumerate(textual) if not text and (top[at] or any(below[at]))]
    if not numbers:
        raise AttrtoolError(f"{sheet.path}: no columns of numbers; separate cells by commas, semicolons or tabs")
    texts = sorted(set(range(len(top))) - set(numbers))
    return _Layout(top if has_header else None, len(top), (body[0] if has_header else first).line, numbers, texts)


def _is_header(top: list[str], textual: list[bool], keys: Collection[str], samples: bool) -> bool:
    above_numbers = [cell for cell, text in zip(top, textual, strict=True) if cell and not text]
    if samples and _is_sample(top, textual, above_numbers, keys):
        return False
    if any(_number(cell) is None for cell in above_numbers) or (not top[0] and textual[0]):
        return True
    if any(heading(cell) in keys for cell in top):
        return len(set(above_numbers)) == len(above_numbers)
    # pandas heads bare columns with their numbers, and R with theirs from 1.
    counting = ([str(at + start) for at in range(len(above_numbers))] for start in (0, 1))
    return len(above_numbers) > 2 and above_numbers in counting


def _is_sample(top: list[str], textual: list[bool], above_numbers: list[str], keys: Collection[str]) -> bool:
    """Return whether a first row is plainly data, even if one of its numbers is spoilt or its class is empty."""
    if any(map(names_picture, compress(top, textual))):
        return True
    known = {*keys, *headings.INDEX, *headings.IMAGE}
    return known.isdisjoint(heading(cell) for cell in top if cell) and _are_measurements(above_numbers)


def _are_measurements(cells: list[str]) -> bool:
    """Return whether most cells are numbers that head no columns, as whole ones or a rising or falling series may."""
    values = np.array([value for value in map(_number, cells) if value is not None and math.isfinite(value)])
    is_series = (np.diff(values) > 0).all() or (np.diff(values) < 0).all()
    are_whole = len(values) == len(cells) and not (values % 1).any()
    return 2 * len(values) > len(cells) and not (is_series or are_whole)


def _with_identifiers(
    titles: list[str], below: list[list[str]], textual: list[bool], keys: Collection[str], samples: bool
) -> list[bool]:
    """Also mark as text the numbers that stand for a class or a row.

    A heading is not enough, since `species`, `row` and `label` are also words that may be attributes.
    """
    has_key = any(text and title in keys for title, text in zip(titles, textual, strict=True))
    marked = list(textual)
    for at, (title, cells) in enumerate(zip(titles, below, strict=True)):
        if samples and title in ("box", *headings.GROUP) and "image" in titles[:at] and at <= 3:
            marked[at] = True  # as `export` writes them. A group may be a number, and most boxes may be empty
        if title not in (*keys, *headings.INDEX, *headings.IMAGE):
            continue
        digits = all(cell.removeprefix("-").isdecimal() for cell in cells if cell)
        whole = not any((_number(cell) or 0) % 1 > 0 for cell in cells)
        is_index = digits and (at == 0 or len(set(cells)) == len(cells) > 2)
        is_key = title in keys and not has_key and ((at == 0 and title != "y") or (samples and whole))
        marked[at] |= is_index or is_key or (samples and digits)
        has_key |= is_key
    return marked


def _below_titles(rows: list[Row]) -> list[Row]:
    """Leave out the rows above the table: they begin with text, and are narrower or set apart."""
    width = max(row.extent for row in rows)
    for at, (row, following) in enumerate(pairwise(rows[: TITLE_ROWS + 1])):
        if _number(row.cells[0]) is not None or row.extent >= width:
            break
        if _is_text(following.cells) or not following.cells[0] or 2 * row.extent <= width:
            continue
        if following.line > row.line + 1 and following.extent == width:
            continue
        return rows[at:]
    else:
        at = min(TITLE_ROWS, len(rows) - 1)
    return rows[at:]


def _read_plain(sheet: Sheet, layout: _Layout) -> tuple[Matrix, list[list[str]]] | None:
    """Read at NumPy's speed, or return None if any row needs a closer look."""
    texts: list[list[str]] = [[] for _ in layout.texts]

    def keeper(cells: list[str]) -> Callable[[str], float]:
        def keep(cell: str) -> float:
            cells.append(clean(cell))
            return math.nan if '"' in cell or "\n" in cell else 0

        return keep

    try:
        values = np.loadtxt(
            (line + "\n" for line in sheet.lines[layout.first_line - 1 :]),
            delimiter=None if sheet.delimiter == " " else sheet.delimiter,
            comments=None,
            quotechar='"',
            converters={at: keeper(cells) for at, cells in zip(layout.texts, texts, strict=True)},
            ndmin=2,
        )
    except ValueError:
        return None
    if values.shape[1] != layout.width or not np.isfinite(values).all():
        return None
    return values.take(layout.numbers, axis=1), texts


def _read_by_cell(sheet: Sheet, layout: _Layout, complete: bool) -> tuple[Matrix, list[list[str]]]:
    values: list[Matrix] = []
    texts = []
    marks = _DecimalMarks(sheet.path)
    for line, cells in _body(sheet, layout):
        texts.append([cells[at] for at in layout.texts])
        numbers = [cells[at] for at in layout.numbers]
        try:
            row = np.array(marks.as_points(line, numbers), dtype=float)
        except ValueError:
            row = np.array([math.inf if (value := _number(cell)) is None else value for cell in numbers])
        if (bad := ~np.isfinite(row) if complete else np.isinf(row)).any():
            at = layout.numbers[bad.argmax()]
            name = repr(layout.header[at]) if layout.header else at + 1
            raise AttrtoolError(
                f"{sheet.path}, line {line} (row {len(values)}, counting from 0), column {name}: "
                f"{cells[at][:40]!r} is not a finite number in the form -1234.5"
            )
        values.append(row)
    marks.check()
    return np.stack(values), [list(cells) for cells in zip(*texts, strict=True)]


def _body(sheet: Sheet, layout: _Layout) -> Iterator[Row]:
    least = layout.numbers[-1] + 1
    for row in dropwhile(lambda row: row.line < layout.first_line, sheet.rows()):
        if len(row.cells) < least or row.extent > layout.width:
            raise AttrtoolError(
                f"{sheet.path}, line {row.line}: {row.extent} cells, where the first row has {layout.width}"
            )
        yield Row(row.line, row.cells + [""] * (layout.width - len(row.cells)))


class _DecimalMarks:
    """Takes commas in numbers for decimal marks, and refuses a file in which they may mark thousands."""

    def __init__(self, path: Path) -> None:
        self.path, self.example = path, ""
        self.points = self.decimal_commas = False

    def as_points(self, line: int, cells: list[str]) -> list[str]:
        joined = "\0".join(cells)
        if "," in joined and "." in joined:
            cells = [_ungrouped(cell) for cell in cells]
            joined = "\0".join(cells)
        self.points |= "." in joined
        if "," not in joined:
            return cells
        if not self.decimal_commas:
            commas = [cell for cell in cells if "," in cell]
            self.example = self.example or f"line {line}: the comma in {commas[0][:40]!r}"
            self.decimal_commas = not all(map(_THOUSANDS.fullmatch, commas))
        return joined.replace(",", ".").split("\0")

    def check(self) -> None:
        if self.example and (self.points or not self.decimal_commas):
            raise AttrtoolError(
                f"{self.path}, {self.example} may mark decimals or thousands; write numbers in the form 1234.5"
            )
