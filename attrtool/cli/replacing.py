"""Telling whether an existing file is of the kind that a command writes. No output replaces a file of another kind."""

import re
from collections.abc import Callable
from pathlib import Path

import click

from attrtool.errors import AttrtoolError

Check = Callable[[Path], bool]

_OPENING_BYTES = 2**20
_NUMBER = rb"-?[\d.]+(e[-+]?\d+)?"


def require_own_kind(path: Path, is_own_kind: Check) -> None:
    """Refuse to replace a file that fails the check. An empty one, as `mktemp` makes, holds nothing to lose."""
    if path.is_file() and path.stat().st_size and not is_own_kind(path):
        raise click.UsageError(f"{path} is not a file of the kind that would replace it; remove it, or name another")


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES).removeprefix(b"\xef\xbb\xbf")


def starting(pattern: bytes) -> Check:
    """Return the check for files whose opening matches a pattern."""
    return lambda path: bool(re.match(pattern, _opening(path), re.DOTALL))


def artifact(kind: str) -> Check:
    """Return the check for an artifact, also a damaged one, and for the table that stands for it."""

    def check(path: Path) -> bool:
        from attrtool.storage.headers import is_hdf5, read_kind

        if path.suffix.lower() in (".csv", ".tex"):
            # Features without file names, as `encode` may give, have the header of a table of attributes.
            return any(
                _TABLES[one](path) for one in _TABLES if one == kind or (kind, one) == ("features", "associations")
            )
        try:
            return read_kind(path) == kind
        except AttrtoolError as error:
            is_ours = is_hdf5(path) or re.match(rb'\{\s*"format": "attrtool/%b"' % kind.encode(), _opening(path))
            return bool(is_ours) and "damaged" in str(error)

    return check


def export(kind: str) -> Check:
    """Return the check for what `export` writes of an artifact."""

    def check(path: Path) -> bool:
        from attrtool.inputs.array_files import read_arrays

        if path.suffix.lower() == ".csv":
            return _TABLES[kind](path)
        try:
            return len(read_arrays(path, _VARIABLES[kind]).found) > 1
        except AttrtoolError:
            return False

    return check


def answers(path: Path) -> bool:
    """The check for what `predict` writes: JSON Lines, CSV, or its table."""
    return starting(
        rb'\{"image":[^\n]*"(classes":\[\{"name|error)"|image,class,score,unknown,verdict|'
        rb"[^\n]*\n  ( *[\d.]+%  |error: )"
    )(path)


def plot(path: Path) -> bool:
    """The check for a figure."""
    return b"Matplotlib" in _opening(path)


_TABLES = {
    "associations": starting(rb"class,(?!image,)[^\n]*\n[^\n]*,%b\r?\n" % _NUMBER),
    "features": starting(rb"class,(image|f0),[^\n]*\n[^\n]*,%b\r?\n" % _NUMBER),
    "vocabulary": starting(rb"name,[\w,]*\bgain,"),
    "evaluation": starting(rb"protocol,|% attrtool evaluate"),
}
_VARIABLES = {"associations": ("weights", "present", "att", "attributes"), "features": ("X", "y", "features", "labels")}
