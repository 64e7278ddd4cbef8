"""What every command does around its own work: common options, messages, checks of outputs, and exit statuses."""

import errno
import inspect
import logging
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from attrtool import stopping
from attrtool.cli import replacing
from attrtool.cli.options import InputPath, OutputPath
from attrtool.errors import AttrtoolError, Interrupted, UsageError

EXIT_INTERRUPTED = 75
COMMON = ("recipe", "seed", "device", "threads", "quiet", "verbose")

log = logging.getLogger("attrtool")


def _check_device(ctx: click.Context, param: click.Parameter, value: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", value):
        raise click.BadParameter(f"{value!r} is not one of auto, cpu, cuda or cuda:N")
    return value


def _common(*names: str, **kwargs: Any) -> Callable[[Any], Any]:
    variable = "ATTRTOOL_" + names[-1].removeprefix("--").upper()
    return click.option(*names, envvar=variable, show_envvar=True, **kwargs)


_COMMON_OPTIONS = (
    _common(
        "--recipe",
        type=click.Choice(["default", "paper"]),
        default="default",
        is_eager=True,
        help="Set of defaults: our best, or the published method.",
    ),
    _common("--seed", type=click.IntRange(0, 2**31 - 1), metavar="N", default=0, help="Seed of all random choices."),
    _common(
        "--device",
        default="auto",
        metavar="auto|cpu|cuda[:N]",
        callback=_check_device,
        shell_complete=lambda ctx, param, start: [name for name in ("auto", "cpu", "cuda") if name.startswith(start)],
        help="Where networks run.",
    ),
    _common("--threads", type=click.IntRange(1), metavar="N", help="By default, the CPUs that the process may use."),
    _common("-q", "--quiet", is_flag=True, help="Print only warnings and errors."),
    _common("-v", "--verbose", is_flag=True, help="Print details and tracebacks."),
)


def command(
    name: str, example: str, parameters: Sequence[click.Parameter] = (), tries_gpu: bool = True, **attributes: Any
) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command. It accepts all the common options, and its function gets those that it names.

    With `tries_gpu`, a GPU that --device names must work before the function is called.
    """

    def decorate(function: Callable[..., None]) -> click.Command:
        wanted = inspect.signature(function).parameters

        def callback(**values: Any) -> None:
            _set_up_messages(values["quiet"], values["verbose"])
            _set_up_threads(values["threads"])
            _check_outputs(click.get_current_context())
            with _exit_statuses(values["verbose"]), stopping.at_once():
                if tries_gpu and values["device"].startswith("cuda"):
                    from attrtool.encoders.devices import resolve

                    resolve(values["device"])
                function(**{key: value for key, value in values.items() if key in wanted or key not in COMMON})
                sys.stdout.flush()

        epilog = "\b\nExample:\n  " + example.replace("\n", "\n  ")
        declared: click.Command = click.command(
            name, params=list(parameters), epilog=epilog, context_settings={"show_default": True}, **attributes
        )(function)
        declared.callback = callback
        for option in _COMMON_OPTIONS:
            option(declared)
        return declared

    return decorate


def chosen() -> dict[str, Any]:
    """Return the values that the user gave the running command, on its line or in the environment."""
    ctx = click.get_current_context()
    return {
        key: value for key, value in ctx.params.items() if ctx.get_parameter_source(key) is not ParameterSource.DEFAULT
    }


def _paths_of(ctx: click.Context, kind: type[click.Path]) -> dict[str, list[Path]]:
    """Return the paths given for each parameter of a kind. Values that are no paths, such as URLs, are left out."""
    found = {}
    for param in ctx.command.params:
        if isinstance(param.type, kind) and param.name:
            value = ctx.params[param.name]
            found[param.name] = [
                path for path in (value if isinstance(value, tuple) else [value]) if isinstance(path, Path)
            ]
    return found


def _check_outputs(ctx: click.Context) -> None:
    from attrtool import files

    inputs = [path for paths in _paths_of(ctx, InputPath).values() for path in paths if path.exists()]
    outputs = [path for paths in _paths_of(ctx, OutputPath).values() for path in paths if str(path) != "-"]
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise click.UsageError(f"two outputs have the same name: {', '.join(map(str, outputs))}")
    for path in outputs:
        folder = path.resolve().parent
        if path.exists() and not path.is_file():
            raise click.UsageError(f"cannot write {path}: it is not a regular file")
        if path.exists() and any(path.samefile(other) for other in inputs):
            raise click.UsageError(f"{path} is also an input; write the result to another file")
        if not folder.is_dir():
            raise click.UsageError(f"cannot write {path}: there is no folder {folder}")
        if path.exists() and not os.access(path, os.W_OK):
            raise click.UsageError(f"cannot write {path}: it is write-protected")
        _try_writing(path, folder)
        files.remove_abandoned(path)
    for param in ctx.command.params:
        if isinstance(param.type, OutputPath) and param.type.is_own_kind and not ctx.params.get("for_run"):
            for path in _paths_of(ctx, OutputPath)[param.name]:
                replacing.require_own_kind(path, param.type.is_own_kind)
    for path in [ctx.params[name] for name in ("sort_into", "pictures") if ctx.params.get(name)]:
        if any(path.resolve().is_relative_to(one.resolve()) for one in inputs):
            raise click.UsageError(f"{path} lies among the input's photos, where its files would be taken for more")


def _try_writing(path: Path, folder: Path) -> None:
    import tempfile

    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise click.UsageError(f"cannot write {path}: {error.strerror}") from error


class _Messages(logging.Handler):
    """Prints to standard error. An input may be read several times, and what its reader says is printed once."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith(("attrtool.inputs.", "attrtool.files")):
            if record.getMessage() in self.said:
                return
            self.said.add(record.getMessage())
        click.echo(("Warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), err=True)


def _set_up_messages(quiet: bool, verbose: bool) -> None:
    log.handlers = [_Messages()]
    log.propagate = False
    log.setLevel(logging.DEBUG if verbose else logging.WARNING if quiet else logging.INFO)


def _set_up_threads(threads: int | None) -> None:
    # The numeric libraries read these as they load, which is after this. By default they follow the CPU affinity.
    if threads:
        for library in ("OMP", "OPENBLAS", "MKL", "RAYON"):
            os.environ[f"{library}_NUM_THREADS"] = str(threads)
    # NumPy and SciPy each have a pool of threads. If one spins while the other works, L-BFGS is up to 7 times slower.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


@contextmanager
def _exit_statuses(verbose: bool) -> Iterator[None]:
    try:
        yield
    except Interrupted:
        click.echo("Interrupted. The same command will resume.", err=True)
        raise click.exceptions.Exit(EXIT_INTERRUPTED) from None
    except UsageError as error:
        raise click.UsageError(str(error)) from error
    except BrokenPipeError:
        _drop_output()  # the reader has what it wanted
    except (click.ClickException, click.exceptions.Exit):
        raise
    except Exception as error:
        try:
            sys.stdout.flush()
        except OSError:
            _drop_output()
        if verbose:
            raise
        raise click.ClickException(_explain(error)) from error


def _drop_output() -> None:
    # Without a place to flush to, Python would complain as it exits, and change the status.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _explain(error: Exception) -> str:
    if isinstance(error, AttrtoolError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"could not write ({error.strerror})"
    if isinstance(error, MemoryError):
        return f"out of memory; use a larger machine or fewer classes ({error})"
    return f"unexpected {type(error).__name__}: {error} (-v shows the traceback)"
