"""Tokens as sparse matrices with a row an article: all words, words for looks, and what each look describes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from attrtool.arrays import Indices, Mask, Vector
from attrtool.artifacts.tfidf import Reader
from attrtool.text import english
from attrtool.text.tokens import Tokens, read, stemmer_of

# A word's count halves after about 100 words: articles start with what sets their subject apart.
_FADING_WORDS, _FADING_POWER = 50, 0.6
# "A black crown" is commoner than "the crown is black", so the words after a look count for more.
_REACH = {1: 1.0, 2: 1 / 2, 3: 1 / 3, -1: 1 / 2, -2: 1 / 4}


@dataclass
class Entries:
    """What a view counts: tokens, or pairs of them."""

    own: Indices  # the token
    near: Indices  # the other token of a pair, or the same again
    columns: Indices  # those that the reader doesn't know are numbered on from its own
    amounts: Vector


def entries(reader: Reader, tokens: Tokens, terms: Indices) -> dict[str, Entries]:
    """Return the entries of each of the reader's views, given each token's term."""
    every = np.arange(len(terms))
    amounts = np.ones(len(terms)) if reader.weighting == "paper" else fading(tokens)
    found = {"main": Entries(every, every, terms, amounts)}
    if (reader.language, reader.weighting) == ("english", "fading"):
        looks = look_numbers(tokens, stemmer_of(reader))
        at = np.flatnonzero(looks >= 0)
        own, near, closeness = look_pairs(tokens, looks)
        keys = pair_keys(terms[near], looks[own])
        beyond = len(reader.pairs) + np.unique(keys, return_inverse=True)[1]
        places = np.searchsorted(reader.pairs, keys)
        columns = np.where(np.append(reader.pairs, -1)[places] == keys, places, beyond)
        found |= {"looks": Entries(at, at, looks[at], amounts[at]), "pairs": Entries(own, near, columns, closeness)}
    return found


def pair_keys(terms: Indices, looks: Indices) -> Indices:
    """Return the number by which `Reader.pairs` knows each pair of a term and a look."""
    return np.asarray(terms * len(english.LOOKS) + looks)


def known_pairs(reader: Reader, tokens: Tokens, terms: Indices, articles: Mask) -> Indices:
    """Return the sorted keys of the pairs that these articles have."""
    if (reader.language, reader.weighting) != ("english", "fading"):
        return np.empty(0, np.int64)
    looks = look_numbers(tokens, stemmer_of(reader))
    own, near, _ = look_pairs(tokens, looks)
    return np.unique(pair_keys(terms[near], looks[own])[articles[tokens.article[own]]])


def term_numbers(tokens: Tokens, reader: Reader) -> Indices:
    """Return each token's place among the reader's terms. Other stems are numbered on from their end."""
    numbers = reader.term_numbers.copy()
    return np.array([numbers.setdefault(stem, len(numbers)) for stem in tokens.stems], dtype=np.int64)[tokens.spelling]


def tally(rows: Indices, columns: Indices, amounts: Vector, height: int, width: int) -> Any:
    """Return a CSR matrix of summed amounts, at least `width` wide. A column of -1 is left out."""
    known = columns >= 0
    shape = height, max(width, columns.max(initial=-1) + 1)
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


def lengths(matrix: Any) -> Vector:
    """Return the length of each row of a sparse matrix."""
    found: Vector = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    return found


def of_phrases(reader: Reader, phrases: list[str]) -> dict[str, Any]:
    """Return each phrase as if it were a whole article: a sparse row in each view, of length 1 at most."""
    found, rows = read(reader, phrases), {}
    for view, own in entries(reader, found, term_numbers(found, reader)).items():
        idf = reader.idf[view]
        counts = tally(found.article[own.own], own.columns, np.ones(len(own.columns)), len(phrases), len(idf))
        rows[view] = unit_rows(counts[:, : len(idf)].multiply(idf).tocsr())
    return rows


def unit_rows(matrix: Any) -> Any:
    """Scale each row of a sparse matrix to length 1."""
    return sparse.diags_array(1 / np.maximum(lengths(matrix), 1e-12)) @ matrix
