"""What must be known of a stage in order to call it with files."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from attrtool.settings import Settings

F = TypeVar("F", bound=Callable[..., Any])

PHOTOS = "photos"  # as a kind of input: one features artifact, or image files, folders and tables


@dataclass(frozen=True)
class Input:
    """A file that a stage reads. Its function gets the artifact of this `kind` or, without one, the path."""

    kind: str = ""
    help: str = ""  # an input with help is an option, and any other an argument
    flag: str = ""  # if it is not the input's name
    metavar: str | None = None
    required: bool = True  # an option never is
    many: bool = False
    folder: bool = False  # it may be a folder
    dash: bool = False  # it may be standard input
    labelled: bool = True  # the classes of its photos are read
    address: bool = False  # it may be a wiki's address


@dataclass(frozen=True)
class Stage:
    """A stage's function, whose docstring is its help, with its settings and its inputs by name."""

    name: str
    function: Callable[..., Any]
    settings: type[Settings]
    inputs: dict[str, Input]
    example: str
    makes: str  # the kind of its result, or "answers"

    @property
    def is_text(self) -> bool:
        """Whether its result can go to standard output."""
        return self.makes in ("articles", "vocabulary", "evaluation", "answers")


STAGES: dict[str, Stage] = {}


def stage(name: str, makes: str, settings: type[Settings], example: str, **inputs: Input) -> Callable[[F], F]:
    """Declare a stage. `example` has the arguments of one call a line."""

    def register(function: F) -> F:
        calls = "\n".join(f"attrtool {name} {line}" for line in example.splitlines())
        STAGES[name] = Stage(name, function, settings, inputs, calls, makes)
        return function

    return register
