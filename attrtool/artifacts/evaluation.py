"""The evaluation artifact: one protocol's figures."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import msgspec

from attrtool import files
from attrtool.artifacts.artifact import Artifact
from attrtool.storage.headers import Provenance, read_document, read_kind


@dataclass(kw_only=True)
class Evaluation(Artifact):
    """Stored as one line of JSON, whose keys are the figures and the header. The provenance names the model."""

    kind: ClassVar[str] = "evaluation"
    figures: dict[str, Any]

    @classmethod
    def load(cls, path: Path | str) -> Self:
        cls.require_kind(Path(path), read_kind(Path(path)))
        figures = {key: value for key, value in (read_document(Path(path)) or {}).items() if key not in cls.header()}
        return cls(provenance=msgspec.convert(figures.pop("provenance", {}), Provenance), figures=figures)

    def save(self, path: Path | str) -> None:
        document = self.figures | self.header() | {"provenance": asdict(self.provenance)}
        with files.writing(Path(path)) as stream:
            stream.write(json.dumps(document, ensure_ascii=False).encode() + b"\n")

    def summary(self) -> str:
        top1 = f", {self.figures['top1']:.1f}% top-1" if "top1" in self.figures else ""
        return f"{self.figures['protocol']} on {self.figures['classes']:,} classes{top1}"

    def details(self) -> dict[str, Any]:
        return self.figures
