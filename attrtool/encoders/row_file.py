"""Extracted rows in a growing file, so that they need no memory and outlive the process."""

import json
import os
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np

from attrtool import files
from attrtool.arrays import Array, Indices, Matrix
from attrtool.encoders import checkpoints
from attrtool.errors import AttrtoolError
from attrtool.rows import Rows, blocks


class RowFile(Rows):
    """Records of a file's digest and its features. A checkpoint is that file and a note of how much of it is safe."""

    def __init__(self, checkpoint: Path | None, key: str) -> None:
        """Open the checkpoint if it was made for the same `key`, or start afresh."""
        self.checkpoint, self.key = checkpoint, key
        self.shape, self.dtype = (0, 0), np.dtype(np.float32)
        self.skipped: dict[int, str] = {}
        path = checkpoints.part(checkpoint, "rows")
        self._folder = path.parent if path else Path(tempfile.gettempdir())
        self._file: IO[bytes] = path.open("a+b", buffering=0) if path else tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        note = _read_note(checkpoint)
        if note.get("key") == key and note["bytes"] <= os.fstat(self._file.fileno()).st_size:
            self.shape, self.skipped = (note["rows"], note["width"]), dict(note["skipped"])
        self._file.truncate(self._bytes)

    @property
    def _record(self) -> np.dtype[np.void]:
        return np.dtype([("digest", "<u8"), ("values", "<f4", (self.shape[1],))])

    @property
    def _bytes(self) -> int:
        return len(self) * self._record.itemsize

    @property
    def done(self) -> int:
        """How many images have been dealt with, readable or not."""
        return len(self) + len(self.skipped)

    def append(self, digests: Indices, values: Matrix, failures: dict[int, str]) -> None:
        self.shape = (len(self), values.shape[1])
        records = np.empty(len(values), self._record)
        records["digest"], records["values"] = digests, values
        unwritten = memoryview(records.tobytes())
        with self._writing():
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        self.shape = (len(self) + len(values), values.shape[1])
        self.skipped |= failures

    def commit(self) -> None:
        """Make all that was appended survive a crash."""
        if not self.checkpoint:
            return
        with self._writing():
            os.fsync(self._file.fileno())
        note = {"key": self.key, "rows": len(self), "width": self.shape[1], "bytes": self._bytes}
        with files.replacing(self.checkpoint) as partial:
            partial.write_text(json.dumps(note | {"skipped": list(self.skipped.items())}))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise AttrtoolError(
                f"{self._folder}: features could not be written ({error.strerror}); make room and run the command again"
            ) from error

    def _read(self, field: str, rows: slice | Indices) -> Array:
        # Mapped anew each time, so that the pages already read don't stay in this process's memory.
        records = np.memmap(self._file, self._record, "r", shape=len(self)) if len(self) else np.empty(0, self._record)
        return np.array(records[field][rows])

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        return self._read("values", rows)

    def digests(self) -> Indices:
        return np.concatenate([np.empty(0, np.uint64), *(self._read("digest", block) for block in blocks(self))])


class Columns(Rows):
    """Consecutive columns of another matrix."""

    def __init__(self, source: Rows, start: int, width: int) -> None:
        self.source, self.start, self.shape, self.dtype = source, start, (len(source), width), source.dtype

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        return self.source[rows][:, self.start : self.start + self.shape[1]]


def _read_note(checkpoint: Path | None) -> dict[str, Any]:
    try:
        return dict(json.loads(checkpoint.read_bytes())) if checkpoint else {}
    except (OSError, ValueError):
        return {}
