"""The settings of the stages that learn from the seen classes."""

import math
from dataclasses import dataclass
from typing import Literal

from attrtool.errors import UsageError
from attrtool.settings import Seeded, setting
from attrtool.settings.photos import EncoderSettings

_EPOCHS, _FEWEST_STEPS = 30, 500


@dataclass(frozen=True, kw_only=True)
class NetworkSettings(EncoderSettings, Seeded):
    """How the first paper's networks are trained."""

    network: Literal["alexnet"] | None = setting(None, "Train this network from scratch, on pixels.")
    fine_tune: bool = setting(False, "Train the backbone too, on pixels.")
    epochs: int | None = setting(None, "Passes over the images.", least=1, shown="30, or enough for 500 steps")
    batch_size: int = setting(256, "Images a step, over all processes.", least=1)
    learning_rate: float = setting(1e-3, "Adam's learning rate.", above=0, most=1)
    backbone_rate: float = setting(1e-4, "Learning rate of the layers that are fine-tuned.", above=0, most=1)
    weight_decay: float = setting(5e-4, "Adam's decoupled weight decay.", least=0)
    hidden: int | None = setting(None, "Width of the hidden layers.", least=1, shown="512; alexnet: 4096")
    dropout: float = setting(0.5, "Share of hidden units dropped.", least=0, below=1)
    crop: float = setting(0.75, "Smallest random crop, as a share of the shorter side.", above=0, most=1)
    flip: bool = setting(True, "Mirror half of the training images.", opposite="--no-flip")

    def __post_init__(self) -> None:
        if self.network and self.fine_tune:
            raise UsageError("--network trains from scratch and --fine-tune trains the backbone; give only one")
        if self.fine_tune and len(self.backbone) > 1:
            raise UsageError("--fine-tune trains one --backbone")

    @property
    def trunk(self) -> str:
        """What the network starts with, as `Network.trunk` names it."""
        return self.network or ("backbone" if self.fine_tune else "features")

    @property
    def on_pixels(self) -> bool:
        return self.trunk != "features"

    @property
    def side(self) -> int:
        """The side in pixels of the square that a network on pixels is shown."""
        return self.size or 224

    @property
    def hidden_width(self) -> int:
        return self.hidden or (4096 if self.network else 512)

    def epochs_for(self, images: int) -> int:
        """Return the number of passes. By default, few images get more, so that Adam has the steps to move."""
        return self.epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / math.ceil(images / self.batch_size)))


@dataclass(frozen=True, kw_only=True)
class OptimizeSettings(NetworkSettings):
    method: Literal["repair", "joint"] | None = setting(
        None,
        "Predict each class's associations from the other classes, or train the joint network of equation 8.",
        paper="joint",
        shown="repair; paper, --network or --fine-tune: joint",
    )
    beta1: float | None = setting(None, "Weight of the attributes' loss.", least=0, shown="ln(classes) / ln 2")
    beta2: float | None = setting(None, "Weight of the linguistic prior.", least=0, shown="ln(classes)")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.is_joint and (self.on_pixels or self.beta1 is not None or self.beta2 is not None):
            raise UsageError("--network, --fine-tune, --beta1 and --beta2 need --method joint")

    @property
    def is_joint(self) -> bool:
        return self.method == "joint" if self.method else self.on_pixels


@dataclass(frozen=True, kw_only=True)
class TrainingSettings(NetworkSettings):
    predictor: Literal["captions", "prototype", "network", "logistic"] | None = setting(
        None,
        "A captioning model's text, class prototypes, the first paper's network, or the second's logistic regressions.",
        paper="network",
        shown="captions if an encoder reads text, or else prototype; paper, --network or --fine-tune: network",
    )
    subject: str | None = setting(None, "What the photos show, such as bird or aerial photo.", shown="worked out")
    histogram: Literal["auto", "counts", "none", "sum", "root"] = setting(
        "auto",
        "Make each row sum to 1 (sum), and take square roots (root). auto validates; counts is sum for whole numbers.",
        paper="counts",
    )
    strength: float | None = setting(None, "L2 penalty of the logistic predictor.", above=0, shown="cross-validated")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.on_pixels and self.predictor not in (None, "network"):
            raise UsageError("--network and --fine-tune need --predictor network")
