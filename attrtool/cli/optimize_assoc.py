"""attrtool optimize-assoc"""

from pathlib import Path
from typing import Any

import click

from attrtool.cli.options import input_artifact
from attrtool.cli.stage import Output, stage
from attrtool.cli.training_options import training_options, training_settings


@stage("optimize-assoc", example="attrtool optimize-assoc assoc.h5 features.h5 -o optimized.h5")
@input_artifact("assoc")
@input_artifact("features", folder=True)
@click.option(
    "--method",
    type=click.Choice(["repair", "joint"]),
    show_default="repair; paper, --network or --fine-tune: joint",
    help="Predict each class's associations from the other classes, or train the joint network of equation 8.",
)
@click.option(
    "--beta1", type=click.FloatRange(0), show_default="ln(classes) / ln 2", help="Weight of the attributes' loss."
)
@click.option("--beta2", type=click.FloatRange(0), show_default="ln(classes)", help="Weight of the linguistic prior.")
@training_options
def optimize_assoc(
    assoc: Path,
    features: Path,
    method: str | None,
    beta1: float | None,
    beta2: float | None,
    recipe: str,
    seed: int,
    device: str,
    output: Output,
    **training: Any,
) -> None:
    """Correct the seen classes' associations by what their images show.

    FEATURES is a features artifact or a folder of images. The betas and the options of training belong to the joint
    method, which resumes when it is interrupted and runs under torchrun.
    """
    from attrtool.artifacts.associations import Associations
    from attrtool.artifacts.features import Features
    from attrtool.encoders import checkpoints, ranks
    from attrtool.methods.al_halah import loading
    from attrtool.methods.pairing import pair

    settings = training_settings(seed=seed, device=device, checkpoint=output.checkpoint, **training)
    method = method or ("joint" if recipe == "paper" or settings.on_pixels else "repair")
    if method == "repair" and (settings.on_pixels or beta1 is not None or beta2 is not None):
        raise click.UsageError("--network, --fine-tune, --beta1 and --beta2 need --method joint")
    if method == "repair" and not ranks.is_writer():
        return

    associations = Associations.load(assoc)
    data = loading.load_training_data(features, settings, lambda images: pair(associations, images).labels >= 0)
    if method == "repair" and isinstance(data, Features):
        from attrtool.methods.prototypes.repair import repair

        optimized = repair(associations, data, seed)
    else:
        labels = pair(associations, data).labels
        from attrtool.methods.al_halah.joint import optimize

        optimized = optimize(associations, data, labels, settings, beta1, beta2)
    if ranks.is_writer():
        output.save(optimized)
        checkpoints.discard(output.checkpoint)
