"""Dataclasses as HDF5: arrays and lists of text are datasets, plain values attributes, and the rest groups.

A list of dataclasses is a group with members 0, 1 and so on. Where a field's type has subclasses, as `Scorer` does,
the group's attribute `kind` says which one it holds.
"""

import dataclasses
import os
import re
import types
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TypeVar, get_args, get_origin, get_type_hints

import h5py
import msgspec
import numpy as np

from attrtool import files
from attrtool.arrays import Indices, Matrix
from attrtool.errors import AttrtoolError
from attrtool.rows import BLOCK_VALUES, Rows, blocks
from attrtool.storage import upgrade
from attrtool.storage.headers import Provenance

T = TypeVar("T")

_UNSTORABLE = re.compile(r".{0,30}[\0\ud800-\udfff].{0,30}")  # a NUL or a lone surrogate, in its context


def save(path: Path, header: dict[str, Any], artifact: Any) -> None:
    """Write a header and a dataclass's fields, atomically."""
    # Through a Python file, a full disk is an ordinary OSError; HDF5's own driver can crash on closing.
    with files.replacing(path) as partial, partial.open("w+b") as raw, h5py.File(raw, "w") as file:
        _write_members(file, header)
        _write_members(file, artifact)


def load(path: Path, schema: type[T]) -> T:
    """Return a file of any format version as an instance of a dataclass."""
    with reading(path) as (raw, file):
        artifact: T = _build(upgrade.to_current(_tree(file)), schema, raw)
    return artifact


@contextmanager
def reading(path: Path) -> Iterator[tuple[BinaryIO, h5py.File]]:
    """Open a file, and report damage as our own error."""
    # Through a Python file, HDF5 takes no lock, as NFS and Lustre need, and minds no other handle to the file.
    with path.open("rb") as raw:
        try:
            with h5py.File(raw, "r") as file:
                yield raw, file
        except (OSError, KeyError, TypeError, ValueError, RuntimeError, AttributeError, OverflowError) as error:
            raise AttrtoolError(f"{path}: truncated or damaged; make it again ({error})") from error


class StoredRows(Rows):
    """A contiguous dataset left in its file. It stays the same if that file is replaced."""

    def __init__(self, dataset: h5py.Dataset, raw: BinaryIO) -> None:
        self.shape, self.dtype, self.origin = dataset.shape, dataset.dtype, str(raw.name)
        self._file, self._offset = os.fdopen(os.dup(raw.fileno()), "rb"), dataset.id.get_offset()
        weakref.finalize(self, self._file.close)

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        if isinstance(rows, slice):
            return self._read(rows)
        # The system maps the pages around each row too, so scattered rows are read a part of the file at a time.
        rows, found = np.asarray(rows), np.empty((len(rows), self.shape[1]), self.dtype)
        parts = rows // max(1, BLOCK_VALUES // self.shape[1])
        for part in np.unique(parts):
            found[parts == part] = self._read(rows[parts == part])
        return found

    def _read(self, rows: slice | Indices) -> Matrix:
        # Mapped anew each time, so that the pages already read don't stay in this process's memory.
        mapped = np.asarray(np.memmap(self._file, self.dtype, "r", self._offset, self.shape))
        return mapped[rows].copy() if isinstance(rows, slice) else mapped[rows]


def _write(group: h5py.Group, name: str, value: Any) -> None:
    if value is None:
        return
    if isinstance(value, Provenance):
        group.attrs[name] = msgspec.json.encode(value).decode()
    elif isinstance(value, bool | int | float | str | np.generic):
        group.attrs[name] = value
    elif isinstance(value, np.ndarray):
        group.create_dataset(name, data=value)
    elif isinstance(value, Rows):
        dataset = group.create_dataset(name, value.shape, value.dtype)
        for block in blocks(value):
            dataset[block] = value[block]
    elif isinstance(value, list) and not (value and dataclasses.is_dataclass(value[0])):
        try:
            group.create_dataset(name, data=np.array(value, dtype=object), dtype=h5py.string_dtype())
        except ValueError as error:
            if found := next(filter(None, map(_UNSTORABLE.search, value)), None):
                raise AttrtoolError(f"HDF5 can't store a character in {found[0]!r}; rename it, or edit it") from error
            raise
    else:
        _write_members(group.create_group(name), dict(enumerate(value)) if isinstance(value, list) else value)


def _write_members(group: h5py.Group, value: Any) -> None:
    if hasattr(value, "of_kind"):
        group.attrs["kind"] = value.kind
    members = value if isinstance(value, dict) else {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    for name, member in members.items():
        _write(group, str(name), member)


def _tree(group: h5py.Group) -> dict[str, Any]:
    """Return a group as nested dicts, whose datasets are still unread."""
    plain = {name: value.item() if isinstance(value, np.generic) else value for name, value in group.attrs.items()}
    return plain | {name: _tree(part) if isinstance(part, h5py.Group) else part for name, part in group.items()}


def _build(stored: Any, hint: Any, raw: BinaryIO) -> Any:
    """Return a part of a tree as the type that its field declares. Absent fields take their defaults."""
    choices = get_args(hint) if isinstance(hint, types.UnionType) else (hint,)
    if hint is Provenance:
        return msgspec.json.decode(stored, type=Provenance)
    if isinstance(stored, h5py.Dataset):
        if Rows in choices and stored.id.get_offset():
            return StoredRows(stored, raw)
        return stored.asstr()[...].tolist() if h5py.check_string_dtype(stored.dtype) else stored[...]
    if not isinstance(stored, dict):
        return stored
    if get_origin(choices[0]) is list:
        return [_build(stored[str(place)], get_args(choices[0])[0], raw) for place in range(len(stored))]
    if get_origin(choices[0]) is dict:
        return {key: _build(part, get_args(choices[0])[1], raw) for key, part in stored.items()}
    schema = choices[0].of_kind(stored["kind"]) if hasattr(choices[0], "of_kind") else choices[0]
    hints = get_type_hints(schema)
    present = [field.name for field in dataclasses.fields(schema) if stored.get(field.name) is not None]
    return schema(**{name: _build(stored[name], hints[name], raw) for name in present})
