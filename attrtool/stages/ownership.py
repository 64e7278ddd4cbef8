"""Which files of a work folder `run` wrote. It replaces those, and never one that the user wrote or changed."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.storage.headers import Provenance, read_provenance

log = logging.getLogger(__name__)

NOTES = ".attrtool"  # in a work folder: lists that `run` derives, its receipts and locks, shards and the job script


@dataclass
class Receipt:
    """What `run` last wrote under a name, and what it has since set out to write there."""

    digest: str = ""
    provenance: Provenance | None = None
    begun: list[Provenance] = field(default_factory=list)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Wait for a lock. The system frees it when its holder ends, also by a kill."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("waiting for another attrtool, which holds %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def _note(result: Path, ending: str) -> Path:
    folder = result.parent if result.parent.name == NOTES else result.parent / NOTES
    return folder / "receipts" / f"{result.name}{'.kept' * (folder == result.parent)}.{ending}"


def lock_of(result: Path) -> Path:
    """Return the lock that whoever writes a result holds."""
    return _note(result, "lock")


def receipt_of(result: Path) -> Receipt:
    """Return a result's receipt, which is empty if there is none."""
    return files.read_note(_note(result, "json"), Receipt)


def is_own(result: Path) -> bool:
    """Return whether a file is still as `run` wrote it. A job may have been killed before it noted the digest."""
    receipt = receipt_of(result)
    return result.is_file() and (files.digest(result) == receipt.digest or read_provenance(result) in receipt.begun)


def require_replaceable(result: Path) -> None:
    """Refuse to overwrite a file of the user's, which includes one that they made with a stage of attrtool."""
    if result.exists() and result.parent.name != NOTES and not is_own(result):
        cause = "is not as `run` left it" if receipt_of(result).digest else "is not from an earlier run"
        raise AttrtoolError(f"{result} {cause}, and would be replaced; move or remove it, or choose another -o")


@contextmanager
def writing(result: Path, provenance: Provenance | None = None) -> Iterator[None]:
    """Let the block replace one of `run`'s results, and keep the receipt. The caller holds `lock_of` it."""

    def note(receipt: Receipt) -> None:
        with files.writing(_note(result, "json")) as stream:
            stream.write(msgspec.json.encode(receipt))

    require_replaceable(result)
    receipt = receipt_of(result)
    receipt.begun += [provenance] if provenance and provenance not in receipt.begun else []
    note(receipt)
    yield
    note(Receipt(files.digest(result), provenance))
