"""A wiki that is read from a dump. Each pass streams it, and puts the wanted pages into the cache."""

import logging
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from attrtool import progress
from attrtool.articles import dump_files, pages, spelling, wikitext
from attrtool.articles.cache import Cache
from attrtool.articles.dump_files import Record
from attrtool.articles.dump_search import Search
from attrtool.articles.pages import Page, Target
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

_REDIRECTS_IN_A_ROW = 4
_READING = 2  # raise it when a page is read differently, so that the cache serves none of the old texts


class Dump:
    """One dump file, or its shards."""

    searches_cost_nothing = True

    def __init__(self, name: str, shards: Sequence[Path], refresh: bool = False) -> None:
        self.name = name
        self._shards = shards
        stamps = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in shards]
        self._cache = Cache(repr((_READING, stamps)), refresh)

    def expect(self, titles: Collection[str], terms: Collection[str]) -> None:
        self.scan(titles, terms)
        self._follow(titles)

    def look_up(self, titles: Collection[str]) -> dict[str, Target]:
        return {
            title: replace(target, disambiguation=_is_disambiguation(self._records(target.title)[0]))
            for title, target in self._follow(titles).items()
        }

    def read(self, title: str) -> Page:
        record = self._records(title)[0]
        if record.namespaces is None:
            return record.page
        if not self._cache.has("page", title):
            text = wikitext.plain(record.page.text, record.namespaces)
            self._cache.put("page", {title: replace(record.page, text=text)})
        return self._cache.get("page", title, Page)

    def leads(self, titles: Collection[str]) -> dict[str, str]:
        return {title: _lead(self._records(title)[0]) for title in titles}

    def links(self, titles: Collection[str]) -> dict[str, list[str]]:
        return {title: _links(self._records(title)[0]) for title in titles}

    def search(self, terms: Collection[str]) -> dict[str, list[str]]:
        self.scan((), terms)
        return {term: self._cache.get("search", term, list[str]) for term in terms}

    def scan(self, titles: Collection[str], terms: Collection[str]) -> None:
        """Make one pass for the titles and terms that the cache doesn't know, if there are any."""
        wanted = {title for title in titles if not self._cache.has("record", title)}
        terms = [term for term in terms if not self._cache.has("search", term)]
        if not wanted and not terms:
            return
        log.debug("%s: a pass for %d titles and %d terms", self.name, len(wanted), len(terms))
        search, seen = Search(terms), False
        stream = chain.from_iterable(map(dump_files.glimpses, self._shards))
        for spelled, aliases, opening, whole, raw in progress.track(stream, f"Reading {self.name}", unit="page"):
            seen = True
            is_usual = spelled.isascii() and spelled[:1].isupper() and "_" not in spelled
            title = spelled if is_usual else spelling.as_title(spelled)
            if terms:
                search.see(title, opening)
            if title in wanted or (aliases and not wanted.isdisjoint(aliases)):
                self._keep(title, aliases, whole(raw), wanted)
                if not wanted and not terms:
                    break
        if not seen:
            raise AttrtoolError(f"{self.name}: holds no article")
        self._cache.put("record", {title: [] for title in wanted})
        self._cache.put("search", search.results())

    def _keep(self, title: str, aliases: Sequence[str], record: Record, wanted: set[str]) -> None:
        found = {alias: [Record(Page(alias, ""), redirect=title)] for alias in wanted.intersection(aliases)}
        found = {title: [record], **found}  # the page first, so that a kill never leaves a redirect without it
        self._cache.put("record", found)
        wanted.difference_update(found)

    def _records(self, title: str) -> list[Record]:
        """Return the one record of a title that a pass has looked for, or none."""
        return self._cache.get("record", title, list[Record])

    def _follow(self, titles: Collection[str]) -> dict[str, Target]:
        found, moving = {}, {title: Target(title) for title in titles}
        for _ in range(_REDIRECTS_IN_A_ROW + 1):
            self.scan([target.title for target in moving.values()], ())
            steps = [(title, target, self._records(target.title)) for title, target in moving.items()]
            moving = {}
            for title, target, records in steps:
                if records and records[0].redirect:
                    onward, _sign, section = records[0].redirect.partition("#")
                    moving[title] = Target(spelling.as_title(onward), section or target.section, redirected=True)
                elif records:
                    found[title] = target
        return found


def _is_disambiguation(record: Record) -> bool:
    return record.disambiguation if record.namespaces is None else wikitext.is_disambiguation(record.page.text)


def _lead(record: Record) -> str:
    text = record.page.text
    if record.namespaces is not None:
        text = wikitext.plain(pages.HEADING.split(text, maxsplit=1)[0], record.namespaces)
    return pages.lead(text)


def _links(record: Record) -> list[str]:
    if record.namespaces is not None:
        return wikitext.links(record.page.text)
    # Plain text has no links, but each meaning starts a line: "Crane (bird), a large wading bird".
    entries = re.findall(r"^[*\- ]*([^,:\n]{1,100})(?:,|$)", record.page.text, re.MULTILINE)
    return record.links or [spelling.as_title(entry) for entry in entries]
