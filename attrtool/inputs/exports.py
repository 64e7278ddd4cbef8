"""Writing artifacts as CSV, NumPy and MATLAB files, in the layouts that the readers beside this module take."""

import logging
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import astuple, fields
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from attrtool import files, names, progress
from attrtool.arrays import Array, Mask, Matrix, unit
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.artifacts.vocabulary import Attribute, Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.inputs.benchmark import CLASS_NAMES
from attrtool.inputs.boxes import box_text
from attrtool.inputs.delimited import write_rows
from attrtool.rows import Rows, blocks

log = logging.getLogger(__name__)

_MATLAB_5_BYTES = 2**31 - 2**10


def write_associations(path: Path, table: Associations, *, binary: bool = False) -> None:
    """Write the weights, or with `binary` the decisions as 1 and 0, in the format that the path's ending names."""
    values = _values(table, binary)
    unseen = [name for name, is_unseen in zip(table.classes, table.unseen, strict=True) if is_unseen]
    if path.suffix.lower() == ".csv":
        rows = ([name, row.tolist()] for name, row in zip(table.classes, values, strict=True))
        write_rows(path, chain([["class", *table.attributes]], rows))
    elif path.suffix.lower() == ".npz":
        named = {"classes": table.classes, "attributes": table.attributes, "unseen": unseen}
        _write_npz(path, {"weights": values, "present": table.present, **named})
    else:
        _write_mat(path, _att(values, table.classes, table.attributes, unseen))


def write_benchmark(
    path: Path, table: Associations, features: Features, held_out: Mask, *, binary: bool = False, seed: int = 0
) -> None:
    """Write an att_splits.mat that goes with the res101.mat of these features.

    Classes are in the order of the features' labels. A third of the seen classes are those for validation.
    """
    rows = np.array(names.positions(features.classes, table.classes), dtype=int)
    if (rows < 0).all():
        raise AttrtoolError(
            f"the features ({names.listed(features.classes, 3) or 'no classes'}) and the associations "
            f"({names.listed(table.classes, 3)}) have no class in common"
        )
    if undescribed := [name for name, row in zip(features.classes, rows, strict=True) if row < 0]:
        log.warning("classes with no associations get zeros, and their images no split: %s", names.listed(undescribed))
    rest = np.setdiff1d(np.arange(len(table.classes)), rows)
    classes = [*features.classes, *(table.classes[row] for row in rest)]
    rows = np.append(rows, rest)
    described = rows >= 0
    unseen = described & (table.unseen[rows] | np.isin(classes, features.unseen))
    seen_rows, unseen_rows = (np.append(chosen, False)[features.labels] for chosen in (described & ~unseen, unseen))
    training = seen_rows & ~held_out
    seen = sorted(np.unique(features.labels[training]), key=lambda label: names.key(classes[label]))
    validation = np.isin(features.labels, np.random.default_rng(seed).permutation(seen)[: len(seen) // 3])
    splits = {
        "trainval_loc": training,
        "train_loc": training & ~validation,
        "val_loc": training & validation,
        "test_seen_loc": seen_rows & held_out,
        "test_unseen_loc": unseen_rows,
    }
    values = _values(table, binary)[rows] * described[:, None]
    variables = _att(values, classes, table.attributes, [classes[label] for label in np.flatnonzero(unseen)])
    _write_mat(path, variables | {name: np.flatnonzero(chosen) + 1 for name, chosen in splits.items()})


def _values(table: Associations, binary: bool) -> Matrix:
    return table.present.astype(np.uint8) if binary else table.weights


def _att(values: Matrix, classes: list[str], attributes: list[str], unseen: list[str]) -> dict[str, Any]:
    exact = values.astype(float)
    scaled = exact if values.dtype == np.uint8 else unit(exact)
    return {"att": scaled.T, "original_att": exact.T, CLASS_NAMES: classes, "attributes": attributes, "unseen": unseen}


def write_features(path: Path, features: Features) -> None:
    """Write features in the format that the path's ending names. Every value reads back exactly."""
    if path.suffix.lower() == ".csv":
        if features.unseen or features.held_out is not None:
            log.warning("%s: CSV does not keep the benchmark's split; .npz and .mat do", path)
        write_rows(path, _feature_rows(features))
        return
    extras = {"columns": features.columns, "unseen": features.unseen or None, "held_out": features.held_out}
    extras |= {"boxes": features.boxes, "groups": features.groups}
    if backbones := features.backbones:
        widths = [part.values.shape[1] for part in features.matrices]
        extras |= {
            "backbone": [backbone.name for backbone in backbones],
            "size": np.array([backbone.size for backbone in backbones]),
            "encoders": [msgspec.json.encode(list(zip(backbones, widths, strict=True))).decode()],
        }
    if path.suffix.lower() == ".npz":
        named = {"classes": features.classes, "files": features.images}
        _write_npz(path, {"X": features.values, "y": features.labels, **named, **extras})
        return
    dtype = np.promote_types(features.values.dtype, np.float32)  # MATLAB has no float16
    _check_matlab_size(path, len(features.labels) * features.width * dtype.itemsize)
    variables = {
        "features": np.asarray(features.values[:], dtype).T,
        "labels": np.where(features.labels < 0, -1, features.labels.astype(np.int32) + 1),
        "image_files": features.images,
        CLASS_NAMES: features.classes,
    }
    _write_mat(path, variables | extras)


def _feature_rows(features: Features) -> Iterator[list[Any]]:
    classes = [*features.classes, ""]
    columns = features.columns or [f"f{at}" for at in range(features.width)]
    boxes = None if features.boxes is None else list(map(box_text, features.boxes.tolist()))
    texts = {
        title: cells
        for title, cells in (("image", features.images), ("box", boxes), ("group", features.groups))
        if cells
    }
    yield ["class", *texts, *columns]
    cuts = list(blocks(features.values))
    for block in progress.track(cuts, "Writing", len(cuts), "block"):
        for row, values in enumerate(features.values[block], block.start):
            yield [classes[features.labels[row]], *(cells[row] for cells in texts.values()), values.tolist()]


def write_vocabulary(path: Path, vocabulary: Vocabulary) -> None:
    """Write a row for each attribute, in the order chosen, with a column for each of its fields."""
    write_rows(path, [[field.name for field in fields(Attribute)], *map(astuple, vocabulary.attributes)])


def _write_npz(path: Path, arrays: Mapping[str, Array | Rows | list[str] | None]) -> None:
    with files.replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in arrays.items():
            if array is None:
                continue
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                if not isinstance(array, Rows):
                    np.save(file, np.array(array, dtype=str) if isinstance(array, list) else array)
                    continue
                header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
                np.lib.format.write_array_header_1_0(file, header)
                file.writelines(array[block].tobytes() for block in blocks(array))


def _write_mat(path: Path, variables: Mapping[str, Array | list[str] | None]) -> None:
    import scipy.io

    arrays = {
        name: np.array(value, dtype=object) if isinstance(value, list) else value
        for name, value in variables.items()
        if value is not None
    }
    _check_matlab_size(path, max(array.nbytes for array in arrays.values()))
    with files.replacing(path) as partial, partial.open("wb") as file:
        scipy.io.savemat(file, arrays, oned_as="column")


def _check_matlab_size(path: Path, size: int) -> None:
    if size > _MATLAB_5_BYTES:
        raise AttrtoolError(f"{path}: a matrix of {size:,} bytes is past MATLAB 5's limit of 2 GiB; export to .npz")
