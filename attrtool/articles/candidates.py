"""Gathering the pages that a class might mean: by title first, then rival senses and search hits."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from attrtool import progress
from attrtool.articles import pages, spelling
from attrtool.articles.pages import Target, Wiki
from attrtool.inputs.classes import ListedClass

# What a way of finding a page is worth, before its text is weighed. senses.py adds to the same scale.
_PRIMARY, _QUALIFIED, _KIND_OF, _NAMED, _MENTIONED, _LINKED = 1.0, 0.6, 0.45, 0.3, 0.0, -0.6
_SENSES_A_TERM, _RIVALS_OF_A_TITLE = 40, 20
_WORK = re.compile(r"\d{4}|\b(?:film|album|song|band|novel|series|magazine|episode|surname|name)\b")


@dataclass
class Candidate:
    """A page, or a section of one, that `term` has led to. `terms` are all those whose titles lead to it.

    The fields from `score` on are set by senses.Meanings.rank.
    """

    title: str
    section: str
    lead: str
    term: str
    match: str
    prior: float
    terms: set[str] = field(default_factory=set)
    score: float = 0.0
    fit: float = 1.0
    agreeing_terms: int = 0
    gloss_share: float | None = None
    proper: bool = False


@dataclass
class Case:
    """A class and its candidates.

    `menus` gives a term's disambiguation page. `ambiguous` are the terms whose own title is such a page.
    """

    name: str
    terms: list[str]
    gloss: str
    candidates: list[Candidate] = field(default_factory=list)
    menus: dict[str, str] = field(default_factory=dict)
    ambiguous: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, entry: ListedClass) -> "Case":
        """Start a case. The term `bat (animal)` is also tried as `bat`, and `animal` then counts as its gloss."""
        given = [term for term in entry.terms if term.strip() and not spelling.is_opaque(term)]
        split = [spelling.unqualified(term) for term in given]
        terms = dict.fromkeys(given + [bare for bare, _ in split])
        return cls(entry.name, list(terms), " ".join([entry.gloss, *(sense for _, sense in split)]).strip())

    def add(self, new: Candidate) -> None:
        """Add a candidate, or merge it with the same page found another way."""
        for position, old in enumerate(self.candidates):
            if (old.title, old.section) == (new.title, new.section):
                new.terms = old.terms = old.terms | new.terms
                self.candidates[position] = new if new.prior > old.prior else old
                return
        self.candidates.append(new)

    def is_vaguer(self, candidate: Candidate) -> bool:
        """Return whether a longer form of its term has another page: `vacuum`, beside `vacuum cleaner`."""
        own = spelling.phrase(candidate.term)
        elsewhere = {term for other in self.candidates for term in other.terms} - candidate.terms
        return any(own in phrase and own != phrase for phrase in map(spelling.phrase, elsewhere))

    def has_title(self, term: str) -> bool:
        """Return whether the term is the title of an article, or redirects to one."""
        return any(term in candidate.terms for candidate in self.candidates)


def titles_to_try(term: str) -> list[str]:
    """Return every title that may be looked up for a term before any search."""
    return list(filter(None, chain(*spelling.variants(term), [_menu_title(term)])))


def find_by_title(cases: Sequence[Case], wiki: Wiki) -> None:
    """Add the pages that the terms and their variants are titles of, and note the disambiguation pages."""
    rounds = {term: spelling.variants(term) for case in cases for term in case.terms}
    reached: dict[str, dict[str, Target]] = {}
    while rounds:
        tried = {term: titles.pop(0) for term, titles in rounds.items()}
        found = wiki.look_up(set(chain.from_iterable(tried.values())))
        reached |= {term: {title: found[title] for title in titles if title in found} for term, titles in tried.items()}
        rounds = {term: titles for term, titles in rounds.items() if titles and not reached[term]}
    menus = wiki.look_up({_menu_title(term) for term, targets in reached.items() if targets} - {""})
    for case in progress.track(cases, f"Reading articles of {wiki.name}", len(cases), "class"):
        for term in case.terms:
            if menu := menus.get(_menu_title(term)):
                case.menus[term] = menu.title
            for title, target in reached[term].items():
                _add_titled(case, term, title, target, wiki)


def find_rivals(asked: Sequence[tuple[Case, str]], wiki: Wiki) -> None:
    """Add other senses of some terms: from disambiguation pages, titles like `Term (sense)`, and a search."""
    links = wiki.links({case.menus[term] for case, term in asked if term in case.menus})
    hits = wiki.search({term for case, term in asked if term not in case.menus or not case.has_title(term)})
    offered = [set(links[case.menus[term]] if term in case.menus else ()) for case, term in asked]
    shortlists = [
        _shortlist(term, menu, [] if menu and case.has_title(term) else hits.get(term, []), case.has_title(term))
        for (case, term), menu in zip(asked, offered, strict=True)
    ]
    found = wiki.look_up(set(chain.from_iterable(shortlists)))
    articles = {title: target for title, target in found.items() if not target.disambiguation}
    leads = wiki.leads({target.title for target in articles.values() if not target.section})
    for (case, term), menu, shortlist in zip(asked, offered, shortlists, strict=True):
        for title in filter(articles.__contains__, shortlist):
            target = articles[title]
            lead = _lead(target, wiki) if target.section else leads[target.title]
            prior = _prior(term, title, lead, title in menu)
            if prior is not None and lead and not pages.offers_meanings(lead):
                match = "sense" if title in menu or prior == _QUALIFIED else "search"
                case.add(Candidate(target.title, target.section, lead, term, match, prior))


def _menu_title(term: str) -> str:
    # A name of three words or more seldom has rival senses, and is not worth the requests.
    title = spelling.as_title(f"{term if term.isupper() else term.lower()} (disambiguation)")
    return title if len(spelling.words(term)) < 3 else ""


def _lead(target: Target, wiki: Wiki) -> str:
    text = wiki.read(target.title).text
    text = (target.section and pages.section(text, target.section)) or text
    return pages.lead(text) or pages.lead(pages.HEADING.sub("", text))


def _add_titled(case: Case, term: str, title: str, target: Target, wiki: Wiki) -> None:
    lead = "" if target.disambiguation else _lead(target, wiki)
    if target.disambiguation or pages.offers_meanings(lead):
        case.menus[term] = target.title
        case.ambiguous.add(term)
    elif lead:
        direct = "title" if title == spelling.as_title(term) else "variant"
        match = "section" if target.section else "redirect" if target.redirected else direct
        case.add(Candidate(target.title, target.section, lead, term, match, _PRIMARY, {term}))


def _title_prior(term: str, title: str) -> float | None:
    wanted, name = spelling.phrase(term), spelling.phrase(spelling.unqualified(title)[0])
    if wanted not in name:
        return None
    return _QUALIFIED if name == wanted else _KIND_OF if name.endswith(wanted) else _MENTIONED


def _shortlist(term: str, menu: set[str], hits: list[str], has_title: bool) -> list[str]:
    """Return the titles that are worth reading. Only a page with the term in its title can rival the term's own."""
    priors = {title: _title_prior(term, title) for title in menu.union(hits) if title}
    worth = {title: _LINKED if prior is None else prior for title, prior in priors.items()}
    if has_title:
        worth = {title: prior for title, prior in worth.items() if prior >= (_MENTIONED if title in menu else _KIND_OF)}
    ranked = sorted(worth, key=lambda title: (bool(_WORK.search(title)), -worth[title], len(title), title))
    return ranked[: _RIVALS_OF_A_TITLE if has_title else _SENSES_A_TERM]


def _prior(term: str, title: str, lead: str, is_offered: bool) -> float | None:
    by_title = _title_prior(term, title)
    if by_title in (_QUALIFIED, _KIND_OF):
        return by_title
    if spelling.is_subject(term, lead) or (is_offered and by_title is not None):
        return _NAMED
    if is_offered:
        return _MENTIONED if spelling.phrase(term) in spelling.phrase(lead) else _LINKED
    return by_title
