"""Write completions/ and docs/cli.md from the command line's own definitions. `make generated` runs this."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path

import click
from click.shell_completion import get_completion_class

from attrtool.cli import main
from attrtool.cli.command import COMMON

ROOT = Path(__file__).parents[1]
COMPLETIONS = {"bash": "attrtool.bash", "zsh": "_attrtool", "fish": "attrtool.fish"}

PAGE = """\
# Commands

<!-- Written by `make generated`. To change this page, edit attrtool/cli/ or tools/generate.py. -->

{commands}

## Common options

Every command takes these. An option beats its environment variable, and an explicit option beats the recipe.

{common}

The commands that write an artifact also take:

{skipping}

A result replaces what is at `-o` only once it is complete. JSON goes to standard output where there is no `-o`, and
`-` in place of a list or a JSON artifact reads standard input. Messages go to standard error.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | Bad data, or a failure |
| 2 | Wrong usage |
| 75 | Interrupted by SIGTERM or Ctrl-C. The same command will resume |

## Tab completion

The files in `completions/` complete commands, options, choices and paths. They need `attrtool` on the `PATH`.

| Shell | To install |
|---|---|
| bash 4.4 or later | Source `attrtool.bash` in `~/.bashrc` |
| zsh | Copy `_attrtool` into a folder of `$fpath` |
| fish | Copy `attrtool.fish` into `~/.config/fish/completions/` |

With no checkout, source what `_ATTRTOOL_COMPLETE=bash_source attrtool` prints, or `zsh_source` or `fish_source`.

{sections}
"""


def contexts(parent: click.Context) -> Iterator[click.Context]:
    """Yield a context for every command below a group, in the order of its help."""
    if isinstance(group := parent.command, click.Group):
        for name in group.list_commands(parent):
            ctx = click.Context(command := group.get_command(parent, name), parent, name, **command.context_settings)
            yield ctx
            yield from contexts(ctx)


def table(headings: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---|---|", *lines[1:]]) if rows else ""


def prose(text: str) -> str:
    """Return help as Markdown, in which `<class>` would be a tag."""
    return re.sub(r"\S*<\w+>[\w./]*\w", r"`\g<0>`", text)


def options(ctx: click.Context, names: list[str]) -> str:
    chosen = (param for param in ctx.command.params if isinstance(param, click.Option) and param.name in names)
    records = [option.get_help_record(ctx) for option in chosen]
    rows = [(f"`{flags}`", prose(" ".join(meaning.split()))) for flags, meaning in filter(None, records)]
    return table(("Option", "Meaning"), rows)


def section(ctx: click.Context) -> str:
    command, name = ctx.command, ctx.command_path.removeprefix("attrtool ")
    own = [param.name for param in command.params if param.name not in (*COMMON, "skip_current")]
    examples = inspect.cleandoc(command.epilog.partition("Example:")[2])
    parts = [
        f"{'#' * len(ctx.command_path.split())} {name}",
        f"`{' '.join([ctx.command_path, *command.collect_usage_pieces(ctx)])}`",
        prose(inspect.cleandoc(command.help)),
        options(ctx, own),
        f"```text\n{examples}\n```",
    ]
    return "\n\n".join(filter(None, parts))


def reference() -> str:
    root = click.Context(main, info_name="attrtool")
    every = list(contexts(root))
    rows = [
        (f"[`{ctx.info_name}`](#{ctx.info_name})", ctx.command.get_short_help_str(200))
        for ctx in every
        if ctx.parent is root
    ]
    return PAGE.format(
        commands=table(("Command", "What it does"), rows),
        common=options(every[0], list(COMMON)),
        skipping=options(every[0], ["skip_current"]),
        sections="\n\n".join(map(section, every)),
    )


def generated() -> dict[str, str]:
    """Return the text of each file, by its path in the project."""
    scripts = {
        f"completions/{name}": get_completion_class(shell)(main, {}, "attrtool", "_ATTRTOOL_COMPLETE").source()
        for shell, name in COMPLETIONS.items()
    }
    # As click writes it, a file in $fpath registers itself only on its second call, and that Tab does nothing.
    call = '    _attrtool_completion "$@"\n'
    scripts["completions/_attrtool"] = scripts["completions/_attrtool"].replace(
        call, f"    compdef _attrtool_completion attrtool\n{call}"
    )
    return scripts | {"docs/cli.md": reference()}


if __name__ == "__main__":
    for path, text in generated().items():
        (ROOT / path).write_text(text, encoding="utf-8")
