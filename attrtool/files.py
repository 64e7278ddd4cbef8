"""Reading text, writing atomically, and digests of inputs."""

import hashlib
import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from attrtool import limits
from attrtool.errors import AttrtoolError

STANDARD_STREAM = Path("-")


@cache
def _standard_input() -> bytes:
    # Cached because both the digest and the reader need it, and a pipe can be read only once.
    return _read_stream(sys.stdin.buffer, STANDARD_STREAM)


def _read_stream(stream: BinaryIO, path: Path) -> bytes:
    data = bytearray()
    while piece := stream.read(2**20):
        data += piece
        _check_size(len(data), path)
    return bytes(data)


def _check_size(size: int, path: Path) -> None:
    if size > limits.TEXT_FILE_BYTES:
        raise AttrtoolError(f"{path}: larger than the limit of {limits.TEXT_FILE_BYTES:,} bytes for a text file")


def _read_bytes(path: Path) -> bytes:
    if path == STANDARD_STREAM:
        return _standard_input()
    _check_size(path.stat().st_size, path)
    with path.open("rb") as file:
        return file.read() if path.is_file() else _read_stream(file, path)


def read_text(path: Path) -> str:
    """Return the text of a file, or of standard input for `-`: UTF-8, UTF-16 with its mark, or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    data = _read_bytes(path)
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup if data else ""
    if text is None or "\0" in text:
        raise AttrtoolError(f"{path}: not a text file; save it as UTF-8")
    # Files that were joined end to end keep their marks.
    return text.replace("\N{BYTE ORDER MARK}", "").replace("\r\n", "\n").replace("\r", "\n")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, which takes the target's place once the block has ended well."""
    final = target.resolve()
    partial = final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(final)
    except OSError as error:
        if error.filename not in (None, str(partial)):
            raise
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise AttrtoolError(f"{target}: could not be written ({cause}); any earlier file is unchanged") from error
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(target: Path) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `target` atomically, or standard output for `-`."""
    if target == STANDARD_STREAM:
        yield sys.stdout.buffer
        return
    with replacing(target) as partial, partial.open("wb") as stream:
        yield stream


def digest(path: Path) -> str:
    """Return the SHA-256 of a file's bytes, or of the names, sizes and modification times below a folder."""
    if path == STANDARD_STREAM:
        return hashlib.sha256(_standard_input()).hexdigest()
    if path.is_dir():
        return hashlib.sha256(repr(list(_listing(path))).encode()).hexdigest()
    if not path.is_file():
        return f"stream-{secrets.token_hex(8)}"  # reading a pipe here would leave nothing for the stage
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listing(folder: Path) -> Iterator[tuple[str, int, int] | str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_file():
            status = entry.stat()
            yield entry.name, status.st_size, status.st_mtime_ns
        elif entry.is_dir() and not folder.resolve().is_relative_to(Path(entry).resolve()):
            yield entry.name
            yield from _listing(Path(entry))
            yield ".."
