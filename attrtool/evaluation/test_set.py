"""The images that a protocol may score: labelled, of a class that the model knows, and never fitted on."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.evaluation.copies import copies_of
from attrtool.methods.pairing import known_by
from attrtool.model import Model
from attrtool.photos import Photos

log = logging.getLogger(__name__)


@dataclass
class EvaluationSet:
    """Images with their classes as rows of the model, and the classes that could not be scored, with the cause."""

    data: Features
    truth: Indices
    left_out: dict[str, str]
    fitted: int = 0  # images that were left out since the model has had them, or a copy of them

    def counts(self, truth: Indices) -> dict[str, Any]:
        """Return the keys that say what was scored."""
        return {
            "classes": len(np.unique(truth)),
            "images": len(truth),
            "left_out": self.left_out,
            "fitted": self.fitted,
        }


def class_rows(model: Model, data: Photos) -> Indices:
    """Return each image's class as a row of the model: -1 for a class that it lacks, and -2 for no class."""
    return np.array([*names.positions(data.classes, model.classes), -2])[data.labels]


def has_had(model: Model, data: Features) -> Mask:
    """Return the images that the model was fitted on, and the copies of its shots."""
    return known_by(model.fitted, data) | copies_of(model.shots.rows, data)


def scorable(model: Model, photos: Photos, among: str, device: str = "auto") -> EvaluationSet:
    """Return the images of the `seen`, the `unseen` or `all` classes that may be scored."""
    wanted, what = model.among(among), "a known class" if among == "all" else f"the {among} classes"
    rows = class_rows(model, photos)
    left_out = {photos.classes[label]: "the model lacks the class" for label in np.unique(photos.labels[rows == -1])}
    chosen = np.flatnonzero(np.append(wanted, [False, False])[rows])
    data = model.features_of(photos.take(chosen), device)
    fitted, rows = has_had(model, data), class_rows(model, data)
    fresh = np.flatnonzero(~fitted)
    for row in np.setdiff1d(rows, rows[fresh]):
        left_out[model.classes[row]] = "the model was fitted on all its images"
    if not len(fresh):
        way_out = (
            "the model was fitted on them all; hold some out with split-features before training"
            if len(chosen)
            else f"the images have {names.listed(data.classes, 3) or 'no classes'}; --articles adds new classes"
        )
        raise AttrtoolError(f"no image of {what} can be scored: {way_out}")
    if fitted.any():
        log.info("images that the model was fitted on, or copies of those, and so are not scored: %d", fitted.sum())
    for cause in dict.fromkeys(left_out.values()):
        log.warning("not scored, since %s: %s", cause, names.listed(n for n in left_out if left_out[n] == cause))
    return EvaluationSet(data.take(fresh), rows[fresh], left_out, int(fitted.sum()))
