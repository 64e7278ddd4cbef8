"""Refusing input that is past a limit."""

from pathlib import Path

from attrtool import limits
from attrtool.errors import AttrtoolError


def check_classes(count: int, source: Path | str) -> None:
    """Refuse a file with too many classes."""
    if count > limits.CLASSES:
        raise AttrtoolError(f"{source}: more than the limit of {limits.CLASSES:,} classes")


def check_unpacked(size: int, path: Path) -> None:
    """Refuse a file of arrays that says it would unpack to too many bytes."""
    if size > limits.ARRAY_BYTES:
        raise AttrtoolError(f"{path}: unpacks to {size:,} bytes, past the limit of {limits.ARRAY_BYTES:,}; split it")
    if size > max(limits.SMALL_ARRAY_BYTES, limits.ARRAY_EXPANSION * path.stat().st_size):
        raise AttrtoolError(
            f"{path}: unpacks to {size:,} bytes, past the limit of {limits.ARRAY_EXPANSION} times its own size; "
            "if it is sound, save it without compression"
        )
