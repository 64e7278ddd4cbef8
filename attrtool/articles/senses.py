"""Weighing a class's candidates by its other terms, its gloss, and what the other classes are about."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer

from attrtool.arrays import spans
from attrtool.articles import spelling
from attrtool.articles.candidates import Candidate, Case

# All weights are on the scale of Candidate.prior, where a term's own title is worth 1.
_LATER_TERM, _VAGUER_TERM = -0.2, -0.5
_OTHER_TERM = 0.8
_GLOSS, _TELLING_GLOSS = 1.6, 0.15
_GLOSS_WORDS = 4
_THEME, _THEME_BESIDE_EVIDENCE = 0.8, 0.25
_PROPER = -0.6
_FIT_RANGE = (0.1, 1.2)
_UNDECIDED_CLASS = 0.25
_CONTEXT_CLASSES = 1000
_ROUNDS = 3
_STEM_LETTERS = 6
_ROWS_AT_ONCE = 4096

_OPENING_SENTENCE = re.compile(r".{0,400}?(?:[^A-Z]{3}\.(?: |$)|$)")
_PERSON_PLACE_OR_WORK = re.compile(
    r"\b(?:1[5-9]|20)\d\d\b|\b(?:is|was|are|were) (?:an?|the) (?:[\w,-]+ ){0,5}"
    r"(?:film|album|song|band|novel|series|magazine|company|character|city|town|village|surname|team)\b"
)


class Meanings:
    """The leads of all candidates as tf-idf vectors."""

    def __init__(self, cases: Sequence[Case]) -> None:
        self._cases = sorted((case for case in cases if case.candidates), key=lambda case: case.name)
        leads = sorted({candidate.lead for case in self._cases for candidate in case.candidates})
        self._rows = {lead: row for row, lead in enumerate(leads)}
        glosses = [_stems(case.gloss) - _stems(" ".join(case.terms)) for case in self._cases]
        self._has_gloss = [len(gloss) >= _GLOSS_WORDS for gloss in glosses]
        # The last text keeps the vocabulary from being empty.
        vectors = TfidfVectorizer(analyzer=sorted).fit_transform([*map(_stems, leads), *glosses, {""}])
        self._leads, self._glosses = vectors[: len(leads)], vectors[len(leads) : -1]

    def likeness(self, one: Candidate, other: Candidate) -> float:
        """Return the cosine of two leads."""
        return float(self._leads[self._rows[one.lead]].multiply(self._leads[self._rows[other.lead]]).sum())

    def rank(self) -> None:
        """Score every candidate, and sort each class's candidates with the best first."""
        candidates = [candidate for case in self._cases for candidate in case.candidates]
        if not candidates:
            return
        owners = np.repeat(np.arange(len(self._cases)), [len(case.candidates) for case in self._cases])
        vectors = self._leads[[self._rows[candidate.lead] for candidate in candidates]]
        gloss = np.asarray(vectors.multiply(self._glosses[owners]).sum(axis=1)).ravel()
        best_gloss = np.maximum(_largest(gloss, owners), _TELLING_GLOSS)
        for candidate, owner, share in zip(candidates, owners, gloss / best_gloss, strict=True):
            candidate.agreeing_terms = _other_terms(candidate, self._cases[owner])
            candidate.gloss_share = float(share) if share or self._has_gloss[owner] else None
            candidate.proper = _is_proper(candidate.lead)
        scores = own = self._own_evidence(candidates, owners)
        # What the list says of a class itself counts for more than what the other classes suggest.
        told = np.array([one.agreeing_terms or (one.gloss_share or 0) for one in candidates], dtype=float)
        theme = np.where(_largest(told, owners) >= 0.5, _THEME_BESIDE_EVIDENCE, _THEME)
        for _ in range(_ROUNDS):
            fits = _fits(vectors, owners, scores)
            scores = own + theme * np.log(np.minimum(fits + _FIT_RANGE[0], _FIT_RANGE[1] + fits / 10))
        for candidate, score, fit in zip(candidates, scores, fits, strict=True):
            candidate.score, candidate.fit = float(score), float(fit)
        for case in self._cases:
            case.candidates.sort(key=lambda candidate: (-round(candidate.score, 9), candidate.title))

    def _own_evidence(self, candidates: Sequence[Candidate], owners: Any) -> Any:
        # People, places and works are unlikely classes, except in a list that is made of them.
        titled = [candidate.proper for candidate in candidates if candidate.terms]
        if sum(titled) > len(titled) / 5:
            for candidate in candidates:
                candidate.proper = False
        return np.array([_evidence(one, self._cases[owner]) for one, owner in zip(candidates, owners, strict=True)])


def _evidence(candidate: Candidate, case: Case) -> float:
    return (
        candidate.prior
        + _LATER_TERM * (candidate.term != case.terms[0])
        + _VAGUER_TERM * case.is_vaguer(candidate)
        + _OTHER_TERM * candidate.agreeing_terms
        + _GLOSS * (candidate.gloss_share or 0)
        + _PROPER * candidate.proper
    )


def _stems(text: str) -> set[str]:
    words = set(spelling.words(text)) - ENGLISH_STOP_WORDS
    return {spelling.singular(word)[:_STEM_LETTERS] for word in words if len(word) > 2 and word.isalpha()}


def _is_proper(lead: str) -> bool:
    sentence = _OPENING_SENTENCE.match(lead)
    return bool(_PERSON_PLACE_OR_WORK.search(sentence[0] if sentence else lead[:400]))


def _other_terms(candidate: Candidate, case: Case) -> int:
    """Count, up to two, the class's other terms that lead to the page too or that have none and are in its lead."""
    own = spelling.phrase(candidate.term)
    others = {spelling.phrase(term): term for term in case.terms if spelling.phrase(term) not in own}
    text = spelling.phrase(f"{candidate.title} {candidate.lead}") if others else ""
    return min(
        2, sum(term in candidate.terms if case.has_title(term) else phrase in text for phrase, term in others.items())
    )


def _largest(values: Any, owners: Any) -> Any:
    """Return, for each candidate, the largest value among those of its class."""
    return np.maximum.reduceat(values, np.flatnonzero(np.diff(owners, prepend=-1)))[owners]


def _fits(vectors: Any, owners: Any, scores: Any) -> Any:
    """Return how like the nearest other classes each candidate is, where 1 is usual for this list.

    A class stands for the mean of its candidates, weighted by their scores. One that has rivals counts for less, or
    the animal senses of `mouse`, `jaguar` and `crane` would vouch for each other in a list of machines.
    """
    counts = np.bincount(owners)
    if len(counts) < 2:
        return np.ones(len(owners))
    weights = np.exp(3 * (scores - _largest(scores, owners)))
    weights *= (np.where(counts > 1, _UNDECIDED_CLASS, 1) / np.bincount(owners, weights))[owners]
    context = np.unique(np.linspace(0, len(counts) - 1, _CONTEXT_CLASSES).round().astype(int))
    classes = (sparse.csr_array((weights, (owners, np.arange(len(owners))))) @ vectors)[context].T.tocsr()
    neighbours = min(len(context) - 1, 5)
    fits = np.empty(len(owners))
    for rows in spans(len(owners), _ROWS_AT_ONCE):
        cosines = (vectors[rows] @ classes).toarray()
        cosines[owners[rows, None] == context] = 0
        fits[rows] = np.partition(cosines, -neighbours, axis=1)[:, -neighbours:].mean(axis=1)
    usual = np.median(_largest(fits, owners)[np.cumsum(counts) - 1])
    return fits / usual if usual > 0 else np.ones(len(owners))
