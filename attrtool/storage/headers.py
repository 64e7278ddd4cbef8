"""Telling what a file is, and how it was made, without loading its arrays."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from attrtool import __version__, files
from attrtool.errors import AttrtoolError
from attrtool.storage.upgrade import is_superseded, to_current

FOREIGN = "a file that is no attrtool artifact"
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
FORMAT_VERSION = 3
FORMAT_PREFIX = "attrtool/"
MADE_BY = {
    "articles": "fetch-articles",
    "tfidf": "tfidf",
    "topics": "topics",
    "vocabulary": "select-vocab",
    "associations": "init-assoc",
    "features": "extract-features or import-features",
    "model": "train-attributes",
    "evaluation": "evaluate",
}


@dataclass
class Provenance:
    """How an artifact was made. `inputs` maps each input argument to the digests of its files."""

    command: str = ""
    tool_version: str = __version__
    options: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, list[str]] = field(default_factory=dict)


def kind_in(header: Mapping[str, Any], path: Path) -> str | None:
    """Return the kind that a header names, or None if it is not ours. A version that we can't read is an error."""
    name, version = str(header.get("format")), str(header.get("format_version"))
    kind = name.removeprefix(FORMAT_PREFIX)
    if kind == name or kind not in MADE_BY:
        return None
    if version not in map(str, range(1, FORMAT_VERSION + 1)):
        raise AttrtoolError(
            f"{path}: format version {version}, but this attrtool reads up to {FORMAT_VERSION}; upgrade attrtool"
        )
    return kind


def is_hdf5(path: Path) -> bool:
    """Return whether a path is a file that starts as HDF5 does."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HDF5_SIGNATURE)) == _HDF5_SIGNATURE


def read_document(path: Path) -> dict[str, Any] | None:
    """Return a JSON file's object or an HDF5 file's root attributes. Any other file gives None."""
    if is_hdf5(path):
        from attrtool.storage import hdf5

        with hdf5.reading(path) as (_, file):
            return {"format": None, **file.attrs, "provenance": msgspec.json.decode(file.attrs.get("provenance", "{}"))}
    try:
        text = "" if path.is_dir() else files.read_text(path)
    except AttrtoolError:
        if path.suffix == ".json":
            raise
        return None
    try:
        return to_current(msgspec.json.decode(text, type=dict[str, Any])) if text.lstrip().startswith("{") else None
    except msgspec.DecodeError as error:
        raise AttrtoolError(f"{path}: truncated or damaged JSON ({error})") from error
    except RecursionError as error:
        raise AttrtoolError(f"{path}: JSON nested past the limit (docs/limits.md)") from error


def read_kind(path: Path) -> str:
    """Return a file's kind, such as `topics`, or FOREIGN."""
    return kind_in(read_document(path) or {}, path) or FOREIGN


def is_outdated(path: Path) -> bool:
    """Return whether a file is a model whose method has since been replaced, so that its answers have changed."""
    from attrtool.storage import hdf5

    with hdf5.reading(path) as (_, file):
        return is_superseded(file)


def read_provenance(path: Path) -> Provenance | None:
    """Return how an artifact was made, or None if the file is missing, damaged or no artifact."""
    try:
        return msgspec.convert((read_document(path) or {}).get("provenance"), Provenance)
    except (AttrtoolError, OSError, msgspec.ValidationError):
        return None
