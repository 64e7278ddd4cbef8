"""Fitting the way that articles are read on the seen classes, and reading any class's articles that way."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from attrtool import hub, names
from attrtool.arrays import Indices, Mask, Vector
from attrtool.artifacts.articles import Articles, ClassArticles
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Descriptions, Reader, TfIdf
from attrtool.errors import AttrtoolError
from attrtool.text import english, tokens, views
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
    if (~is_unseen).sum() < 2:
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
        encoder=encoder,
    )
    read = _tokenize(reader, entries)
    seen_articles = ~is_unseen[_owners(entries)]
    seen = seen_articles[read.article]
    reader.terms, reader.words = _dictionary(read, read.spelling[seen])
    terms = views.term_numbers(read, reader.terms)
    counts = _counts(reader, read, terms, learn_from=seen_articles)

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
    read = _tokenize(reader, entries)
    return _descriptions(reader, entries, read, _counts(reader, read, views.term_numbers(read, reader.terms)), device)


def _owners(entries: Sequence[ClassArticles]) -> Indices:
    return np.repeat(np.arange(len(entries)), [len(entry.articles) for entry in entries])


def _texts(entries: Sequence[ClassArticles]) -> list[str]:
    return [article.text.replace("\0", " ") for entry in entries for article in entry.articles]


def _tokenize(reader: Reader, entries: Sequence[ClassArticles]) -> Tokens:
    stem = tokens.stemmer(reader.language, reader.weighting, reader.stop_words)
    return tokens.tokenize(_texts(entries), stem, reader.max_words)


def _dictionary(read: Tokens, spellings: Indices) -> tuple[list[str], list[str]]:
    """Return the sorted stems of these tokens, and the commonest spelling of each."""
    uses: defaultdict[tuple[str, str], int] = defaultdict(int)
    for spelling, count in enumerate(np.bincount(spellings).tolist()):
        if count:
            uses[read.stems[spelling], read.spellings[spelling]] += count
    if not uses:
        raise AttrtoolError("the seen classes' articles hold no words but stop words")
    commonest: dict[str, str] = {}
    for term, _, _, word in sorted((term, -count, len(word), word) for (term, word), count in uses.items()):
        commonest.setdefault(term, word)
    return list(commonest), list(commonest.values())


def _counts(reader: Reader, read: Tokens, terms: Indices, learn_from: Mask | None = None) -> dict[str, Any]:
    """Return each view's counts by article: the reader's columns, then any that it doesn't know.

    Given the articles to `learn_from`, this first sets the reader's pairs and idf.
    """
    amounts = np.ones(len(terms)) if reader.weighting == "paper" else views.fading(read)
    entries = {"main": (read.article, terms, amounts, len(reader.terms))}
    if (reader.language, reader.weighting) == ("english", "fading"):
        looks = views.look_numbers(read, tokens.stemmer(reader.language, reader.weighting))
        own, near, closeness = views.look_pairs(read, looks)
        keys = terms[near] * len(english.LOOKS) + looks[own]
        if learn_from is not None:
            reader.pairs = np.unique(keys[learn_from[read.article[own]]])
        beyond = len(reader.pairs) + np.unique(keys, return_inverse=True)[1]
        columns = np.where(np.isin(keys, reader.pairs), np.searchsorted(reader.pairs, keys), beyond)
        entries["looks"] = read.article, looks, amounts, len(english.LOOKS)
        entries["pairs"] = read.article[own], columns, closeness, len(reader.pairs)
    counts = {}
    for view, (articles, places, values, width) in entries.items():
        counts[view] = views.tally(articles, places, values, read.articles, width)
        if learn_from is not None:
            reader.idf[view] = views.inverse_frequencies(counts[view][learn_from, :width], reader.weighting)
    return counts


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

        embeddings = embed_classes(reader.encoder, entries, device)
    return Descriptions(texts=texts, owners=owners, words=words, embeddings=embeddings)


def _warn_of_weak_articles(entries: Sequence[ClassArticles], lengths: Vector) -> None:
    if short := [entry.name for entry, length in zip(entries, lengths, strict=True) if length < _SHORT_ARTICLE]:
        log.warning("very short articles, which say little of their class: %s", names.listed(short))
    sharing: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for entry in entries:
        sharing[tuple(article.text for article in entry.articles)].append(entry.name)
    if twins := [" = ".join(group) for group in sharing.values() if len(group) > 1]:
        log.warning("classes with the same article, whose words can't tell them apart: %s", names.listed(twins))
