"""What every artifact has: a kind, a format version and provenance."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from attrtool import __version__
from attrtool.errors import AttrtoolError

FORMAT_VERSION = 1
FORMAT_PREFIX = "attrtool/"
MADE_BY = {
    "articles": "fetch-articles",
    "tfidf": "tfidf",
    "topics": "topics",
    "vocabulary": "select-vocab",
    "associations": "init-assoc",
    "features": "extract-features or import-features",
    "model": "train-attributes",
}


@dataclass
class Provenance:
    """How an artifact was made. `inputs` maps each input argument to the digests of its files."""

    command: str = ""
    tool_version: str = __version__
    options: dict[str, Any] = field(default_factory=dict)
    inputs: dict[str, list[str]] = field(default_factory=dict)


@dataclass(kw_only=True)
class Artifact(ABC):
    """A stage's result. Its fields are its schema."""

    kind: ClassVar[str]
    provenance: Provenance = field(default_factory=Provenance)

    @classmethod
    @abstractmethod
    def load(cls, path: Path | str) -> Self:
        """Read an artifact of this kind."""

    @abstractmethod
    def save(self, path: Path | str) -> None:
        """Write the artifact atomically."""

    @abstractmethod
    def summary(self) -> str:
        """Return the one line that a stage prints when it is done."""

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """Return what `inspect` shows, as plain JSON values."""

    @classmethod
    def header(cls) -> dict[str, Any]:
        """Return the keys by which a reader knows the file."""
        return {"format": FORMAT_PREFIX + cls.kind, "format_version": FORMAT_VERSION}

    @classmethod
    def require_kind(cls, path: Path, kind: str) -> None:
        """Refuse a file of another kind."""
        if kind != cls.kind:
            raise AttrtoolError(f"{path}: expected {cls.kind} (from {MADE_BY[cls.kind]}), got {kind}")


def kind_in(header: Mapping[str, Any], path: Path) -> str | None:
    """Return the kind that a header names, or None if it is not ours. A version that we can't read is an error."""
    name, version = str(header.get("format")), str(header.get("format_version"))
    kind = name.removeprefix(FORMAT_PREFIX)
    if kind == name or kind not in MADE_BY:
        return None
    if version != str(FORMAT_VERSION):
        raise AttrtoolError(
            f"{path}: format version {version}, but attrtool {__version__} reads {FORMAT_VERSION}; upgrade attrtool"
        )
    return kind
