"""How a network is to be trained. Nothing here needs torch."""

import math
from dataclasses import dataclass
from pathlib import Path

from attrtool import hub
from attrtool.artifacts.features import Backbone

_EPOCHS, _FEWEST_STEPS = 30, 500


@dataclass(frozen=True, kw_only=True)
class TrainingSettings:
    """The choices behind a training run. The defaults are those of the command line."""

    network: str | None = None  # "alexnet" to train convolutions from scratch
    fine_tune: bool = False  # train the backbone too
    backbone: Backbone = Backbone(hub.BACKBONE, 224)  # noqa: RUF009 (it is frozen)
    epochs: int | None = None
    batch_size: int = 256  # over all processes
    learning_rate: float = 1e-3
    backbone_rate: float = 1e-4  # the learning rate of pretrained layers
    weight_decay: float = 5e-4
    hidden: int | None = None
    dropout: float = 0.5
    crop: float = 0.75  # the smallest random crop, as a share of an image's shorter side
    flip: bool = True
    seed: int = 0
    device: str = "auto"
    checkpoint: Path | None = None

    @property
    def trunk(self) -> str:
        """What the network starts with, as `Network.trunk` names it."""
        return self.network or ("backbone" if self.fine_tune else "features")

    @property
    def on_pixels(self) -> bool:
        return self.trunk != "features"

    @property
    def hidden_width(self) -> int:
        return self.hidden or (4096 if self.network else 512)

    def epochs_for(self, images: int) -> int:
        """Return the number of passes. By default, few images get more, so that Adam has the steps to move."""
        return self.epochs or max(_EPOCHS, math.ceil(_FEWEST_STEPS / math.ceil(images / self.batch_size)))
