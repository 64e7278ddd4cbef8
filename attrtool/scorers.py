"""What a method provides to a model (docs/architecture.md): encoders, a detector of attributes, and scorers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.settings.answers import Choices
from attrtool.settings.shots import ShotSettings

if TYPE_CHECKING:
    from attrtool.model import Model

_SURE = 0.8  # the least chance of being right for a sure answer, unless a scorer has fitted its own

# Each kind of part, by the name that it is stored under. A module is imported only for a model that needs it.
KINDS = {
    "frozen encoders": "photos.FrozenEncoders",
    "pixel network": "methods.al_halah.detectors.PixelNetwork",
    "pixel detector": "methods.al_halah.detectors.PixelDetector",
    "network": "methods.al_halah.detectors.NetworkDetector",
    "logistic": "methods.sharmanska.logistic.LogisticDetector",
    "phrases": "methods.captions.detector.PhraseDetector",
    "captions": "methods.captions.scorer.CaptionScorer",
    "discriminants": "methods.prototypes.detectors.Discriminants",
    "attributes": "methods.al_halah.scorer.AttributeScorer",
    "prototypes": "methods.prototypes.scorer.PrototypeScorer",
    "hybrid": "methods.sharmanska.scorer.HybridScorer",
}


@dataclass(kw_only=True)
class Part:
    """A part of a model. Its fields are stored, along with its kind."""

    kind: ClassVar[str]

    @staticmethod
    def of_kind(kind: str) -> Any:
        """Return the class that is stored under a name."""
        module, _, name = KINDS[kind].rpartition(".")
        return getattr(import_module(f"attrtool.{module}"), name)

    def details(self) -> dict[str, Any]:
        """Return what `inspect` shows of it."""
        return {}


@dataclass(kw_only=True)
class Detector(Part, ABC):
    """Says how clearly an image shows each attribute."""

    predictor: ClassVar[str]  # as `train-attributes --predictor` names it

    @abstractmethod
    def reader(self, model: "Model", device: str) -> Callable[[Matrix], Matrix]:
        """Return a function from rows of features to probabilities, of (rows, attributes)."""

    def with_classes(self, model: "Model", device: str) -> Self:
        """Return the detector for a model whose new classes may have brought attributes, which come last."""
        return self


@dataclass(kw_only=True)
class Forecast:
    """The zero-shot accuracy to expect among so many classes, in percent, from seen classes that were held out."""

    top1: float
    top5: float
    classes: int
    margin: float  # two standard errors of top1, since some classes are harder than others

    def __str__(self) -> str:
        return f"{self.top1:.0f}% top-1 (give or take {self.margin:.0f}) among {self.classes:,} unseen classes"


@dataclass(kw_only=True)
class Terms:
    """What the logit for one image and one class is the sum of: `contributions` and `other`."""

    attributes: Indices = field(default_factory=lambda: np.empty(0, int))  # columns of the associations, or -1
    contributions: Vector = field(default_factory=lambda: np.empty(0))  # one for each of those
    expected: Mask = field(default_factory=lambda: np.empty(0, bool))  # those that the class should show
    presences: Vector = field(default_factory=lambda: np.empty(0))  # how clearly the image shows each, from 0 to 1
    sentences: dict[int, tuple[str, int]] = field(default_factory=dict)  # by place, each -1's sentence and article
    other: dict[str, float] = field(default_factory=dict)
    neighbours: list[dict[str, Any]] | None = None  # the class's labelled images that are most alike


class Scoring(ABC):
    """A scorer at work on some of a model's classes. Logits have a column a candidate."""

    def __init__(self, model: "Model", candidates: Indices, choices: Choices) -> None:
        self.model, self.candidates, self.choices = model, candidates, choices

    @abstractmethod
    def represent(self, rows: Matrix) -> Matrix:
        """Return rows of features, all encoders side by side, in the form that `logits` and `terms` take."""

    @abstractmethod
    def logits(self, rows: Matrix) -> Matrix:
        """Return a new array of logits, of (rows, candidates)."""

    @abstractmethod
    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        """Return the terms of one image's logit for each of these candidates."""

    def unknown(self, rows: Matrix, logits: Matrix) -> Vector:
        """Return each image's probability of showing none of the candidates, given its logits."""
        return np.zeros(len(rows))

    def sure_from(self, rows: Matrix, unknown: Vector) -> Vector:
        """Return the score that each image's best class needs for the answer to be sure."""
        scores: Vector = _SURE / (1 - unknown + 1e-9)
        return scores

    def clusters(self, rows: Matrix) -> Indices:
        """Return each image's cluster among the model's photos, from 1, or 0 if it has none."""
        return np.zeros(len(rows), int)

    def looks_like(self, row: Vector) -> str | None:
        """Return a general word for what an image seems to show."""
        return None

    def adapt(self, batch: Features, log_prior: Vector) -> None:  # noqa: B027 (not every scorer can)
        """Learn from the unlabelled batch that is about to be scored. `log_prior` will be added to the logits."""


@dataclass(kw_only=True)
class Scorer(Part, ABC):
    """A method's way from rows of features to the classes' logits, with all that it has learned."""

    learns_by: ClassVar[str] = ""  # the method of `augment` that it answers for: "default" or "autoencoder"
    most_unlabelled: ClassVar[int | None] = 8192  # images that it learns from, and that its model therefore keeps
    forecast: Forecast | None = None

    @property
    def is_fitted(self) -> bool:
        """False until `with_examples`, for a scorer that was stored by a release with another method."""
        return True

    @abstractmethod
    def scoring(self, model: "Model", candidates: Indices, choices: Choices) -> Scoring:
        """Return the scorer at work on these sorted classes."""

    def check(self, model: "Model", features: Features) -> None:
        """Refuse imported rows that are plainly unlike those of training."""

    def scorable(self, model: "Model", candidates: Indices) -> Indices:
        """Return those of the candidates that it can score."""
        return candidates

    def with_classes(self, model: "Model", described: Indices, device: str) -> Self:
        """Return the scorer for a model that may have more classes, and has new descriptions for those `described`."""
        return self

    def with_examples(self, model: "Model") -> Self:
        """Return the scorer once it has learned from all of `model.shots`."""
        return self

    def augmented(self, model: "Model", settings: ShotSettings) -> "Model":
        """Return the model once it has learned from its shots by this scorer's method."""
        return model.refitted()

    def names_alone(self, model: "Model") -> "Scorer | None":
        """Return the scorer that knows only the classes' names, if this one reads names."""
        return None

    def worth_asking(self, model: "Model", features: Features, doubt: Vector, eligible: Mask, count: int) -> Indices:
        """Return up to `count` eligible rows of `features`, those whose labels would teach most first.

        `doubt` is the chance that each is named wrongly now.
        """
        order = np.argsort(-doubt, kind="stable")
        return order[eligible[order]][:count]

    def codes(self, model: "Model", features: Features, presences: Matrix) -> tuple[Matrix, Matrix]:
        """Return the semantic and the non-semantic part of what `encode` gives."""
        return presences, presences[:, :0]
