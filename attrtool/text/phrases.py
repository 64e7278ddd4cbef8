"""From a class's description to the phrases in it that say how the class looks.

English is tagged, each word becomes one letter, and the grammar is a few patterns over those letters. Any other
language is cut into clauses.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import regex

from attrtool import names
from attrtool.text import phrases_tags as tags

READ_WORDS = 240  # of a description's most pictorial sentences
MOST_PHRASES = 32
_LONGEST_CLAUSE = 100  # characters

# A full stop after a single letter is likelier an abbreviation ("P. major", "e.g. this") than an end.
_SENTENCE_BREAK = regex.compile(
    r"\n|(?<=[.!?])(?<!\b\p{L}\.|\b(?:St|sp|spp|var|cf)\.)\s+|(?<=\p{Ll}{2}[.!?])(?=\p{Lu})|(?<=[。！？])"  # noqa: RUF001
)
_CLAUSE_BREAK = regex.compile(r"[,;:.!?](?:\s|$)|[，、；：。！？]")  # noqa: RUF001
_ASIDE = regex.compile(r"\([^()]*\)|\[[^\[\]]*\]")

# The letters are explained in `phrases_tags`.
_QUALITY = r"(?:R*[LAV](?:(?:,?[Ct]|,)?R*[LAV]){0,5})"
_STATE = rf"(?=R*[LA]|R*V[,C]){_QUALITY}"  # after a verb, a participle alone is a passive
_THING = r"(?:[NM]{0,2}[NMPS])"
_THINGS = rf"(?P<thing>{_THING})(?:(?:,D?(?P<thing>{_THING})){{0,4}},?CD?(?P<thing>{_THING})(?![LAVB]))?"
_GRAMMAR = regex.compile(
    "|".join(
        [
            rf"(?<![pno]D?[NM]?){_THINGS}(?:oD?[NPI])?v?R?BR*D?(?P<quality>{_STATE})(?![NMPSLAV])",  # the tail is black
            rf"(?P<quality>{_STATE})nD?{_THINGS}",  # brown on the back
            rf"(?P<quality>{_QUALITY})(?P<thing>{_THING}o{_QUALITY}?{_THING})",  # neat rows of green crops
            rf"(?P<thing>{_THING}o{_QUALITY}{_THING})",  # a network of fine cracks
            rf"(?P<quality>{_QUALITY}){_THINGS}",  # a black throat and bib
            rf"(?P<quality>{_STATE})(?P<thing>u)",  # yellow below
            r"(?P<thing>[NM][MS])",  # wing bars
            rf"(?P<thing>[NP]o{_STATE})",  # shades of pink
            rf"(?P<quality>(?=[AR]?L[,Ct]){_STATE})",  # from white to deep purple
            rf"(?<=IR*BR*D?|^)(?P<quality>{_STATE})",  # it is bright red
        ]
    )
)
_ASCRIBES = regex.compile(r"[hwyB]")
# A denial lasts to the end of its clause. What is said of others lasts until the text turns back to the class.
_NOT_ITS_OWN = regex.compile(r"![^,;bw]*|^~[^,;]*|~[^;y]*")


@dataclass(frozen=True)
class Phrase:
    """Something that a description says of a class's looks."""

    text: str  # in lower case, such as "red crest"
    sentence: str  # that it came from, verbatim


@dataclass(frozen=True)
class _Candidate:
    """A phrase that the grammar found."""

    text: str
    head: str  # its last noun, or "" if it has none
    is_pictorial: bool  # it has a word of colour, pattern or shape
    is_ascribed: bool  # it follows a word like "has" or "with"


@dataclass(frozen=True)
class _Reading:
    """A sentence and its candidates."""

    sentence: str
    words: int
    candidates: list[_Candidate]

    @property
    def worth(self) -> int:
        """Return 2 for a sentence that plainly describes, 1 for one that may, and 0 for any other."""
        pictorial = [candidate for candidate in self.candidates if candidate.is_pictorial]
        return min(len(pictorial), 1 + any(candidate.is_ascribed for candidate in pictorial))


def looks_of(description: str, name: str) -> list[Phrase]:
    """Return the distinct phrases about looks in a class's description, in reading order.

    They leave out the class's name, what the description denies, and what it says of other classes.
    """
    sentences = list(dict.fromkeys(filter(None, map(str.strip, _SENTENCE_BREAK.split(description)))))
    found = _english_phrases if tags.is_english(description) else _clauses
    first: dict[str, Phrase] = {}
    for phrase in found(sentences, name):
        first.setdefault(phrase.text, phrase)
    return list(first.values())[:MOST_PHRASES]


def _name_pattern(name: str) -> regex.Pattern[str]:
    """Return a pattern for the name, however it is hyphenated or inflected."""
    words = regex.findall(r"[\p{L}\p{N}]+", names.key(name).replace("'s", "")) or [name]
    spelled = r"(?:'?s)?[-\s.]*".join(map(regex.escape, words))
    return regex.compile(rf"(?<![\p{{Latin}}\d]){spelled}(?:e?s)?(?![\p{{Latin}}\d])")


def _bare(sentence: str) -> str:
    """Return a sentence in lower case, without its brackets."""
    return _ASIDE.sub(" ", unicodedata.normalize("NFKC", sentence).lower().replace("\u2019", "'"))


def _clauses(sentences: list[str], name: str) -> Iterator[Phrase]:
    own_name = _name_pattern(name)
    for sentence in sentences:
        for clause in _CLAUSE_BREAK.split(own_name.sub(" ", _bare(sentence))):
            text = " ".join(clause.split())[:_LONGEST_CLAUSE]
            if len(regex.findall(r"\p{L}", text)) > 1:
                yield Phrase(text, sentence)


def _english_phrases(sentences: list[str], name: str) -> Iterator[Phrase]:
    own_name = _name_pattern(name)
    readings = [_read(sentence, own_name, names.key(name).split()) for sentence in sentences]
    # In a note, every phrase is likely to be about looks. An article also has range, diet and history.
    is_note = sum(reading.words for reading in readings) <= READ_WORDS
    # The limit is on words and not on phrases, so that striking out one phrase does not let another in.
    chosen, left = [], READ_WORDS
    for reading in sorted(readings, key=lambda reading: -reading.worth):
        if left > 0 and (reading.worth or is_note):
            chosen.append(reading)
            left -= reading.words
    parts = {candidate.head for reading in chosen for candidate in reading.candidates if candidate.is_pictorial}
    for reading in sorted(chosen, key=readings.index):
        for candidate in reading.candidates:
            if is_note or candidate.is_pictorial or candidate.head in parts:
                yield Phrase(candidate.text, reading.sentence)


def _read(sentence: str, own_name: regex.Pattern[str], name_words: list[str]) -> _Reading:
    words, letters = tags.tag(own_name.sub(tags.CLASS, _bare(sentence)))
    letters = _NOT_ITS_OWN.sub(lambda match: "." * len(match[0]), letters)
    candidates = []
    for match in _GRAMMAR.finditer(letters):
        quality = range(*match.span("quality"))
        for start, end in match.spans("thing") or [(0, 0)]:
            places = [*quality, *range(start, end)]
            own = [words[place] for place in places]
            head = words[end - 1].removesuffix("s") if end else ""
            is_pictorial = any(letters[place] in "LMS" for place in places)
            # In an article on a tern, "the royal tern" is another class.
            is_relative = [head] == name_words[-1:] and letters[end - 1] in "NP" and words[places[0] - 1] == "the"
            if (is_pictorial or head) and not is_relative and not set(own) <= set(name_words):
                is_ascribed = bool(_ASCRIBES.search(letters, max(match.start() - 8, 0), match.end()))
                candidates.append(_Candidate(" ".join(own).replace(" ,", ","), head, is_pictorial, is_ascribed))
    return _Reading(sentence, len(words), candidates)
