"""attrtool extract-features"""

import os
import re
from pathlib import Path

import click

from attrtool.cli.backbone_options import backbone_options
from attrtool.cli.options import input_artifact
from attrtool.cli.stage import Output, stage


def _shard(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None or ctx.resilient_parsing:
        return None
    if value == "auto":
        return _shard_of_array()
    parts = re.fullmatch(r"(\d{1,9})/(\d{1,9})", value)
    if not parts or int(parts[1]) >= int(parts[2]):
        raise click.BadParameter(f"{value!r} is not I/N with I from 0 to N-1, or auto")
    return int(parts[1]), int(parts[2])


def _shard_of_array() -> tuple[int, int]:
    try:
        task, first, last, count = (int(os.environ[f"SLURM_ARRAY_TASK_{key}"]) for key in ("ID", "MIN", "MAX", "COUNT"))
    except (KeyError, ValueError):
        raise click.BadParameter("auto works only in a task of a Slurm job array; give I/N") from None
    step = int(os.environ.get("SLURM_ARRAY_TASK_STEP") or 1)
    if step < 1 or (last - first) // step + 1 != count:
        raise click.BadParameter("auto needs an array without gaps; to redo some tasks, give $SLURM_ARRAY_TASK_ID/N")
    return (task - first) // step, count


@stage("extract-features", example="attrtool extract-features images/ -o features.h5", incidental=["allow_unreadable"])
@input_artifact("images", folder=True)
@backbone_options
@click.option(
    "--shard",
    metavar="I/N|auto",
    callback=_shard,
    help="Do only piece I of N, counted from 0, or the piece of this Slurm array task.",
)
@click.option("--float32", is_flag=True, help="Never multiply in 16 bits, even where that is faster.")
@click.option("--allow-unreadable", is_flag=True, help="Go on however many images can't be read.")
def extract_features(
    images: Path,
    backbone: str,
    size: int,
    shard: tuple[int, int] | None,
    float32: bool,
    allow_unreadable: bool,
    device: str,
    output: Output,
) -> None:
    """Turn images into features with a pretrained network.

    IMAGES is a folder with a subfolder a class, or a CSV of path and class. An interrupted run resumes.
    """
    from attrtool.artifacts.features import Backbone
    from attrtool.encoders import checkpoints
    from attrtool.inputs.images import list_images

    listed = list_images(images)
    from attrtool.encoders.extraction import extract

    features = extract(
        listed,
        Backbone(backbone, size),
        device,
        tolerant=allow_unreadable,
        checkpoint=output.checkpoint,
        shard=shard,
        float32=float32,
    )
    output.save(features)
    checkpoints.discard(output.checkpoint)
