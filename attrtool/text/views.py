"""Tokens as sparse matrices with a row an article: all words, words for looks, and what each look describes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from attrtool.arrays import Indices, Vector
from attrtool.text import english
from attrtool.text.tokens import Tokens

# A word's count halves after about 100 words: articles start with what sets their subject apart.
_FADING_WORDS, _FADING_POWER = 50, 0.6
# "A black crown" is commoner than "the crown is black", so the words after a look count for more.
_REACH = {1: 1.0, 2: 1 / 2, 3: 1 / 3, -1: 1 / 2, -2: 1 / 4}


def term_numbers(tokens: Tokens, terms: list[str]) -> Indices:
    """Return each token's place in `terms`. Other stems are numbered on from their end."""
    numbers = {term: number for number, term in enumerate(terms)}
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in tokens.stems], dtype=np.int64)[tokens.spelling]


def tally(rows: Indices, columns: Indices, amounts: Vector, height: int, width: int) -> Any:
    """Return a CSR matrix of summed amounts, at least `width` wide. A column of -1 is left out."""
    known = columns >= 0
    shape = height, max(width, columns.max(initial=0) + 1)
    return sparse.coo_array((amounts[known], (rows[known], columns[known])), shape=shape).tocsr()


def fading(tokens: Tokens) -> Vector:
    """Return how much each token counts, by its place in its article."""
    amounts: Vector = (1 + tokens.position / _FADING_WORDS) ** -_FADING_POWER
    return amounts


def look_numbers(tokens: Tokens, stem: Callable[[str], str]) -> Indices:
    """Return each token's place in `english.LOOKS`, or -1."""
    numbers = {stem(form): number for number, forms in enumerate(english.LOOKS.values()) for form in forms}
    return np.array([numbers.get(stem, -1) for stem in tokens.stems], dtype=np.int64)[tokens.spelling]


def look_pairs(tokens: Tokens, looks: Indices) -> tuple[Indices, Indices, Vector]:
    """Return the tokens that are looks, each with a token near it in its clause, and how much the pair counts."""
    at, amounts = np.flatnonzero(looks >= 0), fading(tokens)
    found = []
    for step, closeness in _REACH.items():
        first = at[(at + step >= 0) & (at + step < len(looks))]
        first = first[tokens.clause[first] == tokens.clause[first + step]]
        found.append((first, first + step, closeness * amounts[first]))
    own, near, weights = map(np.concatenate, zip(*found, strict=True))
    return own, near, weights


def inverse_frequencies(counts: Any, weighting: str) -> Vector:
    """Return each column's idf. One that no article uses gets 0."""
    articles, using = counts.shape[0], np.bincount(counts.indices, minlength=counts.shape[1])
    idf = np.log(articles / np.maximum(using, 1)) if weighting == "paper" else np.log((1 + articles) / (1 + using)) + 1
    return np.where(using > 0, idf, 0)


def unit_rows(matrix: Any) -> Any:
    """Scale each row of a sparse matrix to length 1."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return sparse.diags_array(1 / np.maximum(lengths, 1e-12)) @ matrix
