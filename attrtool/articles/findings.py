"""What the sources have found, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from attrtool import names
from attrtool.articles import spelling
from attrtool.artifacts.articles import Article, ClassArticles
from attrtool.inputs.classes import ListedClass


@dataclass
class Findings:
    """By class name: the articles, why a source had none, and the user's own articles whose names nearly match."""

    classes: dict[str, ClassArticles] = field(default_factory=dict)
    hints: dict[str, str] = field(default_factory=dict)
    near_misses: dict[str, str] = field(default_factory=dict)

    def add(self, entry: ListedClass, articles: list[Article], terms: Sequence[str] = ()) -> None:
        """Record a class's articles. `terms` are its names in the source, for a list that gives only an identifier."""
        options = (entry.terms, terms, [article.title for article in articles[:1]])
        telling = ([term for term in option if term and not spelling.is_opaque(term)] for option in options)
        best = next(filter(None, telling), [names.readable(entry.name)])
        titled = [article if article.title else replace(article, title=best[0]) for article in articles]
        if titled:
            self.classes[entry.name] = ClassArticles(name=entry.name, terms=best, articles=titled)

    def why_missing(self, name: str) -> str:
        """Return what is known of a class that has no article."""
        near = self.near_misses.get(name)
        return "; ".join(filter(None, ["no article", near and f"{near} nearly matches", self.hints.get(name)]))


class Source(Protocol):
    """A folder, an earlier result, a dump or a wiki."""

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        """Add to `findings` the articles of those classes that have none yet."""
