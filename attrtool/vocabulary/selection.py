"""Choosing the vocabulary: the candidates, their costs, and the method that picks among them."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Reader, TfIdf
from attrtool.artifacts.topics import Topics
from attrtool.artifacts.vocabulary import Attribute, Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.settings.text import VocabularySettings
from attrtool.text import tokens
from attrtool.text.topics import corpus_digest
from attrtool.vocabulary import objective, readable
from attrtool.vocabulary.greedy import lazy_greedy

log = logging.getLogger(__name__)

GREEDY_METHODS = ("submodular", "no-discrimination", "no-diversity", "no-saliency")


def select(
    tfidf: TfIdf, topics: Topics, settings: VocabularySettings, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Vocabulary:
    """Choose attributes from the seen classes' articles. The words of `include` come first."""
    if topics.corpus != corpus_digest(tfidf):
        raise AttrtoolError("the topics were made from another tfidf; run `attrtool topics` on this one")
    reader = tfidf.reader
    found = terms_of(reader, include)
    if absent := [word for word, term in zip(include, found, strict=True) if term < 0]:
        raise AttrtoolError(f"--include: no seen class's article has {names.listed(absent)}, so nothing can teach it")
    forced, banned = list(dict.fromkeys(found)), set(terms_of(reader, exclude))
    if both := banned.intersection(forced):
        raise AttrtoolError(f"both included and excluded: {names.listed(reader.words[term] for term in both)}")

    numbers = {term: number for number, term in enumerate(topics.terms)}
    columns = np.array([numbers.get(term, -1) for term in reader.terms])
    allowed = (columns >= 0) & (readable.acceptable(tfidf) if settings.readable else True)
    allowed[list(banned - {-1})] = False
    allowed[forced] = True
    candidates = np.flatnonzero(allowed)
    if not len(candidates):
        raise AttrtoolError("no word can serve as an attribute: the seen classes' articles are too short or too few")

    # An included word that the topics don't know is equally unlikely in all of them.
    word_given_topic = topics.word_given_topic.take(columns[candidates], axis=1)
    word_given_topic[:, columns[candidates] < 0] = 1e-12
    costs = np.ones(len(candidates))
    if settings.method in GREEDY_METHODS and settings.method != "no-saliency":
        costs = objective.word_costs(word_given_topic, topics.share, topics.junk, settings.gamma)
        if settings.abstract_cost:
            costs += settings.abstract_cost * readable.abstractness(tfidf)[candidates]

    weights, first = tfidf.seen_weights(candidates), np.searchsorted(candidates, forced).tolist()
    if settings.method in GREEDY_METHODS:
        chosen = _greedy(weights, word_given_topic, topics.share, costs, first, settings)
    else:
        chosen = _baseline(weights, first, settings)
    if not chosen:
        raise AttrtoolError(f"a budget of {settings.budget:g} buys no word; the cheapest costs {costs.min():.2f}")
    spelled = dict(zip(found, include, strict=True))
    using = weights.column_counts()
    return Vocabulary(
        attributes=[
            Attribute(
                name=spelled.get(term, reader.words[term]),
                term=reader.terms[term],
                cost=float(costs[word]),
                gain=gain,
                classes=int(using[word]),
            )
            for word, gain in chosen
            for term in [int(candidates[word])]
        ],
        fitted_on=[name for name, unseen in zip(tfidf.classes, tfidf.unseen, strict=True) if not unseen],
    )


def terms_of(reader: Reader, words: Sequence[str]) -> list[int]:
    """Return the term of each word in any of its forms, or -1."""
    if not words:
        return []
    stem = tokens.stemmer(reader.language, reader.weighting)
    numbers = {term: number for number, term in enumerate(reader.terms)}
    return [numbers.get(" ".join(map(stem, tokens.words_of(word))), -1) for word in words]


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
