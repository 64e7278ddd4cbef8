"""The options that say how images become features."""

import click

from attrtool import hub
from attrtool.cli.options import absolute_if_folder, bundle

backbone_options = bundle(
    click.option(
        "--backbone",
        default=hub.BACKBONE,
        metavar="NAME|FOLDER",
        callback=absolute_if_folder,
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
