"""The command of a stage, made from the stage's declaration."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from attrtool.cli import replacing
from attrtool.cli.command import chosen, command
from attrtool.cli.options import OutputPath, parameters_of
from attrtool.stages.declaration import Stage

_SKIP_CURRENT = click.Option(
    ["--skip-current"],
    is_flag=True,
    envvar="ATTRTOOL_SKIP_CURRENT",
    show_envvar=True,
    help="Do nothing if the output was made from the same inputs and options.",
)
_FOR_RUN = click.Option(["--for-run"], is_flag=True, hidden=True)  # in the scripts that `run` writes


def stage_command(stage: Stage, *more: click.Option, then: Callable[..., None] | None = None) -> click.Command:
    """Return the command. `--rest`, among `more` options, names a second result. `then` gets the first."""

    def execute(output: Path, skip_current: bool = False, for_run: bool = False, **values: Any) -> None:
        from attrtool.stages import execution, saving

        if stage.makes not in saving.TABLES.get(ending := output.suffix.lower(), [stage.makes]):
            raise click.UsageError(f"{output}: this result has no form as {ending}; choose another ending")
        outputs = [output, *filter(None, [values.get("rest")])]
        settings = stage.settings.of(**({"format": "csv"} if ending == ".csv" else {}) | chosen())
        result = execution.execute(stage, values, settings, outputs, skip_current, for_run)
        if then:
            then(result or output, **values)

    is_answers = stage.makes == "answers"
    path = OutputPath(replacing.answers if is_answers else replacing.artifact(stage.makes), dash=stage.is_text)
    where: dict[str, Any] = {"default": "-"} if stage.is_text else {"required": True}
    own = [click.Option(["-o", "--output"], type=path, help="File to write.", **where), _FOR_RUN]
    own += [] if is_answers else [_SKIP_CURRENT]
    parameters = [*own, *parameters_of(stage), *more]
    return command(stage.name.split()[-1], stage.example, parameters, help=stage.function.__doc__)(execute)
