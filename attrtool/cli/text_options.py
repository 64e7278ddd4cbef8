"""Options of the text stages that `run` passes on."""

import click

from attrtool.cli.options import absolute_if_folder, recipe_option
from attrtool.hub import TEXT_ENCODER

text_encoder_option = recipe_option(
    "--text-encoder",
    metavar="NAME|FOLDER|none",
    default=TEXT_ENCODER,
    paper="none",
    callback=absolute_if_folder,
    help="Hugging Face model that embeds each class's name and first words.",
)
budget_option = click.option(
    "--budget",
    type=click.FloatRange(1),
    metavar="COST",
    default=1200.0,
    help="Total cost of the words; a salient word costs 1.",
)
