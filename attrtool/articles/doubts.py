"""Why a chosen page may be the wrong one."""

from attrtool.articles import spelling
from attrtool.articles.candidates import Candidate, Case
from attrtool.articles.senses import Meanings

_CLEAR_MARGIN = 0.5
_CLOSELY_RELATED = 0.2
_USUAL_FIT, _POOR_FIT = 0.8, 0.55
_AGREES_WITH_GLOSS = 0.5


def of_best(best: Candidate, case: Case, text: str, meanings: Meanings) -> str:
    """Return the first reason to doubt a class's best page, or an empty string."""
    rivals = [one for one in case.candidates if one.title != best.title]
    titled = [one for one in rivals if one.terms]
    is_confirmed = best.agreeing_terms or (best.gloss_share or 0) >= _AGREES_WITH_GLOSS
    if best.match == "search":
        return "found only by a search"
    for one in rivals:
        is_companion = one.terms and best.terms and meanings.likeness(one, best) >= _CLOSELY_RELATED
        margin = _CLEAR_MARGIN / 2 if one.match == "search" else _CLEAR_MARGIN
        if best.score - one.score < margin and not is_companion:
            return f"{one.title!r} fits about as well"
    if is_confirmed:
        return ""
    # The other classes can rule a namesake out, but they can't decide between two that both suit the list.
    for one in rivals:
        is_namesake = spelling.phrase(spelling.unqualified(one.title)[0]) == spelling.phrase(best.term)
        if is_namesake and not one.proper and not one.terms and one.fit >= _POOR_FIT:
            return f"{one.title!r} would suit the list too"
    never_named = best.fit < _USUAL_FIT and spelling.phrase(best.term) not in spelling.phrase(f"{best.title} {text}")
    reasons = [
        (best.proper, "seems to be about a person, a place or a work"),
        (best.gloss_share == 0, "shares no word with the class's gloss"),
        (titled and not best.terms, f"chosen over {titled[0].title if titled else ''!r} to suit the other classes"),
        (best.match == "sense" and not rivals, f"the only sense of {best.term!r} that was found"),
        (best.term != case.terms[0], f"found by the term {best.term!r} alone"),
        (never_named, f"never mentions {best.term!r}"),
        (best.fit < _POOR_FIT, "unlike the articles of the other classes"),
    ]
    return next((reason for holds, reason in reasons if holds), "")


def of_further(further: Candidate, best: Candidate, meanings: Meanings) -> str:
    """Return the reason to doubt the page of another of the class's terms, or an empty string."""
    if meanings.likeness(further, best) >= _CLOSELY_RELATED:
        return ""
    return f"found by the term {further.term!r}, but not much like {best.title!r}"
