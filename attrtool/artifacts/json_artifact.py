"""Artifacts that are stored as JSON."""

import codecs
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec

from attrtool import files
from attrtool.artifacts.artifact import Artifact
from attrtool.errors import AttrtoolError
from attrtool.storage.headers import FOREIGN, MADE_BY, kind_in, read_document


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
