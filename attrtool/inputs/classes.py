"""Lists of classes, or of attributes: a name a line, numbered lines, synsets, CSV or JSON."""

import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from attrtool import files, limits, names
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds, class_json, headings, kinds
from attrtool.inputs.delimited import Row, Sheet, column, find_header, heading, is_workbook, unfenced
from attrtool.inputs.records import Table

log = logging.getLogger(__name__)

_SYNSET_ID = re.compile(r"n\d{8}")
_SYNSET = re.compile(r"(n\d{8})(?:[\s:]+(.*))?", re.DOTALL)
_ALSO_CLASSES = ("label", "labels", "art")  # headings that are also things to photograph
_NUMBER = re.compile(r"[0-9]{1,18}")
_NUMBERED = re.compile(r"([0-9]{1,18})[.):]?\s+(.+)", re.DOTALL)


@dataclass
class ListedClass:
    """A class's name, the terms to search for it by, and its definition if the list has one."""

    name: str
    terms: list[str] = field(default_factory=list)
    gloss: str = ""
    number: int | None = field(default=None, compare=False)  # what a numbered list calls it


def read_classes(path: Path, known: Iterable[str] = ()) -> list[ListedClass]:
    """Return the classes of a list, in its order. An empty list is an error.

    `known` are the classes that other inputs give. They tell whether a first line such as `label` is a header.
    """
    found: dict[str, ListedClass] = {}
    repeated = []
    for entry in _entries(path, set(map(names.key, known))):
        earlier = found.setdefault(unicodedata.normalize("NFC", entry.name), entry)
        if (earlier.terms, earlier.gloss) != (entry.terms, entry.gloss):
            raise AttrtoolError(f"{path}: two different classes are named {entry.name!r}; rename one")
        if earlier is not entry:
            repeated.append(entry.name)
        bounds.check_classes(len(found), path)
    if not found:
        raise AttrtoolError(f"{path}: lists no class; write one name a line, or leave the list out")
    if repeated:
        log.warning("%s: listed more than once, and taken as one class: %s", path, names.listed(repeated))
    return list(found.values())


def read_names(path: Path | None, known: Iterable[str] = ()) -> list[str]:
    """Return only the names of a list, such as --unseen. No list gives no names."""
    return [entry.name for entry in read_classes(path, known)] if path else []


def _entries(path: Path, known: Collection[str]) -> Iterator[ListedClass]:
    if is_workbook(path):
        return _from_text(Sheet.read(path), known)
    bounds.check_size(path, limits.NOTES_BYTES, "a list of classes")
    text = unfenced(files.read_text(path))
    # Before parsing, so that a huge file is refused at once. JSON and blank rows spend several lines on a class.
    if text.count("\n") > 20 * limits.CLASSES:
        raise AttrtoolError(f"{path}: too many lines for a list; the limit is {limits.CLASSES:,} classes")
    if path.suffix.lower() == ".json" or class_json.STARTS.match(text):
        return (listed_class(*listed) for listed in class_json.read(path, text))
    return _from_text(Sheet.of(path, text), known)


def listed_class(name: str, terms: str = "", gloss: str = "", number: int | None = None) -> ListedClass:
    """Return a class whose terms are those given, or else its name as prose would write it."""
    if synset := _SYNSET.fullmatch(name):
        name, terms = synset[1], terms or synset[2] or ""
    searched = [names.readable(term) for term in re.split(r"[,;|]\s*" if terms else r",\s+", terms or name)]
    return ListedClass(name, list(dict.fromkeys(filter(None, searched))) or [name], " ".join(gloss.split()), number)


def _from_text(sheet: Sheet, known: Collection[str]) -> Iterator[ListedClass]:
    sheet.lines = ["" if line.startswith("# ") else line for line in sheet.lines]
    rows = _rows(sheet)
    at = _header(rows)
    if at is not None and rows[at].extent > 1:
        return _from_columns(sheet, rows[at], rows[at + 1 :])
    if at is not None and _is_class(sheet, rows[at].cells[0], known):
        at = None
    if _is_prose(sheet, rows):
        sheet = replace(sheet, delimiter="\t")
        rows = _rows(sheet)
    if at is not None:
        log.info("%s: taking line %d, %r, as a header", sheet.path, rows[at].line, rows[at].cells[0])
    return _from_cells(sheet, rows if at is None else rows[at + 1 :])


def _rows(sheet: Sheet) -> list[Row]:
    rows = []
    for row in sheet.rows():
        rows.append(row)
        if len(rows) > 2 * limits.CLASSES:
            bounds.check_classes(len(rows), sheet.path)
    return rows


def _header(rows: list[Row]) -> int | None:
    """Return the header's place. A class may well be called `label`, so it must also stand where a header would."""
    at = find_header(rows, headings.NAME)
    if at is None or any(_is_identifier(cell) for cell in rows[at].cells):
        return None
    if at == 0 or all(above.extent < rows[at].extent for above in rows[:at]):
        return at
    set_apart = rows[at].line > rows[at - 1].line + 1
    return at if set_apart and (rows[at].extent > 1 or heading(rows[at].cells[0]) == "class") else None


def _is_class(sheet: Sheet, cell: str, known: Collection[str]) -> bool:
    """Return whether the heading of a single column is a class's name after all."""
    if known:
        return names.key(cell) in known
    is_table = kinds.ending(sheet.path) in (*kinds.DELIMITED, *kinds.SPREADSHEETS)
    return heading(cell) in _ALSO_CLASSES and not is_table


def _is_identifier(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _SYNSET_ID.fullmatch(cell))


def _is_prose(sheet: Sheet, rows: list[Row]) -> bool:
    """Return whether the commas belong to the names, as in `tench, Tinca tinca`."""
    split = [row for row in rows if row.extent > 1]
    if sheet.delimiter == "\t" or any(_is_identifier(row.cells[0]) for row in split):
        return False
    if any(_SYNSET.fullmatch(row.cells[0]) for row in split) or any("\t" in row.cells[0] for row in rows):
        return True
    spaced = (sheet.lines[row.line - 1].partition(sheet.delimiter)[2].startswith(" ") for row in split)
    return bool(split) and sheet.path.suffix.lower() != ".csv" and all(spaced)


def _from_columns(sheet: Sheet, header: Row, rows: list[Row]) -> Iterator[ListedClass]:
    table, width = Table.of(sheet.path, header.cells, rows), len(header.cells)
    named = [at for name in headings.NAME if (at := column(header.cells, [name])) is not None]
    named = [at for at in named if not table.is_rank(at)] or named
    counted = [at for at in range(width) if all(map(_NUMBER.fullmatch, table.cells(at)))]
    synsets = [at for at in range(width) if rows and all(map(_SYNSET_ID.fullmatch, table.cells(at)))]
    name, *others = dict.fromkeys([*synsets, *(at for at in named if at not in counted)] or named)
    terms, gloss = column(header.cells, headings.TERMS), column(header.cells, headings.GLOSS)
    if terms is None and synsets and others:
        terms = others[0]
    number = counted[0] if counted and heading(header.cells[counted[0]]) in ("id", "index", "class id") else None
    for row in table.rows:
        cells = row.cells
        if row.extent > width:
            if width - 1 not in (terms, gloss):
                raise AttrtoolError(f"{sheet.path}, line {row.line}: more cells than the header; quote the name")
            cells[width - 1] = f"{sheet.delimiter} ".join(filter(None, cells[width - 1 :]))
        if not cells[name]:
            raise AttrtoolError(f"{sheet.path}, line {row.line}: the column {header.cells[name]!r} is empty")
        its_terms, its_gloss, its_number = ("" if at is None else cells[at] for at in (terms, gloss, number))
        yield listed_class(cells[name], its_terms, its_gloss, int(its_number) if its_number else None)


def _from_cells(sheet: Sheet, rows: list[Row]) -> Iterator[ListedClass]:
    """Read rows with no header: perhaps a number, the name, a synset's terms, and perhaps a gloss."""
    table = [[cell for cell in row.cells if cell] for row in rows]
    if all(cells[0][:2] in ("- ", "* ", "\N{BULLET} ") for cells in table):
        table = [[cells[0][2:].strip(), *cells[1:]] for cells in table]
    numbered = [_without_number(cells) for cells in table]
    if len(rows) > 2 and numbered[0][0] is None and all(number is not None for number, _ in numbered[1:]):
        log.info("%s: taking line %d, which has no number, as a header", sheet.path, rows[0].line)
        rows, table, numbered = rows[1:], table[1:], numbered[1:]
    if len({number for number, _ in numbered} - {None}) < len(numbered):
        numbered = [(None, cells) for cells in table]
    for row, (number, (name, *rest)) in zip(rows, numbered, strict=True):
        rest = [cell for cell in rest if not _NUMBER.fullmatch(cell)]
        if _SYNSET_ID.fullmatch(name):
            terms, *rest = [", ".join(rest)] if sheet.delimiter == "," or not rest else rest
            yield listed_class(name, terms, " ".join(rest), number)
        elif len(rest) > 1 or (rest and (_NUMBER.fullmatch(name) or (len(rows) == 1 and sheet.delimiter != "\t"))):
            raise AttrtoolError(
                f"{sheet.path}, line {row.line}: several cells, and no header says which is the name; "
                "give one name a line, or add a header such as class,gloss"
            )
        else:
            yield listed_class(name, "", "".join(rest), number)


def _without_number(cells: list[str]) -> tuple[int | None, list[str]]:
    if len(cells) > 1 and _NUMBER.fullmatch(cells[0]):
        return int(cells[0]), cells[1:]
    match = _NUMBERED.fullmatch(cells[0])
    return (int(match[1]), [match[2], *cells[1:]]) if match else (None, cells)
