"""The stages that apply a model to images."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from attrtool.errors import AttrtoolError
from attrtool.settings.answers import PredictSettings
from attrtool.settings.photos import ListingSettings
from attrtool.stages.declaration import PHOTOS, Input, stage
from attrtool.stages.training import NEW_ARTICLES

if TYPE_CHECKING:
    from attrtool.artifacts.articles import Articles
    from attrtool.artifacts.features import Features
    from attrtool.model import Model
    from attrtool.photos import Photos
    from attrtool.prediction.answers import Answer
    from attrtool.prediction.regions import RegionFinder

log = logging.getLogger(__name__)

_INPUTS = Input(PHOTOS, metavar="INPUT...", many=True, folder=True)


@stage(
    "predict",
    "answers",
    PredictSettings,
    "model.h5 photo.jpg --explain --format table\nmodel.h5 unsorted/ --sort-into sorted/ -o answers.csv",
    model=Input("model"),
    inputs=replace(_INPUTS, labelled=False),
    articles=NEW_ARTICLES,
)
def predict(model: Model, inputs: Photos, articles: Articles | None, settings: PredictSettings) -> Iterator[Answer]:
    """Name the class of each image, and say why.

    INPUT is image files and folders, or one features artifact. An unreadable image gets a line with `error`.
    """
    from attrtool.inputs.images import Images
    from attrtool.prediction.answers import answer, with_failures
    from attrtool.prediction.candidates import candidates_of
    from attrtool.prediction.classifier import Classifier
    from attrtool.prediction.drift import drift_warning

    model = model.with_articles(articles, settings.device)
    classifier = Classifier(model, candidates_of(model, settings.among), settings)
    finder = _region_finder(model, settings.device) if settings.pictures else None
    features = model.features_of(inputs, settings.device, tolerant=True)
    if settings.only_unlabelled and not isinstance(inputs, Images):
        features = features.take((features.labels < 0).nonzero()[0])
    if not settings.transductive and (warning := drift_warning(model, features)):
        log.warning(warning)
    reasons = settings.reasons if settings.explain or settings.pictures else None
    answers = answer(classifier, features, settings.top, reasons)
    if finder and settings.pictures:
        from attrtool.prediction.pictures import with_pictures

        answers = with_pictures(answers, finder, settings.pictures)
    return with_failures(answers, inputs, features, after=settings.format == "csv")


def _region_finder(model: Model, device: str) -> RegionFinder:
    from attrtool.prediction.regions import RegionFinder

    if finder := RegionFinder.of(model, device):
        return finder
    raise AttrtoolError("--pictures needs a model that was made with a SigLIP encoder, as the default one is")


@stage(
    "encode", "features", ListingSettings, "model.h5 features.h5 -o attributes.h5", model=Input("model"), inputs=_INPUTS
)
def encode(model: Model, inputs: Photos, settings: ListingSettings) -> Features:
    """Describe images by their attributes, for your own tools.

    The result is a features artifact with a column an attribute, followed by the non-semantic part of a hybrid model.
    INPUT is image files and folders, or one features artifact.
    """
    import numpy as np

    from attrtool.artifacts.features import FeatureMatrix

    features = model.features_of(inputs, settings.device)
    presences = np.concatenate(list(model.presences(features, settings.device)))
    named, rest = model.scorer.codes(model, features, presences)
    columns = model.associations.attributes[: named.shape[1]] + [f"non-semantic {n + 1}" for n in range(rest.shape[1])]
    return replace(features, matrices=[FeatureMatrix(np.hstack([named, rest]))], columns=columns, shard=None)
