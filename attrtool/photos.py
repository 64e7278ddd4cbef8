"""From what a user gives a model, image files or features, to the rows that its scorers read."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features, named
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images, list_images
from attrtool.scorers import Part
from attrtool.settings.photos import EncoderSettings, ListingSettings
from attrtool.storage.headers import is_hdf5, read_provenance

Photos = Features | Images  # as a stage is given them. Methods see only one of the two


def read_photos(*paths: Path, settings: ListingSettings | None = None, labelled: bool = True) -> Photos:
    """Return one features artifact, or the image files of any files, folders and tables. See list_images."""
    if stored := [path for path in paths if is_hdf5(path) or path.suffix in (".h5", ".hdf5") or _is_artifact(path)]:
        if len(paths) > 1:
            raise AttrtoolError(f"{stored[0]}: give one features artifact alone; import-features joins several")
        features = Features.load(stored[0])
        if settings and settings.boxes and features.boxes is None:
            raise AttrtoolError(f"{stored[0]}: these are features of whole photos; extract them with --boxes")
        return features
    if foreign := [path for path in paths if path.suffix in (".npz", ".npy", ".mat")]:
        raise AttrtoolError(f"{foreign[0]}: turn it into a features artifact with `attrtool import-features` first")
    return list_images(*paths, settings=settings, labelled=labelled)


def _is_artifact(path: Path) -> bool:
    """Tell attrtool's own JSON, given by mistake, from a table of photos."""
    return path.suffix == ".json" and read_provenance(path) is not None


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
        return self.embed(photos, device, tolerant) if isinstance(photos, Images) else self.select(photos)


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


def backbones_for(settings: EncoderSettings) -> list[Backbone]:
    """Return the encoders that the user chose."""
    from attrtool.encoders.backbones import choose

    return [choose(name, settings.size, settings.frame) for name in settings.backbone]


def extraction_options(backbones: Sequence[Backbone]) -> str:
    """Return the options of `extract-features` that give the features of these encoders."""
    names = [word for backbone in backbones for word in ("--backbone", backbone.name)]
    return shlex.join([*names, "--size", str(backbones[0].size), "--frame", backbones[0].frame])
