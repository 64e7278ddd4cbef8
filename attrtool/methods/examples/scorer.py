"""The scorer that follows the texts' in a model, and adds what the model's photos say."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, spans, unit
from attrtool.artifacts.features import Features
from attrtool.methods.captions.scorer import CaptionScorer
from attrtool.methods.examples import fitting, questions
from attrtool.methods.examples.learned import Learned
from attrtool.methods.prototypes.similarity import View, views_of
from attrtool.model import Model
from attrtool.photos import FrozenEncoders
from attrtool.rows import Rows, blocks
from attrtool.scorers import Scorer, Scoring, Terms
from attrtool.settings.answers import Choices

_NEIGHBOURS_SHOWN = 3


@dataclass(kw_only=True)
class ExampleScorer(Scorer):
    """The evidence of labelled and unlabelled photos (docs/methods.md). Any change to either is a new fit."""

    kind: ClassVar[str] = "examples"
    learns_by: ClassVar[str] = "default"
    most_unlabelled: ClassVar[int | None] = None
    learned: Learned | None = None  # None until the model has a photo

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> Scoring:
        return _Scoring(self.learned or fitting.fit(job_of(model, [])), model, candidates, choices)

    def with_classes(self, model: Model, described: Indices, device: str = "auto") -> Self:
        unchanged = self.learned is None or (len(self.learned.shifts) == len(model.classes) and not len(described))
        return self if unchanged else self.with_examples(model)

    def with_examples(self, model: Model) -> Self:
        return replace(self, learned=fitting.fit(job_of(model, [model.shots.unlabelled])) if model.shots else None)

    def worth_asking(self, model: Model, features: Features, doubt: Vector, eligible: Mask, count: int) -> Indices:
        """Return up to `count` eligible rows of `features`, those whose labels would teach most first.

        `doubt` is the chance that each is named wrongly now.
        """
        learned, rows = self.learned or fitting.fit(job_of(model, [features.values])), []
        for matrix in features.values, model.shots.rows:
            rows += [learned.whitened(_split(model, matrix[block])) for block in blocks(matrix)]
        shots = len(model.shots.labels)
        answered = np.arange(len(doubt) + shots) >= len(doubt)
        doubt, eligible = np.pad(doubt, (0, shots)), np.pad(eligible, (0, shots))
        return questions.worth_asking(np.concatenate(rows), doubt, answered, eligible, count)


class _Texts:
    """What a model's texts say of rows of features."""

    def __init__(self, model: Model) -> None:
        scorer = model.scorer(CaptionScorer)
        self._scoring = scorer.scoring(model, np.arange(len(model.classes)), Choices())
        self._subject = scorer.tower.scale * scorer.captions.subject

    def read(self, rows: Matrix) -> tuple[Matrix, Vector]:
        """Return the logits of all classes, and of the best general word."""
        represented = self._scoring.represent(rows)
        return self._scoring.logits(represented), self._scoring.rival(represented)

    def subject(self, rows: Matrix) -> Vector:
        """Return the logit of the subject alone."""
        logits: Vector = self._scoring.represent(rows) @ self._subject
        return logits


def _split(model: Model, rows: Matrix) -> list[Matrix]:
    assert isinstance(model.encoders, FrozenEncoders)
    return model.encoders.split(rows)


def job_of(model: Model, folders: list[Matrix | Rows]) -> fitting.Job:
    """Gather the model's labelled photos and these unlabelled ones."""
    sources, texts = [source for source in (model.shots.rows, *folders) if len(source)], _Texts(model)
    count, start = sum(map(len, sources)), 0
    assert isinstance(model.encoders, FrozenEncoders)
    job = fitting.Job(
        matrices=[np.empty((count, width), np.float16) for width in model.encoders.widths],
        labels=np.pad(model.shots.labels, (0, count - len(model.shots.labels)), constant_values=fitting.UNLABELLED),
        text=np.empty((count, len(model.classes)), np.float32),
        rival=np.empty(count, np.float32),
        subject=np.empty(count, np.float32),
        views=_views(model),
    )
    for source in sources:
        for block in blocks(source):
            rows = np.asarray(source[block], np.float32)
            place, start = slice(start, start + len(rows)), start + len(rows)
            job.text[place], job.rival[place] = texts.read(rows)
            job.subject[place] = texts.subject(rows)
            for matrix, part in zip(job.matrices, _split(model, rows), strict=True):
                matrix[place] = unit(part)
    return job


def _views(model: Model) -> dict[str, View]:
    """Return the ways in which the classes' descriptions can be alike: by their words, and to the text tower."""
    if not len(teachers := np.unique(model.shots.labels[model.shots.labels >= 0])):
        return {}
    vectors = model.scorer(CaptionScorer).class_vectors()
    return views_of(model.associations, teachers) | {"captions": View(unit(vectors - vectors[teachers].mean(axis=0)))}


class _Scoring(Scoring):
    """A photo is represented by its `examples` terms, its `folder` terms, its `unknown` and its whitened row."""

    def __init__(self, learned: Learned, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        self._texts = _Texts(model)
        self._use(learned)

    def _use(self, learned: Learned) -> None:
        self._learned, self.weight_of_earlier = learned, learned.evidence.text_weight
        self._bias = learned.evidence.bias[self.candidates]

    def adapt(self, batch: Features, log_prior: Vector) -> None:
        folder, theirs = self.model.shots.unlabelled, []
        for block in blocks(folder):  # of the model's own folder, the photos that it takes for a candidate
            rows = np.asarray(folder[block], np.float32)
            logits = self._learned.logits(self._learned.see(_split(self.model, rows)), self._texts.read(rows)[0])
            theirs.append(rows[np.isin(logits.argmax(axis=1), self.candidates)])
        self._use(fitting.fit(job_of(self.model, [*theirs, batch.values]), self.candidates))

    def represent(self, rows: Matrix) -> Matrix:
        learned, parts = self._learned, []
        for span in spans(len(rows), 1024):
            seen = learned.see(_split(self.model, rows[span]))
            terms = (term[:, self.candidates] for term in (learned.evidence.examples(seen.rows), learned.folder(seen)))
            unknown = learned.unknown(seen, *self._texts.read(rows[span]), self.candidates)
            parts.append(np.column_stack([*terms, unknown, seen.rows]).astype(np.float32))
        return np.concatenate(parts)

    def _parts(self, rows: Matrix) -> list[Matrix]:
        count = len(self.candidates)
        return np.split(rows, [count, 2 * count, 2 * count + 1], axis=-1)

    def logits(self, rows: Matrix) -> Matrix:
        examples, folder, *_ = self._parts(rows)
        logits: Matrix = examples + folder + self._bias
        return logits

    def unknown(self, rows: Matrix, logits: Matrix) -> Vector:
        return self._parts(rows)[2][:, 0]

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        examples, folder, _, whitened = self._parts(row)
        parts = {"examples": examples, "folder": folder, "constant": self._bias}
        return [
            Terms(
                other={name: float(values[column]) for name, values in parts.items()},
                neighbours=self._neighbours(whitened, self.candidates[column]),
            )
            for column in columns
        ]

    def _neighbours(self, whitened: Vector, label: int) -> list[dict[str, object]] | None:
        shots = self.model.shots
        if not len(own := np.flatnonzero(shots.labels == label)):
            return None
        distances = np.linalg.norm(self._learned.whitened(_split(self.model, shots.rows[own])) - whitened, axis=1)
        return [
            {"image": shots.images[own[shot]], "distance": float(distances[shot])}
            for shot in np.argsort(distances, kind="stable")[:_NEIGHBOURS_SHOWN]
        ]
