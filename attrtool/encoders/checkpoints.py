"""Unfinished work on disk: when to save it, and when to remove it."""

import glob
import time
from collections.abc import Callable
from pathlib import Path

SECONDS_BETWEEN = 60.0


class Timer:
    """Says when the next checkpoint is due. Slow saves are spaced out, to cost a twentieth of the time at most."""

    def __init__(self) -> None:
        self._due_at = time.monotonic() + SECONDS_BETWEEN

    def is_due(self) -> bool:
        return time.monotonic() >= self._due_at

    def run(self, save: Callable[[], None]) -> None:
        """Save, and count again from now."""
        start = time.monotonic()
        save()
        end = time.monotonic()
        self._due_at = end + max(SECONDS_BETWEEN, 20 * (end - start))


def part(checkpoint: Path | None, name: str) -> Path | None:
    """Return the checkpoint of one part of a stage. `discard` removes it with the stage's own."""
    return checkpoint.with_name(f"{checkpoint.name}.{name}") if checkpoint else None


def discard(checkpoint: Path) -> None:
    """Remove a checkpoint and its parts. Call it once the stage's result is saved."""
    for path in checkpoint.parent.glob(f"{glob.escape(checkpoint.name)}*"):
        path.unlink(missing_ok=True)
