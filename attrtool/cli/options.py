"""Click's parameters for a stage's inputs and settings."""

import os
import re
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

from attrtool.settings import Option, Settings
from attrtool.stages.declaration import Input, Stage
from attrtool.stages.text import WIKIPEDIA


class InputPath(click.Path):
    """A path that a command reads, and that no output may replace. With `address`, a wiki's stays a str."""

    def __init__(self, *, folder: bool = False, dash: bool = False, address: bool = False) -> None:
        super().__init__(exists=True, dir_okay=folder, allow_dash=dash, path_type=Path)
        self.address = address

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = os.fspath(value)
        if self.address and text == WIKIPEDIA and not Path(text).exists():
            return text
        if not (self.address and re.match(r"\w+://", text)):
            return super().convert(value, param, ctx)
        # The address is stored with the articles, so it must hold no secret.
        if not re.fullmatch(r"(?i:https?)://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[^?\s]*)?", text):
            self.fail("a wiki's address is http(s)://HOST/PATH/api.php, with no password and no query", param, ctx)
        return text


class OutputPath(click.Path):
    """A file that a command writes. It is checked before the work starts, and replaced only if it `is_own_kind`."""

    def __init__(
        self, is_own_kind: Callable[[Path], bool] | None = None, *, dash: bool = False, suffixes: tuple[str, ...] = ()
    ) -> None:
        super().__init__(dir_okay=False, readable=False, allow_dash=dash, path_type=Path)
        self.is_own_kind, self.suffixes = is_own_kind, suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if self.suffixes and Path(value).suffix.lower() not in self.suffixes:
            self.fail(f"{value} must end in one of {', '.join(self.suffixes)}", param, ctx)
        return super().convert(value, param, ctx)


class _Numbers(click.ParamType[tuple[int, ...]]):
    """Whole numbers with commas between them."""

    name = "N,N,..."

    def __init__(self, each: click.ParamType[int]) -> None:
        self.each = each

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, ...]:
        parts: Any = value.split(",") if isinstance(value, str) else value
        return tuple(dict.fromkeys(self.each.convert(part, param, ctx) for part in parts))


def parameters_of(stage: Stage) -> list[click.Parameter]:
    """Return a stage's arguments and options."""
    return [*(input_parameter(name, declared) for name, declared in stage.inputs.items()), *options_of(stage.settings)]


def input_parameter(name: str, declared: Input) -> click.Parameter:
    """Return the argument or the option that names an input."""
    path = InputPath(folder=declared.folder, dash=declared.dash, address=declared.address)
    if declared.help:
        flag = declared.flag or f"--{name}"
        return click.Option(
            [flag, name], type=path, multiple=declared.many, metavar=declared.metavar, help=declared.help
        )
    count = -1 if declared.many else 1
    return click.Argument([name], type=path, nargs=count, required=declared.required, metavar=declared.metavar)


def options_of(settings: type[Settings], *names: str) -> list[click.Parameter]:
    """Return the options for these fields, or for all that have help."""
    options = settings.options()
    wanted = [field for field in fields(settings) if options[field.name].help and field.name in (names or options)]
    return [
        _option(field.name, settings.flag(field.name), field.type, field.default, options[field.name])
        for field in wanted
    ]


def _option(name: str, flag: str, hint: Any, default: Any, option: Option) -> click.Option:
    if get_origin(hint) in (Union, UnionType):
        hint = next(choice for choice in get_args(hint) if choice is not NoneType)
    usual = ",".join(map(str, default)) if isinstance(default, tuple) else default
    shown = option.shown or (True if option.paper is None else f"{usual}; paper: {option.paper}")
    form: dict[str, Any] = {"is_flag": True} if hint is bool else {"type": _type(hint, option)}
    return click.Option(
        [f"{flag}/{option.opposite}" if option.opposite else flag, name],
        multiple=hint == tuple[str, ...],
        default=default if hint == tuple[str, ...] else None if usual == "" else usual,
        show_default=shown,
        metavar=option.metavar or ("N" if hint is int else None),
        envvar=option.variable,
        show_envvar=bool(option.variable),
        help=option.help,
        **form,
    )


def _type(hint: Any, option: Option) -> Any:
    if option.reads:
        return InputPath(folder=option.metavar == "FOLDER")
    if get_origin(hint) is Literal:
        return click.Choice(get_args(hint))
    if hint == tuple[int, ...]:
        return _Numbers(_type(int, option))
    low, high = (option.least if option.above is None else option.above), option.most or option.below
    if option.metavar == "DIR":
        return click.Path(file_okay=False, path_type=Path)
    if low is None:
        return OutputPath() if hint is Path else int if hint is int else str
    ranged: Any = click.IntRange if hint is int else click.FloatRange
    return ranged(low, high, min_open=option.above is not None, max_open=option.below is not None)
