"""attrtool predict"""

from pathlib import Path
from typing import Any

import click

from attrtool.cli.command import chosen, command
from attrtool.cli.options import OutputPath, parameters_of
from attrtool.stages import STAGES

_STAGE = STAGES["predict"]


@command("predict", _STAGE.example, parameters_of(_STAGE), help=_STAGE.function.__doc__)
@click.option("--format", "layout", type=click.Choice(["jsonl", "table"]), default="jsonl", help="table is for people.")
@click.option("-o", "--output", type=OutputPath(dash=True), default="-", help="File to write.")
def predict(layout: str, output: Path, **values: Any) -> None:
    from attrtool.prediction import views
    from attrtool.stages.execution import call

    views.write(call(_STAGE, values, _STAGE.settings.of(**chosen())), layout, output)
