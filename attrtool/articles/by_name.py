"""Sources whose articles already carry their classes' names: folders, and earlier results."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from attrtool import names
from attrtool.articles import folder, spelling
from attrtool.articles.findings import Findings
from attrtool.artifacts.articles import Articles
from attrtool.inputs.classes import ListedClass

_NEARLY = 0.8
_COMPARISONS = 200_000


@dataclass
class FolderSource:
    """Text files that are named after their classes."""

    path: Path

    def classes(self) -> list[ListedClass]:
        """Return every class that has an article here."""
        return [ListedClass(name, [names.readable(name)]) for name in folder.class_names(self.path)]

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        paths = folder.paths_by_class(self.path, [entry.name for entry in classes])
        for entry, name in _join(classes, findings, list(paths), lambda name: str(paths[name][0])):
            findings.add(entry, folder.read_articles(paths[name], self.path))


class StoredSource:
    """An articles artifact. For the `overridden` classes, it keeps back the pages that a wiki or a dump gave."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.overridden: Collection[str] = ()
        self._held = {entry.name: entry for entry in Articles.load(path).classes}

    def classes(self) -> list[ListedClass]:
        """Return every class that has an article here."""
        return [ListedClass(name, entry.terms or [names.readable(name)]) for name, entry in self._held.items()]

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        for entry, name in _join(classes, findings, list(self._held), lambda name: f"{name!r} in {self.path}"):
            held = self._held[name]
            if entry.name not in self.overridden or held.articles[0].match in ("", "file"):
                findings.add(entry, held.articles, held.terms)


def _join(
    classes: Sequence[ListedClass], findings: Findings, held: Sequence[str], describe: Callable[[str], str]
) -> Iterator[tuple[ListedClass, str]]:
    """Yield each waiting class with its name in the source, and note the near misses of the others."""
    positions = names.positions([entry.name for entry in classes], held)
    taken = set(positions)
    spare = [name for position, name in enumerate(held) if position not in taken]
    comparisons = 0
    for entry, position in zip(classes, positions, strict=True):
        if entry.name in findings.classes:
            continue
        if position >= 0:
            yield entry, held[position]
        elif comparisons < _COMPARISONS and not spelling.is_opaque(entry.name):
            comparisons += len(spare)
            if near := names.nearest(entry.name, spare, _NEARLY):
                findings.near_misses.setdefault(entry.name, describe(near))
