"""The articles artifact: the texts that describe each class."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from attrtool.artifacts.json_artifact import JsonArtifact


@dataclass(kw_only=True)
class Article:
    """One text about a class."""

    title: str = ""
    text: str


@dataclass(kw_only=True)
class ClassArticles:
    """A class with its search terms (`tench`, `Tinca tinca`) and its articles, the best first."""

    name: str
    terms: list[str] = field(default_factory=list)
    articles: list[Article]


@dataclass(kw_only=True)
class Articles(JsonArtifact):
    """The classes that have at least one article."""

    kind: ClassVar[str] = "articles"
    classes: list[ClassArticles]

    def summary(self) -> str:
        return f"{sum(len(entry.articles) for entry in self.classes):,} articles for {len(self.classes):,} classes"

    def details(self) -> dict[str, Any]:
        return {"classes": len(self.classes)}
