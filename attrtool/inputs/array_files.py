"""Named arrays in NumPy's and MATLAB's files. A pickle in them is never loaded."""

import faulthandler
import math
import multiprocessing
import os
import warnings
import zipfile
from collections.abc import Collection
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from attrtool import names
from attrtool.arrays import Array, Indices, Matrix
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds

_SIGNATURES = {b"PK": ".npz", b"\x93NUMPY": ".npy", b"MATLAB ": ".mat"}


@dataclass
class Arrays:
    """Some of the variables of a file, in the shapes that its own language shows."""

    path: Path
    found: dict[str, Array]
    every_name: list[str]

    def first(self, *wanted: str) -> str | None:
        """Return the first of these names that the file has."""
        return next((name for name in wanted if name in self.found), None)

    def require(self, *wanted: str) -> str:
        """Return the first of these names that the file has; it must have one."""
        if name := self.first(*wanted):
            return name
        has = names.listed(self.every_name, 8) or "nothing"
        raise AttrtoolError(f"{self.path}: no array named {' or '.join(wanted)}; it has {has}")

    def matrix(self, name: str) -> Matrix:
        array = self.found[name]
        if array.ndim != 2 or array.dtype.kind not in "biuf" or not array.size:
            raise self._not(name, "a matrix of numbers")
        return array

    def integers(self, name: str) -> Indices:
        array = self._vector(name)
        if array.dtype.kind not in "biuf" or not (np.abs(array.astype(float)) < 2**53).all() or (array % 1).any():
            raise self._not(name, "a list of whole numbers")
        return array.astype(np.int64)

    def texts(self, name: str) -> list[str]:
        array = self._vector(name)
        if array.dtype.kind == "S":
            array = np.char.decode(array, "utf-8", "replace")
        if array.dtype.kind != "U":
            return [str(number) for number in self.integers(name)]
        if array.size and array.astype(array.dtype.newbyteorder("=")).view(np.uint32).max() > 0x10FFFF:
            raise self._not(name, "a list of text")
        return [text.replace("\0", "").strip().encode(errors="replace").decode() for text in array.tolist()]

    def _vector(self, name: str) -> Array:
        array = self.found[name]
        if sum(length > 1 for length in array.shape) > 1:
            raise self._not(name, "a list")
        return array.ravel()

    def _not(self, name: str, expected: str) -> AttrtoolError:
        array = self.found[name]
        return AttrtoolError(f"{self.path}: {name} must be {expected}, not {array.dtype.name} of shape {array.shape}")


def format_of(path: Path) -> str | None:
    """Return `.npz`, `.npy` or `.mat` for a file that begins or is named as one."""
    start = b""
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(8)
    if path.suffix.lower() in _SIGNATURES.values() or not start.isascii() or b"\3\4" in start:
        for signature, suffix in _SIGNATURES.items():
            if start.startswith(signature):
                return suffix
    return path.suffix.lower() if path.suffix.lower() in _SIGNATURES.values() else None


def read_arrays(path: Path, wanted: Collection[str]) -> Arrays:
    """Return those of the `wanted` variables that a file has. The array of a .npy file is called X."""
    kind = format_of(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind == ".npy":
                return Arrays(path, {"X": np.lib.format.open_memmap(path, "r")}, ["X"])
            if kind == ".npz":
                return _read_npz(path, wanted)
            return _read_matlab(path, wanted)
    except AttrtoolError:
        raise
    except Exception as error:  # on a damaged file these parsers raise errors of every kind
        cause = "too large for this machine's memory" if isinstance(error, MemoryError) else "truncated or damaged"
        raise AttrtoolError(f"{path}: {cause}, or not a {kind} file ({str(error)[:100]})") from error


def _read_npz(path: Path, wanted: Collection[str]) -> Arrays:
    found = {}
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        chosen = {name: member for name, member in members.items() if name in wanted}
        bounds.check_unpacked(sum(member.file_size for member in chosen.values()), path)
        for name, member in chosen.items():
            with archive.open(member) as file:
                try:
                    found[name] = np.lib.format.read_array(file, allow_pickle=False)
                except ValueError as error:
                    if "allow_pickle" not in str(error):
                        raise
                    raise AttrtoolError(
                        f"{path}: {name} holds pickled Python objects, which are unsafe to load; "
                        f"save it as numpy.array({name}.tolist())"
                    ) from error
            bounds.check_unpacked(found[name].size, path)  # items of no length take no room in the file
    return Arrays(path, found, list(members))


def _read_matlab(path: Path, wanted: Collection[str]) -> Arrays:
    # One wrong byte can crash SciPy's parser outright, so it gets a process of its own.
    import_module("scipy.io")  # here, where it is imported only once
    context = multiprocessing.get_context("fork" if hasattr(os, "fork") else None)
    with ProcessPoolExecutor(1, context, initializer=faulthandler.disable) as pool:
        try:
            return pool.submit(_read_matlab_73 if h5py.is_hdf5(path) else _read_matlab_5, path, wanted).result()
        except BrokenExecutor as error:
            raise AttrtoolError(f"{path}: damaged, or too large for this machine's memory") from error


def _read_matlab_5(path: Path, wanted: Collection[str]) -> Arrays:
    import scipy.io

    with path.open("rb") as file:
        shapes = {name: shape for name, shape, _ in scipy.io.whosmat(file, chars_as_strings=False)}
        chosen = [name for name in shapes if name in wanted]
        bounds.check_unpacked(sum(8 * math.prod(shapes[name]) for name in chosen), path)
        loaded = scipy.io.loadmat(file, variable_names=chosen)
    return Arrays(path, {name: _from_matlab_5(loaded[name]) for name in chosen}, list(shapes))


def _from_matlab_5(value: Any) -> Array:
    if hasattr(value, "toarray"):
        value.check_format()
        return np.asarray(value.toarray())
    if value.dtype == object and all(cell.dtype.kind == "U" or not cell.size for cell in value.flat):
        return np.array(["".join(cell.flat) for cell in value.flat], dtype=str)
    return np.asarray(value)


def _read_matlab_73(path: Path, wanted: Collection[str]) -> Arrays:
    size = 0

    def read(dataset: h5py.Dataset) -> Array:
        nonlocal size
        size += dataset.nbytes
        bounds.check_unpacked(size, path)
        if dataset.attrs.get("MATLAB_empty"):
            return np.empty(0)
        return np.asarray(dataset[()]).T  # HDF5 lists MATLAB's dimensions in reverse

    def text(codes: Array) -> str:
        return codes.astype("<u2").tobytes().decode("utf-16-le", "replace")

    found = {}
    with h5py.File(path, "r", locking=False) as file:
        for name in (name for name in file if name in wanted):
            array = read(file[name])
            if array.dtype == object:
                array = np.array([text(read(file[cell])) for cell in array.flat], dtype=str)
            elif file[name].attrs.get("MATLAB_class") in (b"char", "char"):
                array = np.array([text(row) for row in array], dtype=str)
            found[name] = array
        return Arrays(path, found, [name for name in file if not name.startswith("#")])
