"""Dataclasses as HDF5: arrays and lists of text are datasets, plain values attributes, and the rest groups.

A list of dataclasses is a group with members 0, 1 and so on. Where a field's type has subclasses, as `Scorer` does,
the group's attribute `kind` says which one it holds.
"""

import dataclasses
import os
import re
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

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
    with reading(path) as file:
        artifact: T = _build(upgrade.to_current(_tree(file)), schema)
    return artifact


@contextmanager
def reading(path: Path) -> Iterator[h5py.File]:
    """Open a file without locks, as NFS and Lustre need, and report damage as our own error."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, AttributeError, OverflowError) as error:
        raise AttrtoolError(f"{path}: truncated or damaged; make it again ({error})") from error


class StoredRows(Rows):
    """A dataset left in its file. Each process opens the file for itself, so loader workers share no handle."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self.path, self.name = Path(dataset.file.filename).absolute(), dataset.name
        self.shape, self.dtype = dataset.shape, dataset.dtype
        self.origin = dataset.file.filename
        self._opened: dict[int, h5py.Dataset] = {}
        self._dataset()  # now, so that these rows stay the same if the file is replaced

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_opened": {}}

    def _dataset(self) -> h5py.Dataset:
        if os.getpid() not in self._opened:
            self._opened[os.getpid()] = h5py.File(self.path, "r", locking=False)[self.name]
        return self._opened[os.getpid()]

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        if isinstance(rows, slice):
            return np.asarray(self._dataset()[rows])
        # HDF5 is slow at scattered rows, so read each stretch of nearby ones as a slice.
        order = np.argsort(rows)
        wanted = rows[order]
        found = np.empty((len(rows), self.shape[1]), self.dtype)
        block = wanted * self.shape[1] // BLOCK_VALUES
        breaks = np.flatnonzero((np.diff(wanted) > 32) | (np.diff(block) > 0)) + 1
        for stretch, places in zip(np.split(wanted, breaks), np.split(order, breaks), strict=True):
            if len(stretch):
                found[places] = self._dataset()[stretch[0] : stretch[-1] + 1][stretch - stretch[0]]
        return found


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


def _build(stored: Any, hint: Any) -> Any:
    """Return a part of a tree as the type that its field declares. Absent fields take their defaults."""
    choices = get_args(hint) if isinstance(hint, types.UnionType) else (hint,)
    if hint is Provenance:
        return msgspec.json.decode(stored, type=Provenance)
    if isinstance(stored, h5py.Dataset):
        if Rows in choices:
            return StoredRows(stored)
        return stored.asstr()[...].tolist() if h5py.check_string_dtype(stored.dtype) else stored[...]
    if not isinstance(stored, dict):
        return stored
    if get_origin(choices[0]) is list:
        return [_build(stored[str(place)], get_args(choices[0])[0]) for place in range(len(stored))]
    if get_origin(choices[0]) is dict:
        return {key: _build(part, get_args(choices[0])[1]) for key, part in stored.items()}
    schema = choices[0].of_kind(stored["kind"]) if hasattr(choices[0], "of_kind") else choices[0]
    hints = get_type_hints(schema)
    present = [field.name for field in dataclasses.fields(schema) if stored.get(field.name) is not None]
    return schema(**{name: _build(stored[name], hints[name]) for name in present})
