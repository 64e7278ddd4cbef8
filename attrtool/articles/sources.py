"""The places that articles come from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from attrtool import names
from attrtool.articles import folder
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.inputs.classes import ListedClass

_OPAQUE = re.compile(r"[^\W\d]?\d{4,}|\d+|/[mg]/[\w ]+")
_NEARLY = 0.8


def is_opaque(term: str) -> bool:
    """Return whether a term is an identifier, such as `n01443537`, that says nothing of its class."""
    return bool(_OPAQUE.fullmatch(term))


@dataclass
class Findings:
    """What the sources have given so far, by class name. `hints` are near misses of classes that have no article."""

    classes: dict[str, ClassArticles] = field(default_factory=dict)
    hints: dict[str, str] = field(default_factory=dict)

    def add(self, entry: ListedClass, articles: list[Article], terms: Sequence[str] = ()) -> None:
        """Record a class's articles. `terms` are its names in the source, for a list that gives only an identifier."""
        options = (entry.terms, terms, [article.title for article in articles[:1]])
        telling = ([term for term in option if term and not is_opaque(term)] for option in options)
        best = next(filter(None, telling), [names.readable(entry.name)])
        titled = [article if article.title else replace(article, title=best[0]) for article in articles]
        if titled:
            self.classes[entry.name] = ClassArticles(name=entry.name, terms=best, articles=titled)


class Source(Protocol):
    """A folder, an earlier result, a dump or a wiki."""

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        """Add to `findings` the articles of those classes that have none yet."""


def _serve_by_name(
    classes: Sequence[ListedClass],
    findings: Findings,
    held: Sequence[str],
    add: Callable[[ListedClass, str], None],
    describe: Callable[[str], str],
) -> None:
    positions = names.positions([entry.name for entry in classes], held)
    taken = set(positions)
    spare = [name for position, name in enumerate(held) if position not in taken]
    for entry, position in zip(classes, positions, strict=True):
        if entry.name in findings.classes:
            continue
        if position >= 0:
            add(entry, held[position])
        elif not is_opaque(entry.name) and (near := names.nearest(entry.name, spare, _NEARLY)):
            findings.hints.setdefault(entry.name, describe(near))


@dataclass
class FolderSource:
    """Text files that are named after their classes."""

    path: Path

    def classes(self) -> list[ListedClass]:
        return [ListedClass(name, [names.readable(name)]) for name in folder.class_names(self.path)]

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        paths = folder.paths_by_class(self.path, [entry.name for entry in classes])

        def add(entry: ListedClass, name: str) -> None:
            findings.add(entry, folder.read_articles(paths[name], self.path))

        _serve_by_name(classes, findings, list(paths), add, lambda name: str(paths[name][0]))


class StoredSource:
    """An articles artifact."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.held = {entry.name: entry for entry in Articles.load(path).classes}

    def classes(self) -> list[ListedClass]:
        return [ListedClass(name, entry.terms or [names.readable(name)]) for name, entry in self.held.items()]

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        def add(entry: ListedClass, name: str) -> None:
            findings.add(entry, self.held[name].articles, self.held[name].terms)

        _serve_by_name(classes, findings, list(self.held), add, lambda name: f"{name!r} in {self.path}")
