"""Trying the folder's model on a bounded sample of its features."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask, Matrix
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.evaluation import attributes, recognition
from attrtool.evaluation.test_set import EvaluationSet, class_rows
from attrtool.methods.pairing import known_by
from attrtool.model import Model
from attrtool.prediction.answers import Answer, answer
from attrtool.prediction.classifier import Classifier
from attrtool.report.folder import Folder
from attrtool.settings.answers import Choices

log = logging.getLogger(__name__)

MOST_ROWS = 10_000  # of the unseen classes, and again of the seen
_PROBES, _EXAMPLE_POOL = 100, 500
_EXAMPLES, _WRONG_EXAMPLES, _REASONS, _RANKED = 6, 2, 4, 3


@dataclass(kw_only=True)
class SampledEvaluation:
    """Some rows of features, in memory, and what the model makes of them."""

    path: Path
    data: Features
    numbers: Indices  # each row's place in the file
    truth: Indices  # its class in the model, or a negative number
    fresh: Mask  # the model was not fitted on it
    total: int  # rows in the file
    all_unseen: bool  # no image of an unseen class was left out of the sample
    held_out: bool  # some image of a seen class was not fitted on
    scores: Matrix  # (rows, attributes) probabilities
    zero_shot: dict[Path, dict[str, Any]] = field(default_factory=dict)  # by model
    attributes: dict[str, Any] | None = None
    examples: list[dict[str, Any]] = field(default_factory=list)
    rivals: str = ""  # the classes that competed in the examples


def try_model(folder: Folder, choices: Choices) -> SampledEvaluation | None:
    """Return the evaluation, if the folder has a model and features for it."""
    model = folder.model
    if not model or not (chosen := _best_features(folder, model)):
        return None
    path, features = chosen
    rows = class_rows(model, features)
    if unknown := [features.classes[label] for label in np.unique(features.labels[rows == -1])]:
        folder.warn(f"Not scored, since the model lacks them: {names.listed(unknown)} of {path.name}.")
    of_unseen = np.append(model.unseen, [False, False])[rows]
    rng = np.random.default_rng(choices.seed)
    numbers = np.union1d(*(_spread(np.flatnonzero(side), rows, rng) for side in (of_unseen, ~of_unseen)))
    data = features.take(numbers)
    data = replace(data, matrices=[replace(part, values=part.values[:]) for part in data.matrices])
    sampled = SampledEvaluation(
        path=path,
        data=data,
        numbers=numbers,
        truth=rows[numbers],
        fresh=_fresh(model, data),
        total=len(rows),
        all_unseen=bool(of_unseen.sum() <= MOST_ROWS),
        held_out=bool(len(_test_set(model, data, ~model.unseen).truth)),
        scores=np.concatenate(list(model.presences(data, choices.device))),
    )
    for model_path, each in folder.models.items():
        test = _test_set(each, data, each.unseen)
        try:
            if len(test.truth):
                classifier = Classifier(each, np.flatnonzero(each.unseen), choices)
                sampled.zero_shot[model_path] = recognition.zero_shot(classifier, test)
        except AttrtoolError as error:
            folder.warn(f"{model_path.name} has no accuracy on unseen classes: {error}.")
    if len((test := _test_set(model, data, model.unseen | True)).truth):
        sampled.attributes = attributes.evaluate(model, test, choices)
        _add_examples(sampled, model, choices)
    return sampled


def _best_features(folder: Folder, model: Model) -> tuple[Path, Features] | None:
    """Return the features that seem to have the most images which the model was not fitted on."""
    suitable = []
    for path in folder.features:
        try:
            features = model.encoders.select(Features.load(path))
        except AttrtoolError as error:
            if folder.features_given:
                raise
            log.info("not used: %s", error)
            continue
        if (count := len(features.labels)) and (folder.features_given or not (features.columns or features.shard)):
            probes = features.take(np.unique(np.linspace(0, count - 1, _PROBES).astype(int)))
            scorable = _fresh(model, probes) & (class_rows(model, probes) >= 0)
            suitable.append(((scorable.mean() * count, count), path, features))
    return max(suitable, key=lambda entry: entry[0])[1:] if suitable else None


def _spread(rows: Indices, labels: Indices, rng: np.random.Generator) -> Indices:
    """Return at most MOST_ROWS of the rows, drawn evenly from their classes."""
    shuffled = rng.permutation(rows)
    order = np.argsort(labels[shuffled], kind="stable")
    grouped, turns = labels[shuffled][order], np.empty(len(rows), int)
    turns[order] = np.arange(len(rows)) - np.searchsorted(grouped, grouped)
    return shuffled[np.argsort(turns, kind="stable")[:MOST_ROWS]]


def _fresh(model: Model, data: Features) -> Mask:
    return ~known_by(model.fitted, data)


def _test_set(model: Model, data: Features, wanted: Mask) -> EvaluationSet:
    rows = class_rows(model, data)
    chosen = np.flatnonzero(np.append(wanted, [False, False])[rows] & _fresh(model, data))
    return EvaluationSet(data.take(chosen), rows[chosen], {})


def _add_examples(sampled: SampledEvaluation, model: Model, choices: Choices) -> None:
    """Explain a few right and a few wrong answers, each for another class: an unseen one where there are any."""
    scorable = np.flatnonzero(sampled.fresh & (sampled.truth >= 0))
    among = model.unseen if model.unseen[sampled.truth[scorable]].any() else model.unseen | True
    if model.scorers[0].kind == "hybrid":
        among = np.isin(np.arange(len(among)), model.shots.labels)
    pool = np.random.default_rng(choices.seed).permutation(scorable[among[sampled.truth[scorable]]])[:_EXAMPLE_POOL]
    if not len(pool):
        return
    classifier = Classifier(model, np.flatnonzero(among), choices)
    right: dict[int, int] = {}
    wrong: dict[int, int] = {}
    for row, record in zip(pool.tolist(), _answers(classifier, sampled.data.take(pool), None), strict=True):
        truth = int(sampled.truth[row])
        (right if record["classes"][0]["name"] == model.classes[truth] else wrong).setdefault(truth, row)
    mistakes = list(wrong.values())[: max(_WRONG_EXAMPLES, _EXAMPLES - len(right))]
    rows = list(right.values())[: _EXAMPLES - len(mistakes)]
    for place, row in enumerate(mistakes):
        rows.insert(3 * place + 2, row)  # the last of each three
    records = _answers(classifier, sampled.data.take(np.array(rows)), _REASONS)
    sampled.rivals = f"{among.sum():,} {'unseen ' if model.unseen[among].all() else ''}classes"
    sampled.examples = [
        {
            "row": row,
            "image": sampled.data.images[row] if sampled.data.images else f"row {sampled.numbers[row]}",
            "truth": model.classes[sampled.truth[row]],
            "classes": record["classes"],
        }
        for row, record in zip(rows, records, strict=True)
    ]


def _answers(classifier: Classifier, data: Features, reasons: int | None) -> list[Answer]:
    return list(answer(classifier, data, _RANKED, reasons))
