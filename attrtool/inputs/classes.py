"""Lists of classes."""

from dataclasses import dataclass, field
from pathlib import Path

from attrtool import files, names


@dataclass
class ListedClass:
    """A class's name, the terms to search for it by, and its definition if the list has one."""

    name: str
    terms: list[str] = field(default_factory=list)
    gloss: str = ""


def read_classes(path: Path) -> list[ListedClass]:
    """Return the classes of a list, in its order."""
    lines = [line.strip() for line in files.read_text(path).splitlines()]
    return [ListedClass(line, [names.readable(line)]) for line in lines if line]


def read_names(path: Path | None) -> list[str]:
    """Return only the names of a list, such as --unseen. No list gives no names."""
    return [entry.name for entry in read_classes(path)] if path else []
