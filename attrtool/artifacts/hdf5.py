"""Dataclasses as HDF5: arrays and lists of text are datasets, plain values attributes, and the rest groups."""

import dataclasses
import os
import re
import types
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import h5py
import msgspec
import numpy as np

from attrtool.arrays import Indices, Matrix, spans
from attrtool.artifacts.artifact import Provenance
from attrtool.errors import AttrtoolError

_BLOCK_VALUES = 2**22
_UNSTORABLE = re.compile(r".{0,30}[\0\ud800-\udfff].{0,30}")  # a NUL or a lone surrogate, in its context


class Rows:
    """A matrix that is read on demand, by a slice or by an array of row numbers. Subclasses say from where."""

    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Indices) -> Matrix:
        raise NotImplementedError


def blocks(matrix: Matrix | Rows) -> Iterator[slice]:
    """Cut a matrix's rows into slices of a few megabytes."""
    return spans(len(matrix), max(1, _BLOCK_VALUES // max(1, matrix.shape[1])))


class StoredRows(Rows):
    """A dataset left in its file. Each process opens the file for itself, so loader workers share no handle."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self.path, self.name = Path(dataset.file.filename).absolute(), dataset.name
        self.shape, self.dtype = dataset.shape, dataset.dtype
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
        block = wanted * self.shape[1] // _BLOCK_VALUES
        breaks = np.flatnonzero((np.diff(wanted) > 32) | (np.diff(block) > 0)) + 1
        for stretch, places in zip(np.split(wanted, breaks), np.split(order, breaks), strict=True):
            if len(stretch):
                found[places] = self._dataset()[stretch[0] : stretch[-1] + 1][stretch - stretch[0]]
        return found


@contextmanager
def reading(path: Path) -> Iterator[h5py.File]:
    """Open a file without locks, as NFS and Lustre need, and report damage as our own error."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, TypeError, ValueError, RuntimeError, AttributeError, OverflowError) as error:
        raise AttrtoolError(f"{path}: truncated or damaged; make it again ({error})") from error


def write(group: h5py.Group, name: str, value: Any) -> None:
    """Store one value in a group. None is stored as absence."""
    if value is None:
        return
    if isinstance(value, Provenance):
        group.attrs[name] = msgspec.json.encode(value).decode()
    elif isinstance(value, bool | int | float | str | np.generic):
        group.attrs[name] = value
    elif isinstance(value, np.ndarray):
        group.create_dataset(name, data=value)
    elif isinstance(value, list):
        try:
            group.create_dataset(name, data=np.array(value, dtype=object), dtype=h5py.string_dtype())
        except ValueError as error:
            if found := next(filter(None, map(_UNSTORABLE.search, value)), None):
                raise AttrtoolError(f"HDF5 can't store a character in {found[0]!r}; rename it, or edit it") from error
            raise
    elif isinstance(value, Rows):
        dataset = group.create_dataset(name, value.shape, value.dtype)
        for block in blocks(value):
            dataset[block] = value[block]
    else:
        write_members(group.create_group(name), value)


def write_members(group: h5py.Group, value: Any) -> None:
    """Store the items of a dict or the fields of a dataclass."""
    members = value if isinstance(value, dict) else {f.name: getattr(value, f.name) for f in dataclasses.fields(value)}
    for name, member in members.items():
        write(group, name, member)


def read(group: h5py.Group, name: str, hint: Any) -> Any:
    """Return one stored value as the type that its field declares."""
    choices = get_args(hint) if isinstance(hint, types.UnionType) else (hint,)
    if name in group.attrs:
        value = group.attrs[name]
        if hint is Provenance:
            return msgspec.json.decode(value, type=Provenance)
        return value.item() if isinstance(value, np.generic) else value
    stored = group[name]
    if isinstance(stored, h5py.Dataset):
        if Rows in choices:
            return StoredRows(stored)
        return stored.asstr()[...].tolist() if h5py.check_string_dtype(stored.dtype) else stored[...]
    if get_origin(choices[0]) is dict:
        return {key: read(stored, key, get_args(choices[0])[1]) for key in (*stored.attrs, *stored)}
    return read_members(stored, next(choice for choice in choices if dataclasses.is_dataclass(choice)))


def read_members(group: h5py.Group, schema: Any) -> Any:
    """Return a group as an instance of a dataclass. Absent fields take their defaults."""
    hints = get_type_hints(schema)
    stored = [field.name for field in dataclasses.fields(schema) if field.name in group or field.name in group.attrs]
    return schema(**{name: read(group, name, hints[name]) for name in stored})
