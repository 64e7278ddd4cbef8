"""The options that say how images become features."""

from pathlib import Path

import click

from attrtool.cli.options import bundle


def _absolute_if_folder(ctx: click.Context, param: click.Parameter, name: str) -> str:
    # A model names its backbone, and must find it again from any working directory.
    return str(Path(name).absolute()) if Path(name).is_dir() else name


backbone_options = bundle(
    click.option(
        "--backbone",
        default="facebook/dinov2-small",
        metavar="NAME|FOLDER",
        callback=_absolute_if_folder,
        help="Hugging Face model that turns images into features.",
    ),
    click.option(
        "--size",
        type=click.IntRange(16, 2048),
        default=224,
        metavar="PX",
        help="Side of the square that a network is shown.",
    ),
)
