"""Adding classes to a trained model, from articles or by name alone. Nothing that was fitted changes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Array, Indices
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.model import Model
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import Descriptions
from attrtool.errors import AttrtoolError


def _padded(rows: Any, count: int) -> Any:
    return None if rows is None else np.concatenate([rows, np.zeros((count, *rows.shape[1:]), rows.dtype)])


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


def with_classes(model: Model, classes: Sequence[str]) -> tuple[Model, Indices]:
    """Return a copy of the model that has all these classes, and their rows in it. New ones come last, by name."""
    rows = names.positions(classes, model.classes)
    new = sorted(
        (name for name, row in zip(classes, rows, strict=True) if row < 0), key=lambda name: (names.key(name), name)
    )
    prototypes = model.prototypes and replace(model.prototypes, points=_padded(model.prototypes.points, len(new)))
    grown = replace(
        model,
        associations=with_blank_rows(model.associations, new),
        described=_padded(model.described, len(new)),
        image_counts=_padded(model.image_counts, len(new)),
        prototypes=prototypes,
        evidence=model.evidence
        and replace(
            model.evidence, sums=_padded(model.evidence.sums, len(new)), counts=_padded(model.evidence.counts, len(new))
        ),
    )
    return grown, np.array(names.positions(classes, grown.classes), dtype=int)


def with_articles(model: Model, articles: Articles, device: str = "auto") -> Model:
    """Return a copy of the model that knows these articles' classes, as if they had been listed as unseen.

    An unseen class's earlier articles are replaced. A seen class is known by its images, and stays as it is.
    """
    from attrtool.text.tfidf import describe

    if not model.associations.text:
        raise AttrtoolError("this model's attributes came from a table, so it can't read articles; extend the table")
    reader = model.associations.text.reader
    model, rows = with_classes(model, [entry.name for entry in articles.classes])
    entries = [entry for entry, wanted in zip(articles.classes, model.unseen[rows], strict=True) if wanted]
    return redescribed(model, rows[model.unseen[rows]], describe(reader, entries, device)) if entries else model


def redescribed(model: Model, rows: Indices, fresh: Descriptions) -> Model:
    """Return a copy of the model in which these unseen classes have other descriptions."""
    from attrtool.vocabulary.mining import mentions

    model, _ = with_classes(model, [])
    associations = model.associations
    assert associations.text
    associations.text.descriptions = _overwritten(associations.text.descriptions, fresh, rows)
    weights = mentions(fresh, associations.text.attribute_terms, [model.classes[row] for row in rows])
    for table in (associations.weights, associations.present, associations.initial, associations.stated):
        if table is not None:
            table[rows] = weights  # as a mask, any weight is a yes
    model.described[rows] = True
    place(model, rows)
    return model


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


def place(model: Model, rows: Indices) -> None:
    """Set the points of these classes to what their descriptions predict."""
    from attrtool.methods.prototypes import similarity

    if prototypes := model.prototypes:
        views = similarity.views_of(model.associations, model.teaching)
        kernel = similarity.blend(views, prototypes.views, rows, model.teaching)
        prototypes.points[rows] = kernel.astype(float) @ prototypes.dual + prototypes.intercept
