"""Putting together the default model for photos, from whatever there is: names, descriptions and photos."""

from dataclasses import replace

import numpy as np

from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.methods.augmenting import with_photos
from attrtool.methods.captions import fitting
from attrtool.methods.examples.scorer import ExampleScorer
from attrtool.methods.training_set import joined_classes
from attrtool.model import Model
from attrtool.photos import FrozenEncoders
from attrtool.settings.training import TrainingSettings
from attrtool.shots import NONE

_SUBJECT_PHOTOS = 512


def train(associations: Associations, features: Features, unlabelled: Features, settings: TrainingSettings) -> Model:
    """Return the model. Either of `features`, with their labels, and `unlabelled` may have no rows."""
    encoders = FrozenEncoders.of(features)
    is_none = np.append(np.array(features.classes) == NONE, False)[features.labels]
    of_classes = replace(features, labels=np.where(is_none, -1, features.labels))
    classes, labels = joined_classes(associations, of_classes, keep_undescribed=True, fewest=0)
    given = np.flatnonzero((labels >= 0) | is_none)
    labelled = replace(features, labels=labels % (len(classes.classes) + 1), classes=[*classes.classes, NONE]).take(
        given
    )

    photos = np.concatenate([some.read(some.sample(_SUBJECT_PHOTOS)) for some in (labelled, unlabelled)])
    detector, text = fitting.fit(classes, encoders, settings.subject, settings.device, photos if len(photos) else None)
    model = Model(
        **vars(classes),
        encoders=encoders,
        detector=detector,
        scorers=[text, ExampleScorer()],
        fitted=np.empty(0, np.uint64),
    )
    return with_photos(model, labelled, unlabelled, settings.device).refitted()
