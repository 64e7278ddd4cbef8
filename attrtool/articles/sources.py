"""Telling what kind of source a path or an address is, and opening it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from attrtool.articles import addresses, folder
from attrtool.articles.by_name import FolderSource, NamedSource, NotesSource, StoredSource
from attrtool.articles.findings import Source
from attrtool.articles.pages import Wiki
from attrtool.articles.rate_limits import RateLimits
from attrtool.inputs import kinds

_SHARD = re.compile(r"[^.].*(\.(xml|jsonl|ndjson)|\.(xml|json)[^.]*\.(gz|bz2|xz))|[^.].*\.ndjson\.(gz|bz2|xz)", re.I)
_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
# A dump's first line is XML, an action of CirrusSearch, or an object with a title and then or before it a text.
_DUMP = re.compile(
    rb'\s*(<(\?xml|mediawiki)|\{\s*"index"\s*:\s*\{|\{(?=[^\n]*"title"\s*:)(?=[^\n]*"text"\s*:)|\x1f\x8b|BZh\d|\xfd7zXZ)'
)
_STORED = re.compile(rb'\s*\{\s*"(format|format_version|provenance|(classes|missing)".*"articles)"|\x89HDF', re.DOTALL)
_OPENING_BYTES = 2**20
_NOT_OF_JSON = b"\0\xef\xbb\xbf\xff\xfe"  # what byte order marks and UTF-16 add


@dataclass(frozen=True)
class Settings:
    """How wikis and dumps are asked. See WikiSource for `relatedness`."""

    language: str = "en"
    rate_limits: RateLimits = field(default_factory=RateLimits)
    refresh: bool = False
    relatedness: float = 0.1


def has_class_names(given: Path | str) -> bool:
    """Return whether a source names its own classes, as notes and an articles artifact do."""
    return isinstance(given, Path) and not shards(given)


def shards(path: Path) -> list[Path]:
    """Return the files of a dump. Notes and an articles artifact have none."""
    if path.is_dir():
        found = sorted(inner for inner in path.iterdir() if _SHARD.fullmatch(inner.name))
        return [] if folder.has_articles(path) else found
    if not path.is_file():
        return []  # a pipe can be read only once, and a dump takes several passes
    opening = _opening(path)
    is_dump = kinds.ending(path) in (".xml", *_COMPRESSED) or (_DUMP.match(opening) and not _STORED.match(opening))
    return [path] if is_dump else []


def open_named(path: Path, known: Sequence[str] = ()) -> NamedSource:
    """Open a source that has class names. `known` are those of other inputs, which help to find them in a file."""
    if path.is_dir():
        return FolderSource(path)
    return StoredSource(path) if not path.is_file() or _STORED.match(_opening(path)) else NotesSource(path, known)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES).translate(None, _NOT_OF_JSON)


def open_wiki(given: Path | str, titles: Mapping[str, list[str]], settings: Settings) -> Source:
    """Open a dump, a wiki's address, or the word `wikipedia`. Nothing is read or asked yet."""
    # Imported here, so that reading a folder loads none of their libraries.
    from attrtool.articles.choice import WikiSource
    from attrtool.articles.dump import Dump
    from attrtool.articles.mediawiki import MediaWiki

    wiki: Wiki
    if isinstance(given, Path):
        wiki = Dump(given.resolve().name, shards(given), settings.refresh)
    else:
        wiki = MediaWiki(addresses.api_url(given, settings.language), settings.rate_limits, settings.refresh)
    return WikiSource(wiki, titles, settings.relatedness)
