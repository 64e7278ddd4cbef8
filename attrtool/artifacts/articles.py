"""The articles artifact: the texts that describe each class."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, ClassVar

from attrtool import limits, names
from attrtool.artifacts.artifact import JsonArtifact
from attrtool.errors import AttrtoolError


@dataclass(kw_only=True)
class Article:
    """One text about a class, with its attribution and how it was matched. What is not known is empty.

    `section` is set if the text is only that section of the page. `source` is the name of the file, dump or wiki, and
    `date` the time of the revision. `match` says how `term` led to the page: file, name, given, title, variant,
    redirect, section, sense or search. `doubt` says why the page may be the wrong one, and is empty for a sure match.
    `rivals` are other titles that were considered, the best first.
    """

    title: str = ""
    text: str
    section: str = ""
    source: str = ""
    url: str = ""
    revision: int | None = None
    date: str = ""
    licence: str = ""
    match: str = ""
    term: str = ""
    doubt: str = ""
    rivals: list[str] = field(default_factory=list)


@dataclass(kw_only=True)
class ClassArticles:
    """A class with its readable names (`tench`, `Tinca tinca`) and its articles, the best first."""

    name: str
    terms: list[str] = field(default_factory=list)
    articles: list[Article]

    @property
    def is_bare(self) -> bool:
        """Whether only the class's name is known. Its one article then repeats its terms."""
        return self.articles[0].match == "name"

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise AttrtoolError("a class has an empty name")
        if not self.articles or not all(article.text.strip() for article in self.articles):
            raise AttrtoolError(f"class {self.name!r} has no article or an empty one; write its text, or leave it out")
        if any(len(article.text) > limits.ARTICLE_CHARACTERS for article in self.articles):
            raise AttrtoolError(
                f"an article of class {self.name!r} is past the limit of {limits.ARTICLE_CHARACTERS:,} characters"
            )


@dataclass(kw_only=True)
class Articles(JsonArtifact):
    """The classes that have at least one article. `missing` names those that were asked for and have none."""

    kind: ClassVar[str] = "articles"
    classes: list[ClassArticles]
    missing: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.classes:
            raise AttrtoolError("there is no class with an article")
        if len(self.classes) > limits.CLASSES:
            raise AttrtoolError(f"{len(self.classes):,} classes are past the limit of {limits.CLASSES:,}")
        counts = Counter(unicodedata.normalize("NFC", entry.name) for entry in self.classes)
        if repeated := [name for name, count in counts.items() if count > 1]:
            raise AttrtoolError(f"classes listed twice: {names.listed(repeated)}; put a class's articles in one entry")

    def doubtful(self) -> list[ClassArticles]:
        """Return the classes that have an article which may be the wrong one."""
        return [entry for entry in self.classes if any(article.doubt for article in entry.articles)]

    def summary(self) -> str:
        facts = self.details()
        troubles = "".join(f", {len(facts[kind]):,} {kind}" for kind in ("doubtful", "missing") if facts[kind])
        if bare := facts["matches"].get("name"):
            troubles += f", {bare:,} known by name alone"
        return f"{facts['articles']:,} articles for {facts['classes']:,} classes{troubles}"

    def details(self) -> dict[str, Any]:
        articles = [article for entry in self.classes for article in entry.articles]
        return {
            "classes": len(self.classes),
            "articles": len(articles),
            "matches": dict(Counter(article.match for article in articles if article.match)),
            "doubtful": [entry.name for entry in self.doubtful()],
            "missing": self.missing,
        }
