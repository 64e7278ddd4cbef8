"""Associations from articles (Al-Halah, equation 7), for the first classes and for those that come later."""

import logging

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.associations import Associations, Text
from attrtool.artifacts.tfidf import Descriptions, TfIdf
from attrtool.artifacts.vocabulary import Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.vocabulary.selection import terms_of

log = logging.getLogger(__name__)


def initial_associations(tfidf: TfIdf, vocabulary: Vocabulary) -> Associations:
    """Give each class, seen or not, the attributes that its articles mention."""
    if leaked := [
        tfidf.classes[row]
        for row in names.positions(vocabulary.fitted_on, tfidf.classes)
        if row >= 0 and tfidf.unseen[row]
    ]:
        raise AttrtoolError(
            f"the vocabulary was chosen from another tfidf, in which {names.listed(leaked)} were not unseen; "
            "run `attrtool select-vocab` on this one"
        )
    numbers = {term: number for number, term in enumerate(tfidf.reader.terms)}
    # A word that was added by hand has no term yet.
    terms = np.array(
        [numbers.get(a.term, -1) if a.term else terms_of(tfidf.reader, [a.name])[0] for a in vocabulary.attributes], int
    )
    attributes = [attribute.name for attribute in vocabulary.attributes]
    if absent := [name for name, term in zip(attributes, terms, strict=True) if term < 0]:
        raise AttrtoolError(
            f"the vocabulary has words that no seen article of this tfidf has: {names.listed(absent)}; "
            "run `attrtool select-vocab` on this tfidf"
        )
    if not attributes or len(set(terms)) < len(terms):
        raise AttrtoolError("the vocabulary must have at least one word, and no word in two forms")
    weights = mentions(tfidf.descriptions, terms, tfidf.classes)
    return Associations(
        classes=tfidf.classes,
        attributes=attributes,
        unseen=tfidf.unseen,
        withheld=tfidf.withheld,
        weights=weights,
        present=weights > 0,
        text=Text(reader=tfidf.reader, descriptions=tfidf.descriptions, attribute_terms=terms),
    )


def mentions(descriptions: Descriptions, terms: Indices, classes: list[str]) -> Matrix:
    """Return the tf-idf weights of the attributes' terms, of (classes, attributes)."""
    weights = descriptions.words["main"].take(terms).dense()
    if blank := [classes[row] for row in np.flatnonzero(~weights.any(axis=1))]:
        log.warning("classes whose articles have no word of the vocabulary: %s", names.listed(blank))
    return weights
