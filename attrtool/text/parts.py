"""Each attribute's part of a class's views.

Every word of an article counts for one attribute at most: the phrase that it stands in, or else the word itself. A
class's row in a view is the sum of its attributes' parts, so whatever is linear in the row is a sum over attributes.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from attrtool.arrays import Indices
from attrtool.artifacts.associations import Text
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Descriptions
from attrtool.text import tokens, views

_LEFT_OUT, _UNNAMED = -2, -1  # in place of an attribute: a word that doesn't count, and one that counts for none


def restricted(text: Text, descriptions: Descriptions) -> Descriptions:
    """Return descriptions of all words with only the parts that belong to the attributes of `text`."""
    words = {}
    for view, rows, entries, attributes in _entries(text, descriptions):
        whole = descriptions.words[view].csr()
        total, counted = (
            views.tally(rows, entries.columns, amounts, *whole.shape)[:, : whole.shape[1]]
            for amounts in (entries.amounts, entries.amounts * (attributes != _LEFT_OUT))
        )
        counted.data /= total.data
        kept = whole.multiply(counted).astype(np.float32)
        kept.eliminate_zeros()
        words[view] = Sparse.of(kept)
    return replace(descriptions, words=words)


def of_class(text: Text, row: int) -> dict[str, Any]:
    """Return a class's row in each view of words, split among the attributes: sparse, of (attributes, columns)."""
    own, parts = text.descriptions.of_class(row), {}
    for view, _, entries, attributes in _entries(text, own):
        values = own.words[view].dense()[0]
        counted = (attributes != _LEFT_OUT) & (entries.columns < len(values))
        columns, amounts, attributes = entries.columns[counted], entries.amounts[counted], attributes[counted]
        shares = amounts / np.bincount(columns, amounts)[columns]
        named = attributes >= 0
        parts[view] = views.tally(
            attributes[named], columns[named], (shares * values[columns])[named], len(text.attribute_terms), len(values)
        )
    return parts


def _entries(text: Text, descriptions: Descriptions) -> Iterator[tuple[str, Indices, views.Entries, Indices]]:
    """Yield each view with its entries, and the class and the attribute that each entry counts for."""
    read = tokens.read(text.reader, descriptions.texts)
    terms = views.term_numbers(read, text.reader)
    of_term = np.full(len(text.reader.terms) + len(read.stems), _UNNAMED if text.other_words_count else _LEFT_OUT)
    words = np.flatnonzero(text.attribute_terms >= 0)
    of_term[text.attribute_terms[words]] = words
    of_phrase = _phrases_of_tokens(text, descriptions, read)
    of_token = np.where(of_phrase == _UNNAMED, of_term[terms], of_phrase)
    for view, entries in views.entries(text.reader, read, terms).items():
        # In "black wings and tail", the pair of "black" and "tail" belongs to the phrase that has "tail".
        follows = (entries.near > entries.own) & (of_phrase[entries.near] >= 0)
        attributes = of_token[np.where(follows, entries.near, entries.own)]
        attributes[of_token[entries.near] == _LEFT_OUT] = _LEFT_OUT
        yield view, descriptions.owners[read.article[entries.own]], entries, attributes


def _phrases_of_tokens(text: Text, descriptions: Descriptions, read: tokens.Tokens) -> Indices:
    """Return the attribute of the first phrase that each token stands in."""
    found, stem = descriptions.found, tokens.stemmer_of(text.reader)
    attributes = np.full(len(read.article), _UNNAMED)
    # A phrase that an open vocabulary lacks was struck out. One that a closed vocabulary lacks is just its words.
    absent = _LEFT_OUT if text.is_open else _UNNAMED
    for phrase, span in zip(found.phrases, _sentence_spans(descriptions, read), strict=True):
        stems = [read.stems[spelling] for spelling in read.spelling[span].tolist()]
        places = span.start + np.array(tokens.closest(tokens.stems_of(phrase, stem), stems), int)
        attributes[places[attributes[places] == _UNNAMED]] = text.columns.get(phrase, absent)
    return attributes


def _sentence_spans(descriptions: Descriptions, read: tokens.Tokens) -> list[slice]:
    """Return the tokens of the sentence of each phrase that was found."""
    found, words_before = descriptions.found, {}
    sentences = list(zip(found.articles.tolist(), found.spans.tolist(), strict=True))
    previous, counted, words = -1, 0, 0
    for article, place in sorted({(article, place) for article, span in sentences for place in span}):
        counted, words = (counted, words) if article == previous else (0, 0)
        words += len(tokens.words_of(descriptions.texts[article][counted:place]))
        words_before[article, place], previous, counted = words, article, place
    wanted = [(article << 32) + words_before[article, place] for article, span in sentences for place in span]
    ends = np.searchsorted((read.article.astype(np.int64) << 32) + read.position, np.array(wanted, np.int64))
    return [slice(start, end) for start, end in ends.reshape(-1, 2).tolist()]
