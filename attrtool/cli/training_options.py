"""The options of the stages that train a network."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attrtool.cli.backbone_options import backbone_options
from attrtool.cli.options import bundle

if TYPE_CHECKING:
    from attrtool.methods.al_halah.settings import TrainingSettings

_COUNT, _RATE = click.IntRange(1), click.FloatRange(0, 1, min_open=True)

training_options = bundle(
    click.option("--network", type=click.Choice(["alexnet"]), help="Train this network from scratch, on pixels."),
    click.option("--fine-tune", is_flag=True, help="Train the backbone too, on pixels."),
    backbone_options,
    click.option(
        "--epochs", type=_COUNT, metavar="N", show_default="30, or enough for 500 steps", help="Passes over the images."
    ),
    click.option("--batch-size", type=_COUNT, metavar="N", default=256, help="Images a step, over all processes."),
    click.option("--learning-rate", type=_RATE, default=1e-3, help="Adam's learning rate."),
    click.option("--backbone-rate", type=_RATE, default=1e-4, help="Learning rate of the layers that are fine-tuned."),
    click.option("--weight-decay", type=click.FloatRange(0), default=5e-4, help="Adam's decoupled weight decay."),
    click.option(
        "--hidden", type=_COUNT, metavar="N", show_default="512; alexnet: 4096", help="Width of the hidden layers."
    ),
    click.option(
        "--dropout", type=click.FloatRange(0, 1, max_open=True), default=0.5, help="Share of hidden units dropped."
    ),
    click.option("--crop", type=_RATE, default=0.75, help="Smallest random crop, as a share of the shorter side."),
    click.option("--flip/--no-flip", default=True, help="Mirror half of the training images."),
)


def training_settings(
    *, backbone: str, size: int, seed: int, device: str, checkpoint: Path | None, **options: Any
) -> "TrainingSettings":
    """Return the settings for the values of `training_options`, which a command can collect as `**training`."""
    from attrtool.artifacts.features import Backbone
    from attrtool.methods.al_halah.settings import TrainingSettings

    if options["network"] and options["fine_tune"]:
        raise click.UsageError("--network trains from scratch and --fine-tune trains the backbone; give only one")
    return TrainingSettings(
        backbone=Backbone(backbone, size), seed=seed, device=device, checkpoint=checkpoint, **options
    )
