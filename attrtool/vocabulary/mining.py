"""Associations from articles (Al-Halah, equation 7), for the first classes and for those that come later."""

import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from attrtool import limits, names
from attrtool.arrays import padded
from attrtool.artifacts.associations import Associations, Text
from attrtool.artifacts.tfidf import Descriptions, Reader, TfIdf
from attrtool.artifacts.vocabulary import Attribute, Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.text import parts
from attrtool.text.sentences import Wanted
from attrtool.vocabulary.phrases import classes_by_phrase
from attrtool.vocabulary.selection import terms_of

log = logging.getLogger(__name__)

_PHRASE_WEIGHT = 0.1  # about that of a word that stands out in its article


def initial_associations(tfidf: TfIdf, vocabulary: Vocabulary) -> Associations:
    """Give each class, seen or not, the attributes that its articles mention."""
    fitted_on = [row for row in names.positions(vocabulary.fitted_on, tfidf.classes) if row >= 0]
    if leaked := [tfidf.classes[row] for row in fitted_on if tfidf.unseen[row]]:
        raise AttrtoolError(
            f"the vocabulary was chosen from another tfidf, in which {names.listed(leaked)} were not unseen; "
            "run `attrtool select-vocab` on this one"
        )
    text, attributes = _text_of(tfidf, vocabulary)
    # What the vocabulary was offered and doesn't list was struck out, and stays so for every class.
    offered = set(names.positions(vocabulary.phrases_of, tfidf.classes))
    having = classes_by_phrase(tfidf)
    text.struck_out = [phrase for phrase, rows in having.items() if rows & offered and phrase not in text.columns]
    mined = described(text, attributes, tfidf.descriptions, tfidf.classes)
    if absent := [phrase for phrase in text.sought if not mined.present[:, text.columns[phrase]].any()]:
        raise AttrtoolError(f"no class's article has {names.listed(absent)}; take that out of the vocabulary")
    return replace(mined, unseen=tfidf.unseen, withheld=tfidf.withheld)


def described(text: Text, attributes: list[str], fresh: Descriptions, classes: list[str]) -> Associations:
    """Return the associations of some unseen classes, given their descriptions as `tfidf` makes them.

    The phrases that they bring follow the other attributes.
    """
    new = _brought(text, attributes, fresh.found.phrases) if text.is_open else []
    attributes, terms = attributes + new, np.pad(text.attribute_terms, (0, len(new)), constant_values=-1)
    text = replace(
        text, phrases=text.phrases + new, attribute_terms=terms, background=padded(text.background, len(terms))
    )
    if len(classes) * len(attributes) > limits.ASSOCIATIONS:
        raise AttrtoolError(
            f"{len(classes):,} classes by {len(attributes):,} attributes are past the limit of "
            f"{limits.ASSOCIATIONS:,} associations; choose fewer with select-vocab --count"
        )
    fresh = replace(fresh, found=Wanted(text.reader, text.sought).found_in(fresh.texts).followed_by(fresh.found))
    weights = np.zeros((len(classes), len(attributes)), np.float32)
    for phrase, row in zip(fresh.found.phrases, fresh.owners[fresh.found.articles].tolist(), strict=True):
        if phrase in text.columns:
            weights[row, text.columns[phrase]] = _PHRASE_WEIGHT
    words = np.flatnonzero(text.attribute_terms >= 0)
    stated = fresh.words["main"].take(text.attribute_terms[words])
    weights[stated.rows, words[stated.indices]] = stated.data
    bare = set(fresh.bare().tolist())
    if blank := [classes[row] for row in np.flatnonzero(~weights.any(axis=1)).tolist() if row not in bare]:
        log.warning("classes whose articles have no attribute of the vocabulary: %s", names.listed(blank))
    text.descriptions, unseen = parts.restricted(text, fresh), np.ones(len(classes), bool)
    return Associations(
        classes=classes, attributes=attributes, unseen=unseen, weights=weights, present=weights > 0, text=text
    )


def _brought(text: Text, attributes: list[str], phrases: Iterable[str]) -> list[str]:
    """Return those of the phrases that are no attributes yet, and were neither struck out nor excluded."""
    excluded, taken = Wanted(text.reader, text.excluded), {*text.columns, *text.struck_out, *attributes}
    return [phrase for phrase in dict.fromkeys(phrases) if phrase not in taken and not any(excluded.within(phrase))]


def _text_of(tfidf: TfIdf, vocabulary: Vocabulary) -> tuple[Text, list[str]]:
    """Return the vocabulary's attributes as this tfidf knows them, and their names."""
    reader, numbers = tfidf.reader, tfidf.reader.term_numbers
    attributes = _distinct([_completed(reader, attribute) for attribute in vocabulary.attributes])
    terms = [-1 if attribute.kind == "phrase" else numbers.get(attribute.term, -1) for attribute in attributes]
    # A vocabulary may outlive an edit of the articles, which is no reason to refuse it over its background.
    known = [(a, term) for a, term in zip(attributes, terms, strict=True) if term >= 0 or a.kind != "background"]
    if absent := [attribute.name for attribute, term in known if term < 0 and attribute.kind == "word"]:
        raise AttrtoolError(
            f"the vocabulary has words that no seen article of this tfidf has: {names.listed(absent)}; "
            "run `attrtool select-vocab` on this tfidf"
        )
    if not known and not reader.reads_phrases:
        raise AttrtoolError("the vocabulary must have at least one word")
    phrases = [a.term if a.kind == "phrase" else a.name.lower() for a, _ in known]
    text = Text(
        reader=reader,
        descriptions=tfidf.descriptions,
        attribute_terms=np.array([term for _, term in known], int),
        phrases=phrases,
        background=np.array([attribute.kind == "background" for attribute, _ in known], bool),
        sought=[phrase for phrase, (a, _) in zip(phrases, known, strict=True) if a.sought and reader.reads_phrases],
        other_words_count=False,
        is_open=vocabulary.open,
        excluded=vocabulary.excluded,
    )
    return text, [attribute.name for attribute, _ in known]


def _completed(reader: Reader, attribute: Attribute) -> Attribute:
    """Say what an attribute that was added by hand is: a word of the seen articles, or else a phrase.

    A word that was chosen under another stemmer is found by its name too.
    """
    if attribute.term and (attribute.kind != "word" or attribute.term in reader.term_numbers):
        return attribute
    (term,) = terms_of(reader, [attribute.name])
    if term < 0 and attribute.term:
        return attribute
    if term < 0 and reader.reads_phrases:
        return replace(attribute, kind="phrase", term=attribute.name.lower(), sought=True)
    return replace(attribute, kind="word", term=reader.terms[term] if term >= 0 else "", sought=True)


def _distinct(attributes: list[Attribute]) -> list[Attribute]:
    """Drop each attribute that one of the user's own repeats. Any other repeat is an error."""
    own = {key for attribute in attributes if attribute.sought for key in (attribute.term, attribute.name.lower())}
    kept = [a for a in attributes if a.sought or not own & {a.term, a.name.lower()}]
    first: dict[tuple[str, str], Attribute] = {}
    for attribute in kept:
        for key in (("name", attribute.name), ("phrase" if attribute.kind == "phrase" else "word", attribute.term)):
            if key[1] and first.setdefault(key, attribute) is not attribute:
                raise AttrtoolError(f"the vocabulary has both {first[key].name!r} and {attribute.name!r}; keep one")
    return kept
