"""What is written of each class, in the pieces that a text tower reads."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from attrtool import names
from attrtool.artifacts.associations import Associations, Text
from attrtool.methods.captions.spelling import spoken_names
from attrtool.text import phrases
from attrtool.text.sentences import Wanted

_MOST_SENTENCES = 5  # of a class


@dataclass(frozen=True)
class ClassText:
    """What is written of one class."""

    name: str  # in lower case
    description: str  # may be empty
    phrases: dict[int, str]  # by attribute
    sentences: dict[str, int]  # verbatim and in reading order, each with its article's number


def class_texts(associations: Associations) -> list[ClassText]:
    """Return what is written of each class. The attributes of a table made by people serve as phrases."""
    text, found = associations.text, []
    articles = dict(zip(text.descriptions.owners[::-1], text.descriptions.texts[::-1], strict=True)) if text else {}
    given = text.descriptions.names if text else [""] * len(associations.classes)
    written = [own or names.readable(name) for own, name in zip(given, associations.classes, strict=True)]
    descriptions = [articles.get(row, "") for row in range(len(written))]
    sentences = _sentences(text, len(written)) if text else [{}] * len(written)
    for row, name in enumerate(spoken_names(written, descriptions)):
        mentioned = (mention.attribute for mention in associations.mentions(row))
        columns = mentioned if text else np.flatnonzero(associations.present[row]).tolist()
        own = {column: as_words(associations.attributes[column]) for column in columns}
        found.append(ClassText(name, descriptions[row], own, sentences[row]))
    return found


def _sentences(text: Text, classes: int) -> list[dict[str, int]]:
    """Return each class's sentences with most phrases. In a note, those with none count too.

    A sentence goes with any phrase or word of it that the user left out of the vocabulary.
    """
    found, articles, excluded = text.descriptions.found, text.descriptions.texts, Wanted(text.reader, text.excluded)
    places = zip(found.phrases, found.articles, found.spans, strict=True)
    quoted = [(articles[article][slice(*span)], phrase in text.columns) for phrase, article, span in places]
    counts, struck = Counter(sentence for sentence, _ in quoted), {sentence for sentence, kept in quoted if not kept}
    offered: list[dict[str, int]] = [{} for _ in range(classes)]
    for number, (owner, article) in enumerate(zip(text.descriptions.owners, articles, strict=True)):
        is_note = phrases.is_note(article)
        for sentence in phrases.sentences_of(article):
            if (is_note or counts[sentence]) and sentence not in struck and not any(excluded.within(sentence)):
                offered[owner].setdefault(sentence, number)
    best = [sorted(own, key=lambda sentence: -counts[sentence])[:_MOST_SENTENCES] for own in offered]
    return [{one: own[one] for one in own if one in some} for own, some in zip(offered, best, strict=True)]


def as_words(attribute: str) -> str:
    """Return an attribute's name as the text tower is to read it."""
    return " ".join(attribute.lower().replace("_", " ").replace("::", " ").split())
