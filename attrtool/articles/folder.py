"""Articles that people keep in a folder: `<class>.txt`, `<class>.2.txt` and `<class>/*.txt`, or other documents."""

import logging
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from attrtool import limits, names
from attrtool.artifacts.articles import Article
from attrtool.errors import AttrtoolError
from attrtool.inputs import documents, kinds
from attrtool.inputs.notes import WHAT_IS_READ

log = logging.getLogger(__name__)

_NOT_AN_ARTICLE = re.compile(r"\..*|~\$.*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini|(?i:readme|licen[cs]e)(\.\w+)?")
_NUMBERED = re.compile(r"(.+)\.(\d{1,3})")
_TITLE_LINE = re.compile(r"[#= ]*([^\n]{1,100}?)(?<![.,;:])[= \t]*\n[ \t]*\n")
_BYTES_A_CHARACTER = 4


def has_articles(folder: Path) -> bool:
    """Return whether a folder has documents of its own, not counting those in subfolders."""
    return any(map(_is_text, _entries(folder)))


def paths_by_class(folder: Path, listed: Sequence[str] = ()) -> dict[str, list[Path]]:
    """Return the files of each class, as the folder spells it, in sorted order.

    `x.2.txt` belongs to `x` only if `x` is a class and `x.2` is not listed as one: `Web 2.0.txt` stands alone.
    """
    found: dict[str, list[Path]] = {}
    for path in _entries(folder):
        if path.is_dir():
            if inside := [inner for inner in _entries(path) if _is_text(inner)]:
                found.setdefault(path.name, []).extend(inside)
        elif _is_text(path):
            found.setdefault(path.stem, []).insert(0, path)
    _join_numbered(found, {names.key(name) for name in listed})
    if not found:
        others = kinds.counted(path.name for path in _entries(folder) if path.is_file())
        raise AttrtoolError(
            f"{folder}: holds no article{others and f', only {others}'}; save each class's text as <class>.txt, .md, "
            ".docx or .pdf, or give the one file that describes them all"
        )
    return dict(sorted(found.items()))


def count_others(folder: Path, paths: Mapping[str, Sequence[Path]]) -> None:
    """Say how many files of each kind in a folder are not read as notes."""
    read = {path for its in paths.values() for path in its if kinds.ending(path) in kinds.DOCUMENTS}
    if others := [path for path in _below(folder) if path not in read]:
        level = logging.INFO if all(kinds.ending(path) in kinds.PICTURES for path in others) else logging.WARNING
        counts, some = kinds.counted(path.name for path in others), names.listed((path.name for path in others), 3)
        log.log(level, "%s: passed over files that aren't read as notes: %s (%s)", folder, counts, some)


def read_articles(paths: Sequence[Path], folder: Path) -> list[Article]:
    """Return the articles in a class's files. An empty file is named and passed over."""
    readable = [path for path in paths if kinds.ending(path) in kinds.DOCUMENTS]
    if not readable:
        raise AttrtoolError(f"{paths[0]}: {kinds.describe(kinds.ending(paths[0]))}, which isn't read; {WHAT_IS_READ}")
    articles = []
    for path in readable:
        is_plain = kinds.ending(path) in (".txt", ".md", ".markdown")
        if is_plain and path.stat().st_size > _BYTES_A_CHARACTER * limits.ARTICLE_CHARACTERS:
            raise _too_long(path)
        if text := documents.without_markup(documents.read_document(path)):
            articles.append(article(text, path, path.relative_to(folder).as_posix()))
        else:
            log.warning("%s is empty", path)
    return articles


def article(text: str, path: Path, source: str) -> Article:
    """Return a user's own text as an article. A short first line that stands alone is its title."""
    if len(text) > limits.ARTICLE_CHARACTERS:
        raise _too_long(path)
    line = _TITLE_LINE.match(text)
    return Article(title=line[1].strip() if line else "", text=text, source=source, match="file")


def _too_long(path: Path) -> AttrtoolError:
    return AttrtoolError(f"{path}: past the limit of {limits.ARTICLE_CHARACTERS:,} characters for an article")


def _below(folder: Path) -> Iterator[Path]:
    for path in _entries(folder):
        yield from _below(path) if path.is_dir() and not path.is_symlink() else [path] if path.is_file() else []


def _entries(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.iterdir()) if not _NOT_AN_ARTICLE.fullmatch(path.name))


def _is_text(path: Path) -> bool:
    return kinds.ending(path) in (*kinds.DOCUMENTS, *kinds.OFFICE) and not path.is_dir()


def _join_numbered(found: dict[str, list[Path]], listed: Collection[str]) -> None:
    spelled = {names.key(name): name for name in found}
    numbered = [match for name in found if (match := _NUMBERED.fullmatch(name)) and names.key(name) not in listed]
    for match in sorted(numbered, key=lambda match: int(match[2])):
        key = names.key(match[1])
        if key in spelled or key in listed:
            owner = match[1] if match[1] in found else spelled.setdefault(key, match[1])
            found.setdefault(owner, []).extend(found.pop(match[0]))
