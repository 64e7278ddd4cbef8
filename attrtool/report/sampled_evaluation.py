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
from attrtool.evaluation.test_set import EvaluationSet, class_rows, has_had
from attrtool.methods.pairing import known_by
from attrtool.model import Model
from attrtool.prediction.classifier import Classifier
from attrtool.report.folder import Folder
from attrtool.settings.answers import Choices

log = logging.getLogger(__name__)

MOST_ROWS = 10_000  # of the unseen classes, and again of the seen
_PROBES = 100


@dataclass
class Test:
    """The model's answers for labelled images that are new to it. The report's first screen is about these."""

    classifier: Classifier
    rows: Indices  # of the sample
    guesses: Indices  # (rows,) the model's classes
    figures: dict[str, Any]  # those of `evaluate zero-shot`, but with every confusion


@dataclass(kw_only=True)
class SampledEvaluation:
    """Some rows of features, in memory, and what the model makes of them."""

    path: Path
    data: Features
    files: list[Path]  # each row's photo, if the folder says where they are
    numbers: Indices  # each row's place in the file
    truth: Indices  # its class in the model, or a negative number
    fresh: Mask  # the model was fitted neither on it nor on a copy
    total: int  # rows in the file
    all_unseen: bool  # no image of an unseen class was left out of the sample
    held_out: bool  # some image of a seen class was not fitted on
    scores: Matrix  # (rows, attributes) probabilities
    zero_shot: dict[Path, dict[str, Any]] = field(default_factory=dict)  # by model
    attributes: dict[str, Any] | None = None
    test: Test | None = None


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
    numbers = np.union1d(*(spread(np.flatnonzero(side), rows, rng, MOST_ROWS) for side in (of_unseen, ~of_unseen)))
    data = features.take(numbers)
    data = replace(data, matrices=[replace(part, values=part.values[:]) for part in data.matrices])
    fresh = {model_path: ~has_had(each, data) for model_path, each in folder.models.items()}
    own = fresh[folder.paths["model"]]
    sampled = SampledEvaluation(
        path=path,
        data=data,
        files=folder.files_of(data),
        numbers=numbers,
        truth=rows[numbers],
        fresh=own,
        total=len(rows),
        all_unseen=bool(of_unseen.sum() <= MOST_ROWS),
        held_out=bool(len(_test_set(model, data, own, "seen").truth)),
        scores=np.concatenate(list(model.presences(data, choices.device))),
    )
    for model_path, each in folder.models.items():
        test = _test_set(each, data, fresh[model_path], "unseen")
        try:
            if len(test.truth):
                classifier = Classifier(each, np.flatnonzero(each.unseen), choices)
                sampled.zero_shot[model_path] = recognition.zero_shot(classifier, test)
        except AttrtoolError as error:
            folder.warn(f"{model_path.name} has no accuracy on unseen classes: {error}.")
    if len((test := _test_set(model, data, own, "all")).truth):
        sampled.attributes = attributes.evaluate(model, test, choices)
        sampled.test = _test(sampled, model, choices)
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
            scorable = ~known_by(model.fitted, probes) & (class_rows(model, probes) >= 0)
            suitable.append(((scorable.mean() * count, count), path, features))
    return max(suitable, key=lambda entry: entry[0])[1:] if suitable else None


def spread(rows: Indices, labels: Indices, rng: np.random.Generator, most: int, each: int | None = None) -> Indices:
    """Return at most `most` of the rows, drawn evenly from their classes, and at most `each` of one class."""
    shuffled = rng.permutation(rows)
    order = np.argsort(labels[shuffled], kind="stable")
    grouped, turns = labels[shuffled][order], np.empty(len(rows), int)
    turns[order] = np.arange(len(rows)) - np.searchsorted(grouped, grouped)
    return shuffled[np.argsort(turns, kind="stable")[: min(most, (turns < (each or most)).sum())]]


def _test_set(model: Model, data: Features, fresh: Mask, among: str) -> EvaluationSet:
    rows = class_rows(model, data)
    chosen = np.flatnonzero(np.append(model.among(among), [False, False])[rows] & fresh)
    return EvaluationSet(data.take(chosen), rows[chosen], {})


def _test(sampled: SampledEvaluation, model: Model, choices: Choices) -> Test | None:
    """Name the images that the model was not fitted on: those of unseen classes, among them, where there are any."""
    scorable = np.flatnonzero(sampled.fresh & (sampled.truth >= 0))
    classifier = Classifier(model, "unseen" if model.unseen[sampled.truth[scorable]].any() else "all", choices)
    if not len(rows := scorable[np.isin(sampled.truth[scorable], classifier.candidates)]):
        return None
    images = EvaluationSet(sampled.data.take(rows), sampled.truth[rows], {})
    outcomes = recognition.classify(classifier, images)
    return Test(classifier, rows, outcomes.answers, recognition.figures(classifier, images, outcomes, confusions=None))
