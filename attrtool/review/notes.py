"""What a review remembers besides the labels: which questions were random, and which were skipped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from filelock import FileLock

from attrtool import files


@dataclass
class Check:
    """What the model said of a photo that was drawn at random, before anyone had answered."""

    guess: str
    confidence: float


@dataclass
class Notes:
    """Photos are known here by their names."""

    checks: dict[str, Check] = field(default_factory=dict)
    skipped: set[str] = field(default_factory=set)
    turn: int = 0  # questions answered or skipped


def read_notes(path: Path) -> Notes:
    """Return the notes, which are empty before the first review."""
    return files.read_note(path, Notes, "remove it, which loses no label")


@contextmanager
def editing_notes(path: Path, lock: FileLock) -> Iterator[Notes]:
    """Yield the notes, and save them afterwards."""
    with lock:
        notes = read_notes(path)
        yield notes
        with files.writing(path) as stream:
            stream.write(msgspec.json.encode(notes))
