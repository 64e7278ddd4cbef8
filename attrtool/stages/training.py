"""The stages that learn from images. Each chooses its method here, and nowhere else."""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from attrtool.errors import AttrtoolError, UsageError
from attrtool.settings.shots import ShotSettings
from attrtool.settings.training import NetworkSettings, OptimizeSettings, TrainingSettings
from attrtool.stages.declaration import PHOTOS, Input, stage

if TYPE_CHECKING:
    from attrtool.artifacts.articles import Articles
    from attrtool.artifacts.associations import Associations
    from attrtool.artifacts.features import Features
    from attrtool.inputs.images import Images
    from attrtool.model import Model
    from attrtool.photos import Photos

log = logging.getLogger(__name__)

NEW_ARTICLES = Input("articles", "Articles of new classes (from fetch-articles), added with no training.", dash=True)
_LABELLED = Input(PHOTOS, folder=True)
_UNLABELLED = Input(
    PHOTOS, "Photos or features without labels, to learn from too.", metavar="PATH", folder=True, labelled=False
)


def _pixels(photos: Photos) -> Images:
    from attrtool.inputs.images import Images

    if not isinstance(photos, Images):
        raise AttrtoolError(f"{photos.origin}: --network and --fine-tune train on pixels; give the folder of images")
    return photos


def _features(assoc: Associations, photos: Photos, settings: NetworkSettings, loose: bool = False) -> Features:
    """Return features as they are. Of image files, extract those that may be trained on, and any `loose`."""
    from attrtool.artifacts.features import Features
    from attrtool.methods.pairing import trainable
    from attrtool.photos import backbones_for, require_chosen

    if isinstance(photos, Features):
        if shard := photos.shard:
            raise AttrtoolError(
                f"the features are only shard {shard.index}/{shard.count}; join all with import-features"
            )
        require_chosen(photos, settings)
        return photos
    from attrtool.encoders.extraction import extract

    return extract(
        photos.take((trainable(assoc, photos) | (loose & (photos.labels < 0))).nonzero()[0]),
        backbones_for(settings),
        settings.device,
        scratch=settings.checkpoint.parent if settings.checkpoint else None,
    )


@stage(
    "optimize-assoc",
    "associations",
    OptimizeSettings,
    "assoc.h5 features.h5 -o optimized.h5",
    assoc=Input("associations"),
    features=_LABELLED,
)
def optimize_assoc(assoc: Associations, features: Photos, settings: OptimizeSettings) -> Associations:
    """Correct the seen classes' associations by what their images show.

    FEATURES is a features artifact or a folder of images. The betas and the options of training belong to the joint
    method, which resumes when it is interrupted and runs under torchrun.
    """
    from attrtool.methods.pairing import pair

    if not settings.is_joint:
        from attrtool.methods.prototypes.repair import repair

        return repair(assoc, _features(assoc, features, settings), settings.seed)
    from attrtool.vocabulary.extension import teachable

    assoc = teachable(assoc)
    data = _pixels(features) if settings.on_pixels else _features(assoc, features, settings)
    labels = pair(assoc, data).labels
    from attrtool.methods.al_halah.joint import optimize

    return optimize(assoc, data, labels, settings, settings.beta1, settings.beta2)


@stage(
    "train-attributes",
    "model",
    TrainingSettings,
    "assoc.h5 features.h5 -o model.h5\nassoc.h5 --unlabelled unsorted/ -o model.h5",
    assoc=Input("associations"),
    features=replace(_LABELLED, required=False),
    unlabelled=_UNLABELLED,
)
def train_attributes(
    assoc: Associations, features: Photos | None, unlabelled: Photos | None, settings: TrainingSettings
) -> Model:
    """Learn to see the attributes and the classes, from whatever photos there are.

    FEATURES is a features artifact or a folder of images. With an encoder that reads text, as by default, it may be
    left out. The options of training belong to the network, which resumes after an interruption and runs under
    torchrun.
    """
    import numpy as np

    from attrtool.encoders.backbones import reads_text
    from attrtool.inputs.images import Images
    from attrtool.methods.augmenting import with_photos
    from attrtool.photos import FrozenEncoders, stacked

    by_paper = settings.on_pixels or settings.predictor in ("network", "logistic")
    if by_paper and (unlabelled or not features):
        raise UsageError("the papers' predictors need FEATURES, and take no --unlabelled")
    if features and settings.on_pixels:
        from attrtool.methods.al_halah.training import train_on_pixels
        from attrtool.vocabulary.extension import teachable

        return train_on_pixels(teachable(assoc), _pixels(features), settings)
    if not features:  # no rows, from the encoders that the model is to have
        features = (unlabelled or Images.of([])).take(np.empty(0, int))
    data = _features(assoc, features, settings, loose=not by_paper)
    pool = data.take((data.labels < 0).nonzero()[0])
    if unlabelled:
        pool = stacked(pool, FrozenEncoders.of(data).features_of(unlabelled, settings.device, tolerant=True))

    can_read = bool(assoc.text) and settings.predictor in (None, "captions") and any(map(reads_text, data.backbones))
    if not can_read and (settings.predictor == "captions" or not (data.labels >= 0).any()):
        raise AttrtoolError(
            "to go by descriptions alone, a model needs articles and an encoder that reads text, as the default "
            "--backbone does. With a table or other features, it needs labelled photos of at least two classes"
        )
    if settings.subject and not can_read:
        raise UsageError("--subject needs an encoder that reads text, as the default --backbone does")
    if can_read:
        from attrtool.methods import from_descriptions

        return from_descriptions.train(assoc, data, pool, settings)
    from attrtool.methods import on_features

    model = on_features.train(assoc, data, settings)
    return with_photos(model, None, pool).refitted() if len(pool.labels) and not by_paper else model


@stage(
    "augment",
    "model",
    ShotSettings,
    "model.h5 shots/ -o hybrid.h5",
    model=Input("model"),
    shots=Input(PHOTOS, folder=True, required=False),
    articles=NEW_ARTICLES,
    unlabelled=_UNLABELLED,
    labels=Input(help="CSV of image and class, as `review` writes it. The class (none) means none of the classes."),
)
def augment(
    model: Model,
    shots: Photos | None,
    articles: Articles | None,
    unlabelled: Photos | None,
    settings: ShotSettings,
    labels: Path | None = None,
) -> Model:
    """Learn from more photos, with or without labels, and add classes for good.

    SHOTS is a features artifact, or a folder with a subfolder a class. They are added to any that MODEL has had, and
    a photo's new label replaces its old one.
    """
    from attrtool.methods.augmenting import with_photos
    from attrtool.photos import labelled_in

    if not (shots or articles or unlabelled or labels):
        raise UsageError("give SHOTS, --articles, --unlabelled or --labels")
    device = settings.device
    model = model.with_articles(articles, device)
    if not (shots or unlabelled or labels):
        return model.refitted()  # new classes may claim some of the unlabelled photos
    model.learner(settings)  # refuses a model that can't learn in this way, before any photo is encoded
    few = model.features_of(shots, device) if shots else None
    pool = model.features_of(unlabelled, device, tolerant=True) if unlabelled else None
    model = with_photos(model, few, pool, device)
    if labels:
        model = with_photos(model, labelled_in(labels, model.encoders, device), None, device, reviewed=True)
    if settings.by_autoencoder and not settings.method:
        log.warning("%s belongs to the paper's autoencoder, so that method is used", settings.autoencoder_flags[0])
    return model.learner(settings).augmented(model, settings)
