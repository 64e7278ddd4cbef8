"""Sharmanska's protocol: a few random shots of each unseen class, and the accuracy on other images of them."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, Matrix, class_sums
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model
from attrtool.augmentation.augmenting import examples_of
from attrtool.errors import AttrtoolError
from attrtool.evaluation import metrics
from attrtool.evaluation.scorable import Scorable
from attrtool.methods import space
from attrtool.methods.prototypes.class_points import class_points
from attrtool.methods.sharmanska import neighbours, tuning
from attrtool.methods.sharmanska.autoencoder import Design

log = logging.getLogger(__name__)

PAPER_SHOTS, PAPER_TEST_IMAGES = (2, 4, 6, 8, 10, 20, 30), 150


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """What to measure. Without `shots` or `test_images`, they are the paper's as far as the images allow."""

    method: str = "prototype"
    shots: Sequence[int] = ()
    dims: Sequence[int] = (10, 20, 50, 85)
    test_images: int | None = None
    runs: int = 5
    design: Design = field(default_factory=Design)
    given: dict[str, float] = field(default_factory=dict)  # regularisers
    tune_on: str = "seen"
    seed: int = 0
    device: str = "auto"


def draw(members: Sequence[Indices], shots: int, test_images: int, seed: int) -> tuple[Indices, Indices]:
    """Return disjoint rows for shots and tests. A seed gives the same test images for any number of shots."""
    rng = np.random.default_rng(seed)
    shuffled = [rng.permutation(rows) for rows in members]
    given = np.concatenate([rows[test_images : test_images + shots] for rows in shuffled])
    return given, np.concatenate([rows[:test_images] for rows in shuffled])


def evaluate(model: Model, test: Scorable, protocol: Protocol) -> dict[str, Any]:
    """Return each method's mean accuracy and its deviation over the runs, for each number of shots."""
    if not (model.space and isinstance(test.data, Features)):
        raise AttrtoolError("a network on pixels has no features to learn from; train the model on features")
    classes, labels = np.unique(test.truth, return_inverse=True)
    members = [np.flatnonzero(test.data.labels == label) for label in np.unique(test.data.labels)]
    smallest = min(map(len, members))
    test_images = protocol.test_images or min(PAPER_TEST_IMAGES, max(1, smallest * 3 // 4))
    if len(classes) < 2 or smallest <= test_images:
        raise AttrtoolError(
            f"few-shot needs two unseen classes, each with more than its {test_images} test images; "
            f"there are {len(classes)}, and the smallest has {smallest} images"
        )
    usual = PAPER_SHOTS if protocol.method == "autoencoder" else (0, 1, *PAPER_SHOTS)
    counts = protocol.shots or [count for count in usual if count <= smallest - test_images] or [1]
    if max(counts) > smallest - test_images:
        log.warning("the smallest class has only %d images to give as shots, and gives those", smallest - test_images)

    rows = test.data.read()
    examples, whitened = examples_of(model, rows, test.truth, protocol.device), space.whitened(model.space, rows)
    bare = replace(model, evidence=None)
    figures: defaultdict[tuple[str, int, int | None], list[float]] = defaultdict(list)
    for count in progress.track(counts, "few-shot", len(counts), "shot count"):
        splits = [draw(members, count, test_images, protocol.seed + run) for run in range(protocol.runs)]
        scored = [_baselines(examples, splits, protocol.design)] if count else []
        if protocol.method == "prototype":
            scored.append(_prototypes(bare, classes, whitened, labels, splits))
        elif count:
            scored += [
                _hybrids(model, examples, splits, replace(protocol.design, dims=dims), protocol)
                for dims in protocol.dims
            ]
        for method, dims, asked, scores in (result for results in scored for result in results):
            credits = metrics.credit(scores, labels[asked], 1)
            figures[method, count, dims].append(float(metrics.per_class(credits, labels[asked]).mean()))
    return {
        "protocol": "few-shot",
        "chance": round(100 / len(classes), 2),
        **test.counts(np.repeat(classes, test_images)),
        "runs": protocol.runs,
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


def _baselines(examples: tuning.Examples, splits: Splits, design: Design) -> Scored:
    for given, asked in splits:
        shots, queries = examples[given], examples[asked]
        yield "features", None, asked, neighbours.votes(queries.x, shots.x, shots.labels, design.neighbours)
        semantic = queries.semantic(design, training=False), shots.semantic(design, training=True)
        yield "attributes", None, asked, neighbours.votes(*semantic, shots.labels, design.neighbours)


def _prototypes(model: Model, classes: Indices, rows: Matrix, labels: Indices, splits: Splits) -> Scored:
    for given, asked in splits:
        sums, counts = (
            class_sums(rows[given], labels[given], len(classes)),
            np.bincount(labels[given], minlength=len(classes)),
        )
        weights, bias = class_points(model, classes, sums, counts).form()
        yield "prototype", None, asked, rows[asked] @ weights.T + bias


def _hybrids(model: Model, examples: tuning.Examples, splits: Splits, design: Design, protocol: Protocol) -> Scored:
    chosen = None
    for run, (given, asked) in enumerate(splits):
        episode = tuning.Episode(examples[given], examples[asked], design)
        if chosen is None or protocol.tune_on == "shots":
            episodes = tuning.episodes_for(model, episode.shots, design, protocol.tune_on, protocol.seed)
            chosen = tuning.choose(episodes, protocol.given, protocol.seed)
        if design.reconstruction:
            yield "unsupervised", design.dims, asked, episode.votes(chosen[0], protocol.seed + run)
        if design.supervised:
            yield "supervised", design.dims, asked, episode.votes(chosen[1], protocol.seed + run)
