"""The images that a protocol may score: labelled, of a class that the model knows, and never fitted on."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.methods.pairing import known_by
from attrtool.prediction.intake import take_in

log = logging.getLogger(__name__)


@dataclass
class Scorable:
    """Images with their classes as rows of the model, and the classes that could not be scored, with the cause."""

    data: Features | Images
    truth: Indices
    left_out: dict[str, str]

    def counts(self, truth: Indices) -> dict[str, Any]:
        """Return the keys that say what was scored."""
        return {"classes": len(np.unique(truth)), "images": len(truth), "left_out": self.left_out}


def class_rows(model: Model, data: Features | Images) -> Indices:
    """Return each image's class as a row of the model: -1 for a class that it lacks, and -2 for no class."""
    return np.array([*names.positions(data.classes, model.classes), -2])[data.labels]


def read_scorable(model: Model, path: Path, among: str, device: str) -> Scorable:
    """Return the scorable images of the `seen`, the `unseen` or `all` classes, from features or a folder."""
    wanted = model.among(among)

    def worth_decoding(images: Images) -> Mask:  # unknown classes too, which `scorable` must see to name them
        return np.append(wanted, [False, True])[class_rows(model, images)]

    data = take_in(model, [path], device, wanted=worth_decoding, tolerant=False).data
    return scorable(model, data, wanted, "a known class" if among == "all" else f"the {among} classes")


def scorable(model: Model, data: Features | Images, wanted: Mask, what: str) -> Scorable:
    """Return the scorable images of the `wanted` classes, which a message calls `what`."""
    rows = class_rows(model, data)
    left_out = {data.classes[label]: "the model lacks the class" for label in np.unique(data.labels[rows == -1])}
    chosen = np.flatnonzero(np.append(wanted, [False, False])[rows])
    fitted = known_by(model.fitted, data.take(chosen))
    fresh = chosen[~fitted]
    for row in np.setdiff1d(rows[chosen], rows[fresh]):
        left_out[model.classes[row]] = "the model was fitted on all its images"
    if not len(fresh):
        way_out = (
            "the model was fitted on them all; hold some out with split-features before training"
            if len(chosen)
            else f"the images have {names.listed(data.classes, 3) or 'no classes'}; --articles adds new classes"
        )
        raise AttrtoolError(f"no image of {what} can be scored: {way_out}")
    if fitted.any():
        log.info("images that the model was fitted on, and so are not scored: %d", fitted.sum())
    for cause in dict.fromkeys(left_out.values()):
        log.warning("not scored, since %s: %s", cause, names.listed(n for n in left_out if left_out[n] == cause))
    return Scorable(data.take(fresh), rows[fresh], left_out)
