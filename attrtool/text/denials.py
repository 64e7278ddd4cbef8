"""Blanking out what a text denies, so that "no tails and no orange" gives a class neither word."""

import regex

_DENIAL = r"(?:no|not(?! only| just)|never|neither|nor|without|lack(?:s|ing)?|\w+n['\u2019]t|kein\w{0,2}|nicht|ohne)"
_TURN = (
    r"(?:but|with|while|whereas|although|though|except|and (?:has|have|is|are|an?|the|its)|aber|sondern|mit|und ein\w*)"
)
_WORD = rf"(?!{_TURN}\b)[^\s.,;:!?()]+"
# A denial lasts to the end of its clause, or of a list such as "no crest, mask or wing bars".
_DENIED = regex.compile(
    rf"\b{_DENIAL}(?: +{_WORD})+(?:(?: ?,(?: {_WORD}){{1,3}}){{1,4}}(?: ?,)? (?:or|nor|oder)(?: {_WORD})+)?", regex.I
)
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


def affirmed(text: str) -> str:
    """Return the text with an x for each word that it denies. Every other word keeps its place and its number."""
    return _DENIED.sub(lambda denied: _LETTERS.sub(lambda word: "x".ljust(len(word[0])), denied[0]), text)
