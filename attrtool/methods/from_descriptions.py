"""Putting together the default model for photos, from whatever there is: names, descriptions and photos."""

import logging
from dataclasses import replace

import numpy as np

from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.encoders import backbones
from attrtool.methods.augmenting import with_photos
from attrtool.methods.captions.detector import PhraseDetector
from attrtool.methods.captions.scorer import CaptionScorer
from attrtool.methods.captions.tower import Tower
from attrtool.methods.training_set import joined_classes
from attrtool.model import Model
from attrtool.photos import FrozenEncoders
from attrtool.settings.training import TrainingSettings
from attrtool.shots import NONE

log = logging.getLogger(__name__)


def train(associations: Associations, features: Features, unlabelled: Features, settings: TrainingSettings) -> Model:
    """Return the model. Either of `features`, with their labels, and `unlabelled` may have no rows."""
    encoders = FrozenEncoders.of(features)
    is_none = np.append(np.array(features.classes) == NONE, False)[features.labels]
    of_classes = replace(features, labels=np.where(is_none, -1, features.labels))
    classes, labels = joined_classes(associations, of_classes, keep_undescribed=True, fewest=0)
    given = np.flatnonzero((labels >= 0) | is_none)
    labelled = replace(features, labels=labels % (len(classes.classes) + 1), classes=[*classes.classes, NONE])

    subject = " ".join((settings.subject or "").lower().split())
    scorer = CaptionScorer(towers=_towers(encoders), subject=subject, subject_is_given=bool(subject))
    model = Model(
        **vars(classes), encoders=encoders, detector=PhraseDetector(), scorer=scorer, fitted=np.empty(0, np.uint64)
    )
    model = with_photos(model, labelled.take(given), unlabelled, settings.device)
    scorer = scorer.fitted(model, settings.device)
    if not subject:
        log.info("taking the subject to be %r; --subject gives another", scorer.subject)
    return replace(model, scorer=scorer)


def _towers(encoders: FrozenEncoders) -> list[Tower]:
    """Return the encoders that read text."""
    widths = encoders.widths.tolist()
    return [
        Tower(backbone=backbone, start=sum(widths[:place]), width=widths[place], scale=backbones.logit_scale(backbone))
        for place, backbone in enumerate(encoders.backbones)
        if backbones.reads_text(backbone)
    ]
