"""The text of a document, whatever its format. Headings and tables are marked as Markdown marks them."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from attrtool import files, limits
from attrtool.errors import AttrtoolError
from attrtool.inputs import bounds, kinds

_BLOCKS = ("p", "li", "table", "h1", "h2", "h3", "h4", "h5", "h6")
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*?\n---\n", re.DOTALL)
_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|!\[\[[^\[\]\n]*\]\]|!\[[^\[\]\n]*\]\([^()\n]*\)|^[-*_]{3,} *$", re.S | re.M)
_LINK = re.compile(r"\[([^\[\]\n]+)\]\((?:[^()\n]|\([^()\n]*\))*\)")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|_{1,2})(?=[^\s*_])([^*_\n]{1,300})(?<=\S)\1(?![\w*])")
_PAGE_NUMBER = re.compile(r"^[- ]*(page )?\d{1,4}( ?(of|/) ?\d{1,4})?[- ]*\n", re.I | re.M)
_WRAPPED = re.compile(r"(?<=[^\s.!?:]) *\n(?=[a-zß-öø-ÿ(])|(?<=[\u4e00-\u9fff\uff0c\u3001]{12})\n(?=[\u4e00-\u9fff])")


def read_document(path: Path) -> str:
    """Return the text of a Word, PDF, RTF, Markdown or text file."""
    reader = _READERS.get(kinds.ending(path))
    if reader is None:
        return _FRONT_MATTER.sub("", files.read_text(path))
    bounds.check_document(path, limits.WORD_TEXT_BYTES)
    try:
        return reader(path) if path.stat().st_size else ""
    except (AttrtoolError, MemoryError):
        raise
    except Exception as error:  # the libraries raise many unrelated types
        with path.open("rb") as file:
            is_locked = "password" in str(error) or file.read(2) == b"\xd0\xcf"
        cause = "locked with a password, or in an older format" if is_locked else f"can't be read ({error})"
        raise AttrtoolError(f"{path}: {cause}; save a copy as .docx or .txt, with no password") from error


def without_markup(text: str) -> str:
    """Return a text without Markdown's pictures, comments, rules, addresses and emphasis, and with trimmed lines."""
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")
    shown = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", _UNSEEN.sub("", text)))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.strip() for line in shown.split("\n"))).strip()


def _word(path: Path) -> str:
    import lxml.html
    import mammoth

    with path.open("rb") as file:
        page = mammoth.convert_to_html(file, style_map=_WORD_STYLES, convert_image=lambda image: []).value
    body = lxml.html.fragment_fromstring(page, create_parent=True)
    for line_break in body.iter("br"):
        line_break.tail = "\n" + (line_break.tail or "")
    for note in body.xpath(".//sup[a[contains(@id, 'note-ref')]] | .//li[contains(@id, 'note-')]"):
        note.drop_tree()
    return "\n\n".join(filter(None, _paragraphs(body)))


_WORD_STYLES = "p.Title => h1.title:fresh\np[style-name='Title'] => h1.title:fresh\n" + "".join(
    f"p[style-name='toc {level}'] => !\n" for level in range(1, 5)
)


def _paragraphs(parent: Any) -> Iterator[str]:
    for element in list(parent):
        if element.tag == "table":
            rows = [[_cell(cell) for cell in row] for row in element.xpath("tr | */tr")]
            lines = [f"| {' | '.join(row)} |" for row in rows]
            yield "\n".join([*lines[:1], "|" + " --- |" * len(rows[0]), *lines[1:]]) if rows else ""
        elif element.tag in _BLOCKS:
            lists = element.xpath("ul | ol")
            for inner in lists:
                inner.drop_tree()
            text = element.text_content().strip()
            bold = "".join(part.text_content() for part in element.iter("strong")).strip()
            if element.tag[0] == "h" and not element.get("class"):
                yield text and f"{'#' * int(element.tag[1])} {' '.join(text.split())}"
            else:
                yield f"**{text}**" if text and bold == text and "\n" not in text else text
            yield from _paragraphs(lists)
        else:
            yield from _paragraphs(element)


def _cell(cell: Any) -> str:
    return "<br>".join(" ".join(one.strip("*").split()) for one in _paragraphs(cell) if one).replace("|", r"\|")


def _pdf(path: Path) -> str:
    import pypdfium2

    with pypdfium2.PdfDocument(path) as document:
        if len(document) > limits.PDF_PAGES:
            raise AttrtoolError(f"{path}: {len(document):,} pages, past the limit of {limits.PDF_PAGES:,}; split it")
        text = "\n".join(page.get_textpage().get_text_bounded() for page in document)
    if not text.strip():
        raise AttrtoolError(f"{path}: a PDF with no text, as scans are; run text recognition (OCR) on it first")
    # PDFium marks the hyphen of a word that was broken at the end of a line.
    text = re.sub("[\x02\ufffe]\n?|\0", "", text.replace("\r\n", "\n"))
    text = _PAGE_NUMBER.sub("", text + "\n").rstrip()
    return _WRAPPED.sub(lambda match: " " if text[match.end()] < "\u4e00" else "", text)


def _rtf(path: Path) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(files.read_text(path)))  # type: ignore[no-untyped-call]


_READERS: dict[str, Callable[[Path], str]] = {".docx": _word, ".pdf": _pdf, ".rtf": _rtf}
