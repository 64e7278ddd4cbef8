"""Joining classes and attributes by name, however each file spells them."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from attrtool.errors import AttrtoolError

_NUMBERING = re.compile(r"^\d+\.\s*(?=[^\d\s])")
_SEPARATORS = re.compile(r"(?<![\s_+])[\s_+]++(?=.)|(?<=\w)-(?=\w)")
# What word processors and web pages make of apostrophes and hyphens, and the invisible marks that they add.
_TYPOGRAPHY = str.maketrans("\u2018\u2019\u02bc\u2010\u2011\u2013", "'''---", "\u00ad\u200b\u200e\u200f\u2060\ufeff")


def readable(name: str) -> str:
    """Return a name as prose would write it: `002.Laysan_Albatross` gives `Laysan Albatross`."""
    bare = _NUMBERING.sub("", unicodedata.normalize("NFC", name).strip())
    return _SEPARATORS.sub(lambda match: "-" if match[0] == "-" else " ", bare).strip()


def key(name: str) -> str:
    """Return what all spellings of one name have in common."""
    return _SEPARATORS.sub(" ", readable(name.translate(_TYPOGRAPHY))).casefold()


def positions(wanted: Iterable[str], among: Sequence[str]) -> list[int]:
    """Return each wanted name's position in `among`, or -1.

    An exact spelling wins, so two names of one file that differ only in spelling stay apart.
    """
    wanted = [unicodedata.normalize("NFC", name) for name in wanted]
    exact = {unicodedata.normalize("NFC", name): position for position, name in enumerate(among)}
    taken = {exact[name] for name in wanted if name in exact}
    free: defaultdict[str, list[int]] = defaultdict(list)
    for position, name in enumerate(among):
        if position not in taken:
            free[key(name)].append(position)
    claimed: dict[int, str] = {}

    def find(name: str) -> int:
        if name in exact:
            return exact[name]
        found = free.get(key(name), [])
        if len(found) > 1:
            raise AttrtoolError(f"{name!r} could mean {listed(among[i] for i in found)}: spell it as one of them")
        if found and claimed.setdefault(found[0], name) != name:
            raise AttrtoolError(f"{claimed[found[0]]!r} and {name!r} both match {among[found[0]]!r}: rename one")
        return found[0] if found else -1

    return [find(name) for name in wanted]


def require(wanted: Sequence[str], among: Sequence[str], source: str) -> list[int]:
    """Return each wanted name's position in `among`. An unknown one is an error that blames `source`."""
    found = positions(wanted, among)
    for name, position in zip(wanted, found, strict=True):
        if position < 0:
            closest = nearest(name, among, likeness=0)
            hint = f"; the nearest is {closest!r}" if closest else ""
            raise AttrtoolError(f"{source}: unknown name {name!r}{hint}")
    return found


def nearest(name: str, among: Iterable[str], likeness: float) -> str | None:
    """Return the most similar name, if its similarity (0 to 1) reaches `likeness`."""
    spelled = {key(other): other for other in among}
    close = difflib.get_close_matches(key(name), spelled, n=1, cutoff=likeness)
    return spelled[close[0]] if close else None


def listed(names: Iterable[str], most: int = 5) -> str:
    """Return a few names for a message: `'a', 'b' and 3 more`."""
    every = list(names)
    shown = ", ".join(repr(name) for name in every[:most])
    return shown if len(every) <= most else f"{shown} and {len(every) - most} more"
