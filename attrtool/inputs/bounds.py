"""Refusing input that is past a limit."""

import zipfile
from contextlib import suppress
from pathlib import Path

from attrtool import limits
from attrtool.errors import AttrtoolError
from attrtool.inputs import kinds

_TEXT_PARTS = (".xml", ".rels", ".bin")


def check_classes(count: int, source: Path | str) -> None:
    """Refuse a file with too many classes."""
    if count > limits.CLASSES:
        raise AttrtoolError(f"{source}: more than the limit of {limits.CLASSES:,} classes")


def check_unpacked(size: int, path: Path) -> None:
    """Refuse a file of arrays that says it would unpack to too many bytes."""
    if size > limits.ARRAY_BYTES:
        raise AttrtoolError(f"{path}: unpacks to {size:,} bytes, past the limit of {limits.ARRAY_BYTES:,}; split it")
    if size > max(limits.SMALL_ARRAY_BYTES, limits.ARRAY_EXPANSION * path.stat().st_size):
        raise AttrtoolError(
            f"{path}: unpacks to {size:,} bytes, past the limit of {limits.ARRAY_EXPANSION} times its own size; "
            "if it is sound, save it without compression"
        )


def check_size(path: Path, most: int, what: str) -> None:
    """Refuse a file of more than `most` bytes, before it is read."""
    if path.is_file() and path.stat().st_size > most:
        raise AttrtoolError(f"{path}: past the limit of {most:,} bytes for {what}")


def check_text(path: Path) -> None:
    """Refuse a table or a text that is too large. Arrays and dumps have no such limit."""
    if kinds.ending(path) in (*kinds.DELIMITED, ".txt", ".md"):
        check_size(path, limits.TEXT_FILE_BYTES, "a text file")


def check_document(path: Path, most_unpacked: int) -> None:
    """Refuse a document that is too large, or whose text would unpack to more than `most_unpacked` bytes."""
    check_size(path, limits.DOCUMENT_BYTES, "a document")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist() if kinds.ending(part.filename) in _TEXT_PARTS)
        if size > most_unpacked:
            raise AttrtoolError(f"{path}: unpacks to {size:,} bytes, past the limit of {most_unpacked:,}; split it")
