"""The scorer of names and phrases."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.methods.captions import naming, subjects, wording
from attrtool.methods.captions.captions import LOOKS, Captions, ClassText, Wording, captions_of, phrase_directions
from attrtool.methods.captions.job import Photos, class_texts
from attrtool.methods.captions.presence import Presence, Teachers, presence_of
from attrtool.methods.captions.tower import Embed, Embedder, Tower
from attrtool.model import Classes, Model
from attrtool.scorers import Scorer, Scoring, Terms
from attrtool.settings.answers import Choices

_OPENINGS = 12  # classes whose first words help to tell the subject
_OPENING_CHARACTERS = 240


@dataclass(kw_only=True)
class CaptionScorer(Scorer):
    """The evidence of names and phrases. Any change to the classes is a new fit, on the embeddings that it keeps."""

    kind: ClassVar[str] = "captions"
    tower: Tower
    subject: str
    subject_is_given: bool
    wording: Wording
    captions: Captions
    phrases: list[str]  # of each of the captions' terms
    rivals: Matrix  # (words, width) general words that fit no class
    pictured: Indices  # the classes that have labelled photos
    means: Matrix  # (those classes, width) of those photos

    @classmethod
    def fitted(cls, classes: Classes, photos: Photos, tower: Tower, subject: str, device: str = "auto") -> Self:
        """Return the scorer of these classes. An empty `subject` is worked out."""
        texts, embed = class_texts(classes.associations), Embedder(tower, device)
        fixed = [*subjects.GENERAL_WORDS, *naming.PLACEHOLDERS, *naming.MADE_UP]
        embed([*fixed, *(text.name for text in texts), *([] if subject else _openings(texts))])  # in one call
        taken = subject or _subject(texts, photos, embed)
        captions = captions_of(texts, taken, embed)
        terms = zip(captions.owners, captions.attributes, strict=True)
        return cls(
            tower=tower.keeping(embed),
            subject=taken,
            subject_is_given=bool(subject),
            captions=captions,
            phrases=[texts[row].phrases[column] for row, column in terms],
            **_from_photos(texts, taken, captions, photos, embed),
        )

    def with_classes(self, model: Model, described: Indices, device: str = "auto") -> Self:
        if not len(described) and len(model.classes) == len(self.captions.doubt):
            return self
        subject = self.subject if self.subject_is_given else ""
        return self.fitted(model, Photos.of(model.shots, self.tower), self.tower, subject, device)

    def with_examples(self, model: Model) -> Self:
        texts, photos, embed = class_texts(model.associations), Photos.of(model.shots, self.tower), Embedder(self.tower)
        if self.subject_is_given or self.subject == _subject(texts, photos, embed):
            return replace(self, **_from_photos(texts, self.subject, self.captions, photos, embed))
        return self.fitted(model, photos, self.tower, "")

    def names_alone(self, model: Model) -> Self:
        """Return the scorer as it would be with no descriptions, were it asked for the names in the same way."""
        texts = [replace(text, description="", phrases={}, sentences=[]) for text in class_texts(model.associations)]
        captions = captions_of(texts, self.subject, Embedder(self.tower))
        usual = wording.usual(bool(self.wording.bare))
        return replace(self, captions=captions, phrases=[], wording=usual)

    def class_vectors(self) -> Matrix:
        """Return (classes, width). A logit is the tower's scale times the product of one with a photo."""
        return self._vectors

    @cached_property
    def _vectors(self) -> Matrix:
        return self.captions.vectors(self.wording)

    def presence(self, phrases: Sequence[str], embed: Embed) -> Presence:
        """Return the detectors of any phrases."""
        taught = np.flatnonzero(np.isin(self.captions.owners, self.pictured))
        usual = phrase_directions(self.phrases + LOOKS, self.subject, embed)
        classes, owners = np.unique(self.captions.owners[taught], return_inverse=True)
        means = self.means[np.searchsorted(self.pictured, classes)]
        teachers = Teachers(means, usual[taught], owners)
        return presence_of(phrase_directions(phrases, self.subject, embed), usual, teachers)

    @cached_property
    def term_presence(self) -> Presence:
        """The detector of each term's phrase."""
        return self.presence(self.phrases, Embedder(self.tower))

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> "CaptionScoring":
        return CaptionScoring(self, model, candidates, choices)

    def details(self) -> dict[str, Any]:
        return {"subject": self.subject, "wording": asdict(self.wording)}


def _subject(texts: list[ClassText], photos: Photos, embed: Embed) -> str:
    return subjects.subject_of(embed(_openings(texts)), photos.rows, embed(subjects.GENERAL_WORDS))


def _from_photos(
    texts: list[ClassText], subject: str, captions: Captions, photos: Photos, embed: Embed
) -> dict[str, Any]:
    """Return the fields of a scorer that its photos may change."""
    general, names = embed(subjects.GENERAL_WORDS), embed([text.name for text in texts])
    usual = wording.usual(subject == subjects.ANY_SUBJECT or subjects.names_imply(captions.subject, names, general))
    chosen = wording.chosen(usual, captions, photos.rows, photos.labels, photos.joint)
    rivals = subjects.rivals_of(captions.subject, captions.vectors(chosen), general)
    return {"wording": chosen, "rivals": rivals, "pictured": photos.classes, "means": photos.means}


def _openings(texts: list[ClassText]) -> list[str]:
    """Return the first words of a few classes, chosen whatever the order of the classes."""
    by_name = sorted(texts, key=lambda text: text.name)
    some = by_name[:: -(-len(texts) // _OPENINGS)]
    return [" ".join(text.description[:_OPENING_CHARACTERS].lower().split()) or text.name for text in some]


class CaptionScoring(Scoring):
    """A photo is represented by its captioning encoder's row, at unit length."""

    def __init__(self, scorer: CaptionScorer, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        self._scorer, self._scale = scorer, scorer.tower.scale
        self._vectors = scorer.class_vectors()[candidates]

    def represent(self, rows: Matrix) -> Matrix:
        return self._scorer.tower.photos(rows)

    def logits(self, rows: Matrix) -> Matrix:
        logits: Matrix = self._scale * (rows @ self._vectors.T)
        return logits

    def rival(self, rows: Matrix) -> Vector:
        """Return each photo's best logit among the general words that fit no class."""
        logits: Vector = self._scale * (rows @ self._scorer.rivals.T).max(axis=1, initial=-1)
        return logits

    @cached_property
    def _names(self) -> Matrix:
        """What each candidate's name adds to the bare subject."""
        captions = self._scorer.captions
        added: Matrix = captions.names(self._scorer.wording)[self.candidates] - captions.subject
        return added

    @cached_property
    def _described(self) -> tuple[Matrix, Matrix]:
        return self._scorer.captions.described(self._scorer.wording)

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        captions, names, found = self._scorer.captions, self._scale * (self._names @ row), []
        constant, (of_terms, of_sentences) = self._scale * float(captions.subject @ row), self._described
        for column in columns:
            label = self.candidates[column]
            own = slice(*np.searchsorted(captions.owners, [label, label + 1]))
            contributions = self._scale * (of_terms[own] @ row)
            sentences = self._scale * float(of_sentences[label] @ row)
            whole = {"sentences": sentences} if sentences else {}
            presences = self._scorer.term_presence(row, own)
            found.append(
                Terms(
                    attributes=captions.attributes[own],
                    contributions=contributions,
                    # A phrase that helps but is not clearly seen is named neither for the class nor against it.
                    expected=(presences >= 0.5) | (contributions <= 0),
                    presences=presences,
                    other={"name": float(names[column]), **whole, "constant": constant},
                )
            )
        return found
