"""Choosing each class's pages in a wiki or a dump, and saying how sure the choice is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from attrtool import names
from attrtool.articles import addresses, candidates, doubts, pages, spelling
from attrtool.articles.candidates import Candidate, Case
from attrtool.articles.findings import Findings
from attrtool.articles.pages import Wiki
from attrtool.articles.senses import Meanings
from attrtool.artifacts.articles import Article
from attrtool.inputs.classes import ListedClass

_FEWEST_BLIND_SEARCHES, _CLASSES_A_BLIND_SEARCH = 6, 50
_WORTH_TAKING = 0.0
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

    def _weigh(self, cases: list[Case], context: list[Case]) -> tuple[dict[str, list[Candidate]], Meanings]:
        """Return each class's pages, and leave all its candidates scored."""
        candidates.find_by_title(cases, self.wiki)
        Meanings(cases + context).rank()
        asked, plain = _unsettled(cases)
        # A dump knows the rivals of every title. Those that the API would not be asked for only raise doubts, so
        # that both choose the same pages.
        shadows = [(replace(case, candidates=[*case.candidates]), term) for case, term in plain]
        candidates.find_rivals(asked + shadows if self.wiki.searches_cost_nothing else asked, self.wiki)
        meanings = Meanings(cases + context)
        meanings.rank()
        chosen = {case.name: self._kept(case, meanings) for case in cases}
        if self.wiki.searches_cost_nothing:
            for (case, _), (shadow, _) in zip(plain, shadows, strict=True):
                case.candidates = shadow.candidates
            meanings = Meanings(cases + context)
            meanings.rank()
        return chosen, meanings

    def _choose(self, cases: list[Case], entries: Mapping[str, ListedClass], findings: Findings) -> None:
        context = [_settled(entry.name, entry.articles[0]) for entry in findings.classes.values()]
        chosen, meanings = self._weigh(cases, context)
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
                best = chosen[case.name][0]
                if candidate is best:
                    doubt = doubts.of_best(best, case, article.text, meanings)
                else:
                    doubt = doubts.of_further(candidate, best, meanings)
                article.doubt = article.doubt or shared or doubt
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
            if is_new and all(old.title != one.title for old in kept):
                likeness = 0 if case.is_vaguer(one) else meanings.likeness(one, kept[0])
                kept += [one] if likeness >= self.relatedness else []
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


def _unsettled(cases: Sequence[Case]) -> tuple[list[tuple[Case, str]], list[tuple[Case, str]]]:
    """Return the terms whose other senses are worth the requests, and the unconfirmed ones whose senses are not."""
    asked, plain = [], []
    for case in cases:
        best = case.candidates[0] if case.candidates else None
        if best and best.agreeing_terms:
            continue
        if best is None or not case.has_title(case.terms[0]):
            asked += [(case, term) for term in case.terms if term in case.menus or not case.has_title(term)]
        elif best.term in case.menus:
            asked.append((case, best.term))
        else:
            plain.append((case, best.term))
    # A page can have rivals that no disambiguation page lists. The pages that score worst are checked.
    plain.sort(key=lambda pair: (round(pair[0].candidates[0].score, 9), pair[0].name))
    blind = max(_FEWEST_BLIND_SEARCHES, len(cases) // _CLASSES_A_BLIND_SEARCH)
    return asked + plain[:blind], plain[blind:]


def _is_worth_taking(hit: Candidate) -> bool:
    if hit.proper and not hit.agreeing_terms and not hit.gloss_share:
        return False
    is_distinct = len(spelling.words(hit.term)) > 1 and spelling.is_subject(hit.term, hit.lead)
    return is_distinct or hit.score >= _WORTH_TAKING


def _hint(case: Case) -> str:
    if not case.terms:
        return "the list gives no words to search for"
    if case.candidates:
        return f"perhaps {names.listed((one.title for one in case.candidates), 3)}"
    return "its title is a disambiguation page that offers no article" if case.ambiguous else ""
