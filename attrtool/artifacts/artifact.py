"""What every artifact has: a kind, a format version and provenance."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

from attrtool.errors import AttrtoolError
from attrtool.storage.headers import FORMAT_PREFIX, FORMAT_VERSION, MADE_BY, Provenance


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
