"""Our recipes beside their peers, in per-class top-1 accuracy, with the deviation over folds, seeds or runs.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.accuracy [--final] [PART...]

It scores on held-out seen classes. Use --final, which scores the unseen folds, only once all choices are made.
"""

import logging
import warnings
from dataclasses import replace

import click
import numpy as np

from attrtool.evaluation import few_shot, recognition, vocabulary
from attrtool.evaluation.test_set import EvaluationSet, scorable
from attrtool.inputs.splitting import hold_out
from attrtool.inputs.wordlists import read_ratings
from attrtool.methods import on_features, space
from attrtool.methods.pairing import pair
from attrtool.methods.prototypes.repair import repair
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.prediction.classifier import Classifier
from attrtool.settings.answers import Choices
from attrtool.settings.shots import FewShotSettings
from attrtool.settings.training import NetworkSettings, TrainingSettings
from benchmarks import datasets
from benchmarks.peers import classifiers
from benchmarks.tables import Figures

WITH_ARTICLES = ("cub", "cifar100", "tiny-imagenet")
SHOTS = {"awa": ((0, 1, 2, 10, 30, 100, 300), 150), "cub": ((0, 1, 2, 5), 15)}


def train(associations, features, recipe="default"):
    return on_features.train(associations, features, TrainingSettings.of(recipe))


def unseen_images(model, split):
    return scorable(model, split.features, "unseen")


def top1(model, test, **choices):
    return recognition.zero_shot(Classifier(model, np.unique(test.truth), Choices(**choices)), test)["top1"]


def lopsided(test, seed):
    """Return a batch whose classes' sizes fall from the largest to a tenth of it."""
    rng, classes = np.random.default_rng(seed), np.unique(test.truth)
    sizes = rng.permutation(np.geomspace(0.1, 1, len(classes)) * np.bincount(test.truth).max()).round().astype(int)
    members = [
        rng.permutation(np.flatnonzero(test.truth == row))[:size] for row, size in zip(classes, sizes, strict=True)
    ]
    rows = np.sort(np.concatenate(members))
    return EvaluationSet(test.data.take(rows), test.truth[rows], {})


def eszsl(split, signatures_of):
    features = split.features
    x, held = features.read(), np.isin(features.classes, split.unseen)[features.labels]
    signatures = signatures_of(features.classes, np.unique(features.labels[~held]))
    guesses = classifiers.eszsl(x[~held], features.labels[~held], signatures, np.unique(features.labels[held]), x[held])
    return recognition.accuracy(guesses == features.labels[held], features.labels[held])


def peer_rows(split):
    texts = {entry.name: entry.articles[0].text for entry in datasets.articles_of(split.name).classes}
    yield "ESZSL", eszsl(split, lambda names, seen: classifiers.article_signatures([texts[n] for n in names], seen))


def paper_rows(split):
    from attrtool.methods.al_halah.joint import optimize

    joint = optimize(split.paper, split.features, pair(split.paper, split.features).labels, NetworkSettings())
    for suffix, associations in (("", split.paper), (", optimised", joint)):
        model = train(associations, split.features, "paper")
        test = unseen_images(model, split)
        yield f"Paper, binary{suffix}", top1(model, test, associations="binary")
        yield f"Paper, continuous{suffix}", top1(model, test)


def default_rows(split):
    model = train(split.default, split.features)
    test = unseen_images(model, split)
    yield "Default", top1(model, test)
    yield "Default's forecast", model.forecast.top1
    yield "Default with three attributes", top1(train(split.three_attributes, split.features), test)
    yield "Default without the text encoder", top1(train(split.words_only, split.features), test)
    short = recognition.text_length(model, np.unique(test.truth), test, [50], Choices())
    yield "Default, unseen articles cut to 50 words", short["results"][0]["top1"]
    yield "Default, transductive", top1(model, test, transductive=True)
    batches = [lopsided(test, seed) for seed in range(3)]
    yield "Default, lopsided batch", np.mean([top1(model, batch) for batch in batches])
    yield "Default, lopsided batch, transductive", np.mean([top1(model, batch, transductive=True) for batch in batches])


def generalized_rows(split):
    held = hold_out(split.features, 0.2, seed=0)
    model = train(split.default, split.features.take(np.flatnonzero(~held)))
    every = np.arange(len(model.classes))
    figures = recognition.generalized(Classifier(model, every), scorable(model, split.features, "all"))
    for key in ("seen", "unseen", "harmonic_mean", "area"):
        yield f"Generalised: {key.replace('_', ' ')}", figures[key]


def vocabulary_rows(split):
    ratings = read_ratings(datasets.folder() / "concreteness.csv")
    for recipe, associations in (("paper", split.paper), ("default", split.words_only)):
        rating = vocabulary.against_ratings(associations, ratings)["rating_of_first_200"]
        yield f"Concreteness of the first 200, {recipe}", rating


def table_rows(split):
    if split.name != "cub":
        return
    table = split.table
    rows = table.weights / np.linalg.norm(table.weights, axis=1, keepdims=True)
    yield "People's table: ESZSL", eszsl(split, lambda names, _: rows[[table.classes.index(name) for name in names]])
    model = train(table, split.features)
    test = unseen_images(model, split)
    yield "People's table: default", top1(model, test)
    luck = np.random.default_rng(0).random(table.present.shape)
    noisy = np.where(table.present, luck > 0.3, luck < 0.03)
    corrupted, seen = replace(table, present=noisy, weights=noisy.astype(np.float32)), ~table.unseen
    for label, found in (("corrupted", corrupted), ("repaired", repair(corrupted, split.features))):
        truth, guess = table.present[seen], found.present[seen]
        yield f"People's table: F1 x 100, {label}", 200 * (truth & guess).sum() / (truth.sum() + guess.sum())


def few_shot_rows(split):
    model = train(split.table if split.name == "awa" else split.default, split.features)
    test, (counts, test_images) = unseen_images(model, split), SHOTS[split.name]
    test_images = min(test_images, np.unique(test.truth, return_counts=True)[1].min() * 3 // 4)
    x, labels = space.standardised(model.scorer_of(PrototypeScorer).space, test.data.read()), test.data.labels
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    for run in range(5):
        protocol = FewShotSettings(shots=counts, test_images=test_images, runs=1, seed=run)
        for result in few_shot.evaluate(model, test, protocol)["results"]:
            if result["method"] == "prototype":
                yield result["shots"], ("Default", result["top1"])
        for count in counts[1:]:
            given, asked = few_shot.draw(members, count, test_images, run)
            for name, peer in (("Linear probe", classifiers.linear_probe), ("SimpleShot", classifiers.simple_shot)):
                right = peer(x[given], labels[given], x[asked]) == labels[asked]
                yield count, (name, recognition.accuracy(right, labels[asked]))


PARTS = {
    "peers": peer_rows,
    "paper": paper_rows,
    "default": default_rows,
    "generalized": generalized_rows,
    "table": table_rows,
    "vocabulary": vocabulary_rows,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice([*PARTS, "few-shot"]))
@click.option("--final", is_flag=True, help="Score the unseen folds.")
def main(parts, final):
    logging.disable(logging.WARNING)
    warnings.filterwarnings("ignore", "The number of unique classes")
    figures = Figures()
    for name in WITH_ARTICLES:
        for split in datasets.splits(name, final):
            for part, rows in PARTS.items():
                figures.add(name, rows(split) if part in parts or not parts else ())
    figures.show("Unseen classes" if final else "Held-out seen classes")
    for name in SHOTS if "few-shot" in parts or not parts else ():
        figures = Figures()
        for split in datasets.splits(name, final):
            for count, measured in few_shot_rows(split):
                figures.add(count, [measured])
        figures.show(f"{name}, shots a class")


if __name__ == "__main__":
    main()
