"""Streaming the records of dump files: MediaWiki XML, CirrusSearch and JSON Lines, plain or compressed."""

import html
import io
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from lxml import etree
from xopen import xopen

from attrtool import limits
from attrtool.articles import addresses, pages, spelling, wikitext
from attrtool.articles.pages import Page
from attrtool.errors import AttrtoolError

_BLOCK = 2**18
_OPENING = spelling.OPENING_CHARACTERS
_OPENING_WITH_MARKUP = 400
_PAGE_HEAD = re.compile(rb"<title>([^<]*)</title>\s*(?:<ns>(-?\d+)</ns>)?")
_FILE_AND_CATEGORY = ("6", "14")
_PREFIXED_LINK = re.compile(r"\[\[([^\[\]|:]+):([^\[\]|]+)")
_FIRST_FOOTNOTE = re.compile(r"(?<=[.!?)]) [\^\N{UPWARDS ARROW}] ")
_SHAPES = "MediaWiki XML, CirrusSearch, or JSON Lines in UTF-8 with a title and a text on each line"


@dataclass
class Record:
    """A page as a dump holds it. `namespaces` is None for plain text; for wikitext, see wikitext.plain."""

    page: Page
    redirect: str = ""
    disambiguation: bool = False
    links: list[str] = field(default_factory=list)
    namespaces: list[str] | None = None


# A title, the titles that redirect to it, the opening of its text, and how to get the whole record from the last item.
# Only those three are read for every page, which keeps a pass near the speed of decompression.
Glimpse = tuple[str, Sequence[str], str, Callable[[Any], Record], Any]


class _Alias(msgspec.Struct, gc=False):
    title: str
    namespace: int = 0


class _Line(msgspec.Struct, gc=False):
    title: str | None = None
    text: str | None = None
    namespace: int = 0
    page_type: str = ""
    redirect: list[_Alias] | None = None
    index: Any = None


def glimpses(path: Path) -> Iterator[Glimpse]:
    """Yield every page of the main namespace."""
    with _reading(path) as stream:
        is_xml = stream.peek(_BLOCK).lstrip().startswith(b"<")
        yield from _xml_pages(stream, path) if is_xml else _json_lines(stream, path)


@contextmanager
def _reading(path: Path) -> Iterator[Any]:
    try:
        with xopen(path, "rb", threads=0) as file:
            stream = io.BufferedReader(file, _BLOCK)  # type: ignore[type-var]
            if stream.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
                stream.read(len(BOM_UTF8))
            yield stream
    except (AttrtoolError, MemoryError):
        raise
    except Exception as error:  # each decompressor has exceptions of its own
        raise AttrtoolError(f"{path}: truncated or damaged ({error}); download or copy it again") from error


def _too_large(path: Path) -> AttrtoolError:
    return AttrtoolError(
        f"{path}: a record is past the limit of {limits.DUMP_RECORD_BYTES:,} bytes; a dump is {_SHAPES}"
    )


def _json_lines(stream: io.BufferedReader, path: Path) -> Iterator[Glimpse]:
    decode = msgspec.json.Decoder(_Line).decode
    limit = limits.DUMP_RECORD_BYTES
    for number, raw in enumerate(iter(partial(stream.readline, limit + 1), b""), 1):
        if len(raw) > limit:
            raise _too_large(path)
        try:
            line = decode(raw)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            if raw.isspace():
                continue
            raise AttrtoolError(f"{path}, line {number}: {error}; a dump is {_SHAPES}") from error
        if line.namespace or line.page_type == "redirect":
            continue
        if line.title is not None and line.text is not None:
            aliases = [alias.title for alias in line.redirect if not alias.namespace] if line.redirect else ()
            yield line.title, aliases, line.text[:_OPENING], _json_record, raw
        elif line.index is None and number == 1:
            raise AttrtoolError(f"{path}, line 1: no title and text; a dump is {_SHAPES}")


def _json_record(raw: bytes) -> Record:
    document = msgspec.json.decode(raw)

    def first(*keys: str) -> str:
        return str(next((document[key] for key in keys if document.get(key)), ""))

    title, url, revision = document["title"], first("url"), first("version", "revision", "revid")
    if not url and (site := re.fullmatch(r"([a-z]{2,3}|simple)wiki", first("wiki"))):
        url = f"https://{site[1]}.wikipedia.org/wiki/{addresses.in_url(title)}"
    licence = first("licence", "license") or _licence(url)
    page = Page(title, document["text"], url, _number(revision), first("timestamp", "date"), licence)
    marked = any(wikitext.is_disambiguation_template(str(name)) for name in document.get("template") or [])
    linked = [spelling.as_title(str(link)) for link in document.get("outgoing_link") or []]
    source = first("source_text")
    if pages.has_apparatus(source):
        # CirrusSearch's own text drops the headings, and so runs on from the prose into the references.
        categories = set(document.get("category") or [])
        spaces = {space.lower() for space, name in _PREFIXED_LINK.findall(source) if name.strip() in categories}
        page.text = wikitext.plain(source, spaces)
    elif "namespace" in document:
        page.text = _FIRST_FOOTNOTE.split(page.text, maxsplit=1)[0]
    return Record(page, disambiguation=marked or wikitext.is_disambiguation(source), links=linked)


def _xml_pages(stream: io.BufferedReader, path: Path) -> Iterator[Glimpse]:
    whole = None
    for raw in _xml_pieces(stream, path):
        whole = whole or _site(path, raw)
        head = _PAGE_HEAD.search(raw)
        if head is None or head[2] not in (b"0", None):
            continue
        title = head[1].decode()
        # The first bold words are the subject of the opening sentence, which may come after a long infobox.
        text = raw.find(b"<text", head.end())
        bold = raw.find(b"'''", text)
        start = bold if bold > 0 else raw.find(b">", text) + 1
        opening = (
            "" if raw[start : start + 1] == b"#" else raw[start : start + _OPENING_WITH_MARKUP].decode(errors="ignore")
        )
        yield html.unescape(title) if "&" in title else title, (), opening, whole, raw


def _xml_pieces(stream: io.BufferedReader, path: Path) -> Iterator[bytes]:
    # XML escapes "<" in text, so the closing tag can be found without parsing. lxml reads the pages that are wanted.
    if b"<mediawiki" not in stream.peek(_BLOCK):
        raise AttrtoolError(f"{path}: not a dump, which is {_SHAPES}")
    rest = b""
    while block := stream.read(max(_BLOCK, min(len(rest), limits.DUMP_RECORD_BYTES - len(rest) + _BLOCK))):
        *pieces, rest = (rest + block).split(b"</page>")
        if len(rest) > limits.DUMP_RECORD_BYTES:
            raise _too_large(path)
        yield from pieces
    if b"</mediawiki>" not in rest:
        raise EOFError("it ends before </mediawiki>")


def _site(path: Path, first_piece: bytes) -> Callable[[bytes], Record]:
    header = first_piece.partition(b"<page>")[0]
    if b"</siteinfo>" not in header:
        return partial(_xml_record, path, "", [])
    site = _element(header[: header.index(b"</siteinfo>")], b"siteinfo")
    base = re.sub(r"(?<=[/=])[^/=]*$", "", site.findtext("base", ""))
    spaces = [space.text.lower() for space in site.iter("namespace") if space.get("key") in _FILE_AND_CATEGORY]
    return partial(_xml_record, path, base, spaces)


def _xml_record(path: Path, base: str, namespaces: list[str], raw: bytes) -> Record:
    try:
        element = _element(raw, b"page")
    except (etree.XMLSyntaxError, ValueError) as error:
        raise AttrtoolError(f"{path}: a page is damaged ({error}); download or copy the dump again") from error
    revision = (element.findall("revision") or [element])[-1]
    title, text = element.findtext("title"), revision.findtext("text", "")
    url = base and base + addresses.in_url(title)
    page = Page(
        title, text, url, _number(revision.findtext("id", "")), revision.findtext("timestamp", ""), _licence(url)
    )
    if (redirect := element.find("redirect")) is not None:
        target, sign, section = wikitext.redirect(text).partition("#")
        return Record(page, redirect=redirect.get("title", target) + sign + section)
    return Record(page, namespaces=namespaces)


def _element(piece: bytes, tag: bytes) -> Any:
    # Cut from its document, the element has no XML namespace, whichever version of the schema the dump follows.
    fragment = piece[piece.index(b"<%b>" % tag) :] + b"</%b>" % tag
    return etree.fromstring(fragment, etree.XMLParser(resolve_entities=False, huge_tree=True))


def _number(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def _licence(url: str) -> str:
    return addresses.WIKIMEDIA_LICENCE if addresses.is_wikimedia(url) else ""
