"""From a list of classes and some sources to their articles."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from attrtool import names
from attrtool.articles import sources
from attrtool.articles.by_name import NamedSource, StoredSource
from attrtool.articles.findings import Findings
from attrtool.artifacts.articles import Articles, ClassArticles
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds
from attrtool.inputs.classes import ListedClass
from attrtool.inputs.titles import TitlesRow, read_titles

log = logging.getLogger(__name__)

_CLASSES_SHOWN = 10


@dataclass
class Outcome:
    """The classes that have articles, and the reason for each that has none. `titles` are the user's own choices."""

    classes: list[ClassArticles]
    missing: dict[str, str]
    titles: Mapping[str, list[str]]

    def artifact(self) -> Articles:
        """Return the articles. To have none is an error."""
        if not self.classes:
            raise AttrtoolError(self.complaint())
        return Articles(classes=self.classes, missing=list(self.missing))

    def complaint(self) -> str:
        """Return a line that names the missing classes."""
        return f"no article for {names.listed(self.missing)}; write their articles, or name their pages with --titles"

    def troubles(self) -> Iterator[TitlesRow]:
        """Yield the missing classes, then the doubtful ones, each with a note on why."""
        for name, why in self.missing.items():
            yield TitlesRow(name, self.titles.get(name), why)
        for entry in self.classes:
            if doubts := [f"{one.title!r} is doubtful: {one.doubt}" for one in entry.articles if one.doubt]:
                rivals = entry.articles[0].rivals
                pages = [f"{one.title}#{one.section}" if one.section else one.title for one in entry.articles]
                note = "; ".join(doubts) + (f"; other pages: {names.listed(rivals)}" if rivals else "")
                yield TitlesRow(entry.name, pages, note)

    def review(self) -> list[TitlesRow]:
        """Return the troubles and the user's earlier choices, so that the file can take the place of --titles."""
        rows = {row.name: row for row in self.troubles()}
        return [*rows.values(), *(TitlesRow(name, titles) for name, titles in self.titles.items() if name not in rows)]

    def warn(self) -> None:
        """Name the first troubles on standard error."""
        bare = [entry.name for entry in self.classes if entry.is_bare]
        if 0 < len(bare) < len(self.classes):
            log.warning("no description, and so known by name alone: %s", names.listed(bare))
        rows = list(self.troubles())
        for row in rows[:_CLASSES_SHOWN]:
            log.warning("%s: %s", row.name, row.note)
        if len(rows) > _CLASSES_SHOWN:
            log.warning("%d more classes are missing or doubtful; --review FILE lists them", len(rows) - _CLASSES_SHOWN)


def fetch(
    classes: Sequence[ListedClass] | None,
    given: Sequence[Path | str],
    titles_file: Path | None = None,
    settings: sources.Settings | None = None,
) -> Outcome:
    """Give each class the articles of the first source that has any.

    With no list, the classes are those of the notes and articles artifacts among the sources. With no source, they
    are known by their names.
    """
    known = [entry.name for entry in classes or []]
    named = {one: sources.open_named(Path(one), known) for one in given if sources.has_class_names(one)}
    classes = _all_classes(list(named.values())) if classes is None else classes
    titles = read_titles(titles_file, [entry.name for entry in classes]) if titles_file else {}
    has_wiki = not named.keys() >= set(given)
    if titles and not has_wiki:
        log.warning("%s has no effect, as no source is a wiki or a dump", titles_file)
    findings = Findings()
    for one in given:
        source = named.get(one) or sources.open_wiki(one, titles, settings or sources.Settings())
        if isinstance(source, StoredSource) and has_wiki:
            source.overridden = titles
        source.serve(classes, findings)
        if len(findings.classes) == len(classes):
            break
    if not given:
        for entry in classes:
            findings.add_own(entry, [])
    findings.keep_named(classes)
    for name, near in findings.near_misses.items():
        if name in findings.classes:
            log.warning("%s: taken from a later source, though %s nearly matches; rename that to use it", name, near)
    return Outcome(
        [findings.classes[entry.name] for entry in classes if entry.name in findings.classes],
        {entry.name: findings.why_missing(entry.name) for entry in classes if entry.name not in findings.classes},
        titles,
    )


def _all_classes(named: Sequence[NamedSource]) -> list[ListedClass]:
    classes: list[ListedClass] = []
    for source in named:
        own = source.classes()
        bounds.check_classes(len(own), source.path)
        known = names.positions([entry.name for entry in own], [entry.name for entry in classes])
        classes += [entry for entry, position in zip(own, known, strict=True) if position < 0]
    return classes
