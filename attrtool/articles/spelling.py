"""The titles that a term may have, and whether a title or a text names it."""

import re
import unicodedata
from functools import lru_cache

OPENING_CHARACTERS = 300

_OPAQUE = re.compile(r"[^\W\d]?\d{4,}|\d+|/[mg]/[\w ]+")
_ILLEGAL = re.compile(r"[#|<>\[\]{}\x00-\x1f\x7f\ufffd]")
_TITLE_BYTES = 255
_JOINTS = 4
_QUALIFIED = re.compile(r"(.+?) ?\(([^()]+)\)")
_WORD = re.compile(r"[^\W_]+(?:[#+]+(?!\w))?")
_VERB = re.compile(r"\b(?:is|are|was|were|refers?|means|ist|sind|est|sont|es|son|è|é|zijn|är)\b|\. [A-Z]")
_ALIASES = re.compile(r"\b(?:called|known as|referred to as|names? (?:is|are|include))\b([^.;]*)")


def is_opaque(term: str) -> bool:
    """Return whether a term is an identifier, such as `n01443537`, that says nothing of its class."""
    return bool(_OPAQUE.fullmatch(term))


def as_title(text: str) -> str:
    """Return a title as MediaWiki stores it. Text that can't be one, such as `C#` or `a|b`, gives an empty string."""
    title = " ".join(unicodedata.normalize("NFC", text).replace("_", " ").split())
    if _ILLEGAL.search(title) or len(title.encode()) > _TITLE_BYTES:
        return ""
    # Georgian has upper-case letters but never starts a word with one, so its title case is its lower case.
    first = title[:1].upper() if title[:1].title() != title[:1] else title[:1]
    return first + title[1:] if len(first) == 1 else title


def unqualified(text: str) -> tuple[str, str]:
    """Split `Crane (bird)` into `Crane` and `bird`."""
    match = _QUALIFIED.fullmatch(text)
    return (match[1], match[2]) if match else (text, "")


def variants(term: str) -> list[list[str]]:
    """Return the titles to try for a term, in rounds from the likeliest to the least likely."""
    plain = term.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    parts = plain.replace("-", " ").split() or [plain]
    joints = range(1, min(len(parts), _JOINTS + 1))

    def joined(glue: str) -> list[str]:
        return [" ".join(parts[:at]) + glue + " ".join(parts[at:]) for at in joints]

    spaced = " ".join(parts)
    respelled = [*joined("-"), spaced, "-".join(parts), *joined("'s ")[:2], *joined("")]
    other_number = singular(plain) if plain.endswith("s") else plain + "s"
    rounds = [
        [term, _sentence_case(plain)],
        [_sentence_case(spelling) for spelling in respelled[:1]],
        [_sentence_case(spelling) for spelling in respelled[1:]] + [_title_case(plain), plain.lower()],
        [_title_case(spelling) for spelling in respelled] + [_sentence_case(other_number)],
    ]
    seen = {""}
    fresh = []
    for spellings in rounds:
        fresh.append([title for title in dict.fromkeys(map(as_title, spellings)) if title not in seen])
        seen.update(fresh[-1])
    return fresh


def words(text: str) -> list[str]:
    """Return a text's words in lower case. `C#` and `C++` keep their signs."""
    return _WORD.findall(text.lower())


@lru_cache(maxsize=2**16)
def singular(word: str) -> str:
    """Return a word without the ending of a regular English plural."""
    if len(word) < 4 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "shes", "ches", "xes")) else word[:-1]


def phrase(text: str) -> str:
    """Return a text without case, punctuation and plurals, with a space at each end: `in` then matches whole words."""
    return f" {' '.join(singular(word) for word in words(text) if word != 's')} "


def is_subject(term: str, lead: str) -> bool:
    """Return whether a lead gives the term as a name of its subject: `The tench or doctor fish (Tinca tinca) is`."""
    opening = lead[:OPENING_CHARACTERS]
    verb = _VERB.search(opening)
    subject = opening[: verb.start() if verb else OPENING_CHARACTERS // 3]
    names = re.split(r"[,;:()\"“”]|\b(?:or|and|as|called|also)\b", ",".join([subject, *_ALIASES.findall(opening)]))
    wanted = phrase(term)
    return any(phrase(name).endswith(wanted) for name in names)


def _sentence_case(text: str) -> str:
    return re.sub(r"[\w']+", lambda word: word[0].lower() if word[0][1:].islower() else word[0], text)


def _title_case(text: str) -> str:
    return " ".join(word[:1].title() + word[1:] for word in _sentence_case(text).split())
