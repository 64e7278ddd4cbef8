"""The stages that learn from images. Each chooses its method here, and nowhere else."""

from __future__ import annotations

import logging
from dataclasses import replace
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


def _pixels(photos: Photos) -> Images:
    from attrtool.inputs.images import Images

    if not isinstance(photos, Images):
        raise AttrtoolError(f"{photos.origin}: --network and --fine-tune train on pixels; give the folder of images")
    return photos


def _features(assoc: Associations, photos: Photos, settings: NetworkSettings) -> Features:
    """Return features as they are. Of image files, extract those that may be trained on."""
    from attrtool.artifacts.features import Features
    from attrtool.encoders import checkpoints, ranks
    from attrtool.methods.pairing import trainable
    from attrtool.photos import backbones_for

    if isinstance(photos, Features):
        if shard := photos.shard:
            raise AttrtoolError(
                f"the features are only shard {shard.index}/{shard.count}; join all with import-features"
            )
        return photos
    from attrtool.encoders.extraction import extract

    checkpoint = checkpoints.part(settings.checkpoint, f"features-{ranks.rank()}")
    return extract(
        photos.take(trainable(assoc, photos).nonzero()[0]),
        backbones_for(settings),
        settings.device,
        checkpoint=checkpoint,
    )


@stage(
    "optimize-assoc",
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
    data = _pixels(features) if settings.on_pixels else _features(assoc, features, settings)
    labels = pair(assoc, data).labels
    from attrtool.methods.al_halah.joint import optimize

    return optimize(assoc, data, labels, settings, settings.beta1, settings.beta2)


@stage(
    "train-attributes",
    TrainingSettings,
    "optimized.h5 features.h5 -o model.h5",
    assoc=Input("associations"),
    features=_LABELLED,
)
def train_attributes(assoc: Associations, features: Photos, settings: TrainingSettings) -> Model:
    """Learn to see the attributes, and forecast the zero-shot accuracy.

    FEATURES is a features artifact or a folder of images. The options of training belong to the network, which
    resumes when it is interrupted and runs under torchrun.
    """
    if settings.on_pixels:
        from attrtool.methods.al_halah.training import train_on_pixels

        return train_on_pixels(assoc, _pixels(features), settings)
    from attrtool.methods.on_features import train

    return train(assoc, _features(assoc, features, settings), settings)


@stage(
    "augment",
    ShotSettings,
    "model.h5 shots/ -o hybrid.h5",
    model=Input("model"),
    shots=Input(PHOTOS, folder=True, required=False),
    articles=NEW_ARTICLES,
    unlabelled=Input(PHOTOS, "Images or features without labels to learn from too.", folder=True, labelled=False),
)
def augment(
    model: Model, shots: Photos | None, articles: Articles | None, unlabelled: Photos | None, settings: ShotSettings
) -> Model:
    """Learn from a few photos of classes, and add classes for good.

    SHOTS is a features artifact, or a folder with a subfolder a class. They are added to any that MODEL has had.
    """
    from attrtool.methods.augmenting import with_photos
    from attrtool.methods.prototypes.scorer import PrototypeScorer
    from attrtool.methods.sharmanska.scorer import HybridScorer

    if not (shots or articles or unlabelled):
        raise UsageError("give SHOTS, --articles or --unlabelled")
    model = model.with_articles(articles, settings.device)
    if not (shots or unlabelled):
        return model.refitted()  # new classes may claim some of the unlabelled photos
    hybrid = model.scorer(HybridScorer)
    model = with_photos(
        model, *(model.encoders.features_of(given, settings.device) if given else None for given in (shots, unlabelled))
    )
    if not settings.by_autoencoder:
        return model.answering_by(replace(model.scorer(PrototypeScorer), dimensions=settings.dims)).refitted()
    if not settings.method:
        log.warning("%s belongs to the paper's autoencoder, so that method is used", settings.autoencoder_flags[0])
    return model.answering_by(hybrid.learned(model, settings))
