"""The command line. A command is made from its stage's declaration, unless it has a module of its own here."""

import atexit
import gc
from importlib import import_module
from importlib.util import find_spec

import click

from attrtool import __version__
from attrtool.cli.stage import stage_command
from attrtool.stages import STAGES

COMMANDS = (
    "fetch-articles",
    "tfidf",
    "topics",
    "select-vocab",
    "init-assoc",
    "extract-features",
    "import-features",
    "split-features",
    "optimize-assoc",
    "train-attributes",
    "augment",
    "predict",
    "encode",
    "evaluate",
    "run",
    "demo",
    "inspect",
    "export",
    "review",
    "report",
    "cache",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command
        if find_spec(f"{__name__}.{name}"):
            command = getattr(import_module(f"{__name__}.{name}"), name)
        else:
            command = stage_command(STAGES[cmd_name])
        command.short_help = (command.help or "").partition("\n")[0]  # click would cut it short
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="attrtool")
def main() -> None:
    """Recognise image classes from a written description, with no or few example photos, and say why.

    Commands are listed in the order of the pipeline. `attrtool demo` shows all of it, and `attrtool run` applies it to
    your own folders.
    """
    # Imports make many objects that live to the end. Looking for cycles among them takes a tenth of a short command.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
