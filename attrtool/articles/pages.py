"""What a wiki offers, whether it is reached through its API or read from a dump, and the parts of a page's text."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

LEAD_WORDS = 200
SEARCH_HITS = 20
QUALIFIED_TITLES = 50
_SENTENCES_OF_PROSE = 3

HEADING = re.compile(r"^(={1,6})[ \t]*+([^\n]{1,300}?)[ \t]{0,9}\1[ \t]*$", re.MULTILINE)
_APPARATUS = re.compile(
    r"see also|references|notes|footnotes|citations|sources|bibliography|further reading|external links"
    r"|siehe auch|einzelnachweise|belege|anmerkungen|literatur|weblinks|voir aussi|(notes et )?références"
    r"|bibliographie|liens externes|véase también|referencias|bibliograf[ií]a|enlaces externos|参考文献|參考文獻",
    re.IGNORECASE,
)
_OFFERS_MEANINGS = re.compile(r"[^.]{0,200}\b(?:may|can|might) (?:also )?(?:refer to|mean|stand for)\b[^.:]{0,80}:")


@dataclass(frozen=True)
class Target:
    """Where a title leads. `section` is set if a redirect points into the page."""

    title: str
    section: str = ""
    redirected: bool = False
    disambiguation: bool = False


@dataclass
class Page:
    """An article as plain text, in which headings look like `== Diet ==`."""

    title: str
    text: str
    url: str = ""
    revision: int | None = None
    date: str = ""
    licence: str = ""


class Wiki(Protocol):
    """Questions come in batches, since each may cost a request or a pass over a dump."""

    name: str
    searches_cost_nothing: bool

    def expect(self, titles: Collection[str], terms: Collection[str]) -> None:
        """Announce titles that may be looked up and terms that may be searched for."""

    def look_up(self, titles: Collection[str]) -> dict[str, Target]:
        """Return where the titles lead. Those that lead to no article are left out."""

    def read(self, title: str) -> Page:
        """Return a page that look_up has found."""

    def leads(self, titles: Collection[str]) -> dict[str, str]:
        """Return only the leads of pages that look_up has found."""

    def links(self, titles: Collection[str]) -> dict[str, list[str]]:
        """Return the titles that each disambiguation page offers."""

    def search(self, terms: Collection[str]) -> dict[str, list[str]]:
        """Return for each term the titles like `Term (sense)`, and those of pages that mention it."""


def lead(text: str) -> str:
    """Return the start of a text, up to its first heading."""
    heading = HEADING.search(text)
    return " ".join(text[: heading.start() if heading else None].split(maxsplit=LEAD_WORDS)[:LEAD_WORDS])


def offers_meanings(lead: str) -> bool:
    """Return whether a lead reads as a disambiguation page's does, for those that are not marked as one."""
    return bool(_OFFERS_MEANINGS.match(lead)) and lead.count(". ") < _SENTENCES_OF_PROSE


def section(text: str, name: str) -> str:
    """Return a section with its subsections. It is empty if there is no such heading."""
    wanted = name.replace("_", " ").casefold()
    spans = (span for heading, span in _sections(text) if heading[2].casefold() == wanted)
    return text[next(spans, slice(0))].strip()


def prose(text: str) -> str:
    """Return a text without lists of references and links, empty sections and runs of blank lines."""
    kept, position = [], 0
    for heading, span in _sections(text):
        if heading.start() >= position and (_APPARATUS.fullmatch(heading[2]) or not text[span].strip()):
            kept.append(text[position : heading.start()])
            position = span.stop
    return re.sub(r"\n\s*\n", "\n\n", "".join(kept) + text[position:]).strip()


def has_apparatus(wikitext: str) -> bool:
    """Return whether a page has footnotes, or a section of references or links."""
    return "<ref" in wikitext or any(_APPARATUS.fullmatch(heading[2]) for heading in HEADING.finditer(wikitext))


def _sections(text: str) -> list[tuple[re.Match[str], slice]]:
    found, ends = [], [len(text)] * 6
    for heading in reversed(list(HEADING.finditer(text))):
        depth = len(heading[1]) - 1
        found.append((heading, slice(heading.end(), ends[depth])))
        ends[depth:] = [heading.start()] * (6 - depth)
    return found[::-1]
