"""What encoders have made, kept by content for all commands, in one SQLite file.

SQLite's locks let processes share it, and end with a process that is killed. It keeps a rollback journal, since the
write-ahead log does not work on NFS. A record carries a checksum, so a damaged one is only computed again.
"""

import hashlib
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

import numpy as np

from attrtool import files, progress
from attrtool.arrays import Array, Indices, spans
from attrtool.errors import AttrtoolError

SECONDS_BETWEEN_WRITES = 5.0
_MOST_UNWRITTEN_BYTES = 2**23
_USUAL_GIGABYTES = "10"
_KEYS_A_QUERY = 900
_SECONDS_TO_WAIT = 120
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS records (age INTEGER PRIMARY KEY, key BLOB UNIQUE, checksum INTEGER, content BLOB);
"""


def path() -> Path:
    """Return the cache's file."""
    return files.cache_folder() / "encoded.sqlite"


def limit() -> float:
    """Return the bytes that the cache is cut back to after each job."""
    stated = os.environ.get("ATTRTOOL_CACHE_GB") or _USUAL_GIGABYTES
    if not stated.replace(".", "", 1).isdecimal():
        raise AttrtoolError(f"ATTRTOOL_CACHE_GB is {stated!r}; set it to a number of gigabytes, such as 10")
    return float(stated) * 1e9


def clear() -> None:
    """Remove all that was encoded."""
    for suffix in ("", "-journal"):
        Path(f"{path()}{suffix}").unlink(missing_ok=True)


def digest(content: object) -> int:
    """Return 64 bits that stand for a text, or for a tuple of texts and numbers."""
    return int.from_bytes(hashlib.sha256(ascii(content).encode()).digest()[:8])


class Table:
    """The rows that one encoder has made, by the digest of what it was given. `settings` are all that decides a row.

    Rows are added inside a `with` block. They are written every few seconds, and however the block ends.
    """

    def __init__(self, *settings: object, dtype: type = np.float32) -> None:
        self._prefix, self._dtype, self._limit = digest(settings).to_bytes(8), dtype, limit()
        self._unwritten: list[tuple[bytes, int, bytes]] = []
        self._written_at, self._has_grown = time.monotonic(), False

    def _keys(self, digests: Indices) -> list[bytes]:
        return [self._prefix + one.to_bytes(8) for one in digests.tolist()]

    def find(self, digests: Indices) -> Iterator[tuple[Indices, Array]]:
        """Yield, in blocks, the places of those distinct digests that have a row, and their rows."""
        for span in spans(len(digests), _KEYS_A_QUERY):
            keys, found = self._keys(digests[span]), {}
            query = f"SELECT key, checksum, content FROM records WHERE key IN ({','.join('?' * len(keys))})"
            with _transaction() as database:
                records = database.execute(query, keys)
                found = {key: row for key, checksum, row in records if zlib.crc32(key + row) == checksum}
            if places := [place for place, key in enumerate(keys) if key in found]:
                rows: Array = np.frombuffer(b"".join(found[keys[place]] for place in places), self._dtype)
                yield span.start + np.array(places), rows.reshape(len(places), -1)

    def add(self, digests: Indices, rows: Array) -> None:
        for key, row in zip(self._keys(digests), rows.astype(self._dtype), strict=True):
            self._unwritten.append((key, zlib.crc32(key + row.tobytes()), row.tobytes()))
        waiting = len(self._unwritten) * rows.shape[1] * rows.itemsize
        if waiting > _MOST_UNWRITTEN_BYTES or time.monotonic() - self._written_at >= SECONDS_BETWEEN_WRITES:
            self._write()

    def _write(self) -> None:
        if self._unwritten:
            with _transaction() as database:
                database.executemany("REPLACE INTO records (key, checksum, content) VALUES (?, ?, ?)", self._unwritten)
                self._has_grown = True
        self._unwritten, self._written_at = [], time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._write()
        if self._has_grown and not failure:  # a job that was stopped needs all its rows to resume
            _drop_oldest(self._limit)


def _drop_oldest(most_bytes: float) -> None:
    with _transaction() as database:
        while (size := path().stat().st_size) > most_bytes:
            count = database.execute("SELECT count(*) FROM records").fetchone()[0]
            if not count:
                return
            oldest = "SELECT age FROM records ORDER BY age LIMIT ?"
            excess = 1 + int(count * (1 - 0.9 * most_bytes / size))
            database.execute(f"DELETE FROM records WHERE age IN ({oldest})", [excess])
            database.commit()


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    """Yield the database. Work goes on without a cache that can't be used, since it holds nothing of its own."""
    try:
        database = _open()
    except (OSError, sqlite3.Error) as error:
        _report(path(), error)
        database = sqlite3.connect(":memory:")
        database.executescript(_SCHEMA)
    try:
        with closing(database), database:
            yield database
    except (OSError, sqlite3.Error) as error:
        _report(path(), error)


def _open() -> sqlite3.Connection:
    # Opened anew for each transaction: only then does NFS promise to show what other machines have written.
    path().parent.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(path(), timeout=_SECONDS_TO_WAIT)
    if not database.execute("SELECT 1 FROM sqlite_master").fetchall():
        database.executescript(_SCHEMA)
    return database


def _report(file: Path, error: Exception) -> None:
    if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
        clear()
        progress.warn_once(f"{file} was damaged, and starts afresh")
    else:
        cause = getattr(error, "strerror", None) or error
        progress.warn_once(
            f"{file} can't be used ({cause}), so work is neither kept nor resumed; set ATTRTOOL_CACHE elsewhere"
        )
