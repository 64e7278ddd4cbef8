"""Tables of classes by attributes that people made."""

import logging
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from attrtool import names
from attrtool.arrays import Mask, Matrix, unit
from attrtool.artifacts.associations import Associations
from attrtool.errors import AttrtoolError
from attrtool.inputs import benchmark, bounds, feature_files, headings
from attrtool.inputs.array_files import Arrays, format_of, read_arrays
from attrtool.inputs.classes import read_classes, read_names
from attrtool.inputs.delimited import column, heading
from attrtool.inputs.numeric_tables import read_numeric_table
from attrtool.inputs.records import without_rank

log = logging.getLogger(__name__)

_MATRICES = ("att", "original_att", "weights", "X")
_CLASSES = (benchmark.CLASS_NAMES, "classes")
_UNKNOWN = -1


@dataclass
class _Table:
    """A matrix with the names that its own file gives to its rows and columns."""

    values: Matrix
    rows: list[str] | None = None
    columns: list[str] | None = None
    oriented: bool = False  # the file says that the rows are the classes
    unseen: list[str] = field(default_factory=list)

    def transposed(self) -> "_Table":
        return _Table(self.values.T, self.columns, self.rows, True, self.unseen)


def read_table(table: Path, classes: Path | None, attributes: Path | None, unseen: Path | None) -> Associations:
    """Return the associations of a table. The lists name a bare matrix, or choose from one that has its own names."""
    found = _from_arrays(table, own_split=unseen is None) if format_of(table) else _from_text(table)
    class_names, attribute_names = _listed(classes, found), _listed(attributes, found)
    unseen_names = read_names(unseen, class_names or found.rows or ()) if unseen else found.unseen
    found = _orient(found, class_names, attribute_names, unseen_names)
    if found.rows is None and class_names is None:
        raise AttrtoolError(f"{table}: the table names no classes; give them with --classes, or in a column `class`")
    height, width = found.values.shape
    expected = (
        len(class_names) if class_names is not None and found.rows is None else height,
        len(attribute_names) if attribute_names is not None and found.columns is None else width,
    )
    if expected != (height, width):
        raise AttrtoolError(
            f"{table}: the table is {height} x {width}, but its names need {expected[0]} x {expected[1]} "
            "(classes x attributes); check --classes and --attributes"
        )
    bounds.check_classes(height, table)
    rows = _choose(found.rows, class_names, height, table, "class")
    columns = _choose(found.columns, attribute_names, width, table, "attribute")
    if unseen is None:
        unseen_names = [name for name in unseen_names if name in rows]
    ordered = sorted(rows, key=lambda name: (names.key(name), name))
    values = found.values[np.ix_([rows[name] for name in ordered], list(columns.values()))].astype(float)
    is_unseen = np.isin(np.arange(len(ordered)), names.require(unseen_names, ordered, str(unseen or table)))
    weights, present = _decide(values, ~is_unseen, table)
    return Associations(classes=ordered, attributes=list(columns), unseen=is_unseen, weights=weights, present=present)


def _listed(path: Path | None, table: _Table) -> list[str] | None:
    if path is None:
        return None
    entries = read_classes(path, [*table.rows, *table.columns] if table.rows and table.columns else ())
    numbers = [entry.number for entry in entries if entry.number is not None]
    if numbers != sorted(numbers) and not (table.rows and table.columns):
        raise AttrtoolError(
            f"{path}: its numbers are out of order, so the table could follow either; sort or drop them"
        )
    return [entry.name for entry in entries]


def _from_text(path: Path) -> _Table:
    numbers = read_numeric_table(path, headings.NAME)
    texts = sorted(without_rank(path, numbers.texts), key=lambda text: all(cell.isdecimal() for cell in text[1]))
    named = [text for text in texts if not all(cell.isdecimal() for cell in text[1])]
    named = named or [text for text in texts if heading(text[0]) in headings.NAME]
    if not named:
        return _Table(numbers.values, None, numbers.columns)
    title, cells = named.pop(column([title for title, _ in named], headings.NAME) or 0)
    if named:
        log.warning("%s: left out, as they hold no numbers: the columns %s", path, names.listed(t for t, _ in named))
    table = _Table(numbers.values, cells, numbers.columns, oriented=heading(title) in headings.CLASS[:7])
    return table.transposed() if heading(title) in headings.ATTRIBUTE else table


def _from_arrays(path: Path, own_split: bool) -> _Table:
    arrays = read_arrays(path, (*_MATRICES, *_CLASSES, *benchmark.SPLIT_VARIABLES, "attributes", "unseen"))
    name = arrays.require(*_MATRICES)
    values = arrays.matrix(name)
    # `att` is `original_att` with each class scaled to length 1, which hides the mark for an unknown entry.
    if name == "att" and arrays.first("original_att"):
        original = arrays.matrix("original_att")
        if original.shape == values.shape and np.allclose(unit(original.T.astype(float)), values.T, atol=1e-3):
            values = original
    rows = arrays.texts(key) if (key := arrays.first(*_CLASSES)) else None
    columns = arrays.texts("attributes") if arrays.first("attributes") else None
    values = values.T if name.endswith("att") else values
    if rows is not None and len(values) != len(rows):
        values = values.T
    expected = (len(values) if rows is None else len(rows), values.shape[1] if columns is None else len(columns))
    if values.shape != expected:
        raise AttrtoolError(f"{path}: {name} has shape {arrays.found[name].shape}, but its names need {expected}")
    return _Table(values, rows, columns, rows is not None, _own_unseen(arrays) if own_split else [])


def _own_unseen(splits: Arrays) -> list[str]:
    if splits.first("unseen"):
        return splits.texts("unseen")
    if not splits.first("test_unseen_loc"):
        return []
    # att_splits.mat lists images, not classes. Their labels are in the file that the benchmark keeps beside it.
    beside = splits.path.with_name("res101.mat")
    if not beside.is_file():
        log.info("%s lists its unseen images only; their classes will come with the imported features", splits.path)
        return []
    wanted = (*feature_files.LABELS, *feature_files.CLASSES, *feature_files.IMAGES)
    try:
        labels, classes, _ = feature_files.read_labels(read_arrays(beside, wanted), splits)
        assert labels is not None  # with a split, labels are required
        unseen = benchmark.read_split(splits, labels, classes).unseen
    except AttrtoolError as error:
        raise AttrtoolError(f"{error}\nOr name the unseen classes with --unseen, to do without {beside}") from error
    log.info("%s: %d unseen classes, by the labels in %s", splits.path, len(unseen), beside)
    return unseen


def _orient(table: _Table, classes: list[str] | None, attributes: list[str] | None, unseen: list[str]) -> _Table:
    """Turn a table whose classes are its columns, as far as the lists show that."""

    def fit(listed: list[str] | None, own: list[str] | None, length: int) -> int:
        if not listed:
            return 0
        return len(set(map(names.key, listed)) & set(map(names.key, own))) if own else int(len(listed) == length)

    def score(way: _Table) -> int:
        height, width = way.values.shape
        return fit(classes, way.rows, height) + fit(attributes, way.columns, width) + fit(unseen, way.rows, 0)

    return table if table.oriented else max(table, table.transposed(), key=score)


def _choose(own: list[str] | None, listed: list[str] | None, count: int, table: Path, what: str) -> dict[str, int]:
    """Return the names along one side of the table, each with its position."""
    if own is None:
        return {name: at for at, name in enumerate(listed or (f"{what} {at + 1}" for at in range(count)))}
    if "" in own:
        raise AttrtoolError(f"{table}: {what} number {own.index('') + 1} has no name")
    if repeated := [name for name, n in Counter(unicodedata.normalize("NFC", name) for name in own).items() if n > 1]:
        raise AttrtoolError(f"{table}: more than one {what} is named {names.listed(repeated)}; rename or remove one")
    chosen = range(count) if listed is None else names.require(listed, own, f"the {what} list, against {table}")
    return {own[at]: at for at in chosen}


def _decide(values: Matrix, seen: Mask, table: Path) -> tuple[Matrix, Mask]:
    """Return the weights and the yes-or-no decisions. Coding, scale and threshold come from the seen classes alone."""
    if (np.abs(values) > 1e30).any():
        raise AttrtoolError(f"{table}: holds an infinite number, or one past 1e30")
    given = values[seen][~np.isnan(values[seen])]
    if not given.size or not given.any():
        raise AttrtoolError(f"{table}: no seen class has an attribute; check the table and the unseen classes")
    if (given == given[0]).all():  # ticks, with blanks for no
        values = np.nan_to_num(values)
    elif np.isin(given, (-1, 0, 1)).all():
        values = np.maximum(values, 0)
    elif ((given >= 0) | (given == _UNKNOWN)).all():
        values = np.where(values == _UNKNOWN, np.nan, values)
    else:
        values = values - given.min()
    values = np.maximum(values, 0)
    known = ~np.isnan(values)
    counts, sums = known[seen].sum(axis=0), np.nansum(values[seen], axis=0)
    mean, largest = sums.sum() / counts.sum(), np.nanmax(values[seen])
    if largest < 1e-30:
        raise AttrtoolError(f"{table}: no seen class has an attribute; check the table and the unseen classes")
    if not known.all():
        log.info("%s: %d unknown entries take their attribute's mean weight, and count as no", table, (~known).sum())
    filled = np.where(known, values, np.where(counts > 0, sums / np.maximum(counts, 1), mean))
    above = values > mean * (1 + 1e-6)  # so that a tie falls the same way on every scale
    return np.minimum(filled / largest, 1e30).astype(np.float32), above
