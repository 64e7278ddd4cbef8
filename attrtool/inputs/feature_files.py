"""Features in one .npz, .npy, .mat or CSV file."""

import logging
import re
import unicodedata
from collections import Counter
from pathlib import Path

import msgspec
import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features
from attrtool.errors import AttrtoolError
from attrtool.inputs import benchmark, bounds, headings
from attrtool.inputs.array_files import Arrays, format_of
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.delimited import column, heading
from attrtool.inputs.numeric_tables import read_numeric_table
from attrtool.inputs.photo_paths import names_picture
from attrtool.inputs.records import without_rank
from attrtool.rows import blocks

log = logging.getLogger(__name__)

VALUES = ("X", "features", "x")
LABELS = ("y", "labels", "Y")
CLASSES = ("classes", benchmark.CLASS_NAMES, "class_names")
IMAGES = ("files", "image_files", "images", "paths")
_EXPORTED = ("columns", "unseen", "held_out", "boxes", "groups", "backbone", "size", "encoders")
VARIABLES = (*VALUES, *LABELS, *CLASSES, *IMAGES, *_EXPORTED)

_CLASS_HEADINGS = (*(name for name in headings.CLASS if name not in ("name", "names")), "target", "y")


def from_arrays(arrays: Arrays, splits: Arrays | None = None) -> Features:
    """Return the features of a NumPy or MATLAB file, with the split of an att_splits.mat if there is one."""
    name = arrays.require(*VALUES)
    values = arrays.matrix(name)
    if name == "features" and format_of(arrays.path) == ".mat":
        values = values.T
    labels, classes, images = read_labels(arrays, splits)
    if labels is None:
        labels = np.full(len(values) if images is None else len(images), -1)
    if len(values) != len(labels) == values.shape[1]:
        values = values.T
    if len(values) != len(labels):
        raise AttrtoolError(f"{arrays.path}: {name} has shape {arrays.found[name].shape}, for {len(labels):,} labels")
    features = Features(
        matrices=[FeatureMatrix(storable(values, arrays.path))], labels=labels, classes=classes, images=images
    )
    _add_exported(features, arrays)
    if splits:
        split = benchmark.read_split(splits, labels, classes)
        features.unseen, features.held_out = split.unseen, ~split.training
        if (unused := ~split.training & ~split.testing & (labels >= 0)).any():
            log.warning("%s: %d images are in none of its lists, and so get no class", splits.path, unused.sum())
            features.labels = np.where(unused, -1, labels)
    return features


def read_labels(arrays: Arrays, splits: Arrays | None) -> tuple[Indices | None, list[str], list[str] | None]:
    """Return a file's labels counted from 0, the classes that they stand for, and the images' names."""
    path = arrays.path
    images = arrays.texts(name) if (name := arrays.first(*IMAGES)) else None
    source = splits if splits and splits.first(*CLASSES) else arrays
    classes = _distinct(source.texts(name), source.path) if (name := source.first(*CLASSES)) else []
    if not (name := arrays.require(*LABELS) if classes or splits else arrays.first(*LABELS)):
        return None, [], images
    if images is not None and len(images) != arrays.found[name].size:
        raise AttrtoolError(f"{path}: {len(images):,} file names, for {arrays.found[name].size:,} labels")
    if arrays.found[name].dtype.kind in "US":
        return *numbered(arrays.texts(name), path, classes), images
    numbers = arrays.integers(name)
    if not classes:
        folders = benchmark.folder_names(numbers, images) or {}
        return *numbered([folders.get(n, str(n) if n >= 0 else "") for n in numbers.tolist()], path), images
    first = int(name == "labels" and format_of(path) == ".mat")
    if (bad := (numbers != -1) & ((numbers < first) | (numbers >= first + len(classes)))).any():
        raise AttrtoolError(
            f"{path}: row {bad.argmax()} (counting from 0) has the label {numbers[bad][0]}, but {name} must run from "
            f"{first} to {len(classes) - 1 + first} for {len(classes):,} classes"
        )
    labels = np.maximum(numbers - first, -1)
    if source is splits and (name := arrays.first(*CLASSES)):
        own = names.require(arrays.texts(name), classes, f"{path}, against {source.path}")
        if labels.max(initial=-1) >= len(own):
            raise AttrtoolError(f"{path}: its labels run past its {len(own):,} classes")
        return np.array([*own, -1])[labels], classes, images
    return benchmark.joined_by_folder(labels, images, classes) if source is splits else labels, classes, images


def _add_exported(features: Features, arrays: Arrays) -> None:
    """Take what `export` writes beside the features."""
    if "columns" in arrays.found and len(columns := arrays.texts("columns")) == features.width:
        features.columns = columns
    if "unseen" in arrays.found:
        unseen = names.require(arrays.texts("unseen"), features.classes, f"{arrays.path}, unseen")
        features.unseen = [features.classes[label] for label in unseen]
    if "held_out" in arrays.found:
        features.held_out = arrays.integers("held_out") != 0
        if len(features.held_out) != len(features.labels):
            raise AttrtoolError(f"{arrays.path}: held_out must have a 0 or 1 for each of the images")
    if "boxes" in arrays.found and arrays.found["boxes"].shape == (len(features.labels), 4):
        features.boxes = arrays.matrix("boxes")
    if "groups" in arrays.found and arrays.found["groups"].size == len(features.labels):
        features.groups = arrays.texts("groups")
    encoders = _encoders(arrays)
    if sum(widths := [width for _, width in encoders]) == features.width:
        matrices = np.hsplit(features.values[:], np.cumsum(widths)[:-1])
        features.matrices = list(map(FeatureMatrix, matrices, (backbone for backbone, _ in encoders)))
    elif all(name in arrays.found and arrays.found[name].size == 1 for name in ("backbone", "size")):
        features.matrices[0].backbone = Backbone(arrays.texts("backbone")[0], int(arrays.integers("size")[0]))


def _encoders(arrays: Arrays) -> list[tuple[Backbone, int]]:
    """Return the encoders that `export` wrote, each with its width. Another program's `encoders` is passed over."""
    try:
        return msgspec.json.decode(arrays.texts("encoders")[0], type=list[tuple[Backbone, int]])
    except (LookupError, msgspec.DecodeError, AttrtoolError):
        return []


def from_text(path: Path) -> Features:
    """Return the features of a delimited file: a row an image, with its class and its file name if it has them."""
    numbers = read_numeric_table(path, _CLASS_HEADINGS, samples=True)
    values, columns = numbers.values, numbers.columns
    texts = [
        (title, cells)
        for title, cells in without_rank(path, numbers.texts)
        if not (heading(title) in headings.INDEX and _counts(cells))
    ]

    def take(at: int | None) -> list[str] | None:
        return None if at is None else texts.pop(at)[1]

    texts.sort(key=lambda text: _counts(text[1]))  # of label=3 and species=zebra, the name is the class
    named = [title for title, cells in texts if not _counts(cells)]
    at = column(named, _CLASS_HEADINGS)
    classes = take(column([title for title, _ in texts], _CLASS_HEADINGS) if at is None else at)
    images = take(column([title for title, _ in texts], headings.IMAGE))
    boxes, groups = (take(column([title for title, _ in texts], known)) for known in (["box"], headings.GROUP))
    if classes is None and boxes is None and not texts:
        classes, groups = groups, None  # the only column of text, whatever its heading
    if images is None:
        images = take(next((at for at, text in enumerate(texts) if all(map(names_picture, text[1]))), None))
    if classes is None and len(texts) == 1 and heading(texts[0][0]) != "id":
        classes = take(0)
    if classes is None and (texts[1:] or any(_are_labels(values, at) for at in (0, -1))):
        raise AttrtoolError(f"{path}: cannot tell which column holds the classes; give it the heading `class`")
    if texts:
        log.warning("%s: left out, as they are no features: the columns %s", path, names.listed(t for t, _ in texts))
    if classes and all(re.fullmatch(r"\d\.\d+e\+0\d|\d{1,9}\.0+", name) for name in set(classes)):
        classes = [f"{float(name):.10g}" for name in classes]  # labels that were saved as floats
    labels, distinct = numbered(classes or [""] * len(values), path)
    return Features(
        matrices=[FeatureMatrix(storable(values, path))],
        labels=labels,
        classes=distinct,
        images=images,
        boxes=None if boxes is None else _boxes(path, boxes),
        groups=groups,
        columns=columns,
    )


def _boxes(path: Path, cells: list[str]) -> Matrix | None:
    """Return the boxes that `export` wrote. A column `box` of anything else is passed over."""
    try:
        return np.array([cell.split() or WHOLE for cell in cells], dtype=float).reshape(len(cells), 4)
    except ValueError:
        log.warning("%s: left out, as it holds no boxes: the column 'box'", path)
        return None


def _counts(cells: list[str]) -> bool:
    return all(cell.isdecimal() for cell in cells)


def _are_labels(values: Matrix, at: int) -> bool:
    """Return whether a column counts among columns that measure."""
    whole = (values[:1000] % 1 == 0).all(axis=0) & values[:1000].any(axis=0)
    return bool(whole[at] and whole.sum() == 1 < len(whole))


def numbered(named: list[str], path: Path | str, classes: list[str] | None = None) -> tuple[Indices, list[str]]:
    """Return the labels and the classes of rows that name their class. An empty name is no class."""
    forms = {name: unicodedata.normalize("NFC", name) for name in dict.fromkeys(named) if name}
    distinct = sorted(set(forms.values()), key=lambda name: (len(name) if name.isdecimal() else 99, name))
    bounds.check_classes(len(distinct), path)
    if not classes:
        spellings: dict[str, str] = {}
        for name in distinct:
            if (other := spellings.setdefault(names.key(name), name)) != name:
                log.warning("%s: %r and %r are kept apart; if they are one class, spell them alike", path, other, name)
    classes = classes or distinct
    label = dict(zip(distinct, names.require(distinct, classes, str(path)), strict=True))
    return np.array([label[forms[name]] if name else -1 for name in named], dtype=np.int64), classes


def _distinct(classes: list[str], path: Path) -> list[str]:
    bounds.check_classes(len(classes), path)
    if repeated := [name for name, count in Counter(classes).items() if count > 1 or not name]:
        raise AttrtoolError(f"{path}: each class needs a name of its own; rename {names.listed(repeated)}")
    return classes


def storable(values: Matrix, path: Path | str) -> Matrix:
    """Return finite values as they are stored: float16 and float32 as given, others as float32 if that is exact."""
    size = values.dtype.itemsize if values.dtype.kind == "f" else 8
    exact = True
    with np.errstate(over="ignore", invalid="ignore"):
        for block in blocks(values):
            narrow = values[block].astype(np.float32, copy=False)
            if not (finite := np.isfinite(narrow)).all():
                row, at = np.argwhere(~finite)[0]
                raise AttrtoolError(
                    f"{path}: row {block.start + row} (counting from 0) has {values[block][row, at]} in column {at}; "
                    "features must be finite float32 numbers, so remove or repair that row"
                )
            exact = exact and (size <= 4 or np.array_equal(narrow, values[block]))
    return np.asarray(values, dtype=np.float16 if size == 2 else np.float32 if exact else np.float64)
