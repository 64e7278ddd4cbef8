"""Wikitext to plain text: no markup, footnotes, captions, tables or categories."""

import re
from collections.abc import Collection

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from attrtool.articles import spelling

# Footnotes are half of a long article, and are much quicker to cut than to parse.
_UNSEEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<ref\b[^<>]*/>|<ref\b[^<>]*>(?:[^<]++|<(?!/?ref\b))*+(?:</ref\s*>)?", re.S | re.I
)
_HIDDEN_TAGS = {"ref", "references", "gallery", "table", "imagemap", "math", "timeline", "score", "graph", "figure"}
_HIDDEN_TAGS |= {"includeonly", "templatestyles", "mapframe", "syntaxhighlight", "style", "script"}
_HIDDEN_PREFIX = re.compile(r"(?i:file|image|media|category)|simple|[a-z]{2,3}(-[a-z]+)*")
# A wiki has older words for File too, such as Bild, which no dump lists. The file's ending gives them away.
_MEDIA_FILE = re.compile(
    r"[^:]+:.+\.(jpe?g|png|gif|svg|tiff?|webp|xcf|pdf|djvu|og[gav]|opus|webm|mp[34]|wav|flac|mid)", re.I
)
_SHOWS_ARGUMENT = re.compile(
    r"lang(x|-.+)?|transl(iteration)?|nowrap|nobr|small|big|em|strong|sic|vanchor|visible anchor|(block)?quote"
)
_SHOWS_FIRST = {"abbr", "ill", "interlanguage link", "nihongo", "val", "circa", "tooltip"}
_SIGNS = {
    "ndash": "\N{EN DASH}",
    "snd": " \N{EN DASH} ",
    "mdash": "\N{EM DASH}",
    "nbsp": " ",
    "'": "\u2019",
    "'s": "'s",
}
_RANGE_WORDS = {"-", "\N{EN DASH}", "to", "to(-)", "and", "and(-)", "or", "by", "x", "+/-"}
_DISAMBIGUATION = re.compile(
    r"(?!italic )(.+ )?disambig(uation)?( cleanup| page)?|dab|disamb|hndis|geodis|numberdis|dmbox|begriffsklärung"
    r"|homonymie|desambiguación|desambiguação|disambigua|dp|ujednoznacznienie|förgrening|неоднозначность|aimai|消歧义"
)
_TEMPLATE_NAME = re.compile(r"\{\{\s*([^{}|]{1,60})[|}]")
_LINK = re.compile(r"\[\[([^\[\]|#]+)")
_REDIRECT = re.compile(r"\s*#\w+\s*:?\s*\[\[:?([^\[\]|]+)")


def plain(wikitext: str, namespaces: Collection[str] = ()) -> str:
    """Return the prose of a page, with headings as `== Diet ==`.

    `namespaces` are the wiki's own lower-case words for File and Category.
    """
    text = _render(mwparserfromhell.parse(_UNSEEN.sub("", wikitext), skip_style_tags=True), namespaces)
    text = re.sub(r"'{2,}|__[A-Z]+__", "", text)
    text = re.sub(r"[^\S\n]+", " ", text)
    text = re.sub(r" ?\([ ,;]*\)|(?<=\()[ ,;]+", "", text)  # brackets that held only templates
    return re.sub(r" ?\n ?", "\n", text).strip()


def is_disambiguation_template(name: str) -> bool:
    """Return whether a template marks a disambiguation page."""
    return bool(_DISAMBIGUATION.fullmatch(name.rpartition(":")[2].replace("_", " ").strip().lower()))


def is_disambiguation(wikitext: str) -> bool:
    """Return whether a page is marked as a disambiguation page."""
    shown = _UNSEEN.sub("", wikitext)
    return "__DISAMBIG__" in shown or any(map(is_disambiguation_template, set(_TEMPLATE_NAME.findall(shown))))


def links(wikitext: str) -> list[str]:
    """Return the titles that a page links to."""
    return [spelling.as_title(title) for title in _LINK.findall(_UNSEEN.sub("", wikitext))]


def redirect(wikitext: str) -> str:
    """Return the target of a redirect page, with its `#section`."""
    match = _REDIRECT.match(wikitext)
    return match[1] if match else ""


def _render(code: Wikicode | None, namespaces: Collection[str]) -> str:
    return "".join(_shown(node, namespaces) for node in code.nodes) if code is not None else ""


def _shown(node: nodes.Node, namespaces: Collection[str]) -> str:
    match node:
        case nodes.Text():
            return str(node.value)
        case nodes.Wikilink():
            prefix, colon, _ = str(node.title).strip().partition(":")
            is_hidden = _HIDDEN_PREFIX.fullmatch(prefix.strip()) or prefix.strip().lower() in namespaces
            if colon and (is_hidden or _MEDIA_FILE.fullmatch(str(node.title).strip())):
                return ""
            return _render(node.text or node.title, namespaces).removeprefix(":")
        case nodes.Template():
            arguments = (_render(one.value, namespaces).strip() for one in node.params if str(one.name).isdigit())
            name = _render(node.name, namespaces).strip().lower()
            return _template(name, list(arguments))
        case nodes.Tag():
            tag = str(node.tag).lower()
            return "" if tag in _HIDDEN_TAGS else " " if tag in ("br", "dd") else _render(node.contents, namespaces)
        case nodes.Heading():
            return f"{'=' * node.level} {_render(node.title, namespaces).strip()} {'=' * node.level}"
        case nodes.ExternalLink():
            return _render(node.title, namespaces)
        case nodes.HTMLEntity():
            return str(node.normalize())
    return ""


def _template(name: str, arguments: list[str]) -> str:
    if not arguments:
        return _SIGNS.get(name, "")
    if name in ("convert", "cvt"):
        unit = 1
        while unit < len(arguments) and arguments[unit] in _RANGE_WORDS:
            unit += 2
        return " ".join(arguments[: unit + 1]).replace("(-)", "")
    if name in ("frac", "sfrac"):
        return " ".join([*arguments[:-2], "/".join(arguments[-2:] if arguments[1:] else ["1", *arguments])])
    if name in _SHOWS_FIRST:
        return arguments[0]
    return arguments[-1] if _SHOWS_ARGUMENT.fullmatch(name) else ""
