"""Tagging English for the grammar of `phrases`. Each word becomes one letter.

L  a word of colour, pattern or shape     A  another adjective      V  a participle     R  an adverb
M  a mark, such as "stripe"               N  another noun           S, P  their plurals
I  the class itself                       D  a determiner           y  its              e  by
B  a verb like "is"                       h  one like "has"         v  a modal verb
C  and    O  or    b  but    t  to        o  of    n  on    w  with    p  in, at        u  above, below
!  a denial                               x  absent                 ~  a turn away from the class's looks
k  like, resembles                        q  which
?, Z  a verb that may be a noun, or a plural                        .  anything else
"""

from functools import lru_cache

import regex

from attrtool.text import english, lexicon

CLASS = "itself"  # stands in for the class's name
SIZES = frozenset("long short narrow broad bright light".split())  # said of much that can't be seen

_REMEMBERED_WORDS = 2**18
_TOKEN = regex.compile(r"'s\b|n't|[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+)*(?<!n(?='t))|[,;:]")
_MARKS = frozenset("stripe streak spot bar band patch ring blotch dot marking line".split())
_SHAPES = frozenset("round circular oval square rectangular flat curved hooked pointed".split())
_LOOKS = _SHAPES.union(*english.LOOKS.values()) - _MARKS
_LOOK_ENDING = regex.compile(r".-?(?:shaped|colou?red|hued|toned|tipped|edged)$|.-like$")
_ADJECTIVE_ENDING = regex.compile(r"[^aeiou]y$|(?:ate|ose|oid|form)$")  # of a word that the tagger lacks
_FIXED = {
    word: letter
    for letter, words in {
        "I": f"{CLASS} it they male males female females adult adults sexes species",
        "B": "is are be become becomes turn turns appear appears look looks",
        "C": "and",
        "O": "or",
        "x": "absent missing",
        "t": "to",
        "o": "of",
        "n": "on",
        "w": "with",
        "h": "see has have having show shows feature features display displays",
        "p": "in at from during for",
        "b": "but",
        "u": "above below underneath overall",
        "y": "its",
        "e": "by",
        "D": "'s their as",
        "!": "no not n't never without lack lacks lacking nor neither",
        "k": "like resemble resembles resembling",
        "q": "which whose",
        "~": "than unlike similar confused related distinguished "
        "egg eggs nest nests chicks song songs call calls feed feeds eat eats eating prey diet "
        "genus subspecies named called breeds migrates habitat predators",
        ",": ",",
        ";": "; :",
    }.items()
    for word in words.split()
}
_BY_TAG = {
    "JJ": "A",
    "JJR": "A",
    "VBN": "V",
    "VBD": "V",
    "NN": "N",
    "NNP": "N",
    "NNS": "P",
    "DT": "D",
    "MD": "v",
    "RB": "R",
}


def is_english(text: str) -> bool:
    """Return whether the tagger knows most of the text's opening, counted in letters."""
    words = regex.findall(r"\p{L}+", text[:2000].lower())
    return 2 * sum(len(word) for word in words if word in lexicon.listed()) >= sum(map(len, words))


def has_looks(sentence: str) -> bool:
    """Return whether a sentence has a word of colour, pattern or shape. It is much faster than `tag`."""
    return any(map(_is_look, sentence.lower().split()))


def tag(sentence: str) -> tuple[list[str], str]:
    """Return the words of a sentence in lower case, and a letter for each."""
    words = _TOKEN.findall(sentence)
    letters = "".join(map(_letter, words))
    # The tagger sees each word alone, and takes "back" for an adverb and "leaves" for a verb.
    letters = regex.sub(r"(?<=[DyLAV])\?", "N", letters)
    letters = regex.sub(r"(?<=[DyLAVno]|^)Z|Z(?=B)", "P", letters)
    letters = regex.sub(r"(?<=BR*(?:[LA]C)?)N(?=C[LA]|[,;]|$)", "A", letters)  # and "is spiky" for a noun
    return words, letters


@lru_cache(_REMEMBERED_WORDS)
def _is_look(chunk: str) -> bool:
    return any(_letter(word) in "LMS" for word in _TOKEN.findall(chunk))


@lru_cache(_REMEMBERED_WORDS)
def _letter(word: str) -> str:
    if word in _FIXED:
        return _FIXED[word]
    if regex.search(r"\d", word):
        return "."
    *first, last = (english.one_spelling(part) for part in word.split("-"))
    stem = regex.sub(r"(?<=ch)es$|s$", "", last)
    if stem in _MARKS:
        return "M" if stem == last else "S"
    if word in SIZES or _LOOK_ENDING.search(word) or _LOOKS.intersection([*first, last]):
        return "L"
    if regex.sub(r"(.)\1?ed$", r"\1", last) in _MARKS or last.removesuffix("d") in _MARKS:
        return "L"
    if word in english.STOP_WORDS:
        return "D" if word in english.DETERMINERS else "R" if word in ("very", "mostly") else "."
    if word not in lexicon.listed() and _ADJECTIVE_ENDING.search(word):
        return "A"
    found = lexicon.tag_of(word)
    if found in ("VB", "VBP") or (found == "RB" and not word.endswith("ly")):
        return "?"
    return "Z" if found == "VBZ" else _BY_TAG.get(found, ".")
