"""A model's answers for images, as the records that `predict` prints."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.model import Model
from attrtool.errors import AttrtoolError
from attrtool.prediction.by_attributes import AttributeClassifier
from attrtool.prediction.by_neighbours import NeighbourClassifier
from attrtool.prediction.by_prototypes import PrototypeClassifier
from attrtool.prediction.classifier import Choices, Classifier
from attrtool.prediction.intake import Intake

log = logging.getLogger(__name__)

Record = dict[str, Any]


def candidates_among(model: Model, among: str) -> Indices:
    """Return the rows of `all` classes, the `seen` or the `unseen`."""
    rows = np.flatnonzero(model.among(among))
    if not len(rows):
        raise AttrtoolError("the model has no unseen class; add some with --articles, or use --among all")
    return rows


def classifier_for(model: Model, candidates: Indices, choices: Choices | None = None) -> Classifier:
    """Return the model's classifier among these sorted class rows."""
    choices = choices or Choices()
    if model.hybrid and model.shots:
        pictured = np.intersect1d(candidates, model.shots.labels)
        if not len(pictured):
            raise AttrtoolError("this model classifies by its nearest shots, and none of these classes has a shot")
        if len(pictured) < len(candidates):
            log.info(
                "this model classifies by its nearest shots, so only the %d classes with shots compete", len(pictured)
            )
        return NeighbourClassifier(model, pictured, choices)
    if model.predictor == "prototype" or model.evidence:
        return PrototypeClassifier(model, candidates, choices)
    return AttributeClassifier(model, candidates, choices)


def best_columns(logits: Matrix, top: int) -> tuple[Indices, Matrix, Matrix]:
    """Return each row's best columns in order, with their logits and their probabilities. `logits` is used up."""
    rows, top = np.arange(len(logits)), min(top, logits.shape[1])
    columns, values = np.empty((len(logits), top), int), np.empty((len(logits), top), logits.dtype)
    for place in range(top):  # for a few places, argmax again and again beats a partition
        columns[:, place] = best = logits.argmax(axis=1)
        values[:, place] = logits[rows, best]
        logits[rows, best] = -np.inf
    logits -= values[:, :1]
    rest = np.exp(logits.clip(-60, out=logits), out=logits).sum(axis=1, keepdims=True)
    odds = np.exp(values - values[:, :1], dtype=float)
    return columns, values, odds / (odds.sum(axis=1, keepdims=True) + rest)


def answer(classifier: Classifier, intake: Intake, top: int = 5, reasons: int | None = None) -> Iterator[list[Record]]:
    """Yield a record an image, in input order and a block at a time. `reasons` asks for explanations."""
    classes = np.array(classifier.model.classes, dtype=object)[classifier.candidates]
    done = 0
    for numbers, rows, logits in classifier.run(intake.data) if len(intake.places) else ():
        columns, values, chances = best_columns(logits, top)
        places = intake.places[numbers].tolist()
        records = []
        for image, (place, names, scores) in enumerate(
            zip(places, classes[columns].tolist(), chances.tolist(), strict=True)
        ):
            ranked = [{"name": name, "score": score} for name, score in zip(names, scores, strict=True)]
            if reasons is not None:
                why = classifier.explain(rows[image], columns[image], values[image], reasons)
                for entry, logit, keys in zip(ranked, values[image].tolist(), why, strict=True):
                    entry.update(logit=logit, **keys)
            records.extend(intake.failures(done, place))
            records.append({"image": intake.names[place], "classes": ranked})
            done = place + 1
        yield records
    yield intake.failures(done, len(intake.names))
