"""Taking in images or features for a model, and refusing those that it can't read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Mask
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images, list_images
from attrtool.storage.headers import is_hdf5


@dataclass
class Intake:
    """What the model can read of an input, and every image's name, readable or not."""

    data: Features | Images
    names: Sequence[str | int]
    places: Indices  # of each row of `data` among the names
    causes: dict[str, str] = field(default_factory=dict)

    def failures(self, start: int, stop: int) -> list[dict[str, Any]]:
        """Return the records of the images in these places, which gave no answer."""
        return [
            {"image": name, "error": self.causes.get(str(name), "not a readable image")}
            for name in self.names[start:stop]
        ]


def require_match(model: Model, features: Features, source: object) -> None:
    """Refuse features that are not like those that the model was trained on."""
    if model.network and model.network.reads_pixels:
        raise AttrtoolError(f"{source}: this model's network reads pixels; give it images, not features")
    if model.backbone and features.backbones and [model.backbone] != features.backbones:
        raise AttrtoolError(f"{source}: features from {features.backbones[0]}, but the model needs {model.backbone}")
    if model.space and features.width != len(model.space.mean):
        raise AttrtoolError(
            f"{source}: {features.width:,} features an image, but the model needs {len(model.space.mean):,}"
        )


def of_features(model: Model, features: Features, source: object) -> Intake:
    """Take in features that suit the model. A row without a file's name goes by its number."""
    require_match(model, features, source)
    return Intake(features, features.images or range(len(features.labels)), np.arange(len(features.labels)))


def take_in(
    model: Model,
    paths: Sequence[Path],
    device: str = "auto",
    *,
    wanted: Callable[[Images], Mask] | None = None,
    tolerant: bool = True,
) -> Intake:
    """Read one features artifact, or image files and folders. `wanted` picks the images that are worth decoding."""
    if stored := [path for path in paths if is_hdf5(path) or path.suffix in (".h5", ".hdf5", ".json")]:
        if len(paths) > 1:
            raise AttrtoolError(f"{stored[0]}: give one features artifact alone; import-features joins several")
        return of_features(model, Features.load(stored[0]), stored[0])
    if foreign := [path for path in paths if path.suffix in (".npz", ".npy", ".mat")]:
        raise AttrtoolError(f"{foreign[0]}: turn it into a features artifact with `attrtool import-features` first")

    images = list_images(*paths)
    if wanted:
        images = images.take(np.flatnonzero(wanted(images)))
    if not images.paths or (model.network and model.network.reads_pixels):
        return Intake(images, images.names, np.arange(len(images.names)))
    if not model.backbone:
        raise AttrtoolError(
            f"{paths[0]}: the model was made from features that name no backbone, so it takes no photos. "
            "Give it features, or import them with --backbone and train again"
        )
    from attrtool.encoders.extraction import extract

    features = extract(images, model.backbone, device, tolerant=tolerant)
    causes = dict(zip(features.skipped.get("images", []), features.skipped.get("causes", []), strict=True))
    return Intake(features, images.names, np.flatnonzero([name not in causes for name in images.names]), causes)


def features_for(model: Model, path: Path, device: str = "auto") -> Features:
    """Return the features at a path, or those of its images, for a model that reads features."""
    data = take_in(model, [path], device, tolerant=False).data
    if not isinstance(data, Features) or not len(data.labels):
        raise AttrtoolError(f"{path}: holds no image")
    return data
