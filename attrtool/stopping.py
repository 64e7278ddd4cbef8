"""What SIGTERM and Ctrl-C do: stop at once, or after a long stage has saved its work."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from attrtool.errors import Interrupted


@contextmanager
def _handled_by(action: Callable[[], None]) -> Iterator[None]:
    numbers = (signal.SIGTERM, signal.SIGINT) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, lambda *_: action()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def at_once() -> Iterator[None]:
    """Raise Interrupted wherever the signal finds the block, so that partial files are removed."""
    requested = threading.Event()

    def interrupt() -> None:
        requested.set()
        raise Interrupted

    try:
        with _handled_by(interrupt):
            yield
    except Exception as error:
        if requested.is_set():  # compiled libraries turn it into errors of their own
            raise Interrupted from error
        raise


@contextmanager
def deferred() -> Iterator[threading.Event]:
    """Yield an event that the signal sets. The block polls it, saves its work and raises Interrupted itself."""
    requested = threading.Event()
    with _handled_by(requested.set):
        yield requested
    if requested.is_set():
        raise Interrupted
