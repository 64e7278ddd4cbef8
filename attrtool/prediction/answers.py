"""A model's answers for images. JSON, the table and the pages are views of them."""

import itertools
from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.inputs.images import Images
from attrtool.model import Model
from attrtool.photos import Photos
from attrtool.prediction.classifier import Classifier
from attrtool.prediction.reasons import Reasons
from attrtool.shots import NONE

UNKNOWN = 0.5  # the least chance of showing none of the classes for that verdict


class Answer(TypedDict, total=False):
    """One image's record (docs/formats.md). An unreadable image has `error` in place of a ranking."""

    image: str | int
    path: str  # as it was given, where `image` is only the name within a folder
    box: list[float]
    unknown: float
    verdict: str
    label: str  # the class that the user gave this very photo
    cluster: int
    looks_like: str
    classes: list[dict[str, Any]]
    picture: str  # the file that shows its regions
    error: str


def path_of(answer: Answer) -> str:
    """Return the path of an answer's photo, as it was given."""
    return answer.get("path", str(answer["image"]))


def verdicts(best_scores: Vector, unknown: Vector, sure_from: Vector) -> list[str]:
    """Return `sure`, `doubtful` or `unknown` for each image, given its best score and the least that is sure."""
    words: list[str] = np.select(
        [unknown >= UNKNOWN, best_scores >= sure_from], ["unknown", "sure"], "doubtful"
    ).tolist()
    return words


def doubts(best_scores: Vector, unknown: Vector) -> Vector:
    """Return the chance that each image's likelier answer, its best class or `unknown`, is wrong."""
    chances: Vector = 1 - np.maximum(unknown, best_scores * (1 - unknown))
    return chances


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
    explain, labels = Reasons(classifier.model), _given_labels(classifier.model, features)
    for block, rows, logits in classifier.run(features) if len(features.labels) else ():
        (unknown, sure_from), clusters = classifier.judge(rows, logits), classifier.scoring.clusters(rows).tolist()
        columns, values, chances = best_columns(logits, top)
        judged = list(zip(unknown.tolist(), verdicts(chances[:, 0], unknown, sure_from), strict=True))
        ranking = zip(features.names[block], classes[columns].tolist(), chances.tolist(), strict=True)
        for place, (image, names, scores) in enumerate(ranking):
            ranked = [{"name": name, "score": score} for name, score in zip(names, scores, strict=True)]
            if reasons is not None:
                terms = classifier.terms(rows[place], columns[place])
                for entry, column, logit, own in zip(
                    ranked, columns[place], values[place].tolist(), terms, strict=True
                ):
                    entry.update(logit=logit, **explain(classifier.candidates[column], own, reasons))
            record = _named(image, features.paths[block.start + place] if features.paths else image)
            record |= _box(features, block.start + place)
            record["unknown"], record["verdict"] = judged[place]
            if label := labels.get(block.start + place):
                record["label"] = label
            if clusters[place]:
                record["cluster"] = clusters[place]
            if record["verdict"] == "unknown" and not label and (word := classifier.scoring.looks_like(rows[place])):
                record["looks_like"] = word
            record["classes"] = ranked
            yield record


def _named(image: str | int, path: str | int) -> Answer:
    return {"image": image} if path == image else {"image": image, "path": str(path)}


def _box(photos: Photos, row: int) -> Answer:
    return {} if photos.boxes is None else {"box": photos.boxes[row].tolist()}


def _given_labels(model: Model, features: Features) -> dict[int, str]:
    """Return the label of each row whose file the model has had as a shot."""
    if features.file_digests is None:
        return {}
    given = dict(zip(model.shots.digests.tolist(), model.shots.labels.tolist(), strict=True))
    rows = np.flatnonzero(np.isin(features.file_digests, model.shots.digests) & (features.file_digests != 0))
    names = [*model.classes, NONE]
    return {row: names[given[int(features.file_digests[row])]] for row in rows.tolist()}


def with_failures(
    answers: Iterator[Answer], photos: Photos, features: Features, after: bool = False
) -> Iterator[Answer]:
    """Return the answers for the `features` of `photos` with an error in the place of each unreadable file.

    Stored features have no place for those. They come `after` the others, or are left out.
    """
    names, causes = (features.skipped.get(key, []) for key in ("images", "causes"))
    skipped = zip(names, features.skipped.get("paths", names), causes, strict=False)
    failures = {name: _named(name, path) | {"error": cause} for name, path, cause in skipped}
    if isinstance(photos, Images):
        return (
            failures[name] | _box(photos, row) if name in failures else next(answers)
            for row, name in enumerate(photos.names)
        )
    return itertools.chain(answers, failures.values()) if after else answers
