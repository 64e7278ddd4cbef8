"""attrtool evaluate"""

import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from attrtool.cli.autoencoder_options import autoencoder_options, design_of
from attrtool.cli.command import command
from attrtool.cli.model_options import articles_option, associations_option, choice_options, choices_of, load_model
from attrtool.cli.options import InputPath, Numbers, OutputPath, bundle, input_artifact

if TYPE_CHECKING:
    from attrtool.arrays import Indices
    from attrtool.artifacts.model import Model
    from attrtool.evaluation.scorable import Scorable

Figures = dict[str, Any]
_model_and_images = bundle(input_artifact("model"), input_artifact("features", folder=True), articles_option)


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder, epilog="\b\nExample:\n  attrtool evaluate zero-shot model.h5 features.h5")
def evaluate() -> None:
    """Measure a model or a vocabulary by one of the papers' protocols.

    Each prints one JSON object. Accuracies are percentages, averaged per class, and never count an image that the
    model was fitted on. FEATURES is a features artifact or a folder of images.
    """


def _protocol(name: str, arguments: str) -> Callable[[Callable[..., Figures]], None]:
    """Declare a protocol, whose function returns its figures."""

    def decorate(function: Callable[..., Figures]) -> None:
        @click.option("--plot", type=OutputPath(suffixes=(".png", ".svg", ".pdf")), help="Also draw the figures.")
        @click.option("-o", "--output", type=OutputPath(dash=True), default="-", help="File to write.")
        @functools.wraps(function)
        def printing(plot: Path | None, output: Path, **values: Any) -> None:
            from attrtool import files

            figures = function(**values)
            with files.writing(output) as stream:
                stream.write(json.dumps(figures, ensure_ascii=False).encode() + b"\n")
            if plot:
                from attrtool.report.figures import save_plot

                save_plot(figures, plot)

        evaluate.add_command(command(name, f"attrtool evaluate {name} {arguments}")(printing))

    return decorate


def _test_set(model: "Model", features: Path, among: str, device: str) -> "Scorable":
    from attrtool.evaluation.scorable import read_scorable

    return read_scorable(model, features, among, device)


def _unseen_candidates(model: "Model", articles: Path | None, test: "Scorable") -> "Indices":
    from attrtool.artifacts.articles import Articles
    from attrtool.evaluation.recognition import unseen_candidates

    return unseen_candidates(model, Articles.load(articles) if articles else None, test)


@_protocol("zero-shot", "model.h5 features.h5")
@_model_and_images
@click.option("--among", type=click.Choice(["unseen", "all"]), default="unseen", help="Classes that compete.")
@choice_options
def _zero_shot(
    model: Path, features: Path, articles: Path | None, among: str, device: str, seed: int, **choices: Any
) -> Figures:
    """Name the images of unseen classes."""
    from attrtool.evaluation import recognition
    from attrtool.prediction.answers import candidates_among, classifier_for

    loaded = load_model(model, articles, device)
    test = _test_set(loaded, features, "unseen", device)
    candidates = candidates_among(loaded, among) if among == "all" else _unseen_candidates(loaded, articles, test)
    return recognition.zero_shot(
        classifier_for(loaded, candidates, choices_of(device=device, seed=seed, **choices)), test
    )


@_protocol("generalized", "model.h5 test.h5")
@_model_and_images
@choice_options
def _generalized(model: Path, features: Path, articles: Path | None, device: str, seed: int, **choices: Any) -> Figures:
    """Name images of seen and unseen classes, with all classes competing."""
    from attrtool.evaluation import recognition
    from attrtool.prediction.answers import candidates_among, classifier_for

    loaded = load_model(model, articles, device)
    classifier = classifier_for(
        loaded, candidates_among(loaded, "all"), choices_of(device=device, seed=seed, **choices)
    )
    return recognition.generalized(classifier, _test_set(loaded, features, "all", device))


@_protocol("few-shot", "model.h5 features.h5 --shots 1,2,5")
@_model_and_images
@click.option("--shots", type=Numbers(0), show_default="2,4,6,8,10,20,30; prototype: also 0,1", help="Shots a class.")
@click.option(
    "--dims", type=Numbers(1), default="10,20,50,85", help="Dimensions of the autoencoder's non-semantic part."
)
@click.option(
    "--test-images",
    type=click.IntRange(1),
    metavar="N",
    show_default="150, or 3/4 of the smallest class",
    help="Test images a class.",
)
@click.option("--runs", type=click.IntRange(1), metavar="N", default=5, help="Random draws of the shots.")
@autoencoder_options
def _few_shot(
    model: Path,
    features: Path,
    articles: Path | None,
    shots: tuple[int, ...] | None,
    dims: tuple[int, ...],
    test_images: int | None,
    runs: int,
    method: str,
    device: str,
    seed: int,
    **options: Any,
) -> Figures:
    """Learn the unseen classes from a few shots, beside 3-NN on features and on attributes."""
    from attrtool.evaluation import few_shot

    method, design, given, tune_on = design_of(method, options)
    protocol = few_shot.Protocol(
        method=method,
        shots=shots or (),
        dims=dims,
        test_images=test_images,
        runs=runs,
        design=design,
        given=given,
        tune_on=tune_on,
        seed=seed,
        device=device,
    )
    loaded = load_model(model, articles, device)
    return few_shot.evaluate(loaded, _test_set(loaded, features, "unseen", device), protocol)


@_protocol("attributes", "model.h5 test.h5")
@_model_and_images
@click.option("--among", type=click.Choice(["all", "seen", "unseen"]), default="all", help="Classes to test on.")
@associations_option
def _attributes(
    model: Path, features: Path, articles: Path | None, among: str, associations: str, device: str, seed: int
) -> Figures:
    """Score each attribute, and the classes through them.

    MODEL may also be the result of optimize-assoc --method joint.
    """
    from attrtool.artifacts.associations import Associations
    from attrtool.evaluation import attributes
    from attrtool.storage.headers import read_kind

    joint = read_kind(model) == Associations.kind and not articles
    loaded = attributes.joint_model(Associations.load(model)) if joint else load_model(model, articles, device)
    test = _test_set(loaded, features, among, device)
    return attributes.evaluate(loaded, test, choices_of(associations, device=device, seed=seed))


@_protocol("text-length", "model.h5 features.h5")
@_model_and_images
@click.option("--words", type=Numbers(20), default="25,50,100,200,400,600,800,1000", help="Lengths to cut articles to.")
def _text_length(model: Path, features: Path, articles: Path | None, words: tuple[int, ...], device: str) -> Figures:
    """Name the images of unseen classes from ever longer parts of their articles."""
    from attrtool.evaluation import recognition

    loaded = load_model(model, articles, device)
    test = _test_set(loaded, features, "unseen", device)
    candidates = _unseen_candidates(loaded, articles, test)
    return recognition.text_length(loaded, candidates, test, words, choices_of("continuous", device=device))


@_protocol("vocabulary", "assoc.h5 --hierarchy is-a.txt")
@input_artifact("assoc")
@click.option("--hierarchy", type=InputPath(dash=True), help="Lines of parent and child, for nDCG.")
@click.option("--judgements", type=InputPath(dash=True), help="People's verdicts on words of classes, for saliency.")
@click.option("--ratings", type=InputPath(dash=True), help="Words with ratings, such as concreteness.")
def _vocabulary(assoc: Path, hierarchy: Path | None, judgements: Path | None, ratings: Path | None) -> Figures:
    """Say how the attributes are shared, and how they agree with people."""
    from attrtool.artifacts.associations import Associations
    from attrtool.evaluation import vocabulary
    from attrtool.inputs.hierarchy import read_hierarchy
    from attrtool.inputs.judgements import read_judgements
    from attrtool.inputs.wordlists import read_ratings

    associations = Associations.load(assoc)
    return (
        vocabulary.statistics(associations)
        | (vocabulary.against_hierarchy(associations, read_hierarchy(hierarchy)) if hierarchy else {})
        | (vocabulary.against_judgements(associations, read_judgements(judgements)) if judgements else {})
        | (vocabulary.against_ratings(associations, read_ratings(ratings)) if ratings else {})
    )
