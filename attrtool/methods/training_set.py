"""What every method is trained on: the classes, each image's class, and folds that stand in for unseen classes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from attrtool.arrays import Indices
from attrtool.artifacts.associations import Associations
from attrtool.methods import calibration, folds
from attrtool.methods.folds import Folds
from attrtool.methods.pairing import Labelled, pair
from attrtool.model import Classes, Model
from attrtool.scorers import Forecast
from attrtool.vocabulary.extension import with_blank_rows

_FEWEST_TO_FORECAST, _USUAL_UNSEEN = 6, 10


def joined_classes(
    associations: Associations, images: Labelled, keep_undescribed: bool, fewest: int = 2
) -> tuple[Classes, Indices]:
    """Return the classes as `pair` joins them, and each image's row among them, or -1 if it must not be fitted on."""
    pairing = pair(associations, images, keep_undescribed=keep_undescribed, fewest=fewest)
    count, labels = len(associations.classes), pairing.labels
    grown = with_blank_rows(associations.without_joint(), pairing.classes[count:])
    return Classes(
        associations=replace(grown, unseen=~pairing.seen),
        described=np.arange(len(pairing.classes)) < count,
        image_counts=np.bincount(labels[labels >= 0], minlength=len(pairing.classes)),
    ), labels


@dataclass(kw_only=True)
class TrainingSet(Classes):
    """Classes joined to images by name."""

    labels: Indices  # (images,) into `classes`; -1 for an image that must not be fitted on
    folds: Folds

    @classmethod
    def of(cls, associations: Associations, images: Labelled, seed: int, keep_undescribed: bool = False) -> Self:
        """Classes with images but no associations are left out, unless `keep_undescribed`."""
        classes, labels = joined_classes(associations, images, keep_undescribed)
        return cls(**vars(classes), labels=labels, folds=folds.draw(classes.teaching, labels, seed))

    def model(self, **parts: Any) -> Model:
        """Return the model of these classes that has the given parts."""
        return Model(associations=self.associations, described=self.described, image_counts=self.image_counts, **parts)

    def forecast(self, better: Indices, rivals: Indices, labels: Indices) -> Forecast | None:
        """Return what `calibration.forecast` expects of the unseen classes, unless too few classes are seen."""
        wanted = int(self.unseen.sum()) if self.unseen.sum() > 1 else _USUAL_UNSEEN
        return (
            calibration.forecast(better, rivals, labels, wanted) if len(self.teaching) >= _FEWEST_TO_FORECAST else None
        )
