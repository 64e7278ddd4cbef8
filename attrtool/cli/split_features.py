"""attrtool split-features"""

import click

from attrtool.cli import replacing
from attrtool.cli.options import OutputPath
from attrtool.cli.stage import stage_command
from attrtool.stages import STAGES

split_features = stage_command(
    STAGES["split-features"],
    click.Option(
        ["--rest"],
        type=OutputPath(replacing.artifact("features")),
        required=True,
        help="File for the images that are held out.",
    ),
)
