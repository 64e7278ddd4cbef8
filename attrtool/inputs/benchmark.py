"""The files of the zero-shot benchmark of Xian et al.: att_splits.mat, and the labels of res101.mat."""

import logging
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask
from attrtool.errors import AttrtoolError
from attrtool.inputs.array_files import Arrays

log = logging.getLogger(__name__)

CLASS_NAMES = "allclasses_names"
SPLIT_VARIABLES = (CLASS_NAMES, "trainval_loc", "train_loc", "val_loc", "test_seen_loc", "test_unseen_loc")


@dataclass
class Split:
    """The classes that a benchmark keeps from training, and its images for training and for testing."""

    unseen: list[str]
    training: Mask  # (images,)
    testing: Mask  # (images,)


def read_split(splits: Arrays, labels: Indices, classes: list[str]) -> Split:
    """Apply the *_loc lists of att_splits.mat to the labels of the images that they count."""

    def listed(name: str) -> Mask:
        chosen = np.zeros(len(labels), dtype=bool)
        rows = splits.integers(name) if name in splits.found else np.empty(0, int)
        if len(rows) and not 1 <= rows.min() <= rows.max() <= len(labels):
            raise AttrtoolError(
                f"{splits.path}: {name} lists images {rows.min():,} to {rows.max():,}, but the features have images "
                f"1 to {len(labels):,}; give the features that belong to this split"
            )
        chosen[rows - 1] = True
        return chosen

    splits.require("test_unseen_loc")
    novel = listed("test_unseen_loc")
    testing = novel | listed("test_seen_loc")
    # In some releases train_loc and val_loc include the test images of the seen classes.
    if splits.first("trainval_loc"):
        training = listed("trainval_loc") & ~testing
    else:
        training = (listed("train_loc") | listed("val_loc") if splits.first("train_loc") else True) & ~testing
    unseen = np.unique(labels[novel & (labels >= 0)])
    if len(both := np.intersect1d(unseen, labels[training])):
        raise AttrtoolError(
            f"{splits.path}: {names.listed(classes[label] for label in both)} would be both unseen and trained on; "
            "give the features that belong to this split, in their first order"
        )
    return Split([classes[label] for label in unseen], training, testing)


def folder_names(labels: Indices, images: list[str] | None) -> dict[int, str] | None:
    """Return the folder of each label's images, if every label has one folder, and one of its own."""
    if images is None:
        return None
    folders = (image.replace("\\", "/").rpartition("/")[0] for image in images)
    pairs = {(label, folder) for label, folder in zip(labels.tolist(), folders, strict=True) if label >= 0}
    named = {label: PurePosixPath(folder).name for label, folder in pairs}
    return named if len(set(named.values()) - {""}) == len(pairs) else None


def joined_by_folder(labels: Indices, images: list[str] | None, classes: list[str]) -> Indices:
    """Return labels that agree with the images' folders, where those bear the names of the classes.

    The benchmark's order of classes is not that of the folders, by which people's own files are often numbered.
    """
    folders = folder_names(labels, images) or {}
    moved = dict(zip(folders, names.positions(folders.values(), classes), strict=True))
    if -1 in moved.values() or all(old == new for old, new in moved.items()):
        return labels
    log.info("the labels are not in the order of %s, so the images' folders name their classes", CLASS_NAMES)
    return np.array([moved.get(label, -1) for label in labels.tolist()])
