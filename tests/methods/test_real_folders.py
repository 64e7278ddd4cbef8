"""The default recipe's accuracy and verdicts on stored features of real photos."""

import numpy as np
import pytest

from attrtool import api
from attrtool.prediction.drift import drift_warning
from benchmarks.field import listed_right
from benchmarks.jobs import Job, field_jobs, wanted_jobs

pytestmark = pytest.mark.usefixtures("data")


def listing(name, *classes):
    job = Job(name)
    return job.listing(map(job.classes.index, classes))


def answers(job, photos, has_folder=True):
    """Return the best classes and the verdicts."""
    model = job.train()
    named, _, _, verdict = job.answers(api.augment(model, unlabelled=photos) if has_folder else model, photos)
    return named, verdict


@pytest.mark.parametrize(("name", "least"), [("camtrap", 80), ("steel", 75), ("landuse", 88)])
def test_field_folders_are_sorted_without_labels(name, least):
    folders = list(field_jobs(Job(name)))
    assert np.mean([listed_right(job, rows, answers(job, job.photos(rows))[0]) for job, rows in folders]) > least


def test_names_that_like_every_photo_do_not_hide_a_folder_s_classes():
    job = Job("steel").untold()
    assert listed_right(job, job.rows, answers(job, job.photos(job.rows))[0]) > 75


@pytest.mark.parametrize("name", ["landuse", "camtrap", "plants"])
def test_someone_who_seeks_two_classes_gets_few_wrong_sure_answers(name):
    wrong = []
    for job, rows in wanted_jobs(Job(name)):
        named, verdict = answers(job, job.photos(rows))
        wrong.append(np.mean((verdict == "sure") & (named != job.truth[rows])))
    assert np.mean(wrong) <= 0.02


@pytest.mark.parametrize("listed", [range(8), range(8, 16), range(0, 16, 2)], ids=str)
def test_photos_of_other_kinds_of_land_are_not_sure(listed):
    job = Job("landuse").listing(listed)
    _, verdict = answers(job, job.photos(job.rows[~np.isin(job.truth, listed)]))
    assert np.mean(verdict == "sure") <= 0.02


@pytest.mark.parametrize("has_folder", [False, True])
def test_leaves_are_unknown_among_aerial_scenes(has_folder):
    job, leaves = Job("landuse"), Job("plants")
    assert np.mean(answers(job, leaves.photos(leaves.rows), has_folder)[1] == "unknown") > 0.9


def test_listed_farmland_is_not_unknown_in_its_folder():
    job = Job("landuse")
    _, verdict = answers(job, job.photos(job.rows))
    assert np.mean(verdict[job.truth == job.classes.index("agricultural")] == "unknown") < 0.5


@pytest.mark.parametrize("has_folder", [False, True])
def test_healthy_leaves_are_not_sure_to_have_blight(has_folder):
    job = listing("plants", "healthy_tomato", "tomato_late_blight")
    rows = job.rows[np.isin(job.truth, job.listed)]
    named, verdict = answers(job, job.photos(rows), has_folder)
    assert not ((verdict == "sure") & (named != job.truth[rows])).any()


def test_an_unlisted_flower_is_unknown_among_many_listed_ones():
    job = Job("flowers").listing(range(0, 102, 2))
    rows = job.rows[np.isin(job.truth, [*job.listed, *range(1, 102, 10)])]
    unlisted = ~np.isin(job.truth[rows], job.listed)
    verdict = answers(job, job.photos(rows))[1]
    assert np.mean(verdict[unlisted] == "unknown") > 0.4 and np.mean(verdict[unlisted] == "sure") < 0.15
    assert np.mean(verdict[~unlisted] == "sure") > 0.5


def test_a_camera_s_pigs_fit_no_note_and_share_clusters():
    job = Job("camtrap")
    records = list(api.predict(job.train(unlabelled=job.rows), job.photos(job.rows), top=1))
    pigs = [records[row] for row in job.rows[job.truth == job.classes.index("Wild pig")]]
    assert np.mean([record.get("looks_like") in ("boar", "pig", "peccary") for record in pigs]) > 0.5
    largest = np.bincount([record.get("cluster", 0) for record in pigs]).argmax()
    assert largest and np.mean([record in pigs for record in records if record.get("cluster") == largest]) > 0.7


def test_only_a_batch_unlike_the_folder_is_warned_of():
    job, other = Job("steel"), Job("plankton")
    model = job.train(unlabelled=job.rows[::2])
    assert drift_warning(model, job.photos(job.rows[1::2])) is None
    assert "--transductive" in drift_warning(model, other.photos(other.rows))


@pytest.mark.parametrize("other", ["plants", "steel", "camtrap"])
def test_an_even_folder_does_not_vouch_for_later_photos_of_something_else(other):
    job, later = Job("landuse"), Job(other)
    *_, verdict = job.answers(job.train(unlabelled=job.rows), later.photos(later.rows[::3]))
    assert np.mean(verdict == "sure") <= 0.02
