"""The fit on generated photos: a cluster a class in each of two encoders, and texts that are partly wrong."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from attrtool.arrays import softmax, unit
from attrtool.methods.examples.fitting import NONE, UNLABELLED, Job, fit
from attrtool.methods.prototypes.similarity import View

WIDTHS = 48, 32


@dataclass
class Photos:
    matrices: list
    truth: np.ndarray
    text: np.ndarray
    rival: np.ndarray


class World:
    """Classes past the `listed` ones have photos and no text."""

    def __init__(self, listed=8, seed=0, text_error=1.6, noise=1.0):
        self.rng, self.listed, self.noise = np.random.default_rng(seed), listed, noise
        self.traits = self.rng.normal(size=(listed + 2, 10))
        self.means = self.traits @ self.rng.normal(size=(10, sum(WIDTHS))) / 5
        self.means += 0.5 * self.rng.normal(size=self.means.shape)
        self.common = self.rng.normal(size=sum(WIDTHS))
        self.texts = unit(self.means[:listed, : WIDTHS[0]] + text_error * self.rng.normal(size=(listed, WIDTHS[0])))

    def photos(self, counts, foreign=False):
        counts = [counts] * self.listed if isinstance(counts, int) else counts
        truth = np.repeat(np.arange(len(counts)), counts)
        own = self.means[truth] + self.noise * self.rng.normal(size=(len(truth), sum(WIDTHS)))
        text = 15 + 14 * unit(own[:, : WIDTHS[0]]) @ self.texts.T - 12 * foreign
        rows = (own + (-1 if foreign else 1) * self.common).astype(np.float32)
        return Photos(np.split(rows, WIDTHS[:1], axis=1), truth, text.astype(np.float32), np.full(len(truth), 13.0))


def job_of(labelled=None, *folders, views=None, subject=13.0):
    parts = [(part, np.full(len(part.truth), UNLABELLED)) for part in folders]
    parts += [(labelled, labelled.truth)] if labelled else []
    return Job(
        [np.concatenate([part.matrices[encoder] for part, _ in parts]) for encoder in range(len(WIDTHS))],
        np.concatenate([labels for _, labels in parts]),
        np.concatenate([part.text for part, _ in parts]),
        np.concatenate([part.rival for part, _ in parts]),
        np.full(sum(len(labels) for _, labels in parts), subject),
        views or {},
    )


def logits(learned, photos):
    return learned.logits(learned.see(photos.matrices), photos.text)


def unknown(learned, photos):
    return learned.unknown(learned.see(photos.matrices), photos.text, photos.rival)


def right(scores, photos):
    return np.mean(scores.argmax(axis=1) == photos.truth)


def gain(make, listed=8, worlds=6):
    """Return the mean gain over the text. `make` turns a world into a job and the photos to score."""
    made = (make(World(listed, seed)) for seed in range(worlds))
    return np.mean([right(logits(fit(job), test), test) - right(test.text, test) for job, test in made])


def test_without_photos_the_text_stands_as_it_is():
    world = World()
    test = world.photos(5)
    np.testing.assert_array_equal(logits(fit(job_of(world.photos(0))), test), test.text)


def test_each_further_labelled_photo_helps():
    gains = [gain(lambda world, shots=shots: (job_of(world.photos(shots)), world.photos(30))) for shots in (1, 2, 5)]
    assert 0.1 < gains[0] < gains[1] < gains[2]


@pytest.mark.parametrize("counts", [[1], [5], [2, 2], [1, 20, 0, 3], [5] * 6])
def test_photos_of_only_some_classes_do_no_harm(counts):
    assert gain(lambda world: (job_of(world.photos(counts)), world.photos(30))) > -0.01


def test_a_text_is_raised_if_it_loses_its_own_photo_and_lowered_if_it_wins_another():
    shots = World().photos([1, 1])
    shots.text[:] = 15
    shots.text[0, 2] = shots.text[1, 1] = 25
    bias = fit(job_of(shots)).evidence.bias
    assert bias[0] - bias[1] > 0.3 and bias[3] - bias[2] > 0.3


@pytest.mark.parametrize("counts", [[5] * 8, [60, 30, 15, 8, 4]])
def test_a_folder_is_not_sure_where_the_texts_know_nothing(counts):
    sure = []
    for seed in range(6):
        folder = World(seed=seed, text_error=30).photos(counts)
        folder.text[:] = 15 + (folder.text - 15) / 2
        sure.append(softmax(logits(fit(job_of(None, folder)), folder)).max(axis=1) >= 0.8)
    assert np.mean(sure) < 0.1


def test_an_even_folder_helps_its_own_photos_and_new_ones():
    assert gain(lambda world: (job_of(None, folder := world.photos(25)), folder)) > 0.2
    assert gain(lambda world: (job_of(None, world.photos(25)), world.photos(25))) > 0.2


@pytest.mark.parametrize("counts", [[1, 1, 1], [3] * 8, [60, 30, 15, 8, 4], [40], [400], [300, 10]])
def test_a_small_or_lopsided_folder_does_no_harm(counts):
    assert gain(lambda world: (job_of(None, folder := world.photos(counts)), folder), worlds=10) > -0.01


@pytest.mark.parametrize("listed", [1, 2, 3, 5])
@pytest.mark.parametrize("shots", [0, 1, 2])
@pytest.mark.parametrize("unlabelled", [0, 1, 20])
def test_the_smallest_jobs_work_and_know_their_own_photos(listed, shots, unlabelled):
    world = World(listed)
    labelled, test = world.photos(shots), world.photos(4)
    learned = fit(job_of(labelled, world.photos(unlabelled)))
    assert np.isfinite(logits(learned, test)).all() and np.isfinite(unknown(learned, test)).all()
    assert (logits(learned, labelled).argmax(axis=1) == labelled.truth).all()


def test_identical_photos_teach_nothing_and_break_nothing():
    world = World()
    folder, test = world.photos([12]), world.photos(3)
    for matrix in folder.matrices:
        matrix[:] = matrix[0]
    np.testing.assert_allclose(logits(fit(job_of(None, folder)), test), test.text, atol=1e-4)


def test_neither_order_nor_repeats_leave_a_trace():
    world = World()
    job, test = job_of(world.photos([2, 3, 1]), world.photos(12)), world.photos(4)
    order = np.r_[world.rng.permutation(len(job.labels)), :7]
    shuffled = replace(job.take(order), matrices=[matrix[order] for matrix in job.matrices])
    np.testing.assert_allclose(logits(fit(shuffled), test), logits(fit(job), test), atol=1e-3)


def test_a_photo_is_answered_the_same_alone_as_among_others():
    world = World()
    learned, test = fit(job_of(world.photos(1), world.photos(15))), world.photos(3)
    alone = learned.logits(learned.see([matrix[5:6] for matrix in test.matrices]), test.text[5:6])
    np.testing.assert_allclose(alone[0], logits(learned, test)[5], atol=1e-3)


def test_a_burst_counts_as_one_photo():
    world = World()
    shots = world.photos(2)
    burst = job_of(shots)
    again = np.repeat(np.arange(len(shots.truth)), 6)
    shaken = [matrix[again] + 0.05 * world.rng.normal(size=matrix[again].shape) for matrix in burst.matrices]
    assert len(fit(replace(burst.take(again), matrices=shaken)).examples) == 16


@pytest.mark.parametrize(("shots", "noise"), [(2, 1.0), (5, 1.0), (2, 2.0), (20, 2.5)])
def test_scores_say_how_often_they_are_right(shots, noise):
    gaps = []
    for seed in range(6):
        world = World(5, seed, noise=noise)
        test = world.photos(40)
        scores = softmax(logits(fit(job_of(world.photos(shots))), test))
        gaps.append(scores.max(axis=1).mean() - right(scores, test))
    assert abs(np.mean(gaps)) < 0.1


def test_a_text_that_says_nothing_loses_its_weight():
    sound, useless = (fit(job_of(World(text_error=error, noise=2).photos(20))) for error in (0.3, 100))
    assert useless.evidence.text_weight < 0.4 * sound.evidence.text_weight


def test_clusters_are_not_surely_named_by_texts_that_fit_no_better_than_the_subject():
    folder = World(text_error=100, noise=0.5).photos(20)
    learned = fit(job_of(None, folder, subject=float(np.median(folder.text.max(axis=1)))))
    assert softmax(logits(learned, folder)).max() < 0.6


@pytest.mark.parametrize("shots", [1, 10])
@pytest.mark.parametrize("counts", [[20] * 8, [60, 20, 5], [50], [2] * 8])
def test_a_folder_does_no_harm_beside_labelled_photos(shots, counts):
    worlds = 30 // len(counts)  # each class of the folder is one draw
    with_folder = gain(
        lambda world: (job_of(world.photos(shots), folder := world.photos(counts)), folder), worlds=worlds
    )
    assert with_folder > gain(lambda world: (job_of(world.photos(shots)), world.photos(counts)), worlds=worlds) - 0.01


def test_an_answer_does_not_flood_a_similar_class_that_has_none():
    world = World(text_error=0.3, noise=0.25)
    world.means[7, WIDTHS[0] :] = world.means[0, WIDTHS[0] :]  # one encoder can't tell the two apart
    folder = world.photos(8)
    assert right(logits(fit(job_of(world.photos([1] * 7), folder)), folder), folder) == 1


def test_an_encoder_that_sees_no_difference_counts_for_little():
    world = World(noise=0.6)
    world.means[:, WIDTHS[0] :] = 0
    blind, sound = (fit(job_of(some.photos(4))).axes.scales for some in (world, World(noise=0.6)))
    assert blind[1] / blind[0] < 0.3 * sound[1] / sound[0]


def test_the_words_of_classes_with_photos_find_those_without():
    world = World(50, text_error=4)
    labelled, test = world.photos([6] * 40), world.photos([0] * 40 + [20] * 10)
    among_unseen = np.where(np.arange(50) < 40, -np.inf, 0)
    views = {"traits": View(unit(world.traits[:50]))}
    without, with_words = (logits(fit(job_of(labelled, views=some)), test) + among_unseen for some in ({}, views))
    assert right(with_words, test) > right(without, test) + 0.2


def test_a_batch_of_only_some_classes_is_sorted_among_those():
    world = World(16)
    batch, candidates = world.photos([0] * 10 + [25] * 6), np.arange(10, 16)
    learned = fit(job_of(world.photos([4] * 10), batch), candidates)
    only = np.where(np.arange(16) < 10, -np.inf, 0)
    assert right(logits(learned, batch) + only, batch) > right(batch.text + only, batch) + 0.1


def test_foreign_photos_in_the_folder_are_unknown_and_teach_nothing():
    world = World()
    own, foreign = world.photos(20), world.photos(20, foreign=True)
    mixed = fit(job_of(None, own, foreign))
    assert (unknown(mixed, foreign) > 0.5).mean() > 0.9 and (unknown(mixed, own) > 0.5).mean() < 0.05
    assert right(logits(mixed, own), own) == pytest.approx(right(logits(fit(job_of(None, own)), own), own), abs=0.02)


def test_slightly_foreign_photos_are_let_off_if_theirs_is_the_only_empty_class():
    folder = World(text_error=0.5).photos(20)
    lost = folder.truth == 0
    folder.rival[lost] = folder.text[lost].max(axis=1) + 3.3
    assert (unknown(fit(job_of(World().photos(0))), folder)[lost] > 0.5).all()
    assert (unknown(fit(job_of(None, folder)), folder)[lost] > 0.5).mean() < 0.1


def test_labelled_photos_vouch_for_their_kind_where_the_texts_fit_nothing():
    world = World()
    labelled, own, foreign = world.photos(3), world.photos(10), world.photos(10, foreign=True)
    for photos in labelled, own, foreign:
        photos.text[:] = 2
    learned = fit(job_of(labelled))
    assert (unknown(learned, own) > 0.5).mean() < 0.07 and (unknown(learned, foreign) > 0.5).mean() > 0.9


def test_a_label_rescues_a_class_that_general_words_fit_better():
    world = World(noise=0.7)
    labelled, folder = world.photos(2), world.photos(20)
    for photos in labelled, folder:
        photos.rival[photos.truth == 0] += 13
    lost = folder.truth == 0
    assert (unknown(fit(job_of(None, folder)), folder)[lost] > 0.5).mean() > 0.8
    assert (unknown(fit(job_of(labelled, folder)), folder)[lost] > 0.5).mean() < 0.1


def test_photos_labelled_none_make_their_like_unknown():
    world = World(noise=0.7)
    labelled, own, unlisted = world.photos([2] * 9), world.photos(20), world.photos([0] * 8 + [20])
    labelled.truth[labelled.truth == 8] = NONE
    learned = fit(job_of(labelled, own, unlisted))
    assert (unknown(learned, unlisted) > 0.5).mean() > 0.8 and (unknown(learned, own) > 0.5).mean() < 0.05
