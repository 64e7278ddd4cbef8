"""Images wherever features may stand, and the right one of the two for a training run."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from attrtool.arrays import Mask
from attrtool.artifacts.features import Backbone, Features
from attrtool.encoders import checkpoints, ranks
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images, list_images, names_images
from attrtool.methods.al_halah.settings import TrainingSettings
from attrtool.storage.headers import is_hdf5

Wanted = Callable[[Images], Mask]


def holds_images(path: Path) -> bool:
    """Return whether a path is a folder, an image or a table of images, rather than an artifact."""
    return path.is_dir() or (names_images(path) and not is_hdf5(path))


def load_features(
    path: Path,
    backbone: Backbone,
    device: str = "auto",
    *,
    wanted: Wanted | None = None,
    checkpoint: Path | None = None,
) -> Features:
    """Return a features artifact, or the features of the images at `path`. Only images need torch.

    `wanted` picks the images that are worth decoding, as in `lambda images: pair(associations, images).labels >= 0`.
    The classes of the others stay listed.
    """
    if not holds_images(path):
        return Features.load(path)
    images = list_images(path)
    if wanted:
        images = images.take(np.flatnonzero(wanted(images)))
    from attrtool.encoders.extraction import extract

    return extract(images, backbone, device, checkpoint=checkpoints.part(checkpoint, f"features-{ranks.rank()}"))


def load_training_data(path: Path, settings: TrainingSettings, wanted: Wanted | None = None) -> Features | Images:
    """Return images if the settings train on pixels, and otherwise features as `load_features` does."""
    if not settings.on_pixels:
        return load_features(path, settings.backbone, settings.device, wanted=wanted, checkpoint=settings.checkpoint)
    if not holds_images(path):
        raise AttrtoolError(f"{path}: --network and --fine-tune train on pixels; give the folder of images")
    return list_images(path)
