"""What the text side reads of a model: its classes' texts, and a sample of its photos."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Matrix, class_sums, unit
from attrtool.artifacts.associations import Associations, Text
from attrtool.methods.captions.captions import ClassText
from attrtool.methods.captions.spelling import spoken_names
from attrtool.methods.captions.tower import Tower
from attrtool.shots import Shots

_MOST_PHOTOS = 1500  # labelled, and as many unlabelled


def class_texts(associations: Associations) -> list[ClassText]:
    """Return what is written of each class. The attributes of a table made by people serve as phrases."""
    text, found = associations.text, []
    articles = dict(zip(text.descriptions.owners[::-1], text.descriptions.texts[::-1], strict=True)) if text else {}
    struck = _with_excluded_phrases(text) if text else set()
    given = text.descriptions.names if text else [""] * len(associations.classes)
    written = [own or names.readable(name) for own, name in zip(given, associations.classes, strict=True)]
    descriptions = [articles.get(row, "") for row in range(len(written))]
    for row, name in enumerate(spoken_names(written, descriptions)):
        mentions = associations.mentions(row)
        if text:
            phrases = {mention.attribute: mention.phrase for mention in mentions}
        else:
            phrases = {
                int(column): associations.attributes[column] for column in associations.present[row].nonzero()[0]
            }
        spoken = {column: as_words(phrase) for column, phrase in phrases.items()}
        sentences = [
            " ".join(mention.sentence.lower().split()) for mention in mentions if mention.sentence not in struck
        ]
        found.append(ClassText(name, descriptions[row], spoken, sentences))
    return found


def _with_excluded_phrases(text: Text) -> set[str]:
    """Return the sentences that have a phrase which is no attribute."""
    found, articles = text.descriptions.found, text.descriptions.texts
    places = zip(found.phrases, found.articles, found.spans, strict=True)
    return {articles[article][slice(*span)] for phrase, article, span in places if phrase not in text.columns}


def as_words(attribute: str) -> str:
    """Return an attribute's name as the text tower is to read it."""
    return " ".join(attribute.lower().replace("_", " ").replace("::", " ").split())


@dataclass(frozen=True)
class Photos:
    """Some of a model's photos, and the mean of each class that has labelled ones."""

    rows: Matrix  # (photos, width) by the captioning encoder, at unit length
    joint: Matrix  # the same photos by all encoders
    labels: Indices  # -1 for an unlabelled one
    classes: Indices  # those with labelled photos
    means: Matrix  # (those classes, width) at unit length

    @classmethod
    def of(cls, shots: Shots, tower: Tower) -> Self:
        """Take the first of the shots. They are in the order of their digests, which is as good as random."""
        labelled = np.flatnonzero(shots.labels >= 0)
        classes, places = np.unique(shots.labels[labelled], return_inverse=True)
        sources = [rows for rows in (shots.rows[labelled[:_MOST_PHOTOS]], shots.unlabelled[:_MOST_PHOTOS]) if len(rows)]
        nothing = np.empty((0, tower.start + tower.width), np.float32)
        features = np.concatenate(sources or [nothing], dtype=np.float32)
        others = np.delete(features, np.s_[tower.start : tower.start + tower.width], axis=1)
        labels = shots.labels[labelled[:_MOST_PHOTOS]]
        return cls(
            rows=tower.photos(features),
            joint=np.hstack([tower.photos(features), unit(others)]),
            labels=np.pad(labels, (0, len(features) - len(labels)), constant_values=-1),
            classes=classes,
            means=unit(
                class_sums(tower.photos(shots.rows[labelled] if len(classes) else nothing), places, len(classes))
            ),
        )
