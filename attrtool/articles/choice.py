"""Choosing each class's pages in a wiki or a dump, and saying how sure the choice is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from attrtool import names
from attrtool.articles import addresses, candidates, pages, spelling
from attrtool.articles.candidates import BY_TITLE, Candidate, Case
from attrtool.articles.findings import Findings
from attrtool.articles.pages import Wiki
from attrtool.articles.senses import Meanings
from attrtool.artifacts.articles import Article
from attrtool.inputs.classes import ListedClass

_BLIND_SEARCHES = 20
_USUAL_FIT, _POOR_FIT = 0.8, 0.55
_CLEAR_MARGIN = 0.5
_CONFIRMED = 0.8
_WORTH_TAKING = 0.0
_CLOSELY_RELATED = 0.2
_RIVALS_SHOWN = 5


@dataclass
class WikiSource:
    """`titles` are the user's own choices, by class name. A further term's page needs `relatedness` to the best."""

    wiki: Wiki
    titles: Mapping[str, list[str]] = field(default_factory=dict)
    relatedness: float = 0.1

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        waiting = {entry.name: entry for entry in classes if entry.name not in findings.classes}
        cases = [Case.of(entry) for name, entry in waiting.items() if name not in self.titles]
        given = {name: self.titles[name] for name in waiting if name in self.titles}
        terms = {term for case in cases for term in case.terms}
        given_titles = {_page_of(title) for titles in given.values() for title in titles} - {""}
        self.wiki.expect(given_titles.union(*map(candidates.titles_to_try, terms)), terms)
        found = self.wiki.look_up(given_titles)
        for name, titles in given.items():
            self._take_given(waiting[name], titles, found, findings)
        if cases:
            self._choose(cases, waiting, findings)

    def _take_given(
        self, entry: ListedClass, titles: list[str], found: Mapping[str, pages.Target], findings: Findings
    ) -> None:
        articles, faults = {}, []
        for title in titles:
            target = found.get(_page_of(title))
            if target is None or target.disambiguation:
                faults.append(f"{title!r} is {'a disambiguation page' if target else 'no article'} in {self.wiki.name}")
                continue
            section = title.partition("#")[2] or target.section
            article = self._article(target.title, section, "given", title)
            if article.text:
                articles[target.title, section] = article
            else:
                faults.append(f"{title!r} has no text in {self.wiki.name}")
        for article in list(articles.values())[:1]:
            article.doubt = "; ".join(filter(None, [article.doubt, *faults]))
        findings.add(entry, list(articles.values()))
        findings.hints.setdefault(entry.name, "; ".join(faults) or "the titles file gives it none")

    def _choose(self, cases: list[Case], entries: Mapping[str, ListedClass], findings: Findings) -> None:
        candidates.find_by_title(cases, self.wiki)
        context = [_settled(entry.name, entry.articles[0]) for entry in findings.classes.values()]
        Meanings(cases + context).rank()
        candidates.find_rivals(_unsettled(cases), self.wiki)
        meanings = Meanings(cases + context)
        meanings.rank()
        chosen = {case.name: self._kept(case, meanings) for case in cases}
        takers = defaultdict(list)
        for name, kept in chosen.items():
            for candidate in kept:
                takers[candidate.title, candidate.section].append(name)
        for case in cases:
            articles = []
            for candidate in chosen[case.name]:
                article = self._article(candidate.title, candidate.section, candidate.match, candidate.term)
                others = [name for name in takers[candidate.title, candidate.section] if name != case.name]
                shared = f"also chosen for {names.listed(others)}" if others else ""
                article.doubt = article.doubt or shared or _doubt(candidate, case, article.text, meanings)
                article.rivals = [one.title for one in case.candidates if one not in chosen[case.name]][:_RIVALS_SHOWN]
                articles += [article] if article.text else []
            findings.add(entries[case.name], articles)
            if hint := _hint(case):
                findings.hints.setdefault(case.name, hint)

    def _kept(self, case: Case, meanings: Meanings) -> list[Candidate]:
        """Return the best candidate, and the pages of the other terms if they are about the same thing."""
        kept = [best for best in case.candidates[:1] if best.match != "search" or _is_worth_taking(best)]
        for one in case.candidates[1:] if kept else []:
            is_new = one.terms - {term for old in kept for term in (old.term, *old.terms)}
            if (
                is_new
                and all(old.title != one.title for old in kept)
                and meanings.likeness(one, kept[0]) >= self.relatedness
            ):
                kept.append(one)
        return kept

    def _article(self, title: str, section: str, match: str, term: str) -> Article:
        page = self.wiki.read(title)
        part = pages.section(page.text, section) if section else ""
        return Article(
            title=page.title,
            section=section if part else "",
            text=pages.prose(part or page.text),
            source=self.wiki.name,
            url=f"{page.url}#{addresses.in_url(section)}" if part and page.url else page.url,
            revision=page.revision,
            date=page.date,
            licence=page.licence,
            match=match,
            term=term,
            doubt=f"the page has no section {section!r}, so all of it was taken" if section and not part else "",
        )


def _page_of(title: str) -> str:
    page, sign, section = title.partition("#")
    return "" if sign and not section else spelling.as_title(page)


def _settled(name: str, article: Article) -> Case:
    """Return a class that already has its article, and so shows what the list is about."""
    return Case(name, [name], "", [Candidate(article.title, "", pages.lead(article.text), name, article.match, 1)])


def _unsettled(cases: Sequence[Case]) -> list[tuple[Case, str]]:
    """Return the terms whose other senses are worth the requests."""
    asked, plain = [], []
    for case in cases:
        best = case.candidates[0] if case.candidates else None
        if best and best.support >= _CONFIRMED:
            continue
        if best is None or not case.has_title(case.terms[0]):
            asked += [(case, term) for term in case.terms if term in case.menus or not case.has_title(term)]
        elif best.proper or (best.term in case.menus and (case.gloss or len(case.terms) > 1 or best.fit < _USUAL_FIT)):
            asked.append((case, best.term))
        else:
            plain.append(case)
    # A page can have rivals that no disambiguation page lists. The pages that fit the list worst are checked.
    plain.sort(key=lambda case: (round(case.candidates[0].score, 9), case.name))
    return asked + [(case, case.candidates[0].term) for case in plain[:_BLIND_SEARCHES]]


def _is_worth_taking(hit: Candidate) -> bool:
    return hit.score >= _WORTH_TAKING and (hit.support > 0 or not hit.proper)


def _doubt(candidate: Candidate, case: Case, text: str, meanings: Meanings) -> str:
    best = case.candidates[0]
    if candidate is not best:
        is_close = candidate.support >= _CONFIRMED or meanings.likeness(candidate, best) >= _CLOSELY_RELATED
        return "" if is_close else f"found by the term {candidate.term!r}, but unlike {best.title!r}"
    rivals = [one for one in case.candidates[1:] if one.title != best.title]
    if best.match == "search":
        return "found only by a search"
    if (
        rivals
        and best.score - rivals[0].score < _CLEAR_MARGIN
        and not (best.terms and case.terms[0] in best.terms and rivals[0].terms)
    ):
        return f"{rivals[0].title!r} fits about as well"
    if best.support >= _CONFIRMED:
        return ""
    if best.proper:
        return "seems to be about a person, a place or a work"
    if best.match not in BY_TITLE and (own := next((one for one in rivals if one.terms), None)):
        return f"chosen over {own.title!r} to suit the other classes"
    if best.match == "sense" and not rivals:
        return f"the only sense of {best.term!r} that was found"
    if best.term != case.terms[0]:
        return f"found by the term {best.term!r} alone"
    if (
        best.match == "redirect"
        and spelling.phrase(best.term) not in spelling.phrase(f"{best.title} {text}")
        and best.fit < _USUAL_FIT
    ):
        return f"{best.term!r} redirects to it, but it never says so"
    if best.fit < _POOR_FIT:
        return "unlike the articles of the other classes"
    return ""


def _hint(case: Case) -> str:
    if not case.terms:
        return "the list gives no words to search for"
    if case.candidates:
        return f"perhaps {names.listed((one.title for one in case.candidates), 3)}"
    return "its title is a disambiguation page that offers no article" if case.ambiguous else ""
