"""Choosing the vocabulary: the candidates, their costs, and the method that picks among them."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attrtool import limits, names
from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Reader, TfIdf
from attrtool.artifacts.topics import Topics
from attrtool.artifacts.vocabulary import Attribute, Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.settings.text import VocabularySettings
from attrtool.text import tokens
from attrtool.text.sentences import Wanted
from attrtool.text.topics import corpus_digest
from attrtool.vocabulary import objective, phrases, readable
from attrtool.vocabulary.greedy import lazy_greedy

log = logging.getLogger(__name__)

GREEDY_METHODS = ("submodular", "no-discrimination", "no-diversity", "no-saliency")


def select(
    tfidf: TfIdf, topics: Topics, settings: VocabularySettings, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Vocabulary:
    """Choose the attributes: those of `include`, the classes' phrases, and words of the seen classes' articles."""
    if topics.corpus != corpus_digest(tfidf):
        raise AttrtoolError("the topics were made from another tfidf; run `attrtool topics` on this one")
    include = _phrases_or_words(tfidf, include)
    reader, excluded = tfidf.reader, Wanted(tfidf.reader, exclude)
    if both := [wanted for wanted in include if any(excluded.within(wanted))]:
        raise AttrtoolError(f"both included and excluded: {names.listed(both)}")
    terms = dict(zip(include, terms_of(reader, include), strict=True))
    forced = {term: word for word, term in terms.items() if term >= 0}
    named = _named_phrases(tfidf, [phrase for phrase, term in terms.items() if term < 0])
    banned = [term for term in terms_of(reader, _phrases_or_words(tfidf, exclude)) if term >= 0]

    having = phrases.classes_by_phrase(tfidf) if settings.phrases else {}
    having = {
        phrase: rows for phrase, rows in having.items() if phrase not in terms and not any(excluded.within(phrase))
    }
    left = None if settings.count is None else max(settings.count - len(named), len(forced))
    for_words = None if left is None else max(left - min(len(having), (left + 1) // 2), len(forced))
    words = _words(tfidf, topics, settings, forced, banned, for_words)
    if not (words or named or having or reader.reads_phrases):
        raise AttrtoolError("no word can serve as an attribute: the seen classes' articles are too short or too few")

    room = limits.ASSOCIATIONS // len(tfidf.classes) - len(named) - len(words) if left is None else left - len(words)
    wanted = min(round(settings.background * settings.budget), room // 2 if having else room) if left is None else 0
    background = _background(tfidf, topics, settings, [word.term for word in words], banned, wanted)
    # A phrase of one word is that word's attribute.
    for word in words + background:
        having.pop(word.name, None)
    is_open = left is None and settings.phrases and reader.reads_phrases and len(having) <= room - len(background)
    kept = list(having) if is_open else phrases.most_telling(having, tfidf.unseen, max(room - len(background), 0))
    if left is None and len(kept) < len(having):
        log.warning("there is room for %d of the %d phrases of so many classes", len(kept), len(having))
    found = [Attribute(name=text, kind="phrase", term=text, cost=0.0, classes=len(having[text])) for text in kept]
    return Vocabulary(
        attributes=words[: len(forced)] + named + found + words[len(forced) :] + background,
        fitted_on=[name for name, unseen in zip(tfidf.classes, tfidf.unseen, strict=True) if not unseen],
        phrases_of=tfidf.classes if is_open else [],
        open=is_open,
        excluded=list(exclude),
    )


def _phrases_or_words(tfidf: TfIdf, entries: Sequence[str]) -> list[str]:
    """Take an entry of several words as a phrase if an article has them together, and else as so many words."""
    several = [entry for entry in entries if " " in entry and tfidf.reader.reads_phrases]
    wanted = Wanted(tfidf.reader, several)
    found = set(wanted.found_in(tfidf.descriptions.texts).phrases)
    found.update(entry for phrase in tfidf.descriptions.found.phrases for entry in wanted.within(phrase))
    return list(dict.fromkeys(part for entry in entries for part in ([entry] if entry in found else entry.split())))


def _named_phrases(tfidf: TfIdf, wanted: list[str]) -> list[Attribute]:
    """Return what was included and is no word of the seen articles. Some class must have it."""
    if wanted and not tfidf.reader.reads_phrases:
        raise AttrtoolError(f"--include: no seen class's article has {names.listed(wanted)}, so nothing can teach it")
    found = Wanted(tfidf.reader, wanted).found_in(tfidf.descriptions.texts)
    owners = tfidf.descriptions.owners[found.articles].tolist()
    using = Counter(phrase for phrase, _ in set(zip(found.phrases, owners, strict=True)))
    if absent := [phrase for phrase in wanted if not using[phrase]]:
        raise AttrtoolError(f"--include: no class's article has {names.listed(absent)}")
    return [Attribute(name=p, kind="phrase", term=p, cost=0.0, classes=using[p], sought=True) for p in wanted]


def _words(
    tfidf: TfIdf,
    topics: Topics,
    settings: VocabularySettings,
    forced: dict[int, str],
    banned: list[int],
    count: int | None,
) -> list[Attribute]:
    """Return the forced words, and then the best that the budget buys, or so many in all."""
    reader = tfidf.reader
    allowed = np.isin(reader.terms, topics.terms) & (readable.acceptable(tfidf) if settings.readable else True)
    allowed[banned], allowed[list(forced)] = False, True
    candidates = np.flatnonzero(allowed)
    if not len(candidates) or count == 0:
        return []
    settings, word_given_topic = replace(settings, count=count), _in_topics(tfidf, topics, candidates)
    weights, first = tfidf.seen_weights(candidates), np.searchsorted(candidates, list(forced)).tolist()
    costs = _costs(tfidf, topics, settings, candidates)
    if settings.method in GREEDY_METHODS:
        chosen = _greedy(weights, word_given_topic, topics.share, costs, first, settings)
    else:
        chosen = _baseline(weights, first, settings)
    if not chosen and not reader.reads_phrases:
        raise AttrtoolError(f"a budget of {settings.budget:g} buys no word; the cheapest costs {costs.min():.2f}")
    using = weights.column_counts()
    return [
        Attribute(
            name=forced.get(term, reader.words[term]),
            term=reader.terms[term],
            cost=float(costs[word]),
            gain=gain,
            classes=int(using[word]),
            sought=term in forced,
        )
        for word, gain in chosen
        for term in [int(candidates[word])]
    ]


def _background(
    tfidf: TfIdf, topics: Topics, settings: VocabularySettings, chosen: list[str], banned: list[int], count: int
) -> list[Attribute]:
    """Return so many further words: those that weigh most in the seen articles, unless they live in junk topics."""
    reader = tfidf.reader
    rest = np.setdiff1d(np.flatnonzero(~np.isin(reader.terms, chosen)), banned)
    if count <= 0 or not len(rest):
        return []
    weights = tfidf.seen_weights(rest)
    costs = _costs(tfidf, topics, replace(settings, abstract_cost=0.0), rest)
    worth, using = np.bincount(weights.indices, weights.data**2, len(rest)) / costs, weights.column_counts()
    return [
        Attribute(
            name=reader.words[term], kind="background", term=reader.terms[term], cost=0.0, classes=int(using[word])
        )
        for word in np.argsort(-worth, kind="stable")[:count]
        for term in [rest[word]]
    ]


def _in_topics(tfidf: TfIdf, topics: Topics, terms: Indices) -> Matrix:
    """Return p(word | topic) of these terms. One that the topics don't know is equally unlikely in all of them."""
    numbers = {term: number for number, term in enumerate(topics.terms)}
    columns = np.array([numbers.get(tfidf.reader.terms[term], -1) for term in terms])
    unknown = np.full((len(topics.share), 1), 1e-12, np.float32)
    return np.hstack([topics.word_given_topic, unknown]).take(columns, axis=1)


def _costs(tfidf: TfIdf, topics: Topics, settings: VocabularySettings, terms: Indices) -> Vector:
    if settings.method not in GREEDY_METHODS or settings.method == "no-saliency":
        return np.ones(len(terms))
    costs = objective.word_costs(_in_topics(tfidf, topics, terms), topics.share, topics.junk, settings.gamma)
    if settings.abstract_cost:
        costs += settings.abstract_cost * readable.abstractness(tfidf)[terms]
    return costs


def terms_of(reader: Reader, words: Sequence[str]) -> list[int]:
    """Return the term of each word in any of its forms, or -1."""
    if not words:  # spares the import of NLTK
        return []
    stem = tokens.stemmer_of(reader, with_stop_words=True)
    return [reader.term_numbers.get(" ".join(map(stem, tokens.words_of(word))), -1) for word in words]


def sample_partners(classes: int, settings: VocabularySettings) -> Indices | None:
    """Return the classes of the sampled graph, or None where the exact one is wanted or costs little more."""
    if not settings.partners or classes <= 2 * settings.partners:
        return None
    return np.sort(np.random.default_rng(settings.seed).choice(classes, settings.partners, replace=False))


def _greedy(
    weights: Sparse,
    word_given_topic: Matrix,
    share: Vector,
    costs: Vector,
    first: list[int],
    settings: VocabularySettings,
) -> Sequence[tuple[int, float | None]]:
    weights = replace(weights, data=weights.data.astype(float) ** settings.sharpness)

    def run(per_cost: bool) -> list[tuple[int, float]]:
        parts: list[tuple[float, objective.Objective]] = []
        if settings.method != "no-discrimination":
            parts.append((1.0, objective.Discrimination(weights, sample_partners(weights.height, settings))))
        if settings.method != "no-diversity":
            parts.append((settings.diversity, objective.Diversity(word_given_topic, share)))
        budget = np.inf if settings.count else settings.budget
        picks = lazy_greedy(objective.WeightedSum(parts), costs, budget, per_cost=per_cost, first=first)
        return [pick for _, pick in zip(range(settings.count or len(costs)), picks, strict=False)]

    passes = [run(True), run(False)] if settings.both_passes else [run(True)]
    return max(passes, key=lambda picks: sum(gain for _, gain in picks))


def _baseline(weights: Sparse, first: list[int], settings: VocabularySettings) -> Sequence[tuple[int, float | None]]:
    from attrtool.vocabulary.baselines import SELECTORS

    count = min(settings.count or int(settings.budget), weights.columns)
    ranked = SELECTORS[settings.method](weights.csr(), count).tolist()
    return [(word, None) for word in list(dict.fromkeys(first + ranked))[: max(count, len(first))]]
