"""A matrix in a temporary file, so that extracted features need no memory."""

import os
import tempfile
import weakref
from pathlib import Path

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.errors import AttrtoolError
from attrtool.rows import Rows


class RowFile(Rows):
    """Rows of float32 that are written in any order. The first ones set the width."""

    def __init__(self, count: int, folder: Path | None) -> None:
        self.shape, self.dtype = (count, 0), np.dtype(np.float32)
        self.written = np.zeros(count, bool)
        self._folder = folder or Path(tempfile.gettempdir())
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        weakref.finalize(self, self._file.raw.close)

    def write(self, rows: Indices, values: Matrix) -> None:
        self.shape = (len(self), values.shape[1])
        breaks = np.flatnonzero(np.diff(rows) != 1) + 1
        try:
            for run, block in zip(np.split(rows, breaks), np.split(values, breaks), strict=True):
                self._file.seek(int(run[0]) * block[0].nbytes, os.SEEK_SET)
                self._file.write(block.tobytes())
            self._file.flush()
        except OSError as error:
            raise AttrtoolError(
                f"{self._folder}: features could not be written ({error.strerror}); make room and run the command again"
            ) from error
        self.written[rows] = True

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        # Mapped anew each time, so that the pages already read don't stay in this process's memory.
        return np.array(np.memmap(self._file, self.dtype, "r").reshape(-1, self.shape[1])[rows])
