"""Reading text, writing atomically, and digests of inputs."""

import codecs
import hashlib
import io
import logging
import os
import re
import secrets
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import BinaryIO, TypeVar

import msgspec

from attrtool import limits
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)
T = TypeVar("T")

STANDARD_STREAM = Path("-")
_CODE_PAGES = "cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 cp932 cp949 gb18030 big5".split()

# No stage reads these from a folder. They are results, scripts and logs, which people keep beside their inputs.
_NEVER_READ = (".h5", ".json", ".html", ".log", ".out", ".sh", "predictions.csv", "labels.csv")
_SMALL_BYTES = 2**16
_ABANDONED_SECONDS = 24 * 3600
_SLOW_TO_DIGEST_BYTES = 16 * 2**20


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
    """Return the text of a file, or of standard input for `-`: UTF-8, UTF-16 with its mark, or a Windows code page."""
    data = _read_bytes(path)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = data.decode(_older_encoding(data, path), errors="replace")
    if "\0" in text:
        raise AttrtoolError(f"{path}: not a text file; save it as UTF-8")
    # Files that were joined end to end keep their marks.
    return text.replace("\N{BYTE ORDER MARK}", "").replace("\r\n", "\n").replace("\r", "\n")


def _older_encoding(data: bytes, path: Path) -> str:
    import chardet

    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    sample = b"\n".join(islice((line for line in data.splitlines() if not line.isascii()), 1000))
    guess = chardet.detect(sample, include_encodings=_CODE_PAGES)
    # A stray accent or quote says too little of a language, whereas Western text never has four in a row.
    if guess["encoding"] in (None, "Windows-1252") or (
        guess["confidence"] < 0.05 and not re.search(rb"[\x80-\xff]{4}", sample)
    ):
        return "windows-1252"
    log.info("%s: read as %s; if its letters come out wrong, save it as UTF-8", path, guess["encoding"])
    return str(guess["encoding"])


def read_note(path: Path, kind: type[T], way_out: str = "remove it, or choose another work folder") -> T:
    """Return a JSON file that attrtool keeps for itself as a dataclass, which is empty if there is no such file."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=kind) if path.is_file() else kind()
    except msgspec.MsgspecError as error:
        raise AttrtoolError(f"{path}: truncated or damaged; {way_out}") from error


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a hidden path beside `target`, which takes the target's place once the block has ended well."""
    final = target.resolve()
    partial = final.with_name(f".{final.name[:50]}.{_host()}-{os.getpid()}-{secrets.token_hex(4)}.partial")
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


def _host() -> str:
    return f"{zlib.crc32(os.fsencode(os.uname().nodename)):08x}"


def remove_abandoned(target: Path) -> None:
    """Remove what killed processes left of their attempts to write `target`. A live writer's file stays."""
    final = target.resolve()
    pattern = re.compile(rf"\.{re.escape(final.name[:50])}\.([0-9a-f]{{8}})-(\d{{1,9}})-[0-9a-f]{{8}}\.partial")
    with suppress(OSError):  # tidying must never stop the work
        for found in filter(None, (pattern.fullmatch(entry.name) for entry in os.scandir(final.parent))):
            partial = final.with_name(found[0])
            has_ended = found[1] == _host() and not _is_running(int(found[2]))
            if has_ended or time.time() - partial.stat().st_mtime > _ABANDONED_SECONDS:
                partial.unlink()


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


@contextmanager
def writing(target: Path) -> Iterator[BinaryIO]:
    """Yield a stream that replaces `target` atomically, or standard output for `-`."""
    if target == STANDARD_STREAM:
        # Under PYTHONUNBUFFERED the stream is raw, and may write only a part of its data without an error.
        is_raw = isinstance(sys.stdout.buffer, io.RawIOBase)
        with open(sys.stdout.fileno(), "wb", closefd=False) if is_raw else nullcontext(sys.stdout.buffer) as stream:
            yield stream
            stream.flush()
        return
    with replacing(target) as partial, partial.open("wb") as stream:
        yield stream


def cache_folder() -> Path:
    """Return the folder of the caches: those of fetched articles, and that of encoded photos and texts."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "attrtool"
    return Path(os.environ.get("ATTRTOOL_CACHE") or usual).expanduser()


def digest(path: Path) -> str:
    """Return the SHA-256 of a file's bytes, or of the names and the states of the files below a folder."""
    if path == STANDARD_STREAM:
        return hashlib.sha256(_standard_input()).hexdigest()
    if path.is_dir():
        return hashlib.sha256(repr(list(_listing(path))).encode()).hexdigest()
    if not path.is_file():
        return f"stream-{secrets.token_hex(8)}"  # reading a pipe here would leave nothing for the stage
    status = path.stat()
    # Several stages of one run read the same large file.
    of_bytes = _digest_of_bytes if status.st_size > _SLOW_TO_DIGEST_BYTES else _digest_of_bytes.__wrapped__
    return of_bytes(path.resolve(), (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@cache
def _digest_of_bytes(path: Path, version: tuple[int, ...]) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _listing(folder: Path, prefix: str = "", above: tuple[Path, ...] = ()) -> Iterator[tuple[str, object]]:
    real = folder.resolve()
    if any(parent.is_relative_to(real) for parent in above):
        return  # a link that leads back up
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.startswith("."):
            continue
        if entry.is_dir():
            yield from _listing(Path(entry), f"{prefix}{entry.name}/", (*above, real))
        elif entry.is_file() and not entry.name.endswith(_NEVER_READ):
            status = entry.stat()
            # A program can put a file's modification time back, but not its change time.
            state = status.st_size, status.st_mtime_ns, status.st_ctime_ns
            yield prefix + entry.name, digest(Path(entry)) if status.st_size <= _SMALL_BYTES else state
