"""Spelling names and phrases as the text tower reads them best. A hyphen or a folder's number can cost it the name."""

import re
from collections.abc import Sequence

import regex

# Any mark but an apostrophe, one inside a number, and the hyphen of "x-ray".
_PUNCTUATION = regex.compile(r"(?!'|(?<=\d).\d|(?<=\b\w)-\w)\p{P}")
_NUMBERED = regex.compile(r"\p{L}?(?P<number>\d{1,9})[ .)-]+(?P<name>\p{L}{2}.*)")
_CAMEL_HUMP = regex.compile(r"(?<=\p{Ll}{2})(?=\p{Lu}\p{Ll})")


def unpunctuated(text: str) -> str:
    """Return a text with spaces for its punctuation."""
    return " ".join(_PUNCTUATION.sub(" ", text.replace("\u2019", "'")).split()) or text


def spoken_names(names: Sequence[str], descriptions: Sequence[str]) -> list[str]:
    """Return the classes' names as prose has them, in lower case: `baird's sparrow` for `07 BairdSparrow`."""
    parted = (name if " " in name else _CAMEL_HUMP.sub(" ", name) for name in _unnumbered(names))
    return [_as_described(name.lower(), description) for name, description in zip(parted, descriptions, strict=True)]


def _unnumbered(names: Sequence[str]) -> list[str]:
    """Drop the numbers that most names start with, if those only count off classes that differ without them."""
    found = {name: match for name in names if (match := _NUMBERED.fullmatch(name))}
    numbers, rests = ({match[part] for match in found.values()} for part in ("number", "name"))
    if len(found) < max(2, len(names) / 2) or min(len(numbers), len(rests)) < len(found):
        return list(names)
    are_counted = any(number[0] == "0" for number in numbers) or max(map(int, numbers)) < 5 * len(numbers)
    return [found[name]["name"] if are_counted and name in found else name for name in names]


def _as_described(name: str, description: str) -> str:
    """Return a name with the spaces and possessives that its description gives it, which a folder's name may lack."""
    text = description.lower().replace("\u2019", "'")
    if name in text or not (letters := re.sub(r"[ '-]", "", name)).isalpha():
        return name
    found = re.search(r"\b" + r"(?:(?:'s)?[ -]|')?".join(letters) + r"\b", text)
    return found[0] if found else name
