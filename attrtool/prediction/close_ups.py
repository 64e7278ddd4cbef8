"""Choosing among the places where a class may be, by showing each to the whole model as a photo of its own.

A map of patches knows only one encoder's texts. The model also knows its labelled photos and its folder.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import log_softmax

from attrtool.arrays import Matrix, Vector
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.encoders.extraction import embed_pictures
from attrtool.methods.captions.places import Hill
from attrtool.model import Model
from attrtool.photos import FrozenEncoders
from attrtool.prediction.classifier import Classifier

if TYPE_CHECKING:
    from PIL.Image import Image

_LEAST_SIDE = 0.5  # of a close-up, as a share of the frame's
_SAME_VIEW = 0.6  # the overlap from which one close-up serves for two places
_MOST_CLOSE_UPS = 6  # of a photo
_SIZE_WEIGHT = 0.5  # of a hill's log size, beside the class's log-probability in its close-up


class CloseUps:
    """Runs a model on parts of photos."""

    def __init__(self, model: Model, device: str) -> None:
        assert isinstance(model.encoders, FrozenEncoders)
        self._backbones, self._device, self._classifier = model.encoders.backbones, device, Classifier(model)

    def choose(self, hills: dict[int, list[Hill]], crop: Callable[[Vector], "Image"]) -> dict[int, Hill]:
        """Return one hill for each class, by its row in the model. `crop` gives the picture in a box of the frame.

        A class with a single hill costs nothing. Where close-ups run short, the first classes are served first.
        """
        views: list[Vector] = []
        shown = {row: [_view_of(hill.box, views) for hill in own] for row, own in hills.items() if len(own) > 1}
        chosen = {row: own[0] for row, own in hills.items()}
        if not views:
            return chosen
        fits = self._log_probabilities([crop(view) for view in views])
        return chosen | {row: _best(hills[row], places, fits[:, row]) for row, places in shown.items()}

    def _log_probabilities(self, pictures: Sequence["Image"]) -> Matrix:
        matrices = [FeatureMatrix(embed_pictures(backbone, pictures, self._device)) for backbone in self._backbones]
        logits = self._classifier.logits(Features(matrices=matrices, labels=np.full(len(pictures), -1), classes=[]))
        fits: Matrix = log_softmax(logits, axis=1)
        return fits


def _best(hills: list[Hill], places: list[int | None], fits: Vector) -> Hill:
    """Return the hill whose view fits its class best. The largest is kept if it got no view to be judged by."""
    if places[0] is None:
        return hills[0]
    seen = [(hill, place) for hill, place in zip(hills, places, strict=True) if place is not None]
    return seen[np.argmax([fits[place] + _SIZE_WEIGHT * np.log(hill.size) for hill, place in seen])][0]


def _view_of(box: Vector, views: list[Vector]) -> int | None:
    """Return which of the views shows a box. A new one is added if need be, or None returned if there is no room."""
    sides = np.maximum(box[2:] - box[:2], _LEAST_SIDE)
    corner = np.clip((box[:2] + box[2:] - sides) / 2, 0, 1 - sides)
    view = np.concatenate([corner, corner + sides])
    overlaps = [_overlap(view, other) for other in views]
    if max(overlaps, default=0) >= _SAME_VIEW:
        return int(np.argmax(overlaps))
    if len(views) == _MOST_CLOSE_UPS:
        return None
    views.append(view)
    return len(views) - 1


def _overlap(first: Vector, second: Vector) -> float:
    """Return two boxes' intersection over their union."""
    shared = np.prod((np.minimum(first[2:], second[2:]) - np.maximum(first[:2], second[:2])).clip(0))
    return float(shared / (np.prod(first[2:] - first[:2]) + np.prod(second[2:] - second[:2]) - shared))
