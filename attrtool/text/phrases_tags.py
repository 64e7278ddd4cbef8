"""Tagging English for the grammar of `phrases`. Each word becomes one letter.

    L  a word of colour, pattern or shape    A  another adjective     R  an adverb of degree
    M  a mark, such as "stripe"              N  another noun          S, P  their plurals
    I  the class itself                      D  a determiner          B  a verb like "is"      v  a modal verb
    C  and, or     t  to     o  of     n  on     w  with     b  but     u  above, below        y  by, its
    !  a denial    ~  a turn to something else than the class's looks                          .  anything else
"""

from functools import cache

import regex

from attrtool.text import english

CLASS = "itself"  # stands in for the class's name

_TOKEN = regex.compile(r"'s\b|n't|[\p{L}\p{N}]+(?:-[\p{L}\p{N}]+)*(?<!n(?='t))|[,;:]")
_MARKS = frozenset("stripe streak spot bar band patch ring blotch dot marking line".split())
_LOOKS = frozenset(
    [form for forms in english.LOOKS.values() for form in forms if form not in _MARKS]
    + "bright light round circular oval square rectangular flat curved hooked pointed long short narrow broad".split()
)
_LOOK_ENDING = regex.compile(r".-?(?:shaped|colou?red|hued|toned|tipped|edged)$|.-like$")
_FIXED = {
    word: letter
    for letter, words in {
        "I": f"{CLASS} it they male males female females adult adults sexes species",
        "B": "is are be become becomes turn turns appear appears look looks",
        "C": "and or",
        "t": "to",
        "o": "of",
        "n": "on",
        "w": "with",
        "h": "has have having show shows feature features display displays",
        "p": "in at from during for",
        "b": "but",
        "u": "above below underneath overall",
        "y": "by its",
        "D": "'s their",
        "!": "no not n't never without lack lacks lacking nor neither",
        "~": "than unlike like resemble resembles resembling similar confused related distinguished "
        "egg eggs nest nests chicks song songs call calls feed feeds eat eats diet genus subspecies named called",
        ",": ",",
        ";": "; :",
    }.items()
    for word in words.split()
}
_BY_TAG = {"JJ": "A", "JJR": "A", "VBN": "V", "VBD": "V", "NN": "N", "NNP": "N", "NNS": "P", "DT": "D", "MD": "v", "RB": "R"}


def is_english(text: str) -> bool:
    """Return whether the tagger knows most of the text's opening, counted in letters."""
    from textblob.en import lexicon

    words = regex.findall(r"\p{L}+", text[:2000].lower())
    return 2 * sum(len(word) for word in words if word in lexicon) >= sum(map(len, words))


def tag(sentence: str) -> tuple[list[str], str]:
    """Return the words of a sentence in lower case, and a letter for each."""
    words = _TOKEN.findall(sentence)
    letters = "".join(map(_letter, words))
    # The tagger sees each word alone, and takes "back" for an adverb and "leaves" for a verb.
    letters = regex.sub(r"(?<=[DyLAV])\?", "N", letters)
    letters = regex.sub(r"(?<=[DyLAVno]|^)Z|Z(?=B)", "P", letters)
    return words, letters


@cache
def _letter(word: str) -> str:
    from textblob.en import parser

    if word in _FIXED:
        return _FIXED[word]
    if regex.search(r"\d", word):
        return "."
    *first, last = (english.one_spelling(part) for part in word.split("-"))
    stem = regex.sub(r"(?<=ch)es$|s$", "", last)
    if stem in _MARKS:
        return "M" if stem == last else "S"
    if _LOOK_ENDING.search(word) or _LOOKS.intersection([*first, last]):
        return "L"
    if regex.sub(r"(.)\1?ed$", r"\1", last) in _MARKS or last.removesuffix("d") in _MARKS:
        return "L"
    if word in english.STOP_WORDS:
        return "D" if word in english.DETERMINERS else "R" if word in ("very", "mostly") else "."
    found = parser.find_tags([word])[0][1]
    if found in ("VB", "VBP") or (found == "RB" and not word.endswith("ly")):
        return "?"
    return "Z" if found == "VBZ" else _BY_TAG.get(found, ".")
