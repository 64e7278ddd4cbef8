"""The completions and the reference page, which come from click."""

import os
import pty
import select
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from attrtool.cli import main
from tools import generate

LINES = {
    "sel": "select-vocab",
    "evaluate ze": "evaluate zero-shot",
    "topics --en": "topics --engine",
    "topics --engine ge": "topics --engine gensim",
    "topics --device cp": "topics --device cpu",
    "inspect mod": "inspect model.h5",
    "run x --articles a ima": "run x --articles a images",
    "demo -o ima": "demo -o images",
}
SET_UP = {
    "bash": "source {completions}/attrtool.bash",
    "zsh": "fpath=({completions} $fpath); autoload -U compinit; compinit -uD",
}


@pytest.mark.parametrize(("path", "text"), generate.generated().items(), ids=generate.generated())
def test_is_not_stale(path, text):
    is_current = (generate.ROOT / path).read_text(encoding="utf-8") == text
    assert is_current, f"{path} is stale; run `make generated`"


@pytest.mark.parametrize(
    "ctx", list(generate.contexts(click.Context(main, info_name="attrtool"))), ids=lambda ctx: ctx.command_path
)
def test_each_command_s_help_has_an_example_that_parses(cli, ctx):
    words = ctx.command_path.split()
    examples = cli(*words[1:], "--help").stdout.partition("Example:\n")[2].splitlines()
    assert examples
    for example in examples:
        given = shlex.split(example.partition(" > ")[0])
        assert given[: len(words)] == words
        ctx.command.make_parser(ctx).parse_args(given[len(words) :])


@pytest.fixture
def environment(tmp_path, monkeypatch):
    """A folder with some files to complete, and the environment of a shell that has attrtool on its path."""
    (tmp_path / "images").mkdir()
    (tmp_path / "model.h5").touch()
    monkeypatch.chdir(tmp_path)
    return {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "dumb"}


def installed(shell):
    return shutil.which(shell) or pytest.skip(f"{shell} is not installed")


@pytest.mark.parametrize(("shell", "plain"), [("bash", "--norc"), ("zsh", "-f")])
def test_the_tab_key_in_a_terminal(environment, shell, plain):
    # The function takes each completed line. Completion itself finds the program through `env`.
    keys = [SET_UP[shell].format(completions=shlex.quote(str(generate.ROOT / "completions")))]
    keys += ['attrtool() { echo "$*" >> lines; }', *(f"attrtool {typed}\t" for typed in LINES), "exit"]
    terminal, side = pty.openpty()
    streams = {"stdin": side, "stdout": side, "stderr": side}
    with subprocess.Popen([installed(shell), plain, "-i"], env=environment, start_new_session=True, **streams) as child:
        os.write(terminal, "".join(f"{line}\n" for line in keys).encode())
        for _ in range(6000):
            if child.poll() is not None:
                break
            if select.select([terminal], [], [], 0.02)[0]:
                os.read(terminal, 2**16)
        child.kill()
    os.close(terminal)
    os.close(side)
    assert [line.rstrip("/") for line in Path("lines").read_text().splitlines()] == list(LINES.values())


def test_fish(environment):
    asking = "; ".join(f"complete --do-complete 'attrtool {typed}'" for typed in LINES)
    command = [
        installed("fish"),
        "--no-config",
        "-c",
        f"source $argv; {asking}",
        generate.ROOT / "completions/attrtool.fish",
    ]
    offered = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.partition("\t")[0].rstrip("/") for line in offered] == [line.split()[-1] for line in LINES.values()]
