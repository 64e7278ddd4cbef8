"""How well the attributes themselves are predicted, and the classes through them (Al-Halah, table 3 and figure 5)."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from attrtool.arrays import Mask, Matrix, Vector, spans
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.model import Model, ScoreStatistics
from attrtool.attributes import probabilities
from attrtool.errors import AttrtoolError
from attrtool.evaluation import metrics
from attrtool.evaluation.recognition import accuracy
from attrtool.evaluation.scorable import Scorable
from attrtool.prediction.answers import classifier_for
from attrtool.prediction.classifier import Choices

log = logging.getLogger(__name__)

_MOST_IMAGES = 50_000


def joint_model(associations: Associations) -> Model:
    """Return the joint network of optimised associations as a model that `evaluate` can take."""
    if not associations.joint or associations.joint_fitted is None:
        raise AttrtoolError("these associations hold no joint model; make them with optimize-assoc --method joint")
    return Model(
        predictor="network",
        associations=associations,
        described=np.ones(len(associations.classes), bool),
        image_counts=(~associations.unseen).astype(int),
        fitted=associations.joint_fitted,
        backbone=associations.joint_backbone,
        network=associations.joint,
    )


def evaluate(model: Model, test: Scorable, choices: Choices) -> dict[str, Any]:
    """Return accuracy, AP and AUC by attribute, against each image's class's associations, and the classes' figures."""
    data, truth = test.data, test.truth
    if len(truth) > _MOST_IMAGES:
        log.info("ranking a random %d of the %d images", _MOST_IMAGES, len(truth))
        some = np.sort(np.random.default_rng(choices.seed).choice(len(truth), _MOST_IMAGES, replace=False))
        data, truth = data.take(some), truth[some]
    numbers, predicted = probabilities.gather(probabilities.predict(model, data, choices.device))
    truth = truth[numbers]
    present = model.associations.present[truth]
    columns = dict(zip(("ap", "auc"), _ranking_figures(predicted, present), strict=True))
    columns = {"accuracy": 100 * ((predicted > 0.5) == present).mean(axis=0), **columns}

    if model.predictor != "prototype" and not model.statistics:  # a joint model keeps none of its own
        mean, covariance = probabilities.moments([(numbers, predicted)])
        model = replace(model, statistics=ScoreStatistics(mean=mean, covariance=covariance, scale=1.0))
    classes, local = np.unique(truth, return_inverse=True)
    classifier = classifier_for(replace(model, hybrid=None), classes, choices)
    logits = np.concatenate([block for _, _, block in classifier.run(data)])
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
