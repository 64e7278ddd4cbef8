"""attrtool for notebooks and programs (docs/python.md). Each function calls the stages that the commands call."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from attrtool import names, stages
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.errors import AttrtoolError
from attrtool.inputs import feature_files, images
from attrtool.kinds import load_any as load
from attrtool.model import Model
from attrtool.pipeline import recipe as recipes
from attrtool.pipeline import running
from attrtool.prediction.answers import Answer
from attrtool.settings import Recipe, Settings
from attrtool.settings.answers import PredictSettings, ZeroShotSettings
from attrtool.settings.photos import ExtractionSettings, ListingSettings
from attrtool.settings.run import NAMES as RUN_OPTIONS
from attrtool.settings.shots import ShotSettings
from attrtool.settings.text import TfIdfSettings, TopicSettings, VocabularySettings
from attrtool.settings.training import OptimizeSettings, TrainingSettings

__all__ = ["Answer", "Articles", "Associations", "AttrtoolError", "Features", "Model", "load"]
__all__ += ["articles", "augment", "encode", "evaluate", "extract", "features", "mine", "predict", "run", "train"]

S = TypeVar("S", bound=Settings)


def _check(options: Mapping[str, Any], *known: type[Settings]) -> None:
    _require(options, {"seed", *(name for settings in known for name in settings.options())})


def _require(options: Mapping[str, Any], known: Collection[str]) -> None:
    for name in [name for name in options if name not in known]:
        raise AttrtoolError(f"options: unknown name {name!r}; the nearest is {names.nearest(name, known, 0)!r}")


def _settings(kind: type[S], recipe: Recipe, options: Mapping[str, Any]) -> S:
    _check(options, kind)
    return kind.of(recipe, **options)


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


def extract(*paths: Path | str, like: Model | None = None, recipe: Recipe = "default", **options: Any) -> Features:
    """Return the features of image files, or of folders with a subfolder a class. `like` names the model to suit."""
    settings = _settings(ExtractionSettings, recipe, options)
    listed = images.list_images(*map(Path, paths), settings=settings)
    if like:
        return like.encoders.features_of(listed, settings.device, settings.allow_unreadable)
    return stages.features.extract_features(listed, settings)


def mine(articles: Articles, unseen: Sequence[str] = (), *, recipe: Recipe = "default", **options: Any) -> Associations:
    """Find the attributes, and which class has which: tfidf, topics, select-vocab and init-assoc."""
    _check(options, TfIdfSettings, VocabularySettings)
    words = stages.text.tfidf(articles, list(unseen), TfIdfSettings.of(recipe, **options))
    topics = stages.text.topics(words, TopicSettings.of(recipe, seed=options.get("seed", 0)))
    chosen = stages.text.select_vocab(words, topics, VocabularySettings.of(recipe, **options))
    return stages.text.init_assoc(words, chosen, Settings())


def train(
    associations: Associations,
    features: Features | None = None,
    *,
    unlabelled: Features | None = None,
    recipe: Recipe = "default",
    **options: Any,
) -> Model:
    """Learn from whatever photos there are: train-attributes and, in the paper's recipe, optimize-assoc."""
    _check(options, OptimizeSettings, TrainingSettings)
    optimizing = OptimizeSettings.of(recipe, **options)
    if features and (optimizing.is_joint or optimizing.method):
        associations = stages.training.optimize_assoc(associations, features, optimizing)
    return stages.training.train_attributes(associations, features, unlabelled, TrainingSettings.of(recipe, **options))


def augment(
    model: Model,
    photos: Features | None = None,
    articles: Articles | None = None,
    *,
    unlabelled: Features | None = None,
    recipe: Recipe = "default",
    **options: Any,
) -> Model:
    """Return a copy of the model that also knows these articles' classes, and has had these photos."""
    return stages.training.augment(model, photos, articles, unlabelled, _settings(ShotSettings, recipe, options))


def predict(model: Model, features: Features, **options: Any) -> Iterator[Answer]:
    """Return the records that `attrtool predict` prints, one a row."""
    return stages.answers.predict(model, features, None, _settings(PredictSettings, "default", options))


def encode(model: Model, features: Features) -> Features:
    """Return each image's attribute probabilities, followed by the non-semantic part if the model has had shots."""
    return stages.answers.encode(model, features, ListingSettings())


def evaluate(model: Model, features: Features, **options: Any) -> dict[str, Any]:
    """Return the figures that `attrtool evaluate zero-shot` prints."""
    return stages.evaluation.zero_shot(model, features, None, _settings(ZeroShotSettings, "default", options)).figures


def run(
    *images: Path | str, articles: Sequence[Path | str] | Path | str = (), output: Path | str, **options: Any
) -> Model:
    """Do what `attrtool run` does, and return the model. The keywords are its options."""
    sources = [articles] if isinstance(articles, Path | str) else articles
    inputs = ("classes", "unseen", "shots", "titles", "unlabelled")
    given: dict[str, Any] = {key: Path(path) for key in inputs if (path := options.pop(key, None)) is not None}
    given |= {key: options.pop(key) for key in ("recipe", "seed", "device") if key in options}
    _require(options, RUN_OPTIONS)
    request = recipes.Request(
        images=list(map(Path, images)),
        articles=[
            source if "://" in str(source) or source == stages.text.WIKIPEDIA else Path(source) for source in sources
        ],
        work=Path(output),
        options=options,
        **given,
    )
    return running.carry_out(recipes.plan(request)).model
