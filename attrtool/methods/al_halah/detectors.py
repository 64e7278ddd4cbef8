"""The attribute model of figure 3b as a part of a model: on features, or on pixels. Only running it needs torch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from attrtool.arrays import Matrix
from attrtool.artifacts.features import Features
from attrtool.artifacts.network import Network
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.model import Model
from attrtool.photos import Encoders
from attrtool.scorers import Detector


@dataclass(kw_only=True)
class NetworkDetector(Detector):
    """A network on features."""

    kind: ClassVar[str] = "network"
    predictor: ClassVar[str] = "network"
    network: Network

    def reader(self, model: Model, device: str) -> Callable[[Matrix], Matrix]:
        from attrtool.methods.al_halah.networks import on_rows

        return on_rows(self.network, device)


@dataclass(kw_only=True)
class PixelNetwork(Encoders):
    """A network on pixels. It is its model's encoder, and the rows that it gives are the attributes' probabilities."""

    kind: ClassVar[str] = "pixel network"
    network: Network

    def embed(self, images: Images, device: str, tolerant: bool) -> Features:
        from attrtool.methods.al_halah.networks import on_images

        return on_images(self.network, images, device)

    def select(self, features: Features) -> Features:
        raise AttrtoolError(f"{features.origin}: this model's network reads pixels; give it images, not features")

    def details(self) -> dict[str, Any]:
        return {"backbone": None, "width": None, "trunk": self.network.trunk}


@dataclass(kw_only=True)
class PixelDetector(Detector):
    """The detector of a model whose PixelNetwork has done the work."""

    kind: ClassVar[str] = "pixel detector"
    predictor: ClassVar[str] = "network"

    def reader(self, model: Model, device: str) -> Callable[[Matrix], Matrix]:
        return lambda rows: rows
