"""From what a user gives a model, image files or features, to the rows that its scorers read."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features, named
from attrtool.errors import AttrtoolError, UsageError
from attrtool.inputs.features import joined
from attrtool.inputs.images import Images, list_images
from attrtool.rows import StackedRows
from attrtool.scorers import Part
from attrtool.settings.photos import EncoderSettings, ListingSettings
from attrtool.storage.headers import is_hdf5, read_provenance

Photos = Features | Images  # as a stage is given them. Methods see only one of the two


def read_photos(*paths: Path, settings: ListingSettings | None = None, labelled: bool = True) -> Photos:
    """Return the rows of features artifacts, or the image files of any files, folders and tables."""
    if stored := [path for path in paths if is_hdf5(path) or path.suffix in (".h5", ".hdf5") or _is_artifact(path)]:
        if len(paths) > len(stored):
            raise AttrtoolError(f"{stored[0]}: give either features or image files, and not both")
        features = joined([(path, Features.load(path)) for path in stored]) if stored[1:] else Features.load(stored[0])
        if settings and settings.boxes and features.boxes is None:
            raise AttrtoolError(f"{stored[0]}: these are features of whole photos; extract them with --boxes")
        return features
    if foreign := [path for path in paths if path.suffix in (".npz", ".npy", ".mat")]:
        raise AttrtoolError(f"{foreign[0]}: turn it into a features artifact with `attrtool import-features` first")
    return list_images(*paths, settings=settings, labelled=labelled)


def _is_artifact(path: Path) -> bool:
    """Tell an artifact of the wrong kind from a JSON table of photos."""
    return path.suffix == ".json" and read_provenance(path) is not None


def with_paths(features: Features, images: Images) -> Features:
    """Return the features that were extracted from some images, with each file's path as it was given."""
    paths = {
        name: os.fsencode(path).decode(errors="backslashreplace")
        for name, path in zip(images.names, images.paths, strict=True)
    }
    failed = {"paths": [paths[name] for name in features.skipped["images"]]} if features.skipped else {}
    return replace(features, paths=[paths[name] for name in features.images or []], skipped=features.skipped | failed)


@dataclass(kw_only=True)
class Encoders(Part, ABC):
    """A model's way from photos to rows."""

    @abstractmethod
    def embed(self, images: Images, device: str, tolerant: bool) -> Features:
        """Return the rows of the images that can be read. Many unreadable ones are an error, unless `tolerant`."""

    @abstractmethod
    def select(self, features: Features) -> Features:
        """Return what the model needs of features that were made earlier. Features that don't fit are an error."""

    def features_of(self, photos: Photos, device: str = "auto", tolerant: bool = False) -> Features:
        """Return the rows of either kind of input."""
        if isinstance(photos, Images):
            return with_paths(self.embed(photos, device, tolerant), photos)
        return self.select(photos)


@dataclass(kw_only=True)
class FrozenEncoders(Encoders):
    """The pretrained encoders whose features a model was trained on, in their order."""

    kind: ClassVar[str] = "frozen encoders"
    backbones: list[Backbone]  # empty for imported rows of unknown origin
    widths: Indices

    @classmethod
    def of(cls, features: Features) -> Self:
        return cls(backbones=features.backbones, widths=np.array([part.values.shape[1] for part in features.matrices]))

    def details(self) -> dict[str, Any]:
        return {"backbone": named(self.backbones) or None, "width": int(self.widths.sum())}

    def split(self, rows: Matrix) -> list[Matrix]:
        """Return each encoder's columns of rows that lie side by side."""
        return np.split(rows, np.cumsum(self.widths)[:-1], axis=-1)

    def embed(self, images: Images, device: str, tolerant: bool) -> Features:
        if not images.paths:
            nothing = [FeatureMatrix(np.empty((0, width), np.float32)) for width in self.widths]
            return Features(matrices=nothing, labels=images.labels, classes=images.classes)
        if not self.backbones:
            raise AttrtoolError(
                "the model was made from features that name no backbone, so it takes no photos. "
                "Give it features, or import them with --backbone and train again"
            )
        from attrtool.encoders.extraction import extract

        return extract(images, self.backbones, device, tolerant=tolerant)

    def select(self, features: Features) -> Features:
        if self.backbones and (given := features.backbones):
            fitting = [[at for at, other in enumerate(given) if own.fits(other)] for own in self.backbones]
            if not all(fitting):
                raise AttrtoolError(
                    f"{features.origin}: features from {named(given)}, but the model needs {named(self.backbones)}; "
                    f"extract them with {extraction_options(self.backbones)}"
                )
            features = replace(features, matrices=[features.matrices[places[0]] for places in fitting])
        if features.width != self.widths.sum():
            raise AttrtoolError(
                f"{features.origin}: {features.width:,} features an image, but the model needs {self.widths.sum():,}"
            )
        return features


def stacked(first: Features, second: Features) -> Features:
    """Return the rows of both, without their labels."""
    parts = [part for part in (first, second) if len(part.labels)]
    if len(parts) < 2:
        return parts[0] if parts else first
    rows = StackedRows([part.values for part in parts])
    return Features(matrices=[FeatureMatrix(rows)], labels=np.full(len(rows), -1), classes=[])


def labelled_in(table: Path, encoders: Encoders, device: str) -> Features | None:
    """Return the features and the classes of the photos in a labels.csv."""
    from attrtool.inputs.labels import read_labels
    from attrtool.inputs.photos import Photo

    photos = [Photo(label.path, str(label.path), label.name, label.box, label.group) for label in read_labels(table)]
    if not photos:
        return None
    features = encoders.features_of(Images.of(photos), device, tolerant=True)
    # Of two copies of one photo, the one that was labelled last counts.
    digests = np.arange(len(features.labels)) if features.file_digests is None else features.file_digests
    return features.take(len(digests) - 1 - np.unique(digests[::-1], return_index=True)[1])


def backbones_for(settings: EncoderSettings) -> list[Backbone]:
    """Return the encoders that the user chose."""
    from attrtool.encoders.backbones import choose

    return [
        choose(name, settings.size, settings.frame or settings.usual_frame)
        for name in settings.backbone or settings.usual_backbones
    ]


def require_chosen(features: Features, settings: EncoderSettings) -> None:
    """Refuse options for extraction that stored features were not made with, since they would have no effect."""
    made = features.backbones
    names = not settings.backbone or list(settings.backbone) == [backbone.name for backbone in made]
    sizes, frames = ({getattr(backbone, key) for backbone in made} for key in ("size", "frame"))
    if not names or (settings.size and sizes != {settings.size}) or (settings.frame and frames != {settings.frame}):
        raise UsageError(
            f"{features.origin}: features from {named(made) or 'an unnamed backbone'}, which --backbone, --size and "
            "--frame can't change; leave those out, or give the photos"
        )


def extraction_options(backbones: Sequence[Backbone]) -> str:
    """Return the options of `extract-features` that give the features of these encoders."""
    names = [word for backbone in backbones for word in ("--backbone", backbone.name)]
    return shlex.join([*names, "--size", str(backbones[0].size), "--frame", backbones[0].frame])
