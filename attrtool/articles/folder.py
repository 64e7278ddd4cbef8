"""Articles that people keep in a folder: `<class>.txt`, `<class>.2.txt` and `<class>/*.txt`."""

import logging
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from attrtool import files, limits, names
from attrtool.artifacts.articles import Article
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

_ENDINGS = (".txt", ".md")
_NOT_AN_ARTICLE = re.compile(r"\..*|~\$.*|__MACOSX|(README|LICEN[CS]E)\.(?i:txt|md)")
_NUMBERED = re.compile(r"(.+)\.(\d{1,3})")
_TITLE_LINE = re.compile(r"[#= ]*([^\n]{1,100}?)(?<![.,;:])[= \t]*\n[ \t]*\n")
_BYTES_A_CHARACTER = 4


def class_names(folder: Path) -> list[str]:
    """Return the classes that have an article in a folder, in sorted order."""
    return list(paths_by_class(folder))


def has_articles(folder: Path) -> bool:
    """Return whether a folder has text files of its own, not counting those in subfolders."""
    return any(map(_is_text, _entries(folder)))


def paths_by_class(folder: Path, listed: Sequence[str] = ()) -> dict[str, list[Path]]:
    """Return the files of each class, as the folder spells it.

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
        raise AttrtoolError(f"{folder}: holds no article; save each class's text as <class>.txt")
    return dict(sorted(found.items()))


def read_articles(paths: Sequence[Path], folder: Path) -> list[Article]:
    """Return the articles in a class's files. An empty file is named and passed over."""
    articles = []
    for path in paths:
        too_large = path.stat().st_size > _BYTES_A_CHARACTER * limits.ARTICLE_CHARACTERS
        text = "" if too_large else files.read_text(path).strip()
        if too_large or len(text) > limits.ARTICLE_CHARACTERS:
            raise AttrtoolError(f"{path}: past the limit of {limits.ARTICLE_CHARACTERS:,} characters for an article")
        if not text:
            log.warning("%s is empty, and is not used", path)
            continue
        line = _TITLE_LINE.match(text)
        source = path.relative_to(folder).as_posix()
        articles.append(Article(title=line[1].strip() if line else "", text=text, source=source, match="file"))
    return articles


def _entries(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.iterdir()) if not _NOT_AN_ARTICLE.fullmatch(path.name))


def _is_text(path: Path) -> bool:
    return path.suffix.lower() in _ENDINGS and not path.is_dir()


def _join_numbered(found: dict[str, list[Path]], listed: Collection[str]) -> None:
    spelled = {names.key(name): name for name in found}
    numbered = [match for name in found if (match := _NUMBERED.fullmatch(name)) and names.key(name) not in listed]
    for match in sorted(numbered, key=lambda match: int(match[2])):
        key = names.key(match[1])
        if key in spelled or key in listed:
            owner = match[1] if match[1] in found else spelled.setdefault(key, match[1])
            found.setdefault(owner, []).extend(found.pop(match[0]))
