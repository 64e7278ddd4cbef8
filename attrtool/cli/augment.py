"""attrtool augment"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from attrtool.cli.autoencoder_options import autoencoder_options, design_of
from attrtool.cli.model_options import articles_option, load_model
from attrtool.cli.options import InputPath, input_artifact
from attrtool.cli.stage import Output, stage
from attrtool.errors import AttrtoolError


@stage("augment", example="attrtool augment model.h5 shots/ -o hybrid.h5")
@input_artifact("model")
@input_artifact("shots", folder=True, required=False)
@articles_option
@click.option("--unlabelled", type=InputPath(folder=True), help="Images or features without labels to learn from too.")
@click.option("--dims", type=click.IntRange(1), metavar="N", default=50, help="Dimensions of the non-semantic part.")
@autoencoder_options
def augment(
    model: Path,
    shots: Path | None,
    articles: Path | None,
    unlabelled: Path | None,
    dims: int,
    method: str,
    seed: int,
    device: str,
    output: Output,
    **options: Any,
) -> None:
    """Learn from a few photos of classes, and add classes for good.

    SHOTS is a features artifact, or a folder with a subfolder a class. They are added to any that MODEL has had.
    """
    from attrtool.augmentation import augmenting
    from attrtool.augmentation.shots import with_photos
    from attrtool.prediction.intake import features_for

    if not (shots or articles or unlabelled):
        raise click.UsageError("give SHOTS, --articles or --unlabelled")
    method, design, given, tune_on = design_of(method, options)
    grown = load_model(model, articles, device)
    if shots or unlabelled:
        if not grown.space:
            raise AttrtoolError(f"{model}: a network on pixels has no features to learn from; train it on features")
        grown = with_photos(
            grown, *(features_for(grown, path, device) if path else None for path in (shots, unlabelled))
        )
        if method == "autoencoder":
            grown = augmenting.by_autoencoder(grown, replace(design, dims=dims), given, tune_on, seed, device)
        else:
            grown = augmenting.by_prototypes(grown, dims)
    elif grown.evidence:  # new classes may claim some of the unlabelled photos
        grown = augmenting.by_prototypes(grown, grown.evidence.dimensions)
    output.save(grown)
