"""Progress of long work: a bar on a terminal, and an occasional plain line in a log."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 30
_last_line = [time.monotonic()]  # shared, so that work made of many short loops shows too


def track(steps: Iterable[T], label: str, total: int | None = None, unit: str = "it") -> Iterator[T]:
    """Yield the steps, and show how far they have come."""
    if sys.stderr.isatty() and log.isEnabledFor(logging.INFO):
        from tqdm import tqdm

        yield from tqdm(steps, desc=label, total=total, unit=unit, leave=False, delay=0.5)
        return
    for done, step in enumerate(steps):
        if time.monotonic() - _last_line[0] > _SECONDS_BETWEEN_LINES:
            log.info("%s: %s", label, f"{done:,} of {total:,}" if total else f"{done:,}")
            _last_line[0] = time.monotonic()
        yield step


@cache
def warn_once(message: str) -> None:
    """Give a warning, unless this process has already given it."""
    log.warning("%s", message)
