"""The import-features command."""

from pathlib import Path

import click

from attrtool.cli.options import InputPath
from attrtool.cli.stage import Output, stage

_USUAL_SIZE = 224


@stage(
    "import-features",
    example="attrtool import-features features.npz -o features.h5\n"
    "attrtool import-features res101.mat att_splits.mat -o features.h5\n"
    "attrtool import-features shard-*.h5 -o features.h5",
)
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=InputPath(dash=True))
@click.option("--backbone", metavar="NAME", help="The network that made the features, so that a model can take photos.")
@click.option(
    "--size",
    type=click.IntRange(1),
    metavar="PX",
    help=f"Side of the square that the backbone was shown.  [default: {_USUAL_SIZE}]",
)
def import_features(files: tuple[Path, ...], backbone: str | None, size: int | None, output: Output) -> None:
    """Take features from other files, or join shards.

    Reads .npz (X, y, classes), CSV with a column `class`, a benchmark's res101.mat with its att_splits.mat, and the
    shards of extract-features.
    """
    from attrtool.artifacts.features import Backbone
    from attrtool.inputs.features import read_features

    if size and not backbone:
        raise click.UsageError("--size needs --backbone")
    output.save(read_features(files, Backbone(backbone, size or _USUAL_SIZE) if backbone else None))
