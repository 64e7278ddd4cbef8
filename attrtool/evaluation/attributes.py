"""How well the attributes themselves are predicted, and the classes through them (Al-Halah, table 3 and figure 5)."""

import logging
from typing import Any

import numpy as np

from attrtool.arrays import Mask, Matrix, Vector, spans
from attrtool.evaluation import metrics
from attrtool.evaluation.recognition import accuracy
from attrtool.evaluation.test_set import EvaluationSet
from attrtool.methods.sharmanska.scorer import HybridScorer
from attrtool.model import Model
from attrtool.prediction.classifier import Classifier
from attrtool.settings.answers import Choices

log = logging.getLogger(__name__)

_MOST_IMAGES = 50_000


def evaluate(model: Model, test: EvaluationSet, choices: Choices) -> dict[str, Any]:
    """Return accuracy, AP and AUC by attribute, against each image's class's associations, and the classes' figures."""
    data, truth = test.data, test.truth
    if len(truth) > _MOST_IMAGES:
        log.info("ranking a random %d of the %d images", _MOST_IMAGES, len(truth))
        some = np.sort(np.random.default_rng(choices.seed).choice(len(truth), _MOST_IMAGES, replace=False))
        data, truth = data.take(some), truth[some]
    predicted = np.concatenate(list(model.presences(data, choices.device)))
    present = model.associations.present[truth]
    columns = dict(zip(("ap", "auc"), _ranking_figures(predicted, present), strict=True))
    columns = {"accuracy": 100 * ((predicted > 0.5) == present).mean(axis=0), **columns}
    for values in columns.values():
        values[~predicted.any(axis=0)] = np.nan  # the model has no detector of these

    if isinstance(model.scorer, HybridScorer):  # it names classes by their shots, and not through the attributes
        model = model.answering_by(model.standby[0])
    classes, local = np.unique(truth, return_inverse=True)
    logits = Classifier(model, classes, choices).logits(data)
    return {
        "protocol": "attributes",
        **{figure: _mean(values) for figure, values in columns.items()},
        "top1": accuracy(metrics.credit(logits, local, 1), truth),
        "top5": accuracy(metrics.credit(logits, local, 5), truth),
        "class_ap": _mean(_ranking_figures(logits, local[:, None] == np.arange(len(classes)))[0]),
        **test.counts(truth),
        "per_attribute": {
            name: {figure: _mean(values[column : column + 1]) for figure, values in columns.items()}
            for column, name in enumerate(model.associations.attributes)
        },
    }


def _ranking_figures(scores: Matrix, positive: Mask) -> Matrix:
    pieces = spans(scores.shape[1], 1 + 2**21 // len(scores))
    return np.hstack([100 * np.array(metrics.precision_and_area(scores[:, cut], positive[:, cut])) for cut in pieces])


def _mean(values: Vector) -> float | None:
    defined = values[~np.isnan(values)]
    return round(float(defined.mean()), 2) if len(defined) else None
