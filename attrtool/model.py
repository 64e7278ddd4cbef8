"""The model artifact: its classes, its encoders and its scorers, and how it takes more classes and shots."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask, Matrix, padded
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.artifact import Hdf5Artifact
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.photos import Encoders, FrozenEncoders, Photos
from attrtool.scorers import KINDS, Detector, Forecast, Scorer
from attrtool.settings.shots import ShotSettings
from attrtool.shots import Shots
from attrtool.vocabulary import extension

S = TypeVar("S", bound=Scorer)


@dataclass(kw_only=True)
class Classes:
    """What is known of each class. One without a description has an empty row in `associations`."""

    associations: Associations
    described: Mask  # (classes,) those with an article or a row of a table
    image_counts: Indices  # (classes,) training images, shots aside; a class without any is unseen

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


@dataclass(kw_only=True)
class Model(Classes, Hdf5Artifact):
    """A recogniser. It is never changed: each `with_` method returns another."""

    kind: ClassVar[str] = "model"
    encoders: Encoders
    detector: Detector
    scorer: Scorer
    standby: list[Scorer] = field(default_factory=list)  # fitted in training, for `augment` to switch to
    shots: Shots = field(default_factory=Shots)
    fitted: Indices  # sorted digests of the rows and the files that were fitted on

    @classmethod
    def load(cls, path: Path | str) -> "Model":
        """Read a model. One of an earlier method is fitted anew, to the texts and photos that it keeps."""
        model = super().load(path)
        return model if model.scorer.is_fitted else model.refitted()

    @property
    def forecast(self) -> Forecast | None:
        return next(filter(None, (scorer.forecast for scorer in [self.scorer, *self.standby])), None)

    @property
    def on_pixels(self) -> bool:
        """Whether its encoder is a network of its own, which takes no stored features."""
        return not isinstance(self.encoders, FrozenEncoders)

    def scorer_of(self, kind: type[S]) -> S:
        """Return the model's scorer of a kind, at work or on standby."""
        return next(scorer for scorer in [self.scorer, *self.standby] if isinstance(scorer, kind))

    def learner(self, settings: ShotSettings) -> Scorer:
        """Return the scorer, at work or on standby, that learns from shots as these settings ask."""
        method = "autoencoder" if settings.by_autoencoder else "default"
        for scorer in [self.scorer, *self.standby]:
            if scorer.learns_by == method:
                return scorer
        if self.on_pixels:
            raise AttrtoolError("a network on pixels has no features to learn from; train the model on features")
        raise AttrtoolError(
            "the autoencoder needs a model that was trained on the features of seen classes, as by `train-attributes "
            "--predictor prototype`, and not on captions"
        )

    def answering_by(self, scorer: Scorer) -> "Model":
        """Return the model with this scorer at work, and those of other kinds on standby."""
        others = [other for other in [self.scorer, *self.standby] if other.kind != scorer.kind]
        return replace(self, scorer=scorer, standby=sorted(others, key=lambda other: list(KINDS).index(other.kind)))

    def features_of(self, photos: Photos, device: str = "auto", tolerant: bool = False) -> Features:
        """Return the rows of image files, or those of features once they are found to be like the training's."""
        features = self.encoders.features_of(photos, device, tolerant)
        for scorer in [self.scorer, *self.standby] if isinstance(photos, Features) else ():
            scorer.check(self, features)
        return features

    def presences(self, features: Features, device: str = "auto") -> Iterator[Matrix]:
        """Yield the probability of each attribute in each image, a block of images at a time."""
        detect = self.detector.reader(self, device)
        return (detect(rows) for _, rows in features.blocks())

    def with_classes(self, classes: Sequence[str], device: str = "auto") -> tuple["Model", Indices]:
        """Return the model with all these classes, and their rows in it. New ones come last, by name."""
        grown, rows = self._grown(classes)
        return grown.redescribed(grown.associations, rows[:0], device), rows

    def with_articles(self, articles: Articles | None, device: str = "auto") -> "Model":
        """Return the model with these articles' classes, as if they had been listed as unseen.

        An unseen class's earlier articles are replaced. A seen class is known by its images, and stays as it is.
        """
        if not articles:
            return self
        grown, rows = self._grown([entry.name for entry in articles.classes])
        entries = [entry for entry, wanted in zip(articles.classes, grown.unseen[rows], strict=True) if wanted]
        rows = rows[grown.unseen[rows]]
        return grown.redescribed(extension.with_articles(grown.associations, rows, entries, device), rows, device)

    def redescribed(self, associations: Associations, rows: Indices, device: str = "auto") -> "Model":
        """Return the model with associations in which the classes of these rows have new descriptions."""
        described = self.described | np.isin(np.arange(len(self.described)), rows)
        model = replace(self, associations=associations, described=described)
        model.scorer = model.scorer.with_classes(model, rows, device)
        model.standby = [scorer.with_classes(model, rows, device) for scorer in model.standby]
        model.detector = model.detector.with_classes(model, device)
        return model

    def _grown(self, classes: Sequence[str]) -> tuple["Model", Indices]:
        found = names.positions(classes, self.classes)
        new = [name for name, row in zip(classes, found, strict=True) if row < 0]
        associations = extension.with_blank_rows(self.associations, sorted(new, key=lambda n: (names.key(n), n)))
        described, counts = (padded(rows, len(associations.classes)) for rows in (self.described, self.image_counts))
        grown = replace(self, associations=associations, described=described, image_counts=counts)
        return grown, np.array(names.positions(classes, grown.classes), dtype=int)

    def refitted(self) -> "Model":
        """Return the model once its scorer has learned from its shots."""
        return replace(self, scorer=self.scorer.with_examples(self))

    def summary(self) -> str:
        kept = {"shots": self.shots.labels, "unlabelled photos": self.shots.unlabelled}
        shots = "".join(f", {len(rows):,} {kind}" for kind, rows in kept.items() if len(rows))
        forecast = f"; forecast: {self.forecast}" if self.forecast and not self.shots else ""
        return (
            f"{(~self.unseen).sum():,} seen and {self.unseen.sum():,} unseen classes, "
            f"{len(self.associations.attributes):,} attributes{shots}{forecast}"
        )

    def details(self) -> dict[str, Any]:
        return {
            "predictor": self.detector.predictor,
            "scorers": [self.scorer.kind],
            **self.encoders.details(),
            "classes": self.classes,
            "unseen": [name for name, unseen in zip(self.classes, self.unseen, strict=True) if unseen],
            "attributes": self.associations.attributes,
            "training_images": int(self.image_counts.sum()),
            "forecast": asdict(self.forecast) if self.forecast else None,
            "shots": len(self.shots.labels),
            "unlabelled": len(self.shots.unlabelled),
            "views": None,
            "regularisers": None,
            **self.scorer.details(),
        }
