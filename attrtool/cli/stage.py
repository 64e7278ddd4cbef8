"""Commands that write an artifact: their provenance, and skipping them when it is current."""

import functools
import logging
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attrtool.cli.command import command, paths_of
from attrtool.cli.options import InputPath, OutputPath

if TYPE_CHECKING:
    from attrtool.artifacts.artifact import Artifact
    from attrtool.storage.headers import Provenance

log = logging.getLogger(__name__)

_PRETRAINED = ("backbone", "text_encoder")  # options that may name a folder of weights


@dataclass
class Output:
    """Where a stage's result goes, and the provenance that it will carry."""

    path: Path
    provenance: "Provenance"

    def save(self, artifact: "Artifact", path: Path | None = None) -> None:
        """Write the artifact, to `path` if it is a stage's second one, and print its summary."""
        artifact.provenance = self.provenance
        artifact.save(path or self.path)
        log.info("%s: %s", path or self.path, artifact.summary())

    @property
    def checkpoint(self) -> Path:
        """Return a hidden path beside the output for unfinished work, which only the same inputs and options find."""
        import hashlib

        key = hashlib.sha256(repr(self.provenance).encode()).hexdigest()[:16]
        return self.path.with_name(f".{self.path.name}.{key}.resume")


def stage(
    name: str, example: str, *, json: bool = False, incidental: Collection[str] = ()
) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command that writes an artifact. Its function gets `output`, an Output.

    A `json` artifact goes to standard output by default. `incidental` names the parameters that don't change the
    result, or that are private, and so stay out of the provenance.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        @functools.wraps(function)
        def staged(output: Path, skip_current: bool, **values: Any) -> None:
            from attrtool.storage.headers import read_provenance

            ctx = click.get_current_context()
            provenance = _provenance(ctx, values, {"device", "threads", *incidental})
            others = [
                path for key, paths in paths_of(ctx, OutputPath).items() for path in paths if key not in incidental
            ]
            if skip_current and all(path.is_file() and read_provenance(path) == provenance for path in others):
                log.info("%s: up to date", output)
                return
            function(output=Output(output, provenance), **values)

        declared = command(name, example)(staged)
        where: dict[str, Any] = {"default": "-"} if json else {"required": True}
        own = [
            click.Option(["-o", "--output"], type=OutputPath(dash=json), help="File to write.", **where),
            click.Option(
                ["--skip-current"],
                is_flag=True,
                envvar="ATTRTOOL_SKIP_CURRENT",
                show_envvar=True,
                help="Do nothing if the output was made from the same inputs and options.",
            ),
        ]
        declared.params[:0] = own
        return declared

    return decorate


def _provenance(ctx: click.Context, values: dict[str, Any], left_out: set[str]) -> "Provenance":
    import msgspec

    from attrtool import files
    from attrtool.storage.headers import Provenance

    inputs = {param.name: param.type for param in ctx.command.params if isinstance(param.type, InputPath)}
    left_out |= paths_of(ctx, OutputPath).keys()
    digests, options = {}, {}
    for key, value in sorted(values.items()):
        if key in left_out:
            continue
        if key not in inputs:
            options[key] = value
            if key in _PRETRAINED and value and Path(value).is_absolute() and Path(value).is_dir():
                digests[key] = [files.digest(Path(value))]
        elif value:
            given = value if isinstance(value, tuple) else [value]
            digests[key] = [inputs[key].digest(path) if isinstance(path, Path) else str(path) for path in given]
    plain = msgspec.json.decode(msgspec.json.encode(options, enc_hook=str))
    return Provenance(command=ctx.command.name or "", options=plain, inputs=digests)
