"""Sharmanska's protocol: a few random shots of each unseen class, and the accuracy on other images of them."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, Matrix, class_sums, unit
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.evaluation import metrics
from attrtool.evaluation.test_set import EvaluationSet
from attrtool.methods import space
from attrtool.methods.augmenting import with_photos
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.methods.sharmanska import neighbours, tuning
from attrtool.methods.sharmanska.scorer import HybridScorer, table_of
from attrtool.model import Model
from attrtool.prediction.classifier import Classifier
from attrtool.settings.shots import FewShotSettings, ShotSettings

log = logging.getLogger(__name__)

PAPER_SHOTS, PAPER_TEST_IMAGES = (2, 4, 6, 8, 10, 20, 30), 150


def draw(members: Sequence[Indices], shots: int, test_images: int, seed: int) -> tuple[Indices, Indices]:
    """Return disjoint rows for shots and tests. A seed gives the same test images for any number of shots."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(rows) for rows in members]
    given = np.concatenate([rows[test_images : test_images + shots] for rows in shuffled])
    return given, np.concatenate([rows[:test_images] for rows in shuffled])


def evaluate(model: Model, test: EvaluationSet, settings: FewShotSettings) -> dict[str, Any]:
    """Return each method's mean accuracy and its deviation over the runs, for each number of shots."""
    classes, labels = np.unique(test.truth, return_inverse=True)
    members = [np.flatnonzero(test.data.labels == label) for label in np.unique(test.data.labels)]
    smallest = min(map(len, members))
    test_images = settings.test_images or min(PAPER_TEST_IMAGES, max(1, smallest * 3 // 4))
    if len(classes) < 2 or smallest <= test_images:
        raise AttrtoolError(
            f"few-shot needs two unseen classes, each with more than its {test_images} test images; "
            f"there are {len(classes)}, and the smallest has {smallest} images"
        )
    usual = PAPER_SHOTS if settings.by_autoencoder else (0, 1, *PAPER_SHOTS)
    counts = settings.shots or [count for count in usual if count <= smallest - test_images] or [1]
    if max(counts) > smallest - test_images:
        log.warning("the smallest class has only %d images to give as shots, and gives those", smallest - test_images)

    rows, learner = test.data.read(), model.learner(settings)
    if isinstance(learner, PrototypeScorer | HybridScorer):
        examples = model.scorer_of(HybridScorer).examples(model, rows, test.truth, settings.device)
    else:
        presences = np.concatenate(list(model.presences(test.data, settings.device)))
        examples = tuning.Examples(unit(rows - rows.mean(axis=0)), presences, labels, presences > 0.5)
    figures: defaultdict[tuple[str, int, int | None], list[float]] = defaultdict(list)
    for count in progress.track(counts, "few-shot", len(counts), "shot count"):
        splits = [draw(members, count, test_images, settings.seed + run) for run in range(settings.runs)]
        scored = [_baselines(examples, splits, settings)] if count else []
        if isinstance(learner, PrototypeScorer):
            scored.append(_prototypes(model, classes, rows, labels, splits))
        elif not isinstance(learner, HybridScorer):
            scored.append(_refitted(model, classes, test.data, splits))
        elif count:
            scored += [_hybrids(model, examples, splits, replace(settings, dims=dims)) for dims in settings.sizes]
        for method, dims, asked, scores in (result for results in scored for result in results):
            credits = metrics.credit(scores, labels[asked], 1)
            figures[method, count, dims].append(float(metrics.per_class(credits, labels[asked]).mean()))
    return {
        "protocol": "few-shot",
        "chance": round(100 / len(classes), 2),
        **test.counts(np.repeat(classes, test_images)),
        "runs": settings.runs,
        "results": [
            {
                "method": method,
                "shots": count,
                "dims": dims,
                "top1": round(float(np.mean(runs)), 2),
                "deviation": round(float(np.std(runs)), 2),
            }
            for (method, count, dims), runs in figures.items()
        ],
    }


Splits = Sequence[tuple[Indices, Indices]]
Scored = Iterator[tuple[str, int | None, Indices, Matrix]]  # method, dimensions, the test rows, their scores


def _baselines(examples: tuning.Examples, splits: Splits, settings: ShotSettings) -> Scored:
    for given, asked in splits:
        shots, queries = examples[given], examples[asked]
        yield "features", None, asked, neighbours.votes(queries.x, shots.x, shots.labels, settings.neighbours)
        semantic = queries.semantic(settings, training=False), shots.semantic(settings, training=True)
        yield "attributes", None, asked, neighbours.votes(*semantic, shots.labels, settings.neighbours)


def _refitted(model: Model, classes: Indices, features: Features, splits: Splits) -> Scored:
    for given, asked in splits:
        taught = with_photos(model, features.take(given), None).refitted()
        yield "default", None, asked, Classifier(taught, classes).logits(features.take(asked))


def _prototypes(model: Model, classes: Indices, rows: Matrix, labels: Indices, splits: Splits) -> Scored:
    scorer = replace(model.scorer_of(PrototypeScorer), evidence=None)
    rows = space.whitened(scorer.space, rows)
    for given, asked in splits:
        sums = class_sums(rows[given], labels[given], len(classes))
        counts = np.bincount(labels[given], minlength=len(classes))
        weights, bias = scorer.class_points(model, classes, sums, counts).form()
        yield "prototype", None, asked, rows[asked] @ weights.T + bias


def _hybrids(model: Model, examples: tuning.Examples, splits: Splits, settings: ShotSettings) -> Scored:
    chosen = None
    for run, (given, asked) in enumerate(splits):
        episode = tuning.Episode(examples[given], examples[asked], settings)
        if chosen is None or settings.tune_on == "shots":
            episodes = tuning.episodes_for(
                model.scorer_of(HybridScorer).sample, table_of(model), episode.shots, settings
            )
            chosen = tuning.choose(episodes, settings.regularisers, settings.seed)
        if not settings.margin_only:
            yield "unsupervised", settings.dims, asked, episode.votes(chosen[0], settings.seed + run)
        if not settings.unsupervised:
            yield "supervised", settings.dims, asked, episode.votes(chosen[1], settings.seed + run)
