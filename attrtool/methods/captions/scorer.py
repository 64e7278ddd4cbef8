"""The default model's scorer: what it has read of the classes, and what it has learned from the photos."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, class_sums, unit
from attrtool.artifacts.features import Features
from attrtool.methods.captions import nouns, subjects
from attrtool.methods.captions.job import Reader, job_of
from attrtool.methods.captions.notes import ClassText, class_texts
from attrtool.methods.captions.presence import Presence, Teachers, presence_of
from attrtool.methods.captions.readings import LOOKS, PHRASE, Readings, phrase_directions, readings_of
from attrtool.methods.captions.scoring import CaptionScoring
from attrtool.methods.captions.tower import Embed, Embedder, Tower
from attrtool.methods.kernel import fitting, questions
from attrtool.methods.kernel.fitting import Fit
from attrtool.methods.kernel.signs import Context
from attrtool.methods.kernel.weighing import KINDS
from attrtool.model import Model
from attrtool.scorers import Scorer
from attrtool.settings.answers import Choices
from attrtool.shots import Shots

_OPENINGS = 12  # classes whose first words help to tell the subject
_OPENING_CHARACTERS = 240
_SUBJECT_PHOTOS = 1500  # labelled, and as many unlabelled


@dataclass(kw_only=True)
class CaptionScorer(Scorer):
    """The model of docs/methods.md. A new class or photo is a new fit, on embeddings that it keeps."""

    kind: ClassVar[str] = "captions"
    learns_by: ClassVar[str] = "default"
    most_unlabelled: ClassVar[int | None] = None
    towers: list[Tower]  # the first also gives the subject, the presences and the regions
    subject: str = ""
    subject_is_given: bool = False
    readings: Readings | None = None
    fit: Fit | None = None
    context: Context | None = None
    pictured: Indices = field(default_factory=lambda: np.empty(0, int))  # the classes that have labelled photos
    means: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float32))  # of those, by the first tower

    @property
    def is_fitted(self) -> bool:
        return self.fit is not None

    def fitted(self, model: Model, device: str = "auto") -> Self:
        """Return the scorer once it has read all of the model's texts, and learned from all of its photos."""
        texts, embedders = class_texts(model.associations), [Embedder(tower, device) for tower in self.towers]
        subject = self._subject(texts, model.shots, embedders[0])
        readings = readings_of(texts, subject, embedders)
        nouns.noun_vectors(self.towers[0].backbone, embedders[0])  # so that they are kept, unless they are shipped
        towers = [tower.keeping(embedder) for tower, embedder in zip(self.towers, embedders, strict=True)]
        return replace(self, towers=towers, subject=subject, readings=readings)._learned(model, model.shots)

    def _subject(self, texts: list[ClassText], shots: Shots, embed: Embed) -> str:
        if self.subject_is_given:
            return self.subject
        by_name = sorted(texts, key=lambda text: text.name)[:: -(-len(texts) // _OPENINGS)]
        openings = [" ".join(text.description[:_OPENING_CHARACTERS].lower().split()) or text.name for text in by_name]
        some = shots.of_classes().rows[:_SUBJECT_PHOTOS], shots.unlabelled[:_SUBJECT_PHOTOS]
        photos = np.concatenate([embed([]), *(self.towers[0].photos(rows) for rows in some if len(rows))])
        return subjects.subject_of(embed(openings), photos, embed(subjects.GENERAL_WORDS))

    def _learned(self, model: Model, shots: Shots) -> Self:
        tower, known = self.towers[0], shots.of_classes()
        pictured, local = np.unique(known.labels, return_inverse=True)
        photos = tower.photos(known.rows) if len(local) else np.empty((0, tower.width), np.float32)
        means = unit(class_sums(photos, local, len(pictured)))
        fit = fitting.fit(job := job_of(self.reader(model), model, shots))
        return replace(self, fit=fit, context=Context.of(job, fit), pictured=pictured, means=means)

    def reader(self, model: Model) -> Reader:
        """Return what turns the model's rows of features into the logits of its texts."""
        assert self.readings
        return Reader(model, self.towers, self.subject, self.readings)

    def with_classes(self, model: Model, described: Indices, device: str = "auto") -> Self:
        is_same = not self.fit or (len(model.classes) == len(self.fit.bias) and not len(described))
        return self if is_same else self.fitted(model, device)

    def with_examples(self, model: Model) -> Self:
        texts = [] if self.subject_is_given else class_texts(model.associations)
        is_read = self.readings and self.subject == self._subject(texts, model.shots, Embedder(self.towers[0]))
        return self._learned(model, model.shots) if is_read else self.fitted(model)

    def names_alone(self, model: Model) -> Self:
        """Return the scorer as it would be with no descriptions and no photos."""
        texts = [ClassText(text.name, "", {}, {}) for text in class_texts(model.associations)]
        readings = readings_of(texts, self.subject, [Embedder(tower) for tower in self.towers])
        return replace(self, readings=readings)._learned(model, Shots())

    def presence(self, phrases: Sequence[str], embed: Embed) -> Presence:
        """Return the detectors of any phrases, on the first tower's rows."""
        return self._detectors(phrase_directions(phrases, self.subject, embed), embed)

    @cached_property
    def term_presence(self) -> Presence:
        """The detector of each term's text."""
        assert self.readings
        embed, is_phrase = Embedder(self.towers[0]), self.readings.kinds == PHRASE
        directions = self.readings.directions[:, : self.towers[0].width].copy()
        directions[is_phrase] = phrase_directions(self.readings.phrases, self.subject, embed)
        return self._detectors(directions, embed)

    def _detectors(self, directions: Matrix, embed: Embed) -> Presence:
        assert self.readings
        owners = self.readings.owners[self.readings.kinds == PHRASE]
        usual, taught = (
            phrase_directions(self.readings.phrases + LOOKS, self.subject, embed),
            np.isin(owners, self.pictured),
        )
        classes, local = np.unique(owners[taught], return_inverse=True)
        teachers = Teachers(self.means[np.searchsorted(self.pictured, classes)], usual[np.flatnonzero(taught)], local)
        return presence_of(directions, usual, teachers)

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> CaptionScoring:
        return CaptionScoring(model, candidates, choices, self)

    def worth_asking(self, model: Model, features: Features, doubt: Vector, eligible: Mask, count: int) -> Indices:
        assert self.fit
        reader, fit, shots, points, narrow = self.reader(model), self.fit, model.shots.rows, [], []
        for _, rows in features.blocks():
            seen = fit.evidence(reader.readings, reader.rows(rows))
            points.append(seen.points)
            narrow.append(questions.narrowness(seen.logits))
        answered = fit.space.project(reader.rows(shots.reshape(-1, features.width)))
        # Doubt is much the same over a whole cluster, and margins miss the photos that may show no class.
        doubt = np.sqrt(doubt.clip(0) * np.concatenate(narrow))
        return questions.worth_asking(np.concatenate(points), answered, doubt, eligible, count)

    def details(self) -> dict[str, Any]:
        assert self.fit
        weights = self.fit.weights.mean(axis=1).reshape(len(self.towers), -1).sum(axis=0, dtype=float).round(3)
        return {"subject": self.subject, "readings": dict(zip(KINDS, weights.tolist(), strict=True))}
