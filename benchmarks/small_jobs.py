"""Choose the usual values of the prototypes' links on small jobs, and score them on data sets that had no say.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.small_jobs [--choose]

The values minimise the log loss on four sets of photos and on generated creatures, whose texts say all that matters.
The search starts from the middle of wide ranges. CIFAR-100, Tiny ImageNet and CUB's unseen birds are left out.
"""

import logging
import random
from collections import defaultdict
from dataclasses import dataclass, replace
from unittest import mock

import click
import numpy as np
from scipy import optimize

from attrtool import api
from attrtool.arrays import softmax
from attrtool.methods import space
from attrtool.methods.prototypes import outsiders, posterior, rehearsal
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.pipeline import demo_data
from benchmarks import datasets
from benchmarks.tables import Figures, print_table
from tests import builders

CHOSEN_ON = ("cub", "flowers", "plants", "landuse", "generated")
SETS = (*CHOSEN_ON, "cifar100", "tiny-imagenet")
# The photos of each seen class, and the number of unseen classes.
SHAPES = {
    "8 seen, 12 each": ([12] * 8, 4),
    "5 seen, 15 each": ([15] * 5, 5),
    "8 seen, 1 or 12 each": ([1, 12] * 4, 4),
    "8 seen, 2 each": ([2] * 8, 4),
    "3 seen, 2 each": ([2] * 3, 2),
    "40 seen, 1 each": ([1] * 40, 10),
    "8 seen, 1 each": ([1] * 8, 4),
    "2 seen, 1 each": ([1] * 2, 1),
}
DRAWS, STRANGERS, TEST_PHOTOS = 4, 3, 15
LINK_RANGES = {
    "seen_distance": (20, 120),
    "lone_distance": (10, 80),
    "unseen_distance": (1, 16),
    "unseen_cosine": (0.5, 8),
    "seen_deviation": (0.2, 2),
    "unseen_deviation": (0.2, 2),
    "gap": (-1.5, 0),  # above 0, a class would be better off without its one photo
    "gap_deviation": (0.3, 3),
    "blind_constant": (-4, 0),
}
LINE_RANGES = {
    "seen_line": (0.25, 2),
    "unseen_line": (0.1, 1.5),
    "intercept_deviation": (0.2, 3),
    "slope_deviation": (0.1, 1.5),
}


@dataclass
class Job:
    """A job's rehearsals, and the terms of its test photos' logits. A photo of no class has a truth of -1."""

    name: str
    shape: str
    rehearsals: list
    terms: np.ndarray  # as in a rehearsal
    truth: np.ndarray
    known: np.ndarray
    unseen: np.ndarray

    def scores(self, usual):
        """Return the log loss, the accuracy and the mean best score, over the photos of its classes."""
        truth = self.truth[self.truth >= 0]
        chances = softmax(np.tensordot(rehearsal.term_weights(self.rehearsals, usual), self.terms, 1))[self.truth >= 0]
        loss = -np.log(chances[np.arange(len(truth)), truth]).mean()
        return loss, (chances.argmax(axis=1) == truth).mean(), chances.max(axis=1).mean()

    def unknown_loss(self, usual):
        """Return the log loss of `unknown`, among the seen and among the unseen classes, if a sixth are strangers."""
        seen, unseen, lines = rehearsal.calibrate(self.rehearsals, usual)
        logits, loss = np.tensordot([seen[0], *unseen[:2], unseen[2] - seen[2]], self.terms, 1) + seen[2], 0
        for among in (self.unseen, ~self.unseen):
            chances = outsiders.chances(logits[:, among], self.known[among], lines).clip(1e-6, 1 - 1e-6)
            inside = np.append(among, False)[self.truth]
            loss -= (5 * np.log1p(-chances[inside]).mean() + np.log(chances[~inside]).mean()) / 12
        return loss


def described(name):
    """Return a data set's features, and the texts of the classes that may be used."""
    if name == "generated":
        creatures = demo_data.creatures(24, random.Random(1))
        rows = builders.trait_features(creatures, 30, 100, 200, 2.0, own=0.6)[0]
        texts = {one.name: demo_data.article(one, random.Random(1)) for one in creatures}
        return api.features(rows, np.repeat(list(texts), 30)), texts
    features, folder = datasets.features_of(name), datasets.folder() / name / "articles"
    barred = datasets.splits(name, final=True)[0].unseen if name == "cub" else []
    return features, {one: (folder / f"{one}.txt").read_text()[:6000] for one in features.classes if one not in barred}


def jobs_of(name):
    features, articles = described(name)
    rows, usable = features.read(), list(articles)
    for number, (shape, (counts, unseen)) in enumerate(SHAPES.items()):
        for draw in range(DRAWS if len(counts) + unseen + STRANGERS <= len(usable) else 0):
            rng = np.random.default_rng([number, draw])
            drawn = rng.permutation(usable)[: len(counts) + unseen + STRANGERS].tolist()
            members = [rng.permutation(np.flatnonzero(features.labels == features.classes.index(c))) for c in drawn]
            given = np.concatenate([own[:count] for own, count in zip(members, counts, strict=False)])
            asked = np.concatenate([own[-min(TEST_PHOTOS, len(own) - max(counts)) :] for own in members])
            texts = {one: articles[one] for one in drawn[:-STRANGERS]}
            associations = api.mine(api.articles(texts), drawn[len(counts) : -STRANGERS], text_encoder="none")
            with mock.patch.object(rehearsal, "calibrate", wraps=rehearsal.calibrate) as calibrate:
                model = api.train(associations, api.features(rows[given], np.repeat(drawn[: len(counts)], counts)))
            scorer = model.scorer_of(PrototypeScorer)
            classes = scorer.class_points(model, np.arange(len(model.classes)))
            terms = posterior.terms_of(space.whitened(scorer.space, rows[asked]), classes.points, classes.radius)
            truth = np.array([model.classes.index(c) if c in texts else -1 for c in features.classes])
            terms = np.concatenate([terms[:1] * classes.known, terms * (1 - classes.known)])
            rehearsals = calibrate.call_args.args[0]
            yield Job(name, shape, rehearsals, terms, truth[features.labels[asked]], classes.known, model.unseen)


def chosen(usual, ranges, loss, trials):
    """Return `usual` with the values in these ranges that have the least loss. Positive ones go on a log scale."""

    def at(point):
        values = (
            low * (high / low) ** share if low > 0 else low + (high - low) * share
            for (low, high), share in zip(ranges.values(), point, strict=True)
        )
        return replace(usual, **dict(zip(ranges, values, strict=True)))

    start, bounds = np.full(len(ranges), 0.5), [(0, 1)] * len(ranges)
    options = {"maxfev": trials, "initial_tr_radius": 0.2}
    return at(
        optimize.minimize(lambda point: loss(at(point)), start, method="COBYQA", bounds=bounds, options=options).x
    )


def show(title, jobs, usual):
    figures = Figures()
    for name in SETS:
        measured = defaultdict(list)
        for job in jobs[name]:
            measured[job.shape].append([*job.scores(usual), job.unknown_loss(usual)])
        means = {shape: np.mean(values, axis=0) for shape, values in measured.items()}
        loss, right, _, unknown = np.mean(list(means.values()), axis=0)
        figures.add(name, [("Log loss", loss), ("Log loss of unknown", unknown), ("Right", 100 * right)])
        figures.add(name, [(f"Score less accuracy: {key}", 100 * (own[2] - own[1])) for key, own in means.items()])
    figures.show(title)


@click.command(help=__doc__)
@click.option("--choose", is_flag=True, help="Also search for the values, which takes minutes.")
def main(choose):
    logging.disable(logging.WARNING)
    jobs, in_use = {name: list(jobs_of(name)) for name in SETS}, rehearsal.Usual()
    show("With the values in use", jobs, in_use)
    if not choose:
        return
    some = [job for name in CHOSEN_ON for job in jobs[name]]
    best = chosen(in_use, LINK_RANGES, lambda usual: np.mean([job.scores(usual)[0] for job in some]), 60)
    best = chosen(best, LINE_RANGES, lambda usual: np.mean([job.unknown_loss(usual) for job in some]), 18)
    rows = [[key, value, f"{getattr(best, key):.2f}"] for key, value in vars(in_use).items()]
    print_table(["Value", "In use", "Chosen"], rows)


if __name__ == "__main__":
    main()
