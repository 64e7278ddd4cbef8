"""Tables whose columns go by their headings, from CSV, spreadsheets, JSON and JSON Lines alike."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from attrtool import names
from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.delimited import Row, column, heading, unfenced

LIST_BREAK = "\x1f"  # parts the members of a JSON list in its cell
_NUMBER = re.compile(r"-?\d+([.,]\d+)*")
_TAXONOMIC_CLASSES = re.compile(
    r"aves|mammalia|reptilia|amphibia|insecta|arachnida|actinopterygii|gastropoda|\w+(opsida|mycetes|phyceae)", re.I
)


@dataclass
class Table:
    """A header, whose cells are empty if the file has none, and the rows below it, all of one width."""

    path: Path
    header: list[str]
    rows: list[Row]

    @classmethod
    def of(cls, path: Path, header: list[str], rows: Sequence[Row]) -> "Table":
        """Pad the header and the rows to the width of the widest."""
        width = max([len(header), *(len(row.cells) for row in rows)])
        padded = [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in rows]
        return cls(path, header + [""] * (width - len(header)), padded)

    @classmethod
    def of_objects(cls, path: Path, objects: Sequence[Any]) -> "Table":
        """Return JSON objects as rows, with a column a key. Objects inside them give their own keys."""
        flat = [dict(_flattened(one)) if isinstance(one, dict) else {"": cell_text(one)} for one in objects]
        header = list(dict.fromkeys(key for one in flat for key in one))
        return cls(path, header, [Row(line, [one.get(key, "") for key in header]) for line, one in enumerate(flat, 1)])

    @cached_property
    def headings(self) -> list[str]:
        return [heading(cell) for cell in self.header]

    def cells(self, at: int | None) -> list[str]:
        """Return a column, or empty cells for None."""
        return ["" if at is None else row.cells[at] for row in self.rows]

    def columns(self, known: Iterable[str]) -> list[int]:
        """Return the columns that have one of the `known` headings and some content, in the order of `known`."""
        found = (at for name in known for at, title in enumerate(self.headings) if title == name)
        return [at for at in dict.fromkeys(found) if self.is_filled(at)]

    def column(self, known: Iterable[str]) -> int | None:
        """Return the first of `columns`."""
        return next(iter(self.columns(known)), None)

    def named(self, name: str, option: str) -> int:
        """Return the column that the user has named with `option`, by its heading or its number from 1."""
        if heading(name) in self.headings:
            return self.header.index(name) if name in self.header else self.headings.index(heading(name))
        if name.isdecimal() and 0 < int(name) <= len(self.header):
            return int(name) - 1
        every = self.titles(range(len(self.header)))
        raise AttrtoolError(f"{self.path}: {option} {name!r} is not among its columns, which are {every}")

    def titles(self, columns: Iterable[int]) -> str:
        """Return how a message lists some columns."""
        return names.listed((self.header[at] or str(at + 1) for at in columns), 12)

    def is_filled(self, at: int) -> bool:
        return any(row.cells[at] for row in self.rows)

    def is_numeric(self, at: int) -> bool:
        return all(_NUMBER.fullmatch(row.cells[at]) for row in self.rows if row.cells[at])

    def class_columns(self, known: Iterable[str], is_wanted: Callable[[int], bool] = lambda at: True) -> list[int]:
        """Return the columns that may name the class, the likeliest first: names before numbers, and never a rank."""
        found = [at for at in self.columns(known) if is_wanted(at) and not self.is_rank(at)]
        return sorted(found, key=self.is_numeric)

    def is_rank(self, at: int) -> bool:
        """Return whether a column `class` is the taxonomic rank, as Aves is, beside finer ones."""
        if self.headings[at] not in ("class", "class name"):
            return False
        ranks = set(self.headings).intersection(headings.RANKS)
        if not self.columns(headings.SPECIES):
            return len(ranks) > 1
        return bool(ranks) or any(map(_TAXONOMIC_CLASSES.fullmatch, set(self.cells(at))))


def without_rank(path: Path, columns: list[tuple[str, list[str]]]) -> list[tuple[str, list[str]]]:
    """Return some headings with their cells, less a column `class` that is a rank beside one of species."""
    header = [title for title, _ in columns]
    if {"class", "class name"}.isdisjoint(map(heading, header)) or column(header, headings.SPECIES) is None:
        return columns
    table = Table(path, header, [Row(0, list(cells)) for cells in zip(*(cells for _, cells in columns), strict=True)])
    return [one for at, one in enumerate(columns) if not table.is_rank(at)]


def decode_json(path: Path, text: str) -> Any:
    """Return a JSON document. JSON Lines give the list of their lines."""
    text = unfenced(text)
    try:
        try:
            return msgspec.json.decode(text)
        except msgspec.DecodeError as error:
            if "trailing characters" not in str(error):
                raise
            return msgspec.json.Decoder().decode_lines(text)
    except msgspec.DecodeError as error:
        raise AttrtoolError(f"{path}: not valid JSON ({error})") from error
    except RecursionError as error:
        raise AttrtoolError(f"{path}: JSON nested past the limit (docs/limits.md)") from error


def number(cell: str) -> float | None:
    """Return a cell's value, with a decimal point or a decimal comma, or None."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def cell_text(value: Any) -> str:
    """Return a JSON value as a cell would hold it."""
    if isinstance(value, list):
        return LIST_BREAK.join(filter(None, (cell_text(one) for one in value if not isinstance(one, list))))
    return "" if value is None or isinstance(value, dict) else str(value).replace("\0", "").strip()


def _flattened(record: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from (
                (f"{key} {inner}" if inner in record else inner, cell_text(one)) for inner, one in value.items()
            )
        else:
            yield key, cell_text(value)
