"""Fitting the way that articles are read on the seen classes, and reading any class's articles that way."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from attrtool import hub, names, progress
from attrtool.arrays import Indices, Vector
from attrtool.artifacts.articles import Articles, ClassArticles
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Descriptions, FoundPhrases, Reader, TfIdf
from attrtool.errors import AttrtoolError
from attrtool.text import english, tokens, views
from attrtool.text.phrases import looks_of
from attrtool.text.tokens import Tokens

log = logging.getLogger(__name__)

_TOPIC_WORDS = 500
_SHORT_ARTICLE = 10


def fit(
    articles: Articles,
    unseen: Sequence[str] = (),
    *,
    weighting: str = "fading",
    max_words: int = 0,
    language: str = "english",
    encoder: str | None = hub.TEXT_ENCODER,
    device: str = "auto",
) -> TfIdf:
    """Describe every class. The terms and their idf come from the classes that are not `unseen`."""
    entries = sorted(articles.classes, key=lambda entry: (names.key(entry.name), entry.name))
    classes = [entry.name for entry in entries]
    known = classes + articles.missing
    listed = names.require(unseen, known, "--unseen")
    is_unseen = np.isin(np.arange(len(classes)), listed)
    if weighting == "paper" and (~is_unseen).sum() < 2:
        raise AttrtoolError(f"{(~is_unseen).sum()} classes with an article are seen, and at least 2 must be")

    language = tokens.language_named(language)
    reader = Reader(
        language=language,
        stop_words=tokens.stop_words(language, weighting),
        max_words=max_words,
        weighting=weighting,
        terms=[],
        words=[],
        idf={},
        pairs=np.empty(0, np.int64),
        stemmer="nltk" if weighting == "paper" else "pystemmer",
        encoder=encoder,
        reads_phrases=weighting != "paper",
    )
    if encoder:
        from attrtool.encoders.sentences import revision_of

        reader.encoder_revision = revision_of(encoder)
    read = tokens.read(reader, _texts(entries))
    seen_articles = ~is_unseen[_owners(entries)]
    seen = seen_articles[read.article]
    reader.terms, reader.words = _dictionary(read, read.spelling[seen])
    if not reader.terms and not reader.reads_phrases:
        raise AttrtoolError("the seen classes' articles hold no words but stop words")
    terms = views.term_numbers(read, reader)
    reader.pairs = views.known_pairs(reader, read, terms, seen_articles)
    counts = _counts(reader, read, terms)
    for view, found in counts.items():
        reader.idf[view] = views.inverse_frequencies(found[seen_articles, : _width(reader, view)], weighting)

    def share(marked: Any, among: Any) -> Vector:
        part, whole = (np.bincount(terms[seen & mask], minlength=len(reader.terms)) for mask in (marked & among, among))
        return (part / np.maximum(whole, 1)).astype(np.float32)

    early = np.where(read.position < (max_words or _TOPIC_WORDS), terms, -1)
    occurrences = views.tally(read.article, early, np.ones(len(terms), np.int32), read.articles, len(reader.terms))
    return TfIdf(
        classes=classes,
        unseen=is_unseen,
        withheld=sorted(known[position] for position in listed if position >= len(classes)),
        reader=reader,
        descriptions=_descriptions(reader, entries, read, counts, device),
        counts=Sparse.of(occurrences[seen_articles, : len(reader.terms)]),
        capitalised=share(read.capitalised, read.mid_sentence),
        nominal=share(read.nominal, True),
    )


def describe(reader: Reader, entries: Sequence[ClassArticles], device: str = "auto") -> Descriptions:
    """Read more classes, just as `fit` reads the unseen ones."""
    read = tokens.read(reader, _texts(entries))
    return _descriptions(reader, entries, read, _counts(reader, read, views.term_numbers(read, reader)), device)


def _owners(entries: Sequence[ClassArticles]) -> Indices:
    return np.repeat(np.arange(len(entries)), [len(entry.articles) for entry in entries])


def _texts(entries: Sequence[ClassArticles]) -> list[str]:
    return [article.text.replace("\0", " ") for entry in entries for article in entry.articles]


def _dictionary(read: Tokens, spellings: Indices) -> tuple[list[str], list[str]]:
    """Return the sorted stems of these tokens, and the commonest spelling of each."""
    uses: defaultdict[tuple[str, str], int] = defaultdict(int)
    for spelling, count in enumerate(np.bincount(spellings).tolist()):
        if count:
            uses[read.stems[spelling], read.spellings[spelling]] += count
    commonest: dict[str, str] = {}
    for term, _, _, word in sorted((term, -count, len(word), word) for (term, word), count in uses.items()):
        commonest.setdefault(term, word)
    return list(commonest), list(commonest.values())


def _width(reader: Reader, view: str) -> int:
    return {"main": len(reader.terms), "looks": len(english.LOOKS), "pairs": len(reader.pairs)}[view]


def _counts(reader: Reader, read: Tokens, terms: Indices) -> dict[str, Any]:
    """Return each view's counts by article: the reader's columns, then any that it doesn't know."""
    return {
        view: views.tally(read.article[found.own], found.columns, found.amounts, read.articles, _width(reader, view))
        for view, found in views.entries(reader, read, terms).items()
    }


def _descriptions(
    reader: Reader, entries: Sequence[ClassArticles], read: Tokens, counts: dict[str, Any], device: str
) -> Descriptions:
    owners, texts = _owners(entries), _texts(entries)
    lengths = np.bincount(read.article, minlength=read.articles)
    _warn_of_weak_articles(entries, np.bincount(owners, lengths))
    average = views.tally(owners, np.arange(len(owners)), 1 / np.bincount(owners)[owners], len(entries), len(owners))
    words = {}
    for view, found in counts.items():
        # Unknown words count towards a row's length as the rarest known ones do. Otherwise an unseen class would
        # seem nearer to the seen ones than they are to each other.
        known = reader.idf[view]
        idf = sparse.diags_array(np.pad(known, (0, found.shape[1] - len(known)), constant_values=known.max(initial=0)))
        if reader.weighting == "paper":
            weights = average @ sparse.diags_array(1 / np.maximum(lengths, 1)) @ found @ idf
        else:
            weights = views.unit_rows(average @ views.unit_rows(found.log1p() @ idf))
        weights.eliminate_zeros()
        words[view] = Sparse.of(weights.tocsr()[:, : len(known)].astype(np.float32))
    embeddings = {}
    if reader.encoder:
        from attrtool.text.embeddings import embed_classes

        embeddings = embed_classes(reader.encoder, entries, device, reader.encoder_revision)
    articles = [article for entry in entries for article in entry.articles]
    readable = [entry.terms[0] if entry.terms else names.readable(entry.name) for entry in entries]
    # Only a bare name keeps the mark: with a gloss, there is something to read.
    matches = ["name" * entry.is_bare for entry in entries for _ in entry.articles]
    described = [(i, readable[row]) for i, row in enumerate(owners.tolist()) if reader.reads_phrases and not matches[i]]
    phrases = [
        (article, phrase.text, phrase.sentence)
        for article, name in progress.track(described, "phrases", len(described), "article")
        for phrase in looks_of(tokens.opening(texts[article], reader.max_words), name)
    ]
    return Descriptions(
        texts=texts,
        owners=owners,
        words=words,
        embeddings=embeddings,
        found=FoundPhrases.of(texts, phrases),
        names=readable,
        titles=[article.title for article in articles],
        urls=[article.url for article in articles],
        licences=[article.licence for article in articles],
        matches=matches,
    )


def _warn_of_weak_articles(entries: Sequence[ClassArticles], lengths: Vector) -> None:
    written = [(entry, length) for entry, length in zip(entries, lengths, strict=True) if not entry.is_bare]
    if short := [entry.name for entry, length in written if length < _SHORT_ARTICLE]:
        log.warning("very short articles, which say little of their class: %s", names.listed(short))
    sharing: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for entry in entries:
        sharing[tuple(article.text for article in entry.articles)].append(entry.name)
    if twins := [" = ".join(group) for group in sharing.values() if len(group) > 1]:
        log.warning("classes with the same article, whose words can't tell them apart: %s", names.listed(twins))
