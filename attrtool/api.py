"""The default recipe for notebooks and programs (docs/python.md). It calls what the commands call."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from attrtool import hub
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features
from attrtool.artifacts.kinds import load_any as load
from attrtool.artifacts.model import Model
from attrtool.attributes import extension, training
from attrtool.augmentation import augmenting, encoding, shots
from attrtool.errors import AttrtoolError
from attrtool.evaluation import recognition, scorable
from attrtool.inputs import feature_files, images
from attrtool.methods.al_halah.settings import TrainingSettings
from attrtool.methods.prototypes import repair
from attrtool.prediction import answers, intake
from attrtool.prediction.classifier import Choices
from attrtool.text import tfidf, topics
from attrtool.vocabulary import mining, selection

__all__ = [
    "Articles",
    "Associations",
    "AttrtoolError",
    "Features",
    "Model",
    "articles",
    "augment",
    "encode",
    "evaluate",
    "extract",
    "features",
    "load",
    "mine",
    "predict",
    "train",
]


def articles(texts: Mapping[str, str]) -> Articles:
    """Return the articles for a text a class."""
    return Articles(classes=[ClassArticles(name=name, articles=[Article(text=text)]) for name, text in texts.items()])


def features(rows: ArrayLike, labels: Sequence[str] | None = None) -> Features:
    """Return the features for a matrix of (images, width), with the name of each row's class."""
    values = np.asarray(rows)
    if values.ndim != 2 or not values.size or (labels is not None and len(labels) != len(values)):
        wanted = "images" if labels is None else len(labels)
        raise AttrtoolError(f"expected rows of shape ({wanted}, width), got {values.shape}")
    numbers, classes = feature_files.numbered(
        [""] * len(values) if labels is None else list(map(str, labels)), "labels"
    )
    return Features(matrices=[FeatureMatrix(feature_files.storable(values, "rows"))], labels=numbers, classes=classes)


def extract(*paths: Path | str, backbone: str = hub.BACKBONE, size: int = 224, device: str = "auto") -> Features:
    """Return the features of image files, or of folders with a subfolder a class."""
    from attrtool.encoders import extraction

    return extraction.extract(images.list_images(*map(Path, paths)), Backbone(hub.pinned(backbone), size), device)


def mine(
    articles: Articles,
    unseen: Sequence[str] = (),
    *,
    text_encoder: str | None = hub.TEXT_ENCODER,
    budget: float = selection.Settings.budget,
    seed: int = 0,
    device: str = "auto",
) -> Associations:
    """Find the attributes, and which class has which: tfidf, topics, select-vocab and init-assoc."""
    words = tfidf.fit(articles, unseen, encoder=text_encoder and hub.pinned(text_encoder), device=device)
    chosen = selection.select(words, topics.fit(words, seed=seed), selection.Settings(budget=budget, seed=seed))
    return mining.initial_associations(words, chosen)


def train(associations: Associations, features: Features, *, seed: int = 0) -> Model:
    """Learn from the seen classes' images: optimize-assoc and train-attributes."""
    return training.train(repair.repair(associations, features, seed), features, settings=TrainingSettings(seed=seed))


def augment(
    model: Model, photos: Features | None = None, articles: Articles | None = None, *, device: str = "auto"
) -> Model:
    """Return a copy of the model that also knows these articles' classes, and has had these photos as shots."""
    if articles:
        model = extension.with_articles(model, articles, device)
    if photos:
        intake.require_match(model, photos, "photos")
        model = shots.with_photos(model, photos, None)
    return augmenting.by_prototypes(model) if photos or model.evidence else model


def predict(
    model: Model,
    features: Features,
    *,
    among: Literal["all", "seen", "unseen"] = "all",
    top: int = 5,
    explain: bool = False,
    transductive: bool = False,
    unseen_share: float | None = None,
) -> Iterator[dict[str, Any]]:
    """Return the records that `attrtool predict` prints, one a row."""
    if top < 1 or not (unseen_share is None or 0 < unseen_share < 1):
        raise AttrtoolError(f"top must be at least 1 and unseen_share between 0 and 1; got {top} and {unseen_share}")
    choices = Choices(transductive=transductive, unseen_share=unseen_share)
    classifier = answers.classifier_for(model, answers.candidates_among(model, among), choices)
    blocks = answers.answer(classifier, intake.of_features(model, features, "features"), top, 5 if explain else None)
    return (record for block in blocks for record in block)


def encode(model: Model, features: Features) -> Features:
    """Return each image's attribute probabilities, followed by the non-semantic part if the model has had shots."""
    intake.require_match(model, features, "features")
    return encoding.encode(model, features)


def evaluate(model: Model, features: Features) -> dict[str, Any]:
    """Return the figures that `attrtool evaluate zero-shot` prints."""
    intake.require_match(model, features, "features")
    test = scorable.scorable(model, features, model.unseen, "the unseen classes")
    return recognition.zero_shot(answers.classifier_for(model, answers.candidates_among(model, "unseen")), test)
