"""The model artifact: all that is needed to name an image's class, to read a new article, and to learn from shots."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Backbone
from attrtool.artifacts.hdf5_artifact import Hdf5Artifact
from attrtool.artifacts.network import Network


@dataclass(kw_only=True)
class Space:
    """How features are prepared, as learned from the seen classes."""

    histogram: str  # "none"; "sum" makes each row sum to 1; "root" then takes square roots
    mean: Vector
    deviation: Vector
    whitening: Matrix  # (width, width) from centred rows to those whose shrunk within-class covariance is I
    radius: float  # the typical length of a whitened row
    noise: float  # the within-class variance of a whitened feature


@dataclass(kw_only=True)
class Doubt:
    """How far a class's true mean strays from what its text predicts: a variance along some axes, and elsewhere."""

    axes: Matrix  # (axes, width) orthonormal
    along: Vector
    elsewhere: float


@dataclass(kw_only=True)
class Prototypes:
    """The default predictor: a point for each class among the whitened features."""

    points: Matrix  # (classes, width) a seen class's mean; for any other, what its associations predict
    views: dict[str, float]  # the weight of each similarity between classes
    dual: Matrix  # (teaching classes, width) coefficients of the kernel regression
    intercept: Vector
    doubt: Doubt
    seen_link: Vector  # from a point to logits, for a class known by its images (docs/methods.md)
    unseen_link: Vector  # the same for a class known by its text
    same_class: Vector  # slope and intercept from two images' cosine to the log-odds that they share a class


@dataclass(kw_only=True)
class Linear:
    """Attribute logits as a linear function of prepared features."""

    weights: Matrix  # (width, attributes)
    bias: Vector


@dataclass(kw_only=True)
class ScoreStatistics:
    """What standardises equation 9: moments of the attributes' probabilities over the training images."""

    mean: Vector
    covariance: Matrix
    scale: float  # from a standardised score to a logit


@dataclass(kw_only=True)
class Sample:
    """Some training images, with attributes predicted by a model that was fitted without their fold of classes."""

    rows: Matrix  # (images, width) standardised
    labels: Indices
    folds: Indices
    attributes: Matrix  # (images, attributes) probabilities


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
class Shots:
    """The images given to `augment`, in the order of their digests."""

    rows: Matrix  # (shots, width) as they were given
    labels: Indices
    images: list[str]  # each one's file name, or its row's number in the features that it came with
    unlabelled: Matrix  # (images, width)


@dataclass(kw_only=True)
class Evidence:
    """What the default `augment` makes of the shots: each class's sum of whitened photos, and their number."""

    sums: Matrix  # (classes, width)
    counts: Vector  # an unlabelled photo counts for a fraction
    dimensions: int  # of the non-semantic part that `encode` adds to the attributes


@dataclass(kw_only=True)
class Hybrid:
    """Sharmanska's augmentation: the encoder of b, and the shots as [a, b] for the nearest-neighbour rule."""

    encoder: Matrix  # W_B, (dimensions, width)
    codes: Matrix  # (shots, attributes + dimensions)
    semantic: str  # a is the "probabilities", those "thresholded", or "none"
    neighbours: int
    regularisers: dict[str, float]
    vote_scale: float  # from votes to logits


@dataclass(kw_only=True)
class Model(Hdf5Artifact):
    """A recogniser. Its classes are those of `associations`, where one without a description has an empty row."""

    kind: ClassVar[str] = "model"
    predictor: str  # "prototype", "logistic" or "network"
    associations: Associations
    described: Mask  # (classes,) those with an article or a row of a table
    image_counts: Indices  # (classes,) training images, shots aside; a class without any is unseen
    fitted: Indices  # sorted digests of the rows and the files that were fitted on
    backbone: Backbone | None = None
    space: Space | None = None  # a network on pixels has no space, prototypes, sample or forecast
    prototypes: Prototypes | None = None
    detectors: Linear | None = None  # on whitened features for "prototype", on standardised ones for "logistic"
    network: Network | None = None
    statistics: ScoreStatistics | None = None
    sample: Sample | None = None
    forecast: Forecast | None = None
    shots: Shots | None = None
    evidence: Evidence | None = None  # with shots, either this or `hybrid`
    hybrid: Hybrid | None = None

    @property
    def classes(self) -> list[str]:
        return self.associations.classes

    @property
    def unseen(self) -> Mask:
        unseen: Mask = self.image_counts == 0
        return unseen

    @property
    def teaching(self) -> Indices:
        """The classes that attributes are learned from: those with both images and a description."""
        return np.flatnonzero(self.described & ~self.unseen)

    def among(self, which: str) -> Mask:
        """Return `all` classes, the `seen` or the `unseen`."""
        return {"all": np.ones_like(self.unseen), "seen": ~self.unseen, "unseen": self.unseen}[which]

    def summary(self) -> str:
        shots = f", {len(self.shots.labels):,} shots" if self.shots else ""
        line = (
            f"{(~self.unseen).sum():,} seen and {self.unseen.sum():,} unseen classes, "
            f"{len(self.associations.attributes):,} attributes{shots}"
        )
        if self.forecast and not self.shots:
            line += f"; forecast: {self.forecast}"
        return line

    def details(self) -> dict[str, Any]:
        return {
            "predictor": self.predictor,
            "backbone": str(self.backbone) if self.backbone else None,
            "width": len(self.space.mean) if self.space else None,
            "classes": self.classes,
            "unseen": [name for name, unseen in zip(self.classes, self.unseen, strict=True) if unseen],
            "attributes": self.associations.attributes,
            "training_images": int(self.image_counts.sum()),
            "views": self.prototypes.views if self.prototypes and self.predictor == "prototype" else None,
            "forecast": asdict(self.forecast) if self.forecast else None,
            "shots": len(self.shots.labels) if self.shots else 0,
            "regularisers": self.hybrid.regularisers if self.hybrid else None,
        }
