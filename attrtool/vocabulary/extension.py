"""Adding classes to associations, from articles or by name alone. Nothing that was fitted changes."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from attrtool.arrays import Array, Indices, padded
from attrtool.artifacts.articles import ClassArticles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import ARTICLE_COLUMNS, Descriptions
from attrtool.errors import AttrtoolError

_TABLES = ("weights", "present", "initial", "stated")


def _tables(associations: Associations) -> dict[str, Any]:
    """Return the tables of (classes, attributes) that there are, by their fields' names."""
    return {name: table for name in _TABLES if (table := getattr(associations, name)) is not None}


def with_blank_rows(associations: Associations, classes: Sequence[str]) -> Associations:
    """Return the associations with more classes, which have no attribute and no article."""
    count, text = len(classes), associations.text
    if text:
        old = text.descriptions
        words = {
            view: replace(rows, indptr=np.pad(rows.indptr, (0, count), "edge")) for view, rows in old.words.items()
        }
        embeddings = {view: padded(rows, len(rows) + count) for view, rows in old.embeddings.items()}
        text = replace(text, descriptions=replace(old, words=words, embeddings=embeddings))
    tables: dict[str, Any] = {name: padded(table, len(table) + count) for name, table in _tables(associations).items()}
    unseen = np.pad(associations.unseen, (0, count), constant_values=True)
    return replace(associations, classes=[*associations.classes, *classes], unseen=unseen, text=text, **tables)


def teachable(associations: Associations) -> Associations:
    """Return just the attributes that a network can learn: the named words, and phrases of two seen classes or more.

    Later classes then bring no phrases of their own.
    """
    text, shared = associations.text, associations.present[~associations.unseen].sum(axis=0) > 1
    kept = associations.named_words | (associations.phrases & shared)
    if not kept.any():
        raise AttrtoolError("the seen classes' articles give no attribute that this predictor can learn")
    if not text or (kept.all() and not text.is_open):
        return associations
    text = replace(
        text,
        attribute_terms=text.attribute_terms[kept],
        phrases=list(compress(text.phrases, kept)),
        background=text.background[kept],
        other_words_count=bool(text.background.any()),
        is_open=False,
    )
    tables = {name: table[:, kept] for name, table in _tables(associations).items()}
    return replace(associations, attributes=list(compress(associations.attributes, kept)), text=text, **tables)


def with_articles(
    associations: Associations, rows: Indices, entries: Sequence[ClassArticles], device: str
) -> Associations:
    """Return the associations in which the classes of these rows have other articles."""
    from attrtool.text.tfidf import describe

    if not associations.text:
        raise AttrtoolError("this model's attributes came from a table, so it can't read articles; extend the table")
    if not entries:
        return associations
    return redescribed(associations, rows, describe(associations.text.reader, entries, device))


def redescribed(associations: Associations, rows: Indices, fresh: Descriptions) -> Associations:
    """Return the associations in which the classes of these rows have other descriptions.

    Phrases that they bring become further attributes, after all the others.
    """
    from attrtool.vocabulary.mining import described

    assert associations.text
    new = described(associations.text, associations.attributes, fresh, [associations.classes[row] for row in rows])
    assert new.text
    text = replace(new.text, descriptions=_overwritten(associations.text.descriptions, new.text.descriptions, rows))
    tables = _tables(associations)
    for name, table in tables.items():
        tables[name] = np.pad(table, [(0, 0), (0, len(new.attributes) - table.shape[1])])
        tables[name][rows] = new.weights  # as a mask, any weight is a yes
    return replace(associations, attributes=new.attributes, text=text, **tables)


def _overwritten(old: Descriptions, fresh: Descriptions, rows: Indices) -> Descriptions:
    from scipy.sparse import vstack

    count = old.words["main"].height
    source = np.arange(count)
    source[rows] = count + np.arange(len(rows))
    kept: Array = ~np.isin(old.owners, rows)
    found = old.found.renumbered(np.where(kept, kept.cumsum() - 1, -1))
    every_name = old.names + fresh.names
    return Descriptions(
        owners=np.concatenate([old.owners[kept], rows[fresh.owners]]),
        words={
            view: Sparse.of(vstack([old.words[view].csr(), fresh.words[view].csr()], "csr")[source])
            for view in old.words
        },
        embeddings={view: np.vstack([old.embeddings[view], fresh.embeddings[view]])[source] for view in old.embeddings},
        found=found.followed_by(fresh.found.renumbered(kept.sum() + np.arange(len(fresh.texts)))),
        names=[every_name[place] for place in source],
        **{name: [*compress(getattr(old, name), kept), *getattr(fresh, name)] for name in ARTICLE_COLUMNS},
    )
