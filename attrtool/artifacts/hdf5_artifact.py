"""Artifacts that are stored as HDF5."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import h5py

from attrtool import files
from attrtool.artifacts import hdf5
from attrtool.artifacts.artifact import Artifact
from attrtool.artifacts.headers import read_kind


@dataclass(kw_only=True)
class Hdf5Artifact(Artifact):
    """An artifact whose fields are the datasets, attributes and groups of one HDF5 file."""

    @classmethod
    def load(cls, path: Path | str) -> Self:
        path = Path(path)
        cls.require_kind(path, read_kind(path))
        with hdf5.reading(path) as file:
            artifact: Self = hdf5.read_members(file, cls)
        return artifact

    def save(self, path: Path | str) -> None:
        # Through a Python file, a full disk is an ordinary OSError; HDF5's own driver can crash on closing.
        with files.replacing(Path(path)) as partial, partial.open("w+b") as raw, h5py.File(raw, "w") as file:
            hdf5.write_members(file, self.header())
            hdf5.write_members(file, self)
