"""The jobs on which constants are chosen. Each kind yields a case's name, its photos' chances, and their true columns.

Every case comes with names, and with codes in their place, since a rare class's name tells the encoder nothing.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from attrtool.arrays import softmax, unit
from attrtool.methods.examples import fitting
from attrtool.methods.examples.scorer import job_of
from attrtool.methods.prototypes.similarity import View
from benchmarks.jobs import NO_ROWS, Job, episode, lopsided

_FIRST_SEED = 100
_SMALL_SIZES = {False: (12, 12, 6, 15) * 3, True: (12, 12, 6, 15, 12, 6)}  # by whether the job is nameless
_LARGE_SIZE = 60


def texts_alone(name):
    for job in Job(name), Job(name, nameless=True):
        model = job.train()
        scorer = model.scorers[0]
        yield job.nameless, softmax(scorer.tower.scale * job.siglip @ scorer.class_vectors().T), _columns(job, model)


def labelled(name):
    return (case.result() for case in _cases(name) if not len(case.folder))


def folders(name):
    return (case.result() for case in _cases(name) if len(case.folder))


def _columns(job, model):
    return np.array([model.classes.index(name) for name in job.classes])[job.truth]


@dataclass
class _Case:
    name: str
    photos: fitting.Job  # all of a data set, with their true labels
    classes: np.ndarray
    given: np.ndarray
    folder: np.ndarray
    scored: np.ndarray
    among: np.ndarray | None = None

    def _part(self, rows):
        some = self.photos.take(rows)
        views = {key: View(view.rows[self.classes]) for key, view in some.views.items()}
        matrices, labels = [matrix[rows] for matrix in self.photos.matrices], np.searchsorted(self.classes, some.labels)
        return replace(some, matrices=matrices, labels=labels, text=some.text[:, self.classes], views=views)

    def result(self):
        job, scored = self._part(np.r_[self.given, self.folder]), self._part(self.scored)
        job.labels[len(self.given) :] = fitting.UNLABELLED
        among = np.arange(len(self.classes)) if self.among is None else self.among
        learned = fitting.fit(job, among)
        logits = learned.logits(learned.see(scored.matrices), scored.text)
        return self.name, softmax(logits[:, among]), np.searchsorted(among, scored.labels)


@cache
def _cases(name):
    cases = []
    for job in Job(name), Job(name, nameless=True):
        model = job.train()
        photos = job_of(model, [job.photos(job.rows).values])
        vectors = model.scorers[0].class_vectors()
        words = {key: View(rows.csr()) for key, rows in model.associations.text.descriptions.words.items()}
        views = words | {"captions": View(unit(vectors - vectors.mean(axis=0)))}
        photos = replace(photos, labels=_columns(job, model), views=views)
        seeds = iter(range(_FIRST_SEED * (1 + job.nameless), 1000))
        draws = [_small(photos.labels, size, next(seeds)) for size in _SMALL_SIZES[job.nameless]]
        if len(job.classes) > _LARGE_SIZE:
            draws += [_large(photos.labels, next(seeds)) for _ in range(2 - job.nameless)]
        cases += [_Case(f"{case} {job.nameless}", photos, *rest) for draw in draws for case, *rest in draw]
    return cases


def _drawn(truth, size, seed):
    """Return some classes, sorted; five photos of each, in another order of the classes; and their other photos."""
    classes = np.random.default_rng(seed).permutation(np.unique(truth))[:size]
    shots = episode(truth, classes, 5, seed, scored=0)[0].reshape(size, 5)
    return np.sort(classes), shots, np.setdiff1d(np.flatnonzero(np.isin(truth, classes)), shots)


def _small(truth, size, seed):
    classes, shots, rest = _drawn(truth, size, seed)
    some, few, uneven = shots[: 2 * size // 3], shots[: size // 3], rest[lopsided(truth[rest], seed)]
    sparse = np.random.default_rng(seed).permutation(rest)[: 5 * size]
    for case, given in enumerate((some[:, :1], some, few[:, :2], shots[:, :1], shots[:, :3])):
        yield f"shots {case}", classes, given.ravel(), NO_ROWS, rest
    for case, (given, folder) in enumerate(
        ((NO_ROWS, rest), (NO_ROWS, uneven), (NO_ROWS, sparse), (some[:, 0], rest), (shots[:, :2], uneven))
    ):
        yield f"folder {case}", classes, given.ravel(), folder, folder


def _large(truth, seed):
    classes, shots, rest = _drawn(truth, _LARGE_SIZE, seed)
    for count in 1, 4:
        yield f"large, {count} shots", classes, shots[:, :count].ravel(), NO_ROWS, rest
    for case, folder in ("even", rest), ("lopsided", rest[lopsided(truth[rest], seed)]):
        yield f"large, {case}", classes, NO_ROWS, folder, folder
    every = np.unique(truth)
    unseen = np.sort(np.random.default_rng(seed).permutation(every)[: len(every) // 4])
    given, batch = (
        episode(truth, np.setdiff1d(every, unseen), 10, seed, scored=0)[0],
        np.flatnonzero(np.isin(truth, unseen)),
    )
    for case, folder in ("unseen", NO_ROWS), ("unseen, transductive", batch):
        yield case, every, given, folder, batch, unseen
