"""A model's answers for images. JSON, the table and the pages are views of them."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Features
from attrtool.inputs.images import Images
from attrtool.photos import Photos
from attrtool.prediction.classifier import Classifier
from attrtool.prediction.reasons import Reasons


class Answer(TypedDict, total=False):
    """One image's record (docs/formats.md). An unreadable image has only `image` and `error`."""

    image: str | int
    box: list[float]
    classes: list[dict[str, Any]]
    error: str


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


def answer(classifier: Classifier, features: Features, top: int = 5, reasons: int | None = None) -> Iterator[Answer]:
    """Yield an answer a row, with its `top` classes. `reasons` asks for explanations that name so many attributes."""
    classes = np.array(classifier.model.classes, dtype=object)[classifier.candidates]
    explain = Reasons(classifier.model)
    for block, rows, logits in classifier.run(features) if len(features.labels) else ():
        columns, values, chances = best_columns(logits, top)
        ranking = zip(features.names[block], classes[columns].tolist(), chances.tolist(), strict=True)
        for place, (image, names, scores) in enumerate(ranking):
            ranked = [{"name": name, "score": score} for name, score in zip(names, scores, strict=True)]
            if reasons is not None:
                terms = classifier.terms([own[place] for own in rows], columns[place])
                for entry, column, logit, own in zip(
                    ranked, columns[place], values[place].tolist(), terms, strict=True
                ):
                    entry.update(logit=logit, **explain(classifier.candidates[column], own, reasons))
            yield {"image": image, **_box(features, block.start + place), "classes": ranked}


def with_failures(answers: Iterator[Answer], photos: Photos, features: Features) -> Iterator[Answer]:
    """Return the answers for the `features` of `photos` with an error in the place of each unreadable file."""
    if not isinstance(photos, Images):
        return answers
    causes = dict(zip(features.skipped.get("images", []), features.skipped.get("causes", []), strict=True))
    return (
        {"image": name, **_box(photos, row), "error": causes[name]} if name in causes else next(answers)
        for row, name in enumerate(photos.names)
    )


def _box(photos: Photos, row: int) -> Answer:
    return {} if photos.boxes is None else {"box": photos.boxes[row].tolist()}
