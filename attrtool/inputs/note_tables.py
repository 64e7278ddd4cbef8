"""Tables of notes: which column names the class, and which describe it."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from statistics import median
from typing import NamedTuple

from attrtool import names
from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.classes import ListedClass, listed_class
from attrtool.inputs.delimited import TITLE_ROWS, Row, Sheet, column, find_header
from attrtool.inputs.records import LIST_BREAK, Table

log = logging.getLogger(__name__)

_NO_TEXT = re.compile(rf"(.* )?(id|index|url|link|source|date|image|photo|file|path)|{'|'.join(headings.RANKS)}")
_IDENTIFIER = re.compile(r"n?\d+")


class Note(NamedTuple):
    """A class and its description, which is empty if only its name is given."""

    entry: ListedClass
    text: str


def is_headed(sheet: Sheet) -> bool:
    """Return whether one of the first lines heads a column of classes and one of descriptions. It may be prose."""
    top = [Row(0, re.split(r"[,;\t]", line.replace('"', ""))) for line in sheet.lines[:TITLE_ROWS]]
    return find_header(top, headings.CLASS, headings.DESCRIPTION) is not None


def of_sheets(sheets: Sequence[Sheet], known: Collection[str]) -> Iterator[Note]:
    """Yield the notes of every sheet that is headed as notes are, or else of the first."""
    wanted = [sheet for sheet in sheets if is_headed(sheet)] or sheets[:1]
    if others := [sheet.name for sheet in sheets if sheet.name and sheet not in wanted]:
        log.warning(
            "%s: passed over the sheets %s, with no `class` and `description`", sheets[0].path, names.listed(others)
        )
    for sheet in wanted:
        if rows := list(sheet.rows()):
            yield from of_table(_table(sheet, rows), known)


def of_table(table: Table, known: Collection[str]) -> Iterator[Note]:
    """Yield a note for each row. `known` are the keys of the names that other inputs give."""
    if not table.rows:
        return
    worded = [at for at in range(len(table.header)) if not table.is_numeric(at) and not table.is_rank(at)]
    described = sorted(table.columns(headings.DESCRIPTION))
    named = table.class_columns(headings.CLASS)
    name = _class_column(table, named, [at for at in worded if at not in described], known)
    aliases = [at for at in table.columns(("name", *headings.SPECIES, *headings.TERMS)) if at != name and at in worded]
    others = [at for at in worded if at not in (name, *aliases, *described, *named)]
    others = [at for at in others if not _NO_TEXT.fullmatch(table.headings[at])]
    if described and others:
        log.info("%s: the notes are taken from %s, not from %s", table.path, *map(table.titles, (described, others)))
    for line, cells in table.rows:
        text = "\n".join(filter(None, (cells[at] for at in described or others))).replace(LIST_BREAK, "\n")
        if own := " ".join(cells[name].split()):
            terms = [*([] if _IDENTIFIER.fullmatch(own) else [own]), *filter(None, (cells[at] for at in aliases))]
            yield Note(listed_class(own, ", ".join(terms).replace(LIST_BREAK, ", ") if aliases else ""), text)
        elif text:
            raise AttrtoolError(f"{table.path}, line {line}: a description with no class; fill in the empty cell")


def _class_column(table: Table, named: list[int], worded: list[int], known: Collection[str]) -> int:
    """Return the column that holds most `known` names, or is headed `class`, or tells the rows apart."""
    if not named and len(table.header) == 2 and table.is_filled(0):
        return 1 if table.headings[0] in headings.DESCRIPTION else 0
    if not (candidates := named or worded[:1]):
        raise AttrtoolError(f"{table.path}: no column names the classes; head one `class`")

    def merit(at: int) -> tuple[int, bool, bool]:
        distinct = set(table.cells(at)) - {""}
        is_plain = table.headings[at] == "class" and not table.columns(headings.SPECIES) and not table.is_numeric(at)
        return len(set(map(names.key, distinct)).intersection(known)), is_plain, len(distinct) == len(table.rows)

    return max(candidates, key=merit)


def _table(sheet: Sheet, rows: list[Row]) -> Table:
    """Find the header, and give the last column back the commas that were typed in it without quotes."""
    header: list[str] = []
    start = find_header(rows, headings.CLASS, headings.DESCRIPTION)
    is_known = start is not None
    if start is None:
        start = next((at for at, row in enumerate(rows) if sum(map(bool, row.cells)) > 1), 0)
    if is_known or _is_header(rows[start], rows[start + 1 :]):
        header = rows[start].cells[: rows[start].extent]
        log.log(logging.DEBUG if is_known else logging.INFO, "%s: line %d is the header", sheet.path, rows[start].line)
    body = [row for row in rows[start:] if row.cells[: row.extent] != header]
    last = len(header) - 1 if header else 1 + all(row.cells[0].isdecimal() and row.extent > 2 for row in body)
    glue = "\n" if sheet.delimiter == "\t" else f"{sheet.delimiter} "
    for row in body:
        if row.extent > last + 1:
            if len(header) > 2 and column(header[-1:], headings.DESCRIPTION) is None:
                raise AttrtoolError(f"{sheet.path}, line {row.line}: more cells than the header; quote the description")
            row.cells[last:] = [glue.join(filter(None, row.cells[last:]))]
    return Table.of(sheet.path, header, body)


def _is_header(top: Row, below: list[Row]) -> bool:
    """Return whether a first row has headings of other words than ours: terse cells above far longer ones."""
    if not below or any(len(cell.split()) > 3 or cell.endswith(".") for cell in top.cells):
        return False
    is_short = 2 * max(map(len, top.cells)) < median(max(map(len, row.cells)) for row in below)
    return is_short or column(top.cells, (*headings.CLASS, *headings.DESCRIPTION)) is not None
