"""What each stage can be told, with its defaults and its help. The commands' options are made from these fields.

Every command imports all of this, so it must import no library.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from attrtool.errors import UsageError

Recipe = Literal["default", "paper"]
T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Option:
    """How a field appears on the command line. One without `help` has no option of its own."""

    help: str = ""
    flag: str = ""  # if it is not the field's name
    opposite: str = ""  # the flag that turns it off
    paper: Any = None  # the default under --recipe paper, if it differs
    least: float | None = None
    above: float | None = None
    most: float | None = None
    below: float | None = None
    metavar: str | None = None
    shown: str = ""  # what the help calls the default
    variable: str | None = None  # of the environment
    parse: Callable[[Any], Any] | None = None  # from what was given to what is kept
    recorded: bool = True  # False keeps what is private, or can't change the result, out of the provenance
    reads: bool = False  # a path that is read. Any other is written
    pretrained: bool = False  # it may name a folder of weights, which is then an input too


def setting(default: T, help: str = "", **option: Any) -> T:
    """Declare a field. The keywords are those of Option."""
    return field(default=default, metadata={"option": Option(help=help, **option)})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings of a stage. Their defaults are the default recipe."""

    device: str = setting("auto", recorded=False)
    checkpoint: Path | None = setting(None, recorded=False)  # noqa: RUF009 (where unfinished work is kept)

    @property
    def redoes_current(self) -> bool:
        """Whether the stage must run although its result is current."""
        return False

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Return each field's option."""
        return {one.name: one.metadata.get("option", Option()) for one in fields(cls)}

    @classmethod
    def flag(cls, name: str) -> str:
        """Return a field's option as it is typed."""
        return cls.options()[name].flag or "--" + name.replace("_", "-")

    @classmethod
    def of(cls, recipe: str = "default", **given: Any) -> Self:
        """Return a recipe's settings, overridden by those of `given` that this class has."""
        _require_choice("recipe", recipe, Recipe)
        values = {}
        for name, option in cls.options().items():
            if name in given:
                values[name] = option.parse(given[name]) if option.parse else given[name]
            elif recipe == "paper" and option.paper is not None:
                values[name] = option.paper
        for one in fields(cls):
            _require_choice(one.name, values.get(one.name), one.type)
        return cls(**values)


def _require_choice(name: str, value: Any, hint: Any) -> None:
    """Refuse a word that a Literal lacks. The commands have checked already, but a program's typo would pass."""
    choices = [word for part in (hint, *get_args(hint)) if get_origin(part) is Literal for word in get_args(part)]
    if choices and value not in (*choices, None):
        raise UsageError(f"{name}: {value!r} is not one of {', '.join(choices)}")


@dataclass(frozen=True, kw_only=True)
class Seeded(Settings):
    """The settings of a stage that makes random choices."""

    seed: int = 0
