"""Telling what kind of source a path or an address is, and opening it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from attrtool.articles import addresses, folder
from attrtool.articles.by_name import FolderSource, StoredSource
from attrtool.articles.findings import Source
from attrtool.articles.pages import Wiki
from attrtool.articles.rate_limits import RateLimits

_SHARD = re.compile(r"[^.].*(\.(xml|jsonl|ndjson)|\.(xml|json)[^.]*\.(gz|bz2|xz))|[^.].*\.ndjson\.(gz|bz2|xz)", re.I)
_STORED = re.compile(rb'\s*\{\s*"(format|format_version|provenance|classes|missing)"|\x89HDF')
_NOT_OF_JSON = b"\0\xef\xbb\xbf\xff\xfe"  # what byte order marks and UTF-16 add


@dataclass(frozen=True)
class Settings:
    """How wikis and dumps are asked. See WikiSource for `relatedness`."""

    language: str = "en"
    rate_limits: RateLimits = field(default_factory=RateLimits)
    refresh: bool = False
    relatedness: float = 0.1


def has_class_names(given: Path | str) -> bool:
    """Return whether a source names its own classes, as a folder of articles and an articles artifact do."""
    return isinstance(given, Path) and not shards(given)


def shards(path: Path) -> list[Path]:
    """Return the files of a dump. A folder of articles or an articles artifact has none."""
    if path.is_dir():
        found = sorted(inner for inner in path.iterdir() if _SHARD.fullmatch(inner.name))
        return [] if folder.has_articles(path) else found
    if not path.is_file():
        return []  # a pipe can be read only once, and a dump takes several passes
    with path.open("rb") as file:
        return [] if _STORED.match(file.read(1024).translate(None, _NOT_OF_JSON)) else [path]


def open_named(path: Path) -> FolderSource | StoredSource:
    """Open a source that has class names."""
    return FolderSource(path) if path.is_dir() else StoredSource(path)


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
