"""The files of a work folder, and making sure that `run` replaces only its own."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from attrtool.errors import AttrtoolError
from attrtool.storage.headers import read_document

T = TypeVar("T")

ARTICLES, TFIDF, TOPICS, VOCABULARY = "articles.json", "tfidf.h5", "topics.h5", "vocab.json"
ASSOCIATIONS, OPTIMIZED, FEATURES, MODEL = "assoc.h5", "optimized.h5", "features.h5", "model.h5"
TEXT_ONLY_MODEL = "text-only.h5"  # the model before its shots
ZERO_SHOT, WITH_SHOTS = "zero-shot.json", "with-shots.json"
NOTES = ".attrtool"  # lists that `run` derives, where its inputs were, shards and the job script
SOURCES, CLAIMED = f"{NOTES}/sources.json", f"{NOTES}/claimed.json"


@dataclass
class Sources:
    """Where a run's images and features are, if it had them."""

    images: str | None = None
    features: str | None = None


def _read_note(path: Path, schema: type[T]) -> T:
    try:
        return msgspec.convert(json.loads(path.read_bytes()), schema) if path.is_file() else schema()
    except (ValueError, msgspec.ValidationError) as error:
        raise AttrtoolError(f"{path}: truncated or damaged; remove it, or choose another work folder") from error


def read_sources(work: Path) -> Sources:
    """Return what `run` noted. A folder that it didn't make has no notes."""
    return _read_note(work / SOURCES, Sources)


def own_document(path: Path) -> dict[str, Any] | None:
    """Return the header of an artifact, or the figures of an evaluation, if attrtool wrote the file."""
    document = read_document(path) if path.is_file() else None
    return (
        document
        if document and (document.get("provenance") or "protocol" in document) and document.get("format")
        else None
    )


def claimed(work: Path) -> set[str]:
    """Return the names that earlier runs took for their results."""
    return _read_note(work / CLAIMED, set[str])


def require_replaceable(work: Path, name: str) -> None:
    """Refuse to overwrite a file of the user's, which includes one that they made with a stage of attrtool."""
    path = work / name
    if not path.exists() or name.startswith(NOTES):
        return
    taken = claimed(work)
    try:
        is_own = name in taken and own_document(path) is not None
    except AttrtoolError as error:
        raise AttrtoolError(f"{path}: truncated or damaged; remove it, and it is made again") from error
    if not is_own:
        raise AttrtoolError(f"{path} is not from an earlier run, and would be replaced; move it, or choose another -o")
