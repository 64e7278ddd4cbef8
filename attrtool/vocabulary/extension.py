"""Adding classes to associations, from articles or by name alone. Nothing that was fitted changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from attrtool.arrays import Array, Indices, padded
from attrtool.artifacts.articles import ClassArticles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Descriptions
from attrtool.errors import AttrtoolError


def _padded(rows: Any, count: int) -> Any:
    return None if rows is None else padded(rows, len(rows) + count)


def with_blank_rows(associations: Associations, classes: Sequence[str]) -> Associations:
    """Return the associations with more classes, which have no attribute and no article."""
    count, text = len(classes), associations.text
    if text:
        old = text.descriptions
        words = {
            view: replace(rows, indptr=np.pad(rows.indptr, (0, count), "edge")) for view, rows in old.words.items()
        }
        embeddings = {view: _padded(rows, count) for view, rows in old.embeddings.items()}
        text = replace(text, descriptions=replace(old, words=words, embeddings=embeddings))
    tables = {
        table: _padded(getattr(associations, table), count) for table in ("weights", "present", "initial", "stated")
    }
    unseen = np.pad(associations.unseen, (0, count), constant_values=True)
    return replace(associations, classes=[*associations.classes, *classes], unseen=unseen, text=text, **tables)


def with_articles(
    associations: Associations, rows: Indices, entries: Sequence[ClassArticles], device: str
) -> Associations:
    """Return the associations in which the classes of these rows have other articles."""
    from attrtool.text.tfidf import describe

    if not associations.text:
        raise AttrtoolError("this model's attributes came from a table, so it can't read articles; extend the table")
    return (
        redescribed(associations, rows, describe(associations.text.reader, entries, device))
        if entries
        else associations
    )


def redescribed(associations: Associations, rows: Indices, fresh: Descriptions) -> Associations:
    """Return the associations in which the classes of these rows have other descriptions."""
    from attrtool.vocabulary.mining import mentions

    copy = with_blank_rows(associations, [])
    assert copy.text
    copy.text.descriptions = _overwritten(copy.text.descriptions, fresh, rows)
    weights = mentions(fresh, copy.text.attribute_terms, [copy.classes[row] for row in rows])
    for table in (copy.weights, copy.present, copy.initial, copy.stated):
        if table is not None:
            table[rows] = weights  # as a mask, any weight is a yes
    return copy


def _overwritten(old: Descriptions, fresh: Descriptions, rows: Indices) -> Descriptions:
    from scipy.sparse import vstack

    count = old.words["main"].height
    source = np.arange(count)
    source[rows] = count + np.arange(len(rows))
    kept: Array = ~np.isin(old.owners, rows)
    return Descriptions(
        texts=[text for text, keep in zip(old.texts, kept, strict=True) if keep] + fresh.texts,
        owners=np.concatenate([old.owners[kept], rows[fresh.owners]]),
        words={
            view: Sparse.of(vstack([old.words[view].csr(), fresh.words[view].csr()], "csr")[source])
            for view in old.words
        },
        embeddings={view: np.vstack([old.embeddings[view], fresh.embeddings[view]])[source] for view in old.embeddings},
    )
