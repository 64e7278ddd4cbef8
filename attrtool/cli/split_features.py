"""The split-features command."""

from pathlib import Path

import click

from attrtool.cli.options import OutputPath, input_artifact
from attrtool.cli.stage import Output, stage

holdout_option = click.option(
    "--holdout",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    metavar="SHARE",
    help="Share of each class to test on.  [default: 0.2, or the split of the benchmark that the features came with]",
)


@stage("split-features", example="attrtool split-features features.h5 --holdout 0.2 -o train.h5 --rest test.h5")
@input_artifact("features")
@holdout_option
@click.option("--rest", type=OutputPath(), required=True, help="File for the images that are held out.")
def split_features(features: Path, holdout: float | None, rest: Path, seed: int, output: Output) -> None:
    """Hold out some images of each class for testing."""
    from dataclasses import replace

    from attrtool.artifacts.features import Features
    from attrtool.errors import AttrtoolError
    from attrtool.inputs.splitting import hold_out

    whole = Features.load(features)
    held = hold_out(whole, holdout, seed)
    if held.all() or not held.any():
        raise AttrtoolError(f"{features}: one side would be empty; a split needs --holdout and a class of two images")
    whole = replace(whole, held_out=None, shard=None)
    output.save(whole.take((~held).nonzero()[0]))
    output.save(whole.take(held.nonzero()[0]), rest)
