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
    named: dict[str, Sequence[str]] = field(default_factory=dict)  # the terms of the classes in the user's own sources

    def add(self, entry: ListedClass, articles: list[Article], terms: Sequence[str] = ()) -> None:
        """Record a class's articles. `terms` are its names in the source, for a list that gives only an identifier."""
        best = _terms(entry.name, entry.terms, terms, [article.title for article in articles[:1]])
        titled = [article if article.title else replace(article, title=best[0]) for article in articles]
        if titled:
            self.classes[entry.name] = ClassArticles(name=entry.name, terms=best, articles=titled)

    def add_own(self, entry: ListedClass, articles: list[Article], terms: Sequence[str] = ()) -> None:
        """Record what the user has on a class. With no text, a later source may still describe it."""
        self.named.setdefault(entry.name, _terms(entry.name, entry.terms, terms))
        self.add(entry, [article for article in articles if article.match != "name"], terms)

    def keep_named(self, classes: Sequence[ListedClass]) -> None:
        """Keep the classes that a source names and none describes. Their gloss or their name serves as the article."""
        for entry in classes:
            if entry.name in self.named and entry.name not in self.classes:
                terms = list(self.named[entry.name])
                text, match = (entry.gloss, "file") if entry.gloss else (", ".join(terms), "name")
                article = Article(title=terms[0], text=text, match=match)
                self.classes[entry.name] = ClassArticles(name=entry.name, terms=terms, articles=[article])

    def why_missing(self, name: str) -> str:
        """Return what is known of a class that has no article."""
        near = self.near_misses.get(name)
        return "; ".join(filter(None, ["no article", near and f"{near} nearly matches", self.hints.get(name)]))


def _terms(name: str, *options: Sequence[str]) -> list[str]:
    """Return the first of the options that says something of the class."""
    telling = ([term for term in option if term and not spelling.is_opaque(term)] for option in options)
    return next(filter(None, telling), [names.readable(name) or name])


class Source(Protocol):
    """A folder or a file of notes, an earlier result, a dump or a wiki."""

    def serve(self, classes: Sequence[ListedClass], findings: Findings) -> None:
        """Add to `findings` the articles of those classes that have none yet."""
