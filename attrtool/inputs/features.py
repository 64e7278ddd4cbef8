"""Importing features: several files, or the shards of one extraction, become one artifact."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from attrtool import names
from attrtool.artifacts.features import Backbone, Features, named
from attrtool.errors import AttrtoolError
from attrtool.inputs import benchmark, feature_files
from attrtool.inputs.array_files import format_of, read_arrays
from attrtool.inputs.boxes import WHOLE
from attrtool.rows import StackedRows
from attrtool.storage.headers import is_hdf5

log = logging.getLogger(__name__)

Part = tuple[Path, Features]


def read_features(paths: Sequence[Path], backbone: Backbone | None = None) -> Features:
    """Return the rows of all the files: shards in the order of their indices, and other files in the order given."""
    parts = _read_parts(paths)
    if any(part.shard for _, part in parts):
        parts = _in_shard_order(parts)
    elif len({path.resolve() for path in paths}) < len(paths):
        twice = next(path for at, path in enumerate(paths) if path.resolve() in map(Path.resolve, paths[:at]))
        raise AttrtoolError(f"{twice} is given twice; give each file once")
    for path, part in parts:
        if backbone and list(map(backbone.fits, part.backbones)) not in ([], [True]):
            raise AttrtoolError(f"{path} was made by {named(part.backbones)}, not {backbone}; leave out --backbone")
        part.matrices[0].backbone = part.matrices[0].backbone or backbone
    features = joined(parts)
    if not (features.labels >= 0).any():
        log.warning("no image has a class, so these features serve only for prediction")
    return features


def _read_parts(paths: Sequence[Path]) -> list[Part]:
    wanted = (*feature_files.VARIABLES, *benchmark.SPLIT_VARIABLES, "att")
    arrays = {path: read_arrays(path, wanted) for path in paths if format_of(path)}
    splits = [
        file
        for file in arrays.values()
        if file.first("att", *benchmark.SPLIT_VARIABLES) and not file.first(*feature_files.VALUES)
    ]
    if splits:
        others = [file for file in arrays.values() if file is not splits[0]]
        if len(paths) != 2 or len(others) != 1:
            raise AttrtoolError(f"{splits[0].path} holds a split; give it with one file of features, like res101.mat")
        return [(others[0].path, feature_files.from_arrays(others[0], splits[0]))]

    def read(path: Path) -> Features:
        if path in arrays:
            return feature_files.from_arrays(arrays[path])
        is_artifact = is_hdf5(path) or path.suffix.lower() in (".h5", ".hdf5", ".json")
        return Features.load(path) if is_artifact else feature_files.from_text(path)

    return [(path, read(path)) for path in paths]


def _in_shard_order(parts: list[Part]) -> list[Part]:
    first_path, first = next((path, part.shard) for path, part in parts if part.shard)
    ordered: dict[int, Part] = {}
    for path, part in parts:
        if not (shard := part.shard):
            raise AttrtoolError(f"{path} is not a shard, but {first_path} is; join the shards by themselves")
        if shard.count != first.count:
            raise AttrtoolError(
                f"{path} is shard {shard.index}/{shard.count}, but {first_path} is {first.index}/{first.count}; "
                "give the shards of one extraction"
            )
        if shard.listing != first.listing:
            raise AttrtoolError(f"the shards {path} and {first_path} are of different lists of images; extract again")
        if shard.index in ordered:
            raise AttrtoolError(
                f"shard {shard.index}/{shard.count} is repeated: {ordered[shard.index][0]} and {path}; give it once"
            )
        ordered[shard.index] = path, part
    if missing := [f"{index}/{first.count}" for index in range(first.count) if index not in ordered]:
        raise AttrtoolError(
            f"missing shard {names.listed(missing)}; make it with extract-features --shard {missing[0]}"
        )
    return [ordered[index] for index in range(first.count)]


def joined(every: list[Part]) -> Features:
    """Return the rows of several files' features, one after another."""
    filled = [(path, part) for path, part in every if len(part.labels)]
    if not filled:
        raise AttrtoolError(f"{every[0][0]}: no images")
    (first_path, first), parts = filled[0], [part for _, part in filled]
    for path, part in every:
        if part.backbones != first.backbones:
            made = [named(features.backbones) or "an unnamed backbone" for features in (part, first)]
            raise AttrtoolError(f"{path} was made by {made[0]}, but {first_path} by {made[1]}; they cannot be joined")
    for path, part in filled:
        if part.width != first.width:
            raise AttrtoolError(f"{path} has {part.width:,} features an image, but {first_path} has {first.width:,}")
        if part.columns and first.columns and part.columns != first.columns:
            raise AttrtoolError(f"{path} and {first_path} have different columns; give both the same header")
    classes, labels, unseen = list(first.classes), [], []
    for part in parts:
        found = names.positions(part.classes, classes) if part.classes != classes else list(range(len(classes)))
        for label, name in enumerate(part.classes):
            if found[label] < 0:
                found[label] = len(classes)
                classes.append(name)
        labels.append(np.array([*found, -1])[part.labels])
        unseen += [classes[found[label]] for label in names.positions(part.unseen, part.classes) if label >= 0]
    images = [part.images for part in parts if part.images is not None]
    boxes = [np.broadcast_to(WHOLE if part.boxes is None else part.boxes, (len(part.labels), 4)) for part in parts]
    groups = [group for part in parts for group in part.groups or [""] * len(part.labels)]
    digests = [part.file_digests for part in parts if part.file_digests is not None]
    held_out = [np.zeros(len(part.labels), bool) if part.held_out is None else part.held_out for part in parts]
    skipped = [part.skipped for _, part in every]
    return replace(
        first,
        matrices=[
            replace(own, values=StackedRows([part.matrices[place].values for part in parts])) if parts[1:] else own
            for place, own in enumerate(first.matrices)
        ],
        labels=np.concatenate(labels),
        classes=classes,
        images=list(chain(*images)) if len(images) == len(parts) else None,
        paths=[path for part in parts for path in part.paths or []] if all(part.paths for part in parts) else None,
        file_digests=np.concatenate(digests) if len(digests) == len(parts) else None,
        boxes=np.concatenate(boxes) if any(part.boxes is not None for part in parts) else None,
        groups=groups if any(groups) else None,
        unseen=list(dict.fromkeys(unseen)),
        held_out=np.concatenate(held_out) if any(part.held_out is not None for part in parts) else None,
        skipped={key: [item for some in skipped for item in some.get(key, [])] for key in chain(*skipped)},
        shard=None,
    )
