"""The stages from descriptions to associations."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrtool.errors import Incomplete, UsageError
from attrtool.settings import Settings
from attrtool.settings.text import SourceSettings, TfIdfSettings, TopicSettings, VocabularySettings
from attrtool.stages.declaration import Input, stage

if TYPE_CHECKING:
    from attrtool.artifacts.articles import Articles
    from attrtool.artifacts.associations import Associations
    from attrtool.artifacts.tfidf import TfIdf
    from attrtool.artifacts.topics import Topics
    from attrtool.artifacts.vocabulary import Vocabulary

WIKIPEDIA = "wikipedia"
UNSEEN = Input(help="List of the classes that nothing may be fitted on.", dash=True)
SOURCES = Input(
    help="A wiki, a folder or a file of notes, a dump or an articles.json; by default, wikipedia. "
    "The first that has a class serves it.",
    flag="--source",
    metavar="URL|FOLDER|FILE",
    many=True,
    folder=True,
    dash=True,
    address=True,
)
TITLES = Input(help="CSV of class,title that overrides the choice of page.", dash=True)


@stage(
    "fetch-articles",
    "articles",
    SourceSettings,
    "classes.txt --contact me@example.org --review review.csv -o articles.json\n--source notes/ -o articles.json",
    classes=Input(dash=True, required=False),
    sources=SOURCES,
    titles=TITLES,
)
def fetch_articles(
    classes: Path | None, sources: Sequence[Path | str], titles: Path | None, settings: SourceSettings
) -> Articles:
    """Find the articles that describe each class.

    CLASSES is a list of names, or of synsets with their terms. Without it, the classes are those of your notes.
    """
    from attrtool.articles import fetch, rate_limits
    from attrtool.articles import sources as kinds
    from attrtool.inputs.classes import read_classes
    from attrtool.inputs.titles import write_titles

    if classes is None and not any(map(kinds.has_class_names, sources)):
        cause = f"{sources[0]} names no classes of its own; " if sources else ""
        raise UsageError(f"{cause}give a list of CLASSES, or your notes as --source")
    listed = read_classes(classes) if classes else None
    limits = rate_limits.RateLimits(
        settings.contact, settings.rate, settings.timeout, settings.retries, settings.maxlag
    )
    asking = kinds.Settings(settings.language, limits, settings.refresh, settings.relatedness)
    outcome = fetch.fetch(listed, sources or [WIKIPEDIA], titles, asking)
    outcome.warn()
    if settings.review:
        write_titles(settings.review, outcome.review())
    if outcome.missing and not settings.allow_missing:
        raise Incomplete(f"{outcome.complaint()}, or pass --allow-missing", outcome.artifact())
    return outcome.artifact()


@stage(
    "tfidf",
    "tfidf",
    TfIdfSettings,
    "articles.json --unseen unseen.txt -o tfidf.h5",
    articles=Input("articles", dash=True),
    unseen=UNSEEN,
)
def tfidf(articles: Articles, unseen: Path | Sequence[str] | None, settings: TfIdfSettings) -> TfIdf:
    """Turn each class's articles into phrases about looks, and weighted words.

    Terms and their idf come from the seen classes alone. The split travels on with the result.
    """
    from attrtool.inputs.classes import read_names
    from attrtool.text.tfidf import fit

    return fit(
        articles,
        unseen if isinstance(unseen, Sequence) else read_names(unseen, (entry.name for entry in articles.classes)),
        weighting=settings.weighting,
        max_words=settings.max_words,
        language=settings.language,
        encoder=None if settings.text_encoder == "none" else settings.text_encoder,
        device=settings.device,
    )


@stage("topics", "topics", TopicSettings, "tfidf.h5 -o topics.h5", tfidf=Input("tfidf"))
def topics(tfidf: TfIdf, settings: TopicSettings) -> Topics:
    """Find the articles' topics, and rank them by significance."""
    from attrtool.text.topics import fit

    return fit(tfidf, settings)


@stage(
    "select-vocab",
    "vocabulary",
    VocabularySettings,
    "tfidf.h5 topics.h5 -o vocab.json",
    tfidf=Input("tfidf"),
    topics=Input("topics"),
    include=Input(help="List of words or phrases that must be attributes.", dash=True),
    exclude=Input(help="List of words or phrases that no attribute may have.", dash=True),
)
def select_vocab(
    tfidf: TfIdf, topics: Topics, settings: VocabularySettings, include: Path | None = None, exclude: Path | None = None
) -> Vocabulary:
    """Choose the phrases and words that will serve as attributes."""
    from attrtool.inputs.wordlists import read_words
    from attrtool.vocabulary.selection import select

    return select(tfidf, topics, settings, *(read_words(path) if path else [] for path in (include, exclude)))


@stage(
    "init-assoc",
    "associations",
    Settings,
    "tfidf.h5 vocab.json -o assoc.h5\n--table table.csv --unseen unseen.txt -o assoc.h5",
    tfidf=Input("tfidf", required=False),
    vocab=Input("vocabulary", dash=True, required=False),
    table=Input(help="Attributes made by people: CSV, a bare matrix or .mat.", dash=True),
    classes=Input(help="Names of a bare matrix's classes.", dash=True),
    attributes=Input(help="Names of a bare matrix's attributes.", dash=True),
    unseen=UNSEEN,
)
def init_assoc(
    tfidf: TfIdf | None,
    vocab: Vocabulary | None,
    settings: Settings,
    table: Path | None = None,
    classes: Path | None = None,
    attributes: Path | None = None,
    unseen: Path | None = None,
) -> Associations:
    """Say which class has which attribute, from articles or a table."""
    if table and not tfidf:
        from attrtool.inputs.tables import read_table

        return read_table(table, classes, attributes, unseen)
    if table or not (tfidf and vocab):
        raise UsageError("give either TFIDF and VOCAB, or --table")
    if classes or attributes or unseen:
        raise UsageError("--classes, --attributes and --unseen go with --table; for articles, give tfidf the split")
    from attrtool.vocabulary.mining import initial_associations

    return initial_associations(tfidf, vocab)
