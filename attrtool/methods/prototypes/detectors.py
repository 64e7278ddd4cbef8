"""The default predictor's attribute detectors, which are linear in the whitened features.

A word or a table's column has a discriminant between the seen classes with it and those without. Most phrases belong
to one class or to no seen one, so a phrase has the direction that the regression predicts for it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, sigmoid
from attrtool.methods import calibration, ridge
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.methods.space import whitened
from attrtool.model import Classes, Model
from attrtool.scorers import Detector

if TYPE_CHECKING:  # fitting needs SciPy, whose import would slow every answer
    from attrtool.methods.prototypes.fitting import Training

_MOST_ENTRIES = 200_000
# A phrase's presence is 0.5 at so many deviations above the training images' mean, and rises about as a Gaussian's.
_HALF_PRESENT, _STEEPNESS = 0.5, 1.7


@dataclass(kw_only=True)
class Discriminants(Detector):
    """Attribute logits as a linear function of the prototypes' whitened features."""

    kind: ClassVar[str] = "discriminants"
    predictor: ClassVar[str] = "prototype"
    weights: Matrix  # (width, attributes)
    bias: Vector

    def reader(self, model: Model, device: str) -> Callable[[Matrix], Matrix]:
        space = model.scorer_of(PrototypeScorer).space
        return lambda rows: sigmoid(whitened(space, rows) @ self.weights + self.bias)

    def with_classes(self, model: Model, device: str) -> Self:
        new = np.arange(len(self.bias), len(model.associations.attributes))
        weights, bias = _of_phrases(model, model.scorer_of(PrototypeScorer), new)
        return replace(self, weights=np.hstack([self.weights, weights]), bias=np.concatenate([self.bias, bias]))


def fit(seen: Classes, scorer: PrototypeScorer, training: "Training") -> tuple[Discriminants, Matrix]:
    """Return the detectors, and the sample's probabilities of the named words by detectors that never saw its fold."""
    associations, folds = seen.associations, training.folds
    present = associations.present[:, associations.named_words]
    evidence, prior = (np.empty((len(folds.rows), present.shape[1]), np.float32) for _ in range(2))
    for fold, group in enumerate(folds.groups):
        weights, origin, odds = _discriminants(present, training, np.setdiff1d(training.teaching, group))
        rows = folds.fold == fold
        evidence[rows], prior[rows] = (training.sample[rows] - origin) @ weights, odds
    step = 1 + evidence.size // _MOST_ENTRIES
    terms, offset, answers = (part[::step].ravel() for part in (evidence, prior, present[folds.labels]))
    slope = np.float32(max(calibration.logistic_weights(terms[None], answers, offset)[0], 0.1) if len(answers) else 1)

    phrases, words = np.flatnonzero(associations.phrases), ~associations.phrases
    found = Discriminants(
        weights=np.empty((scorer.points.shape[1], len(words)), np.float32), bias=np.empty(len(words), np.float32)
    )
    weights, origin, odds = _discriminants(associations.present[:, words], training, training.teaching)
    found.weights[:, words], found.bias[words] = slope * weights, odds - slope * origin @ weights
    found.weights[:, phrases], found.bias[phrases] = _of_phrases(seen, scorer, phrases)
    return found, sigmoid(slope * evidence + prior)


def _of_phrases(model: Classes, scorer: PrototypeScorer, columns: Indices) -> tuple[Matrix, Vector]:
    """Return the weights and the bias of the attributes in these columns, which are phrases."""
    directions, text = np.zeros((len(columns), scorer.points.shape[1]), np.float32), model.associations.text
    if text and len(columns):
        from attrtool.text import views

        for view, rows in views.of_phrases(text.reader, [text.phrases[column] for column in columns]).items():
            directions += (rows @ text.descriptions.words[view].csr()[model.teaching].T) @ scorer.dual
    between = np.mean((scorer.points[model.teaching] @ directions.T) ** 2, axis=0)
    deviations = np.sqrt(between + scorer.space.noise * (directions**2).sum(axis=1))
    bias = np.full(len(columns), -_STEEPNESS * _HALF_PRESENT, np.float32)
    return _STEEPNESS * directions.T / np.maximum(deviations, 1e-6), bias


def _discriminants(present: Mask, training: "Training", classes: Indices) -> tuple[Matrix, Matrix, Matrix]:
    # An image is its class's mean plus noise, and regression on noisy inputs is ridge regression on the means.
    fitted = ridge.fit(
        training.means[classes], present[classes].astype(np.float32), len(classes) * training.space.noise
    )
    rates = ((present[classes].sum(axis=0) + 0.5) / (len(classes) + 1)).astype(np.float32)
    return fitted.weights / np.sqrt(rates * (1 - rates)), fitted.input_mean, np.log(rates / (1 - rates))
