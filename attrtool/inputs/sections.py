"""Cutting one document into the notes on several classes, at the headings that name them."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from attrtool import names
from attrtool.inputs import headings
from attrtool.inputs.documents import without_markup

log = logging.getLogger(__name__)

_NUMBERING = re.compile(r"^(\d{1,3}(\.\d{1,3})*[.)]|\d{1,3}(\.\d{1,3})+|[-*\N{BULLET}])\s+")
_BOLD_LINE = re.compile(r"(\*\*|__)[^*_]{1,100}\1:?\s*")
_UNSPACED = re.compile(r"(#{1,6})([^\s#\d].*)")
_LEAD_IN = re.compile(r"([^\t:\uff1a]{1,60}?)(?::\s+|\uff1a|\t+| [-\N{EN DASH}\N{EM DASH}] )(\S.*)")
_SENTENCE_ENDS = tuple('.!?\u3002\uff01\uff1f"\u201d)')
_MOST_WORDS = 8
_UNMARKED = 7  # the level of a heading that has no mark of its own
# What the parts of a document or of one class's note are called. None of these is a class.
_PARTS = {
    *headings.DESCRIPTION,
    *("habitat", "behaviour", "behavior", "diet", "range", "distribution", "size", "colour", "color", "voice"),
    *("similar species", "overview", "characteristics", "causes", "treatment", "aussehen", "lebensraum"),
}
_APPARATUS = {"contents", "table of contents", "introduction", "references", "sources", "bibliography", "index"}


class Heading(NamedTuple):
    """A heading that takes the lines from `start` up to `stop`. `rest` is the text that follows it on its own line."""

    start: int
    stop: int
    level: int
    title: str
    rest: str = ""


def split(path: Path, text: str, known: Collection[str] = ()) -> list[tuple[str, str]]:
    """Return each class's heading and text, or nothing if the document is not divided by class.

    Marked headings are tried first, then bold lines, `name: text`, and short lines. `known` are the keys of names that
    other inputs give, and the kind of heading that matches most of them is taken.
    """
    lines = text.split("\n")
    marked = list(_marked(text, lines))
    tiers = [tier for level in range(1, _UNMARKED) if (tier := [one for one in marked if one.level == level])]
    unmarked = [list(_bold(lines)), list(_lead_ins(lines)), _short(lines, known)]
    options = [*_class_tier(tiers, lines), *filter(_names_classes, unmarked)]
    matches = [(sum(names.key(one.title) in known for one in found), found) for found in (*options, *tiers, *unmarked)]
    most, best = max(matches, key=lambda pair: pair[0])
    if not (chosen := best if most > 1 or (most and best in tiers) else next(iter(options), [])):
        return []
    if chosen is unmarked[-1]:
        found = names.listed((one.title for one in chosen), 8)
        log.warning("%s: no headings are marked, so these lines are taken as the classes: %s", path, found)
    lacking = set(known) - {names.key(one.title) for one in chosen}
    chosen = [*chosen, *(one for one in marked if names.key(one.title) in lacking)]  # typed at another level
    # A part such as Habitat stays with its class, at whatever level it is headed.
    breaks = (*chosen, *(one for one in marked if one.level <= chosen[0].level))
    starts = {one.start for one in breaks if _is_class(one, known) or names.key(one.title) not in _PARTS}
    stops = dict(pairwise([*sorted(starts), len(lines)]))
    classes = (one for one in chosen if _is_class(one, known))
    return [(one.title, "\n".join([one.rest, *lines[one.stop : stops[one.start]]])) for one in classes]


def tables(text: str) -> list[list[list[str]]]:
    """Return the cells of a document's tables, row by row."""
    if "|" not in text:
        return []
    from markdown_it import MarkdownIt

    found: list[list[list[str]]] = []
    for before, token in pairwise(MarkdownIt().enable("table").disable("inline").parse("x\n\n" + text)):
        if token.type == "table_open":
            found.append([])
        elif token.type == "tr_open":
            found[-1].append([])
        elif before.type in ("th_open", "td_open"):
            found[-1][-1].append(without_markup(token.content).replace("<br>", "\n"))
    return found


def _title(line: str) -> str:
    return _NUMBERING.sub("", " ".join(without_markup(line).strip("*# \t").split())).rstrip(":\uff1a ")


def _is_class(heading: Heading, known: Collection[str] = ()) -> bool:
    key = names.key(heading.title)
    return key in known or (bool(key) and key not in _PARTS and key not in _APPARATUS)


def _names_classes(found: Sequence[Heading]) -> bool:
    """Return whether headings could be classes: several, and not the same ones again under each class."""
    counts = Counter(names.key(one.title) for one in found if _is_class(one))
    return len(counts) > 1 and 3 * len(counts) > 2 * counts.total() and 2 * counts.total() > len(found)


def _marked(text: str, lines: list[str]) -> Iterator[Heading]:
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().disable(["inline", "html_block"]).parse(text)  # a stray tag would hide the next heading
    opened = [(one, inner) for one, inner in pairwise(tokens) if one.type == "heading_open"]
    # Beside `#` headings, dashes under a paragraph are meant as a rule, though Markdown makes a heading of it.
    hashed = [(one, inner) for one, inner in opened if one.markup.startswith("#")]
    found = {
        one.map[0]: Heading(one.map[0], one.map[1], int(one.tag[1]), _title(inner.content))
        for one, inner in hashed or opened
        if one.map and (hashed or not inner.content.endswith(_SENTENCE_ENDS[:-1]))
    }
    for at, line in enumerate(lines):
        if unspaced := _UNSPACED.fullmatch(line):
            found[at] = Heading(at, at + 1, len(unspaced[1]), _title(unspaced[2]))
    return (found[at] for at in sorted(found))


def _class_tier(tiers: list[list[Heading]], lines: list[str]) -> list[list[Heading]]:
    """Return the outermost headings that are neither the document's title nor groups of classes, if there are any."""
    for tier, inner in zip(tiers, [*tiers[1:], []], strict=False):
        named = [one for one in tier if _is_class(one)]
        stops = dict(pairwise([*(one.start for one in tier), len(lines)]))
        firsts = [next((it.start for it in inner if one.start < it.start < stops[one.start]), None) for one in named]
        has_text = ("".join(lines[one.stop : first]).strip() for one, first in zip(named, firsts, strict=True))
        are_groups = _names_classes(inner) and None not in firsts and not all(has_text)
        if len(named) > 1 and not are_groups and 3 * len({one.title for one in named}) > 2 * len(named):
            return [tier]
    return []


def _bold(lines: list[str]) -> Iterator[Heading]:
    return (Heading(at, at + 1, _UNMARKED, _title(line)) for at, line in enumerate(lines) if _BOLD_LINE.fullmatch(line))


def _lead_ins(lines: list[str]) -> Iterator[Heading]:
    """Yield the starts of `Otter: sleek brown fur`, if most paragraphs begin so."""
    matches = [(at, match) for at, line in enumerate(lines) if (match := _LEAD_IN.fullmatch(without_markup(line)))]
    found = [Heading(at, at + 1, _UNMARKED, _title(match[1]), match[2]) for at, match in matches]
    found = [one for one in found if len(one.title.split()) <= _MOST_WORDS and not one.title.endswith(".")]
    openings = {at for at, line in enumerate(lines) if line.strip() and (not at or not lines[at - 1].strip())}
    filled = sum(bool(line.strip()) for line in lines)
    led = [one for one in found if one.start in openings]
    yield from found if 3 * len(found) >= 2 * filled else led if 3 * len(led) >= 2 * len(openings) else []


def _is_passage(line: str) -> bool:
    return len(line.split()) > _MOST_WORDS // 2 or line.endswith(_SENTENCE_ENDS[:-1])


def _short(lines: list[str], known: Collection[str]) -> list[Heading]:
    """Return the short lines between one passage and the next, of the style that most of them have."""
    styles: defaultdict[tuple[bool, bool], list[Heading]] = defaultdict(list)
    named = []
    filled = [(at, line.strip()) for at, line in enumerate(lines) if line.strip()]
    for (at, line), (_, following) in pairwise(filled):
        if len(line.split()) > _MOST_WORDS or len(line) > 80 or line[0] in "-*|#=\N{BULLET}":
            continue
        is_apart = not at or not lines[at - 1].strip() or lines[at - 1].rstrip().endswith(_SENTENCE_ENDS)
        # The text may open with a title of its own.
        is_text = any(map(_is_passage, [following, *(lines[at + 2 : at + 4] if lines[at + 1].strip() else [])]))
        is_title = not line.endswith((*_SENTENCE_ENDS[:-1], ",", ";")) and not _LEAD_IN.fullmatch(line)
        heading = Heading(at, at + 1, _UNMARKED, _title(line))
        if names.key(heading.title) in known:
            named.append(heading)
        if is_apart and is_title and (is_text or following[0] in "-*\N{BULLET}"):
            styles[line.endswith(":"), not lines[at + 1].strip()].append(heading)
    usual = max(styles.values(), key=lambda found: (len(set(found).intersection(named)), len(found)), default=[])
    return sorted({*usual, *named})
