"""The fit on generated photos: a cluster a class in each of two encoders, and texts that are partly wrong."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from attrtool.arrays import softmax, unit
from attrtool.methods.kernel import verdicts
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.methods.kernel.fitting import Job, fit
from attrtool.methods.kernel.signs import Context
from attrtool.methods.kernel.weighing import Reading
from attrtool.methods.prototypes.similarity import View

WIDTHS = np.array([48, 32])


@dataclass
class Photos:
    rows: np.ndarray
    truth: np.ndarray
    rivals: np.ndarray


class World:
    """Classes past the `listed` ones have photos and no text."""

    def __init__(self, listed=8, seed=0, text_error=1.6, noise=1.0):
        self.rng, self.listed, self.noise = np.random.default_rng(seed), listed, noise
        self.traits = self.rng.normal(size=(listed + 2, 10))
        self.means = self.traits @ self.rng.normal(size=(10, sum(WIDTHS))) / 5
        self.means += 0.5 * self.rng.normal(size=self.means.shape)
        self.common = self.rng.normal(size=sum(WIDTHS))
        self.readings = [self.reading("name", text_error)]

    def reading(self, kind, error):
        vectors = self.means[: self.listed, : WIDTHS[0]] + error * self.rng.normal(size=(self.listed, WIDTHS[0]))
        subject = unit(self.common[: WIDTHS[0]])
        vectors = 20 * unit(vectors - np.outer(vectors @ subject, subject))
        return Reading(kind, slice(WIDTHS[0]), vectors.astype("f4"), np.ones(self.listed, "f4"))

    def photos(self, counts):
        counts = [counts] * self.listed if isinstance(counts, int) else counts
        truth = np.repeat(np.arange(len(counts)), counts)
        rows = self.common + self.means[truth] + self.noise * self.rng.normal(size=(len(truth), sum(WIDTHS)))
        rows = np.hstack([unit(part) for part in np.split(rows, WIDTHS[:1], axis=1)])
        return Photos(rows.astype("f4"), truth, np.full(len(truth), 3, "f4"))

    def job(self, labelled=None, folder=None, **more):
        labelled, folder = labelled or self.photos(0), folder or self.photos(0)
        labels = np.where(labelled.truth < self.listed, labelled.truth, -1)
        rows, rivals = np.r_[labelled.rows, folder.rows], np.r_[labelled.rivals, folder.rivals]
        return Job(self.readings, rows, WIDTHS, labels, rivals, **more)

    def text(self, photos):
        return self.readings[0].logits(photos.rows)


def logits(job, photos, **options):
    return fit(job, **options).evidence(job.readings, photos.rows).logits


def judged(job, photos, cautious=False):
    """Return the photos' scores, their chances of being unknown, and which are sure."""
    fitted = fit(job)
    seen = fitted.evidence(job.readings, photos.rows)
    design = verdicts.design(fitted, Context.of(job, fitted), seen, photos.rivals, np.arange(job.classes))
    scale, unknown, sure_from = verdicts.judge(seen.logits, *design, verdicts.shipped(), cautious)
    scores = softmax(scale[:, None] * seen.logits).max(axis=1)
    return scores, unknown, scores >= sure_from


def right(scores, photos):
    return np.mean(scores.argmax(axis=1) == photos.truth)


def gain(make, worlds=6):
    """Return the mean gain over the text. `make` turns a world into a job and the photos to score."""
    made = ((world, *make(world)) for world in (World(seed=seed) for seed in range(worlds)))
    return np.mean([right(logits(job, test), test) - right(world.text(test), test) for world, job, test in made])


def test_without_photos_the_text_stands_as_it_is():
    world = World()
    test = world.photos(5)
    np.testing.assert_allclose(logits(world.job(), test), world.text(test), atol=1e-5)


def test_each_further_labelled_photo_helps():
    gains = [gain(lambda world, shots=shots: (world.job(world.photos(shots)), world.photos(30))) for shots in (1, 2, 5)]
    assert 0.1 < gains[0] < gains[1] < gains[2]


@pytest.mark.parametrize("counts", [[1], [5], [2, 2], [1, 20, 0, 3], [5] * 6])
def test_photos_of_only_some_classes_do_no_harm(counts):
    assert gain(lambda world: (world.job(world.photos(counts)), world.photos(30))) > -0.01


def test_an_even_folder_helps_its_own_photos_and_new_ones():
    assert gain(lambda world: (world.job(None, folder := world.photos(25)), folder)) > 0.2
    assert gain(lambda world: (world.job(None, world.photos(25)), world.photos(25))) > 0.2


@pytest.mark.parametrize("counts", [[1, 1, 1], [3] * 8, [60, 30, 15, 8, 4], [40]])
def test_a_small_or_lopsided_folder_does_no_harm(counts):
    assert gain(lambda world: (world.job(None, folder := world.photos(counts)), folder), worlds=40) > -0.01


@pytest.mark.parametrize("counts", [[400], [300, 10]])
def test_a_large_folder_of_one_class_costs_little(counts):
    """Where the class's own text wins few of its photos, they pass for several classes."""
    assert gain(lambda world: (world.job(None, folder := world.photos(counts)), folder), worlds=40) > -0.02


@pytest.mark.parametrize("shots", [1, 10])
@pytest.mark.parametrize("counts", [[20] * 8, [60, 20, 5], [50], [2] * 8])
def test_a_folder_does_no_harm_beside_labelled_photos(shots, counts):
    gains = []
    for world in (World(seed=seed) for seed in range(60 // len(counts))):  # each class of the folder is one draw
        labelled, folder = world.photos(shots), world.photos(counts)
        after, before = (right(logits(world.job(labelled, given), folder), folder) for given in (folder, None))
        gains.append(after - before)
    assert np.mean(gains) > -0.01


@pytest.mark.parametrize("listed", [1, 2, 3, 5])
@pytest.mark.parametrize("shots", [0, 1, 2])
@pytest.mark.parametrize("unlabelled", [0, 1, 20])
def test_the_smallest_jobs_work_and_know_their_own_photos(listed, shots, unlabelled):
    world = World(listed)
    labelled = world.photos(shots)
    job = world.job(labelled, world.photos(unlabelled))
    assert np.isfinite(judged(job, world.photos(4))).all()
    assert (logits(job, labelled).argmax(axis=1) == labelled.truth).all()


def test_identical_photos_teach_nothing_and_break_nothing():
    world = World()
    folder, test = world.photos([12]), world.photos(3)
    folder.rows[:] = folder.rows[0]
    np.testing.assert_allclose(logits(world.job(None, folder), test), world.text(test), atol=1e-4)
    assert np.isfinite(judged(world.job(None, folder), test)).all()


def test_a_photo_is_answered_the_same_alone_as_among_others():
    world = World()
    job, test = world.job(world.photos(1), world.photos(15)), world.photos(3)
    alone = Photos(test.rows[5:6], test.truth[5:6], test.rivals[5:6])
    np.testing.assert_allclose(logits(job, alone)[0], logits(job, test)[5], atol=1e-3)
    np.testing.assert_allclose(np.array(judged(job, alone))[:, 0], np.array(judged(job, test))[:, 5], atol=1e-3)


def test_few_landmarks_serve_a_large_folder():
    world = World(text_error=1)
    folder, constants = world.photos(100), replace(DEFAULTS, landmarks=120, sample=300)
    job = world.job(None, folder)
    job.rows[:] = world.rng.permutation(job.rows)
    assert right(logits(job, folder, constants=constants), folder) > right(logits(job, folder), folder) - 0.03


@pytest.mark.parametrize(("shots", "unlabelled"), [(0, 25), (10, 0)])
@pytest.mark.parametrize("sound", ["name", "sentences"])
def test_the_photos_tell_which_reading_to_believe(shots, unlabelled, sound):
    world = World()
    world.readings = [world.reading(kind, 0.3 if kind == sound else 100) for kind in ("name", "sentences")]
    before, after = (
        fit(job).weights[:, 0] for job in (world.job(), world.job(world.photos(shots), world.photos(unlabelled)))
    )
    growth = dict(zip(("name", "sentences"), after / before, strict=True))
    assert growth.pop(sound) > 3 * growth.popitem()[1]


def test_a_class_may_have_two_looks_with_others_between_them():
    world = World(text_error=100, noise=0.5)
    world.means[0], world.means[8] = world.means[1] + 2 * world.means[0], world.means[1] - 2 * world.means[0]
    labelled, test = world.photos([3] * 9), world.photos([20] * 9)
    for photos in labelled, test:
        photos.truth[photos.truth == 8] = 0
    assert right(logits(world.job(labelled, test), test), test) > 0.9


def test_one_answer_renames_a_cluster():
    world = World(text_error=0.3, noise=0.6)
    world.readings[0].vectors[[0, 1]] = world.readings[0].vectors[[1, 0]] / 4
    folder = world.photos(20)
    assert right(logits(world.job(None, folder), folder), folder) < 0.8
    assert right(logits(world.job(world.photos([1, 1]), folder), folder), folder) > 0.95


def test_an_answer_does_not_flood_a_similar_class_that_has_none():
    world = World(text_error=0.3, noise=0.25)
    world.means[7, WIDTHS[0] :] = world.means[0, WIDTHS[0] :]  # one encoder can't tell the two apart
    folder = world.photos(8)
    assert right(logits(world.job(world.photos([1] * 7), folder), folder), folder) == 1


def test_the_words_of_classes_with_photos_find_those_without():
    world = World(50, text_error=4)
    labelled, test = world.photos([6] * 40), world.photos([0] * 40 + [20] * 10)
    among_unseen = np.where(np.arange(50) < 40, -np.inf, 0)
    views = {"traits": View(unit(world.traits[:50]))}
    without, with_words = (logits(world.job(labelled, views=some), test) + among_unseen for some in ({}, views))
    assert right(with_words, test) > right(without, test) + 0.2


def test_a_batch_of_only_some_classes_is_sorted_among_those():
    world = World(16)
    batch, only = world.photos([0] * 10 + [25] * 6), np.where(np.arange(16) < 10, -np.inf, 0)
    sorted_logits = logits(world.job(world.photos([4] * 10), batch), batch, candidates=np.arange(10, 16))
    assert right(sorted_logits + only, batch) > right(world.text(batch) + only, batch) + 0.1


def test_a_cluster_that_general_words_fit_belongs_to_no_class():
    world = World(text_error=0.3, noise=0.7)
    folder = world.photos([60, 40, 30, 20, 10, 5, 0, 0, 20])
    folder.rivals[(foreign := folder.truth == 8)] = 16
    job = world.job(None, folder)
    seen, unknown = fit(job).evidence(job.readings, folder.rows), judged(job, folder)[1]
    assert (seen.folder[foreign].argmax(axis=1) == 8).all()
    assert (unknown[foreign] > 0.5).mean() > 0.9 and (unknown[~foreign] > 0.5).mean() < 0.05


@pytest.mark.parametrize("counts", [[5] * 8, [20] * 8, [60, 30, 15, 8, 4]])
def test_a_folder_is_doubtful_where_the_texts_know_nothing(counts):
    for seed in range(6):
        world = World(seed=seed, text_error=30)
        world.readings[0].vectors /= 2
        _, unknown, sure = judged(world.job(None, folder := world.photos(counts)), folder)
        assert sure.mean() < 0.02 and (unknown > 0.5).mean() < 0.1


def test_photos_labelled_none_make_their_like_unknown():
    world = World(text_error=0.5, noise=0.7)
    folder = world.photos([20] * 9)
    unknown = judged(world.job(world.photos([2] * 9), folder), folder)[1] > 0.5
    assert unknown[folder.truth == 8].mean() > 0.8 and unknown[folder.truth < 8].mean() < 0.05


def test_another_encoder_is_sure_less_often():
    world = World(text_error=2.0)
    job = world.job(None, folder := world.photos(20))
    usual, cautious = (judged(job, folder, cautious)[2] for cautious in (False, True))
    assert cautious.sum() < usual.sum() and not (cautious & ~usual).any()
