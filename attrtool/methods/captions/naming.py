"""What a class's name is worth: it may be a code, or a word that the text tower does not know."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import regex

from attrtool.arrays import Mask, Matrix, Vector, unit

PLACEHOLDERS = ["class 1", "type b", "sp. 2", "sample 17", "x3", "unknown", "category a"]
MADE_UP = "blorvik zantu quelm trebbin oshka mirdle vupa snerk dalomi frugget".split()

_KNOWN, _UNKNOWN = -0.025, 0.01  # how much nearer a name is to made-up words than to general ones
_DOUBT_IF_FOREIGN = 0.7

# A word with a digit or with no vowel, or a last word that is one letter or a Roman numeral.
_CODE = regex.compile(r"[a-z]*\d[a-z\d]*|(?<![\w'])(?:[b-df-hj-np-tv-xz]{2,}\b|(?:[a-zα-ω]|[ivx]{2,4})$)")  # noqa: RUF001
_SERIAL = regex.compile(r"(?<![\da-z])(?:[a-zα-ω]|[ivx]{2,4})$|(?P<number>\d{1,9})$")  # noqa: RUF001
_OTHER_NAME = regex.compile(
    r"[^()\n]{3,60}\((?P<name>[a-z]+ [a-z]+)\)"
    r"|[^.\n]{3,200}?(?:known as|called|name is) (?:the )?\"?(?P<name>[a-z' -]{4,40}?)\"? ?(?:[,.]| or | is )"
)


def are_codes(names: Sequence[str], vectors: Matrix, placeholders: Matrix, general: Matrix) -> list[bool]:
    """Return which names mean nothing, such as `sp. 4` and `defect b`, but not `boeing 737`.

    The matrices embed the names, which are in lower case, `PLACEHOLDERS` and general words.
    """
    is_empty: Mask = vectors @ (unit(placeholders.mean(axis=0)) - unit(general.mean(axis=0))) > 0
    serial = _in_series(names)
    return [name in serial or bool(empty and _CODE.search(name)) for name, empty in zip(names, is_empty, strict=True)]


def _in_series(names: Sequence[str]) -> set[str]:
    """Return the names that differ from others only by a letter, or by a number that counts them off."""
    series: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        if found := _SERIAL.search(name):
            series[name[: found.start()]][name] = int(found["number"] or 0)
    return {
        name
        for numbers in series.values()
        if len(numbers) > 1 and max(numbers.values()) - min(numbers.values()) < 5 * len(numbers)
        for name in numbers
    }


def strangeness(names: Matrix, made_up: Matrix, general: Matrix) -> Vector:
    """Return each name's doubt, from 0 to 1: how much it is like a word that the tower has never read.

    The job's other names count as much as the name itself, since one rare word among known ones is seldom made up.
    """
    own = names @ (unit(made_up.mean(axis=0)) - unit(general.mean(axis=0)))
    return np.asarray(np.interp(own + np.median(own), [_KNOWN, _UNKNOWN], [0, 1]))


def foreignness(names: Sequence[str]) -> Vector:
    """Return the doubt of each name for its script. The towers have read mostly English."""
    return np.array([_DOUBT_IF_FOREIGN * (not regex.search(r"\p{Latin}", name)) for name in names])


def stems_of(names: Sequence[str], coded: Sequence[bool]) -> list[str]:
    """Return what still tells something of each name that is a code, as `carabus` of `carabus sp. 3` does, or ""."""
    stems = [" ".join(regex.findall(r"\p{L}+", _CODE.sub(" ", name))) for name in names]
    differ = len({stem for stem, is_code in zip(stems, coded, strict=True) if is_code}) > 1
    return [stem if is_code and differ else "" for stem, is_code in zip(stems, coded, strict=True)]


def other_name(description: str) -> str | None:
    """Return the Latin or other name that a description opens with, in lower case."""
    found = _OTHER_NAME.match(description.strip()[:300].lower())
    return found["name"] if found else None
