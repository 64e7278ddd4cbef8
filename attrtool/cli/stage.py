"""The command of a stage that writes an artifact, made from the stage's declaration."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from attrtool.cli.command import chosen, command
from attrtool.cli.options import OutputPath, parameters_of
from attrtool.stages.declaration import Stage


def stage_command(stage: Stage, *more: click.Option, then: Callable[..., None] | None = None) -> click.Command:
    """Return the command. `--rest`, among `more` options, names a second result. `then` gets the first."""

    def execute(output: Path, skip_current: bool, **values: Any) -> None:
        from attrtool.stages import execution

        outputs: Sequence[Path] = [output, *filter(None, [values.get("rest")])]
        result = execution.execute(stage, values, stage.settings.of(**chosen()), outputs, skip_current)
        if then:
            then(result or output, **values)

    where: dict[str, Any] = {"default": "-"} if stage.json else {"required": True}
    own = [
        click.Option(["-o", "--output"], type=OutputPath(dash=stage.json), help="File to write.", **where),
        click.Option(
            ["--skip-current"],
            is_flag=True,
            envvar="ATTRTOOL_SKIP_CURRENT",
            show_envvar=True,
            help="Do nothing if the output was made from the same inputs and options.",
        ),
    ]
    parameters = [*own, *parameters_of(stage), *more]
    return command(stage.name.split()[-1], stage.example, parameters, help=stage.function.__doc__)(execute)
