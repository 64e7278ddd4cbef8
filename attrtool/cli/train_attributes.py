"""attrtool train-attributes"""

from pathlib import Path
from typing import Any

import click

from attrtool.cli.options import input_artifact, recipe_option
from attrtool.cli.stage import Output, stage
from attrtool.cli.training_options import training_options, training_settings


@stage("train-attributes", example="attrtool train-attributes optimized.h5 features.h5 -o model.h5")
@input_artifact("assoc")
@input_artifact("features", folder=True)
@click.option(
    "--predictor",
    type=click.Choice(["prototype", "network", "logistic"]),
    show_default="prototype; paper, --network or --fine-tune: network",
    help="Class prototypes in closed form, the first paper's network, or the second paper's logistic regressions.",
)
@recipe_option(
    "--histogram",
    type=click.Choice(["auto", "counts", "none", "sum", "root"]),
    default="auto",
    paper="counts",
    help="Make each row sum to 1 (sum), and take square roots (root). auto validates; counts is sum for whole numbers.",
)
@click.option(
    "--strength",
    type=click.FloatRange(0, min_open=True),
    show_default="cross-validated",
    help="L2 penalty of the logistic predictor.",
)
@training_options
def train_attributes(
    assoc: Path,
    features: Path,
    predictor: str | None,
    histogram: str,
    strength: float | None,
    recipe: str,
    seed: int,
    device: str,
    output: Output,
    **training: Any,
) -> None:
    """Learn to see the attributes, and forecast the zero-shot accuracy.

    FEATURES is a features artifact or a folder of images. The options of training belong to the network, which
    resumes when it is interrupted and runs under torchrun.
    """
    from attrtool.artifacts.associations import Associations
    from attrtool.attributes.training import train
    from attrtool.encoders import checkpoints, ranks
    from attrtool.methods.al_halah import loading
    from attrtool.methods.pairing import trainable

    settings = training_settings(seed=seed, device=device, checkpoint=output.checkpoint, **training)
    predictor = predictor or ("network" if recipe == "paper" or settings.on_pixels else "prototype")
    if predictor != "network" and settings.on_pixels:
        raise click.UsageError("--network and --fine-tune need --predictor network")
    if predictor != "network" and not ranks.is_writer():
        return

    associations = Associations.load(assoc)
    data = loading.load_training_data(features, settings, lambda images: trainable(associations, images))
    model = train(associations, data, predictor, settings, histogram=histogram, strength=strength)
    if ranks.is_writer():
        output.save(model)
        checkpoints.discard(output.checkpoint)
