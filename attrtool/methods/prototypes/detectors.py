"""The default predictor's attribute detectors: linear discriminants in closed form, made into probabilities."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, sigmoid
from attrtool.methods import calibration, ridge
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.methods.space import whitened
from attrtool.model import Model
from attrtool.scorers import Detector

if TYPE_CHECKING:  # fitting needs SciPy, whose import would slow every answer
    from attrtool.methods.prototypes.fitting import Training

_MOST_ENTRIES = 200_000


@dataclass(kw_only=True)
class Discriminants(Detector):
    """Attribute logits as a linear function of the prototypes' whitened features."""

    kind: ClassVar[str] = "discriminants"
    predictor: ClassVar[str] = "prototype"
    weights: Matrix  # (width, attributes)
    bias: Vector

    def reader(self, model: Model, device: str) -> Callable[[Matrix], Matrix]:
        space = model.scorer(PrototypeScorer).space
        return lambda rows: sigmoid(whitened(space, rows) @ self.weights + self.bias)


def fit(present: Mask, training: "Training") -> tuple[Discriminants, Matrix]:
    """Return the detectors, and the sample's probabilities from detectors that were fitted without each row's fold."""
    folds = training.folds
    evidence, prior = (np.empty((len(folds.rows), present.shape[1]), np.float32) for _ in range(2))
    for fold, group in enumerate(folds.groups):
        weights, origin, odds = _discriminants(present, training, np.setdiff1d(training.teaching, group))
        rows = folds.fold == fold
        evidence[rows], prior[rows] = (training.sample[rows] - origin) @ weights, odds
    step = 1 + evidence.size // _MOST_ENTRIES
    terms, offset, answers = (part[::step].ravel() for part in (evidence, prior, present[folds.labels]))
    slope = np.float32(max(calibration.logistic_weights(terms[None], answers, offset)[0], 0.1))
    weights, origin, odds = _discriminants(present, training, training.teaching)
    return Discriminants(weights=slope * weights, bias=odds - slope * origin @ weights), sigmoid(
        slope * evidence + prior
    )


def _discriminants(present: Mask, training: "Training", classes: Indices) -> tuple[Matrix, Matrix, Matrix]:
    # An image is its class's mean plus noise, and regression on noisy inputs is ridge regression on the means.
    fitted = ridge.fit(
        training.means[classes], present[classes].astype(np.float32), len(classes) * training.space.noise
    )
    rates = ((present[classes].sum(axis=0) + 0.5) / (len(classes) + 1)).astype(np.float32)
    return fitted.weights / np.sqrt(rates * (1 - rates)), fitted.input_mean, np.log(rates / (1 - rates))
