"""Artifacts that are stored as HDF5."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from attrtool.artifacts.artifact import Artifact
from attrtool.storage import hdf5
from attrtool.storage.headers import read_kind


@dataclass(kw_only=True)
class Hdf5Artifact(Artifact):
    """An artifact whose fields are the datasets, attributes and groups of one HDF5 file."""

    @classmethod
    def load(cls, path: Path | str) -> Self:
        path = Path(path)
        cls.require_kind(path, read_kind(path))
        return hdf5.load(path, cls)

    def save(self, path: Path | str) -> None:
        hdf5.save(Path(path), self.header(), self)
