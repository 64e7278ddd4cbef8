"""A wiki that is reached through the MediaWiki API."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit

from attrtool import progress
from attrtool.articles import pages, spelling
from attrtool.articles.cache import Cache
from attrtool.articles.client import Client
from attrtool.articles.pages import Page, Target
from attrtool.articles.rate_limits import RateLimits
from attrtool.errors import AttrtoolError

T = TypeVar("T")

_TITLES_A_REQUEST, _LEADS_A_REQUEST = 50, 20
_ADDRESS_CHARACTERS = 6000
_CONTINUATIONS = 200


class MediaWiki:
    """Answers are cached title by title, so a changed list asks only about what is new."""

    searches_cost_nothing = False

    def __init__(self, url: str, rate_limits: RateLimits, refresh: bool = False) -> None:
        self.name = urlsplit(url).netloc
        self._client = Client(url, rate_limits)
        self._cache = Cache(url, refresh)

    def expect(self, titles: Collection[str], terms: Collection[str]) -> None:
        """Do nothing: the API is asked only what turns out to be needed."""

    def look_up(self, titles: Collection[str]) -> dict[str, Target]:
        found = self._answers("title", titles, list[Target], self._look_up, _TITLES_A_REQUEST)
        return {title: targets[0] for title, targets in found.items() if targets}

    def read(self, title: str) -> Page:
        return self._answers("page", [title], Page, self._read, 1)[title]

    def leads(self, titles: Collection[str]) -> dict[str, str]:
        return self._answers("lead", titles, str, self._leads, _LEADS_A_REQUEST)

    def links(self, titles: Collection[str]) -> dict[str, list[str]]:
        return self._answers("links", titles, list[str], self._links, _TITLES_A_REQUEST)

    def search(self, terms: Collection[str]) -> dict[str, list[str]]:
        return self._answers("search", terms, list[str], self._search, 1)

    def _answers(
        self, kind: str, subjects: Collection[str], shape: type[T], ask: Callable[[list[str]], dict[str, T]], size: int
    ) -> dict[str, T]:
        batches = list(_batches(sorted({one for one in subjects if not self._cache.has(kind, one)}), size))
        for batch in progress.track(batches, f"Asking {self.name} ({kind})", len(batches), "request"):
            self._cache.put(kind, ask(batch))
        return {subject: self._cache.get(kind, subject, shape) for subject in subjects}

    @cached_property
    def _licence(self) -> str:
        def ask(_: list[str]) -> dict[str, str]:
            rights = self._client.query(meta="siteinfo", siprop="rightsinfo").get("query", {}).get("rightsinfo", {})
            return {"licence": rights.get("text") or rights.get("url") or ""}

        return self._answers("site", ["licence"], str, ask, 1)["licence"]

    def _look_up(self, titles: list[str]) -> dict[str, list[Target]]:
        found = self._pages(titles, prop="pageprops|info", ppprop="disambiguation")
        return {title: [found[title][0]] if title in found else [] for title in titles}

    def _read(self, titles: list[str]) -> dict[str, Page]:
        licence = self._licence
        found = self._pages(titles, prop="extracts|revisions|info", explaintext=1, rvprop="ids|timestamp", inprop="url")
        if not found:
            raise AttrtoolError(f"{self._client.url}: the page {titles[0]!r} is no longer there; pass --refresh")
        _, page = found[titles[0]]
        revision = (page.get("revisions") or [{}])[0]
        text, url, date = self._extract(page), page.get("fullurl", ""), revision.get("timestamp", "")
        return {titles[0]: Page(page["title"], text, url, revision.get("revid"), date, licence)}

    def _leads(self, titles: list[str]) -> dict[str, str]:
        found = self._pages(titles, prop="extracts", explaintext=1, exintro=1, exlimit="max")
        return {title: pages.lead(self._extract(found[title][1])) if title in found else "" for title in titles}

    def _links(self, titles: list[str]) -> dict[str, list[str]]:
        found = self._pages(titles, prop="links", plnamespace=0, pllimit="max")
        linked = {title: [link["title"] for link in page.get("links", [])] for title, (_, page) in found.items()}
        return {title: linked.get(title, []) for title in titles}

    def _search(self, terms: list[str]) -> dict[str, list[str]]:
        # Bare lower-case words, so that nothing in a class's name is read as a search operator.
        asked: dict[str, str | int] = {"list": "search", "srwhat": "text", "srprop": "", "srnamespace": 0}
        asked |= {"srsearch": " ".join(spelling.words(terms[0]))[:250], "srlimit": pages.SEARCH_HITS}
        if ":" not in terms[0] and terms[0][:1].isalnum() and (prefix := spelling.as_title(f"{terms[0]} (")):
            asked |= {"list": "search|allpages", "apprefix": prefix, "aplimit": pages.QUALIFIED_TITLES}
        found = self._client.query(**asked).get("query", {}) if asked["srsearch"] else {}
        return {terms[0]: [page["title"] for page in found.get("allpages", []) + found.get("search", [])]}

    def _extract(self, page: dict[str, Any]) -> str:
        if "extract" not in page:
            raise AttrtoolError(
                f"{self._client.url}: gives no plain text, which needs the TextExtracts extension; "
                "install that, or give the wiki's XML dump as --source"
            )
        return str(page["extract"])

    def _pages(self, titles: list[str], **asked: str | int) -> dict[str, tuple[Target, dict[str, Any]]]:
        """Return, for each title that leads to an article, the way there and the article's properties."""
        normalized: dict[str, str] = {}
        redirects: dict[str, dict[str, str]] = {}
        merged: dict[int, dict[str, Any]] = {}
        for reply in self._replies(titles="|".join(titles), redirects=1, **asked):
            normalized |= {step["from"]: step["to"] for step in reply.get("normalized", [])}
            redirects |= {step["from"]: step for step in reply.get("redirects", [])}
            for page in reply.get("pages", []):
                if page.get("ns") == 0 and "pageid" in page and not page.get("redirect"):
                    known = merged.setdefault(page["pageid"], {})
                    known |= page | {"links": known.get("links", []) + page.get("links", [])}
        by_title = {page["title"]: page for page in merged.values()}
        found = {}
        for title in titles:
            at, section, passed = normalized.get(title, title), "", set()
            while at in redirects and at not in passed:
                passed.add(at)
                at, section = redirects[at]["to"], redirects[at].get("tofragment", section)
            if page := by_title.get(at):
                found[title] = Target(at, section, bool(passed), "disambiguation" in page.get("pageprops", {})), page
        return found

    def _replies(self, **asked: str | int) -> Iterator[dict[str, Any]]:
        onward: dict[str, str] = {}
        for _ in range(_CONTINUATIONS):
            reply = self._client.query(**(asked | onward))
            yield reply.get("query", {})
            if not (onward := reply.get("continue", {})):
                return
        raise AttrtoolError(f"{self._client.url}: a reply has not ended after {_CONTINUATIONS} parts; use a dump")


def _batches(subjects: list[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    length = 0
    for subject in subjects:
        needed = len(quote(subject + "|"))
        if batch and (len(batch) == size or length + needed > _ADDRESS_CHARACTERS):
            yield batch
            batch, length = [], 0
        batch.append(subject)
        length += needed
    if batch:
        yield batch
