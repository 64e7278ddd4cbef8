"""Kinds of argument and option that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from attrtool import hub

F = TypeVar("F", bound=Callable[..., Any])


class InputPath(click.Path):
    """A path that a command reads. Its digest goes into the provenance, and no output may replace it."""

    def __init__(self, *, folder: bool = False, dash: bool = False) -> None:
        super().__init__(exists=True, dir_okay=folder, allow_dash=dash, path_type=Path)

    def digest(self, path: Path) -> str:
        """Return a digest that changes with whatever a command reads through this path."""
        from attrtool import files

        # A table of images stands wherever their folder may, and the images count too.
        if self.dir_okay and not self.allow_dash and path.is_file() and path.suffix.lower() in (".csv", ".tsv", ".txt"):
            from attrtool.inputs.images import list_images

            return f"{files.digest(path)}+{files.digest_of_listed(list_images(path).paths)}"
        return files.digest(path)


class OutputPath(click.Path):
    """A file that a command writes. It is checked before the work starts."""

    def __init__(self, *, dash: bool = False, suffixes: tuple[str, ...] = ()) -> None:
        super().__init__(dir_okay=False, readable=False, allow_dash=dash, path_type=Path)
        self.suffixes = suffixes

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if self.suffixes and Path(value).suffix.lower() not in self.suffixes:
            self.fail(f"{value} must end in one of {', '.join(self.suffixes)}", param, ctx)
        return super().convert(value, param, ctx)


class Numbers(click.ParamType[tuple[int, ...]]):
    """Whole numbers with commas between them."""

    name = "N,N,..."

    def __init__(self, least: int) -> None:
        self.each = click.IntRange(least)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> tuple[int, ...]:
        parts: Any = value.split(",") if isinstance(value, str) else value
        return tuple(dict.fromkeys(self.each.convert(part, param, ctx) for part in parts))


class _RecipeOption(click.Option):
    def __init__(self, *args: Any, paper: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.show_default = f"{kwargs['default']}; paper: {paper}"
        self.paper = paper

    def get_default(self, ctx: click.Context, call: bool = True) -> Any:
        return self.paper if ctx.params.get("recipe") == "paper" else super().get_default(ctx, call)


def input_artifact(name: str, *, folder: bool = False, dash: bool = False, **kwargs: Any) -> Callable[[F], F]:
    """Declare an argument that names an input. `folder` also admits a folder, and `dash` standard input."""
    return click.argument(name, type=InputPath(folder=folder, dash=dash), **kwargs)


def recipe_option(*names: str, default: Any, paper: Any, **kwargs: Any) -> Callable[[F], F]:
    """Declare an option whose default depends on --recipe. An explicit value beats both."""
    return click.option(*names, cls=_RecipeOption, default=default, paper=paper, **kwargs)


def bundle(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Join several option decorators into one."""

    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


unseen_option = click.option(
    "--unseen", type=InputPath(dash=True), help="List of the classes that nothing may be fitted on."
)


def absolute_if_folder(ctx: click.Context, param: click.Parameter, name: str) -> str:
    """Pin a pretrained model's folder, as the callback of an option."""
    return hub.pinned(name)
