"""The protocols of `evaluate`."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attrtool.settings import Settings
from attrtool.settings.answers import AttributeSettings, Choices, TextLengthSettings, ZeroShotSettings
from attrtool.settings.shots import FewShotSettings
from attrtool.stages.declaration import PHOTOS, Input, stage
from attrtool.stages.training import NEW_ARTICLES

if TYPE_CHECKING:
    from attrtool.artifacts.articles import Articles
    from attrtool.artifacts.associations import Associations
    from attrtool.artifacts.evaluation import Evaluation
    from attrtool.evaluation.test_set import EvaluationSet
    from attrtool.model import Model
    from attrtool.photos import Photos

_INPUTS = {"model": Input("model"), "features": Input(PHOTOS, folder=True), "articles": NEW_ARTICLES}


def _test_set(
    model: Model, photos: Photos, articles: Articles | None, among: str, device: str
) -> tuple[Model, EvaluationSet]:
    from attrtool.evaluation.test_set import scorable

    model = model.with_articles(articles, device)
    return model, scorable(model, photos, among, device)


def _result(figures: dict[str, Any], model: Model | None = None) -> Evaluation:
    from attrtool.artifacts.evaluation import Evaluation

    return Evaluation(figures=figures | ({"encoders": model.encoders.details()["backbone"]} if model else {}))


@stage("evaluate zero-shot", "evaluation", ZeroShotSettings, "model.h5 features.h5", **_INPUTS)
def zero_shot(model: Model, features: Photos, articles: Articles | None, settings: ZeroShotSettings) -> Evaluation:
    """Name the images of unseen classes."""
    from attrtool.evaluation import recognition
    from attrtool.prediction.classifier import Classifier

    model, test = _test_set(model, features, articles, "unseen", settings.device)
    among = "all" if settings.among == "all" else recognition.unseen_candidates(model, articles, test)
    return _result(recognition.zero_shot(Classifier(model, among, settings), test), model)


@stage("evaluate accuracy", "evaluation", Choices, "model.h5 test.h5", **_INPUTS)
def accuracy(model: Model, features: Photos, articles: Articles | None, settings: Choices) -> Evaluation:
    """Name images of any classes, with all classes competing."""
    from attrtool.evaluation import recognition
    from attrtool.prediction.classifier import Classifier

    model, test = _test_set(model, features, articles, "all", settings.device)
    return _result(recognition.zero_shot(Classifier(model, "all", settings), test, "accuracy"), model)


@stage("evaluate generalized", "evaluation", Choices, "model.h5 test.h5", **_INPUTS)
def generalized(model: Model, features: Photos, articles: Articles | None, settings: Choices) -> Evaluation:
    """Name images of seen and unseen classes, with all classes competing."""
    from attrtool.evaluation import recognition
    from attrtool.prediction.classifier import Classifier

    model, test = _test_set(model, features, articles, "all", settings.device)
    return _result(recognition.generalized(Classifier(model, "all", settings), test), model)


@stage("evaluate few-shot", "evaluation", FewShotSettings, "model.h5 features.h5 --shots 1,2,5", **_INPUTS)
def few_shot(model: Model, features: Photos, articles: Articles | None, settings: FewShotSettings) -> Evaluation:
    """Learn the unseen classes from a few shots, beside 3-NN on features and on attributes."""
    from attrtool.evaluation.few_shot import evaluate

    return _result(evaluate(*_test_set(model, features, articles, "unseen", settings.device), settings), model)


@stage("evaluate attributes", "evaluation", AttributeSettings, "model.h5 test.h5", **_INPUTS | {"model": Input()})
def attributes(model: Path, features: Photos, articles: Articles | None, settings: AttributeSettings) -> Evaluation:
    """Score each attribute, and the classes through them.

    MODEL may also be the result of optimize-assoc --method joint.
    """
    from attrtool.artifacts.associations import Associations
    from attrtool.evaluation.attributes import evaluate
    from attrtool.model import Model
    from attrtool.storage.headers import read_kind

    if read_kind(model) == Associations.kind and not articles:
        from attrtool.methods.al_halah.training import joint_model

        loaded, settings = joint_model(Associations.load(model)), replace(settings, transductive=True)
    else:
        loaded = Model.load(model)
    return _result(evaluate(*_test_set(loaded, features, articles, settings.among, settings.device), settings), loaded)


@stage("evaluate text-length", "evaluation", TextLengthSettings, "model.h5 features.h5", **_INPUTS)
def text_length(model: Model, features: Photos, articles: Articles | None, settings: TextLengthSettings) -> Evaluation:
    """Name the images of unseen classes from ever longer parts of their articles."""
    from attrtool.evaluation import recognition

    model, test = _test_set(model, features, articles, "unseen", settings.device)
    candidates = recognition.unseen_candidates(model, articles, test)
    return _result(
        recognition.text_length(model, candidates, test, settings.words, Choices(device=settings.device)), model
    )


@stage(
    "evaluate vocabulary",
    "evaluation",
    Settings,
    "assoc.h5 --hierarchy is-a.txt",
    assoc=Input("associations"),
    hierarchy=Input(help="Lines of parent and child, for nDCG.", dash=True),
    judgements=Input(help="People's verdicts on words of classes, for saliency.", dash=True),
    ratings=Input(help="Words with ratings, such as concreteness.", dash=True),
)
def vocabulary(
    assoc: Associations, hierarchy: Path | None, judgements: Path | None, ratings: Path | None, settings: Settings
) -> Evaluation:
    """Say how the attributes are shared, and how they agree with people."""
    from attrtool.evaluation import vocabulary
    from attrtool.inputs.hierarchy import read_hierarchy
    from attrtool.inputs.judgements import read_judgements
    from attrtool.inputs.wordlists import read_ratings

    return _result(
        vocabulary.statistics(assoc)
        | (vocabulary.against_hierarchy(assoc, read_hierarchy(hierarchy)) if hierarchy else {})
        | (vocabulary.against_judgements(assoc, read_judgements(judgements)) if judgements else {})
        | (vocabulary.against_ratings(assoc, read_ratings(ratings)) if ratings else {})
    )
