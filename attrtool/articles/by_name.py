"""Sources whose articles already carry their classes' names: folders and files of notes, and earlier results."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from attrtool import names
from attrtool.articles import folder, spelling
from attrtool.articles.findings import Findings
from attrtool.artifacts.articles import Articles
from attrtool.inputs.classes import ListedClass
from attrtool.inputs.notes import read_notes

_NEARLY = 0.8
_COMPARISONS = 200_000


@dataclass
class FolderSource:
    """Documents that are named after their classes."""

    path: Path

    def classes(self) -> list[ListedClass]:
        """Return every class that has an article here."""
        return [ListedClass(name, [names.readable(name)]) for name in folder.paths_by_class(self.path)]

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        paths = folder.paths_by_class(self.path, [entry.name for entry in classes])
        folder.count_others(self.path, paths)
        for entry, name in _join(classes, findings, list(paths), lambda name: str(paths[name][0])):
            findings.add_own(entry, folder.read_articles(paths[name], self.path))


class NotesSource:
    """One file with the notes on all classes. `known` are the names that other inputs give; see read_notes."""

    def __init__(self, path: Path, known: Sequence[str] = ()) -> None:
        self.path = path
        self._held = {note.entry.name: note for note in read_notes(path, known)}

    def classes(self) -> list[ListedClass]:
        """Return every class that the file names."""
        return [ListedClass(name, note.entry.terms) for name, note in self._held.items()]

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        for entry, name in _join(classes, findings, list(self._held), lambda name: f"{name!r} in {self.path}"):
            own, text = self._held[name]
            findings.add_own(entry, [folder.article(text, self.path, self.path.name)] if text else [], own.terms)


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
            if entry.name not in self.overridden or held.articles[0].match in ("", "file", "name"):
                findings.add_own(entry, held.articles, held.terms)


NamedSource = FolderSource | NotesSource | StoredSource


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
