"""What every artifact has: a kind, a format version and provenance."""

import codecs
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.storage.headers import (
    FOREIGN,
    FORMAT_PREFIX,
    FORMAT_VERSION,
    MADE_BY,
    Provenance,
    kind_in,
    read_document,
    read_kind,
)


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


@dataclass(kw_only=True)
class Hdf5Artifact(Artifact):
    """An artifact whose fields are the datasets, attributes and groups of one HDF5 file."""

    @classmethod
    def load(cls, path: Path | str) -> Self:
        from attrtool.storage import hdf5

        cls.require_kind(Path(path), read_kind(Path(path)))
        return hdf5.load(Path(path), cls)

    def save(self, path: Path | str) -> None:
        from attrtool.storage import hdf5

        hdf5.save(Path(path), self.header(), self)


@dataclass(kw_only=True)
class JsonArtifact(Artifact):
    """An artifact whose fields are the keys of one JSON object. People may write one by hand, without the header."""

    @classmethod
    def load(cls, path: Path | str) -> Self:
        path = Path(path)
        document = read_document(path)
        if document is None or "format" in document:
            cls.require_kind(path, kind_in(document or {}, path) or FOREIGN)
        try:
            return msgspec.convert(document, cls)
        except (msgspec.ValidationError, AttrtoolError) as error:
            raise AttrtoolError(f"{path}: not valid as {cls.kind} (from {MADE_BY[cls.kind]}): {error}") from error

    def save(self, path: Path | str) -> None:
        data = msgspec.json.format(msgspec.json.encode(self.header() | msgspec.to_builtins(self)), indent=1) + b"\n"
        with files.writing(Path(path)) as stream:
            stream.write(data.replace(codecs.BOM_UTF8, rb"\ufeff"))  # a bare one would be dropped on reading
