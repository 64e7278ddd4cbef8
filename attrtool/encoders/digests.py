"""Digests of files' bytes, remembered so that an unchanged file is read only once."""

import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, spans
from attrtool.encoders import cache, devices
from attrtool.inputs import pictures

_SECONDS_TO_SETTLE = 2
_FILES_A_TASK = 64


def file_digests(paths: Sequence[Path]) -> Indices:
    """Return the first 64 bits of the SHA-256 of each file's bytes, or 0 for a file that can't be read."""
    return file_stamps(paths)[:, 0]


def file_stamps(paths: Sequence[Path]) -> Indices:
    """Return each file's digest beside the state that it was in just before, of (files, 2)."""
    described = np.array([_described(path) for path in paths], np.uint64).reshape(-1, 2)
    states, settled = described[:, 0], described[:, 1] > 0
    digests = np.zeros(len(paths), np.uint64)
    with cache.Table("digest of a file", dtype=np.uint64) as table:
        for places, rows in table.find(states):
            digests[places] = rows[:, 0]
        unknown = np.flatnonzero(digests == 0)
        tasks = [unknown[span] for span in spans(len(unknown), _FILES_A_TASK)]
        with closing(devices.in_threads(lambda rows: pictures.file_digests(paths[row] for row in rows), tasks)) as read:
            for rows, found in zip(progress.track(tasks, "reading", len(tasks), "batch"), read, strict=True):
                digests[rows] = found
                kept = rows[settled[rows] & (found > 0)]
                table.add(states[kept], digests[kept, None])
    return np.column_stack([digests, states])


def file_states(paths: Sequence[Path]) -> Indices:
    """Return a number a file that changes whenever it is written to, even if its size and its date are put back."""
    return np.array([_described(path)[0] for path in paths], np.uint64)


def _described(path: Path) -> tuple[int, bool]:
    """Return a file's state, and whether any later change is sure to show in it."""
    try:
        status = path.stat()
    except (OSError, ValueError):
        return 0, False
    changed = status.st_ctime_ns  # which, unlike the date, no program can set
    # A clock's tick may hide a second change. File systems with coarse times, such as FAT, have no true one.
    settled = time.time() - changed / 1e9 > _SECONDS_TO_SETTLE and changed % 10**7 > 0
    return cache.digest((status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, changed)), settled
