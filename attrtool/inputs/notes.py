"""The notes on all classes in one file: a table, JSON, a document with a heading a class, or a list of bare names."""

import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from attrtool import limits, names
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds, class_json, documents, headings, kinds, note_tables, sections
from attrtool.inputs.classes import ListedClass, listed_class, read_classes
from attrtool.inputs.delimited import Sheet, column
from attrtool.inputs.note_tables import Note
from attrtool.inputs.records import Table, cell_text, decode_json

log = logging.getLogger(__name__)

WHAT_IS_READ = "notes are read from CSV, .xlsx, .ods, JSON, Markdown, .docx, PDF, RTF and plain text"
_FORMATTED = (".docx", ".pdf", ".rtf")
_NAME_WORDS = 8
_BRIEF_NOTE = 1000  # characters. A longer note on one class surely names it
_SENTENCE = re.compile(r"[!?\u3002]|\w{4}\.\s*$")
_COLLECTION = re.compile(r"\b(notes?|descriptions?|articles?|guide|classes|species|document|untitled)\b")
_LISTS = ("classes", "categories", "species")
_CONTAINERS = (*_LISTS, "descriptions", "notes", "data", "items")


def read_notes(path: Path, known: Sequence[str] = ()) -> list[Note]:
    """Return a note a class, sorted by name. What a file says of one class in several places is joined.

    `known` are the names that other inputs give. They decide which column or level of heading names the classes.
    """
    found: dict[str, tuple[ListedClass, list[str]]] = {}
    for entry, text in _read(path, set(map(names.key, known))):
        found.setdefault(unicodedata.normalize("NFC", entry.name), (entry, []))[1].append(
            documents.without_markup(text)
        )
        bounds.check_classes(len(found), path)
    if not found:
        raise AttrtoolError(f"{path}: holds no class; give a row or a heading to each")
    return [
        Note(entry, "\n".join(dict.fromkeys(filter(None, texts))))
        for entry, texts in map(found.__getitem__, sorted(found))
    ]


def _read(path: Path, known: Collection[str]) -> Iterable[Note]:
    ending = kinds.ending(path)
    if ending not in (*kinds.DOCUMENTS, *kinds.SPREADSHEETS):
        kind = ending if ending in kinds.UNREAD_DOCUMENTS else kinds.ending_by_content(path)
        if kind:
            raise AttrtoolError(f"{path}: {kinds.describe(kind)}, which isn't read as notes; {WHAT_IS_READ}")
    if ending not in (*kinds.SPREADSHEETS, *_FORMATTED):
        bounds.check_size(path, limits.NOTES_BYTES, "a file of notes")
    if ending in (*kinds.DELIMITED, *kinds.SPREADSHEETS):
        sheets = Sheet.read_all(path)
        is_list = all(sum(map(bool, row.cells)) == 1 for sheet in sheets for row in sheet.rows())
        return _listed(path, known) if is_list else note_tables.of_sheets(sheets, known)
    text = documents.read_document(path)
    if ending in (".json", *kinds.JSON_LINES) or class_json.STARTS.match(text):
        return _of_json(path, decode_json(path, text), known)
    return _of_document(path, text, known)


def _listed(path: Path, known: Collection[str]) -> list[Note]:
    return [Note(entry, entry.gloss) for entry in read_classes(path, known)]


def _of_document(path: Path, text: str, known: Collection[str]) -> Iterable[Note]:
    if names.key(path.stem) in known and sum(names.key(line.strip("#*: ")) in known for line in text.split("\n")) < 2:
        return [Note(listed_class(path.stem), text)]
    is_plain = kinds.ending(path) not in _FORMATTED
    tables = [Sheet.of_cells(path, rows) for rows in sections.tables(text) if len(rows[0]) > 1]
    for sheets in (tables, [Sheet.of(path, text)] if is_plain else []):
        if any(map(note_tables.is_headed, sheets)):
            return note_tables.of_sheets(sheets, known)
    lines = [line for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    if is_plain and lines and all(re.match(r"n\d{8}\b|\s*\d+\t[^\t]*$", line) for line in lines):
        return _listed(path, known)
    if found := sections.split(path, text, known):
        return [Note(listed_class(title), body) for title, body in found]
    if tables:
        return note_tables.of_sheets(tables, known)
    if lines and all(len(line.split()) <= _NAME_WORDS and not _SENTENCE.search(line) for line in lines):
        return _listed(path, known) if is_plain else [Note(listed_class(line.strip("* ")), "") for line in lines]
    return _on_one_class(path, text) if text.strip() else []


def _on_one_class(path: Path, text: str) -> list[Note]:
    """Take a document that is not divided as the note on the class that its title or its file names."""
    title = re.match(r"\s*#+ (.+)", text)
    name = title[1].strip() if title and names.key(title[1]) != names.key(path.stem) else path.stem
    is_unrelated = len(text) > _BRIEF_NOTE and not re.search(rf"\b{re.escape(names.key(name))}s?\b", names.key(text))
    if _COLLECTION.search(names.key(name)) or is_unrelated:
        raise AttrtoolError(
            f"{path}: no headings that name classes; put a heading above each class's text, "
            "or keep a file a class and give their folder"
        )
    log.warning("%s: no headings that name classes, so it is taken as the note on %r", path, name)
    return [Note(listed_class(name), text)]


def _of_json(path: Path, document: Any, known: Collection[str]) -> Iterable[Note]:
    if isinstance(document, dict):
        document = next((value for key, value in document.items() if _holds_classes(key, value)), document)
    if isinstance(document, dict) and _is_one_note(document):
        document = [document]
    if isinstance(document, list) and document and all(isinstance(one, dict) for one in document):
        return note_tables.of_table(Table.of_objects(path, document), known)
    if not isinstance(document, dict) or class_json.numbers_its_classes(document):
        return _listed(path, known)
    return [Note(listed_class(name.strip()), _description(value)) for name, value in document.items() if name.strip()]


def _holds_classes(key: str, value: Any) -> bool:
    if isinstance(value, list):
        return key in (_CONTAINERS if all(isinstance(one, dict) for one in value) else _LISTS)
    return isinstance(value, dict) and key in _CONTAINERS


def _is_one_note(mapping: dict[str, Any]) -> bool:
    return all(column(list(mapping), known) is not None for known in (headings.CLASS, headings.DESCRIPTION))


def _description(value: Any) -> str:
    """Return the text of a string, of a list of phrases, or of an object's descriptive keys."""
    if isinstance(value, dict):
        described = [one for key, one in value.items() if column([key], headings.DESCRIPTION) is not None]
        value = described or [one for one in value.values() if not isinstance(one, int | float)]
    return "\n".join(filter(None, map(_description, value))) if isinstance(value, list) else cell_text(value)
