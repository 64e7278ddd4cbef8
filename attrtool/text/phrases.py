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

READ_WORDS = 320  # of an article's sentences about looks
MOST_PHRASES = 32
_NOTE_WORDS = 300  # a longer description is an article
_LISTED_WORDS = 4  # a line of a note that is this short may be a phrase as it stands
_LONGEST_CLAUSE = 100  # characters

# A full stop after a single letter is likelier an abbreviation ("P. major", "e.g. this") than an end.
_SENTENCE_BREAK = regex.compile(
    r"\n|(?<=[.!?])(?<!\b\p{L}\.|\b(?:St|sp|spp|var|cf)\.)\s+|(?<=\p{Ll}{2}[.!?])(?=\p{Lu})|(?<=[。！？])"  # noqa: RUF001
)
_CLAUSE_BREAK = regex.compile(r"(?<!\d)[,;:!?]|[,.](?:\s|$)|[、。]")
_FOREIGN_DENIAL = regex.compile(
    r"\b(?:kein\w*|nicht|nie|ohne|pas|sans|sin|sem|senza|geen|zonder|не|без)\b|没|沒|无|無|不[是具带]"
)
_ASIDE = regex.compile(r"\([^()]*\)|\[[^\[\]]*\]")
# Another species, by the Latin name that follows it: "ringed kingfisher m. torquata", but not "e.g. this".
_SPECIES = regex.compile(r"\b(?:[a-z-]{1,30} ){2}[a-z] ?\. [a-z]{4,}")

# The letters are explained in `phrases_tags`.
_QUALITY = r"(?:R*[LAV](?:(?:,?[Ct]|,)?R*[LAV]){0,5})"
_STATE = rf"(?=R*[LA]|R*V[,C]){_QUALITY}"  # after a verb, a participle alone is a passive
_THING = r"(?:[NM]{0,2}[NMPS])"
_SUBJECTS = rf"(?P<thing>{_THING})(?:(?:,D?(?P<thing>{_THING})){{0,4}},?CD?(?P<thing>{_THING}))?"
_THINGS = rf"{_SUBJECTS}(?!(?<=CD?{_THING})[NMPS]*[LAVB])"
_GRAMMAR = regex.compile(
    "|".join(
        [
            rf"(?<![pno]D?[NM]?){_SUBJECTS}(?:oD?[NPI])?v?R?BR*D?(?P<quality>{_STATE})(?![NMPSLAV])",  # the tail is red
            rf"(?<=[LAV](?P<thing>{_THING}))v?R?BR*(?P<quality>{_STATE})(?![NMPSLAV])",  # its red skin is spotted
            rf"(?P<quality>{_STATE})nD?{_THINGS}",  # brown on the back
            rf"(?P<quality>{_QUALITY})(?P<thing>{_THING}o{_QUALITY}?{_THING})",  # neat rows of green crops
            rf"(?P<thing>{_THING}o{_QUALITY}{_THING})",  # a network of fine cracks
            rf"(?P<quality>{_QUALITY}){_THINGS}",  # a black throat and bib
            rf"(?P<quality>{_STATE})(?P<thing>u)",  # yellow below
            r"(?P<thing>[NM][MS])",  # wing bars
            rf"(?P<thing>[NP]o{_STATE})",  # shades of pink
            rf"(?P<quality>(?=[AR]?L[,Ct]){_STATE})",  # from white to deep purple
            rf"(?<=IR*BR*D?|^)(?P<quality>{_STATE})",  # it is bright red
            rf"(?<=[hw]D?)(?P<thing>{_THING}(?:(?:,?C|,|o){_THING}(?![NMPS]*[LAVB])){{0,3}})",  # with boats and piers
        ]
    )
)
# These match the letters before a phrase: a word that opens a list, and then the list's earlier members.
_EARLIER_MEMBERS = r"[LAVRDNMPSCo,t]*$"
_ASCRIBED = regex.compile(rf"(?r)[hwyeB;]{_EARLIER_MEMBERS}")
_AFTER_BY = regex.compile(rf"(?r)e{_EARLIER_MEMBERS}")
_NOT_ITS_OWN = regex.compile(
    "|".join(
        [
            r"![LAVRDNMPS,]*O[^,;bw]*",  # no crest, mask or bib
            r"!(?:(?!C[DhBI])[^,;bw])*",  # no tail and no orange
            r"[^,;bC]*BR*[x!](?![LAV])",  # the red spots are absent
            r"k[^,;w]*(?:,q[^;]*)?",  # resembles the grey heron, which has
            r"^~[^,;]*",  # unlike the grey heron, it
            r"~[^;ye]*",  # is told from the grey heron by
        ]
    )
)
# Such a word mostly begins another class's name, as in "brown-headed cowbird".
_EPITHET = regex.compile(
    r"\w-(?:head|bill|tail|wing|neck|throat|breast|back|belli|crown|rump|foot|ey|fac|leav|legg|chinn|brow|capp)ed$"
)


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
    looks: int  # its words of colour, pattern or shape; a compound counts twice, and a bare size not at all
    is_pictorial: bool  # it has any of those, a size too
    is_ascribed: bool  # it follows a word like "has" or "with", or stands in a list
    may_be_cause: bool  # it follows "by", as in "favoured by excess nitrogen"


@dataclass(frozen=True)
class _Reading:
    """A sentence and its candidates."""

    sentence: str
    words: int
    candidates: list[_Candidate]

    @property
    def describes(self) -> bool:
        """Whether it is about looks. One colour in passing, as in "red foxes hunt it", is not enough."""
        return sum(own.looks + (own.is_pictorial and own.is_ascribed) for own in self.candidates) >= 2


def looks_of(description: str, name: str) -> list[Phrase]:
    """Return the distinct phrases about looks in a class's description, in reading order.

    They leave out the class's name, what the description denies, and what it says of other classes.
    """
    found = _english_phrases if tags.is_english(description) else _clauses
    first: dict[str, Phrase] = {}
    for phrase in found(sentences_of(description), name):
        first.setdefault(phrase.text, phrase)
    return list(first.values())[:MOST_PHRASES]


def sentences_of(description: str) -> list[str]:
    """Return a description's distinct sentences, verbatim."""
    return list(dict.fromkeys(filter(None, map(str.strip, _SENTENCE_BREAK.split(description)))))


def is_note(description: str) -> bool:
    """Return whether a description is short, so that all of it is likely to be about looks."""
    return len(description.split()) <= _NOTE_WORDS


def name_pattern(name: str) -> regex.Pattern[str]:
    """Return a pattern for the name, however it is hyphenated or inflected."""
    words = regex.findall(r"[\p{L}\p{N}]+", names.key(name).replace("'s", "")) or [name]
    spelled = r"(?:'?s)?[-\s.]*".join(map(regex.escape, words))
    return regex.compile(rf"(?<![\p{{Latin}}\d]){spelled}(?:e?s)?(?![\p{{Latin}}\d])")


def _bare(sentence: str) -> str:
    """Return a sentence in lower case, without its brackets."""
    return _ASIDE.sub(" ", unicodedata.normalize("NFKC", sentence).lower().replace("\u2019", "'"))


def _clauses(sentences: list[str], name: str) -> Iterator[Phrase]:
    own_name = name_pattern(name)
    for sentence in sentences:
        for clause in _CLAUSE_BREAK.split(own_name.sub(" ", _bare(sentence))):
            text = " ".join(clause.split())[:_LONGEST_CLAUSE]
            if len(regex.findall(r"\p{L}", text)) > 1 and not _FOREIGN_DENIAL.search(text):
                yield Phrase(text, sentence)


def _english_phrases(sentences: list[str], name: str) -> Iterator[Phrase]:
    # In a note, any phrase is likely to be about looks. An article also has range, diet and history.
    is_short = is_note(" ".join(sentences))
    own_name, name_words = name_pattern(name), names.key(name).split()
    readings = [_read(line, own_name, name_words) for line in sentences if is_short or tags.has_looks(line)]
    chosen = readings if is_short else list(_first_descriptive(readings))
    parts = {candidate.head for reading in chosen for candidate in reading.candidates if candidate.is_pictorial}
    for reading in chosen:
        for candidate in reading.candidates:
            is_part = candidate.head in parts and " " in candidate.text
            is_likely = is_part or candidate.is_pictorial or (is_short and not candidate.may_be_cause)
            if candidate.looks or (candidate.is_ascribed and is_likely):
                yield Phrase(candidate.text, reading.sentence)


def _first_descriptive(readings: list[_Reading]) -> Iterator[_Reading]:
    # The limit is on words and not on phrases, so that striking out one phrase seldom lets another in.
    left = READ_WORDS
    for reading in readings:
        if left > 0 and reading.describes:
            left -= reading.words
            yield reading


def _read(sentence: str, own_name: regex.Pattern[str], name_words: list[str]) -> _Reading:
    words, tagged = tags.tag(_SPECIES.sub(";", own_name.sub(tags.CLASS, _bare(sentence))))
    letters = _NOT_ITS_OWN.sub(lambda match: "." * len(match[0]), tagged).replace("O", "C")
    if len(words) <= _LISTED_WORDS and regex.fullmatch(r"[LAVR?]*[NMPS?Z]+", letters):
        found = [(list(range(len(words))), True, True)]
    else:
        found = list(_matches(letters))
    candidates = []
    for places, has_head, is_ascribed in found:
        own = [words[place] for place in places]
        head = own[-1].removesuffix("s") if has_head else ""
        pictorial = [words[place] for place in places if letters[place] in "LMS"]
        is_pictorial, looks = bool(pictorial), sum((word not in tags.SIZES) + ("-" in word) for word in pictorial)
        before = words[max(places[0] - 2, 0) : places[0]]
        is_other = _names_a_class(own, before[-1:], name_words, is_pictorial)
        is_ascribed &= is_pictorial or not {"is", "are"} & set(before)  # "is a serious disease" only defines
        is_telling = head or (is_pictorial and (len(own) > 1 or looks))
        if is_telling and not is_other and not set(own) <= set(name_words):
            text, after_by = " ".join(own).replace(" ,", ","), bool(_AFTER_BY.match(letters[: places[0]]))
            candidates.append(_Candidate(text, head, looks, is_pictorial, is_ascribed, after_by))
    return _Reading(sentence, len(words), candidates)


def _names_a_class(own: list[str], before: list[str], name_words: list[str], is_pictorial: bool) -> bool:
    """Return whether a phrase is a name, as "the royal tern" is in an article on a tern."""
    if len(own) > 1 and _EPITHET.search(own[-2]) and before != ["a"]:
        return True
    if [own[-1].removesuffix("s")] != name_words[-1:]:
        return False
    is_mark = tags.tag(own[-1])[1] in "MS"  # an article on leaf spot also describes the spots
    return len(set(own) & set(name_words)) > 1 or (not is_mark and (before == ["the"] or not is_pictorial))


def _matches(letters: str) -> Iterator[tuple[list[int], bool, bool]]:
    """Yield the places of each phrase's words, whether it ends in a thing, and whether it is ascribed."""
    has_no_verb = not regex.search(r"[.?ZBhv]", letters)
    for match in _GRAMMAR.finditer(letters):
        quality = range(*match.span("quality"))
        is_ascribed = has_no_verb or bool(_ASCRIBED.match(letters[: match.start()]))
        is_ascribed |= "B" in match[0] and "L" in match[0]
        for start, end in match.spans("thing") or [(0, 0)]:
            yield [*quality, *range(start, end)], end > 0, is_ascribed
