"""Searching a dump for many terms at once, as its pages stream by."""

import heapq
import re
from collections import defaultdict
from collections.abc import Collection

from attrtool.articles import pages, spelling

_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_OTHER_PUNCTUATION = re.compile(r"[\xa0-\xbf\u2010-\u2027]")


def _words(text: str) -> list[bytes]:
    # Several times quicker than spelling.words, and a little coarser. The chooser checks every hit again.
    if not text.isascii():
        text = _OTHER_PUNCTUATION.sub(" ", text).lower()
    return text.encode().translate(_SPACES).split()


class Search:
    """Keeps for each term the titles like `Term (sense)`, and the pages that mention it earliest."""

    def __init__(self, terms: Collection[str]) -> None:
        self._qualified: dict[str, list[str]] = {spelling.as_title(term): [] for term in terms}
        self._hits: dict[str, list[tuple[int, int, str]]] = {term: [] for term in terms}
        # A page is looked at closely only if it has the longest word of some term.
        self._by_word: defaultdict[bytes, list[tuple[list[bytes], int, str]]] = defaultdict(list)
        for term in terms:
            for form in filter(None, [_words(term), _words(term + "s")]):
                longest = max(form, key=len)
                self._by_word[longest].append((form, form.index(longest), term))
        self._triggers = frozenset(self._by_word)

    def see(self, title: str, opening: str) -> None:
        """Take note of a page."""
        if title.endswith(")") and (senses := self._qualified.get(title.partition(" (")[0])) is not None:
            senses.append(title)
        if not opening:
            return
        words = _words(f"{title} {opening}")
        for trigger in self._triggers.intersection(words):
            at = words.index(trigger)
            for form, offset, term in self._by_word[trigger]:
                if words[at - offset : at - offset + len(form)] == form:
                    hits = self._hits[term]
                    keep = heapq.heappush if len(hits) < pages.SEARCH_HITS else heapq.heappushpop
                    keep(hits, (-at, -len(title), title))

    def results(self) -> dict[str, list[str]]:
        """Return the titles for each term."""
        return {
            term: sorted(self._qualified[spelling.as_title(term)])[: pages.QUALIFIED_TITLES]
            + [title for *_, title in sorted(hits, reverse=True)]
            for term, hits in self._hits.items()
        }
