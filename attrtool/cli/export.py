"""The export command."""

import logging
from pathlib import Path

import click

from attrtool.cli import replacing
from attrtool.cli.command import command
from attrtool.cli.options import InputPath, OutputPath, options_of
from attrtool.settings.photos import SplitSettings

log = logging.getLogger(__name__)


@command(
    "export",
    example="attrtool export assoc.h5 --binary -o table.csv\n"
    "attrtool export features.h5 -o res101.mat\n"
    "attrtool export model.h5 --features features.h5 -o att_splits.mat",
    parameters=options_of(SplitSettings),
)
@click.argument("artifact", type=InputPath(dash=True))
@click.option("-o", "--output", type=OutputPath(), required=True, help="File to write: .csv, .npz or .mat.")
@click.option("--binary", is_flag=True, help="Write each association's yes or no as 1 or 0, in place of its weight.")
@click.option("--features", type=InputPath(), help="Features whose rows the *_loc lists of a .mat file will count.")
def export(artifact: Path, output: Path, binary: bool, features: Path | None, holdout: float | None, seed: int) -> None:
    """Write associations, features or a vocabulary for other tools.

    A model gives its associations. As .mat, associations have the layout of att_splits.mat and features that of
    res101.mat, which zero-shot research code reads.
    """
    from attrtool.artifacts.associations import Associations
    from attrtool.artifacts.features import Features
    from attrtool.artifacts.vocabulary import Vocabulary
    from attrtool.errors import AttrtoolError
    from attrtool.inputs import exports
    from attrtool.inputs.splitting import hold_out
    from attrtool.kinds import load_any
    from attrtool.model import Model

    ending = output.suffix.lower()
    if ending not in (".csv", ".npz", ".mat"):
        raise click.UsageError(f"{output}: the name must end in .csv, .npz or .mat, which chooses the format")
    if (features and ending != ".mat") or (holdout and not features):
        raise click.UsageError("--features is for a .mat file, and --holdout needs --features")
    loaded = load_any(artifact)
    loaded = loaded.associations if isinstance(loaded, Model) else loaded
    if not isinstance(loaded, Associations | Features | Vocabulary):
        raise AttrtoolError(f"{artifact}: expected associations, a model, features or a vocabulary, got {loaded.kind}")
    replacing.require_own_kind(output, replacing.export(loaded.kind))
    if isinstance(loaded, Associations) and features:
        images = Features.load(features)
        exports.write_benchmark(output, loaded, images, hold_out(images, holdout, seed), binary=binary, seed=seed)
    elif isinstance(loaded, Associations):
        exports.write_associations(output, loaded, binary=binary)
    elif binary or features:
        raise click.UsageError(f"--binary and --features are for associations, and {artifact} holds {loaded.kind}")
    elif isinstance(loaded, Features):
        exports.write_features(output, loaded)
    elif ending == ".csv":
        exports.write_vocabulary(output, loaded)
    else:
        raise click.UsageError(f"{output}: a vocabulary is written as .csv")
    log.info("%s: %s", output, loaded.summary())
