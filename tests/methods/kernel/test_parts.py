"""The parts of the model, each against a slow and literal version."""

import numpy as np
import pytest
from scipy import optimize

from attrtool.arrays import softmax, unit, xlogx
from attrtool.methods.kernel import calibration, questions, sorting, weighing
from attrtool.methods.kernel.clusters import clusters_of
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.methods.kernel.fitting import Job
from attrtool.methods.kernel.regression import Kernel, Ridge
from attrtool.methods.kernel.space import nearest_others


def clusters(sizes, spread=0.4, width=64):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    rows = rng.normal(size=(len(sizes), width))[truth] + spread * rng.normal(size=(len(truth), width))
    return unit(rows).astype(np.float32), truth


def test_the_nearest_others_are_those_of_a_full_sort():
    rows, _ = clusters([300] * 5)
    products = rows @ rows.T - 9 * np.eye(len(rows))
    found = np.sort(np.take_along_axis(products, nearest_others(rows, 4), 1))
    np.testing.assert_allclose(found, np.sort(products)[:, -4:], atol=1e-6)


def test_the_regression_is_kernel_ridge_where_every_point_is_a_landmark():
    (points, truth), noises = clusters([4, 3, 5]), np.repeat([0.05, 2.0], [4, 8])
    kernel, targets = Kernel(points, 0.7), np.eye(3, dtype=np.float32)[truth]
    gram, ridge = np.expm1(0.7 * points @ points.T) / np.expm1(0.7), Ridge(kernel, points, 1 / noises)
    hat = gram @ np.linalg.inv(gram + np.diag(noises))
    np.testing.assert_allclose(kernel(points) @ ridge.coefficients(targets), hat @ targets, atol=0.01)
    np.testing.assert_allclose(ridge.from_others(targets), (hat - np.diag(np.diag(hat))) @ targets, atol=0.01)
    for point, others in enumerate(~np.eye(12, dtype=bool)):
        dual = np.linalg.solve(gram[others][:, others] + np.diag(noises[others]), targets[others])
        np.testing.assert_allclose(ridge.held_out(targets)[point], gram[point, others] @ dual, atol=0.01)


def test_a_full_balance_gives_each_class_the_same_share():
    logits = np.random.default_rng(0).normal(size=(90, 3)).astype(np.float32) + np.float32([2, 0, -1])
    np.testing.assert_allclose(softmax(logits + sorting.balance(logits, 1)).sum(axis=0), 30, rtol=0.01)


def test_a_partial_balance_maximises_the_objective():
    logits, power = np.random.default_rng(0).normal(size=(90, 3)).astype(np.float32) + np.float32([2, 0, -1]), 0.4

    def loss(shifts):
        members = softmax(logits + shifts)
        divergence = xlogx(3 * members.mean(axis=0)).mean()
        return xlogx(members).sum() - np.vdot(members, logits) + 90 * power / (1 - power) * divergence

    best = optimize.minimize(loss, np.zeros(3)).x
    np.testing.assert_allclose(sorting.balance(logits, power), best - best.mean(), atol=0.02)


def test_stacking_finds_the_weights_that_made_the_labels():
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(2, 4000, 5)).astype(np.float32)
    labels = (2 * terms[0] + 0.5 * terms[1] + rng.gumbel(size=(4000, 5))).argmax(axis=1)
    np.testing.assert_allclose(weighing.stacked(terms, labels, np.ones(2), np.ones(2)), [2, 0.5], rtol=0.1)
    np.testing.assert_allclose(weighing.stacked(terms[:, :0], labels[:0], np.ones(2), np.ones(2)), 1)


@pytest.mark.parametrize("classes", [2, 5, 200])
def test_scaled_logits_give_the_best_class_its_odds(classes):
    rng = np.random.default_rng(0)
    logits, odds = 4 * rng.normal(size=(50, classes)).astype(np.float32), rng.uniform(0.5, 4, 50)
    logits[:, 0] = logits.max(axis=1) + rng.uniform(1, 9, 50)
    best = softmax(calibration.scales_for(logits, odds)[:, None] * logits)[:, 0]
    np.testing.assert_allclose(np.log(best / (1 - best)), odds, atol=0.02)


def test_clusters_are_numbered_by_size_and_a_rare_one_stays_apart():
    rows, truth = clusters([5, 200, 40])
    np.testing.assert_array_equal(clusters_of(rows), np.array([2, 0, 1])[truth])


def test_a_sample_has_the_rare_class_s_labels():
    job = Job([], np.zeros((130, 1)), np.ones(1, int), np.repeat([0, 1], [98, 2]), np.zeros(130))
    assert job.sample(6).tolist() == [0, 1, 2, 3, 98, 99, *range(100, 106)]


def test_questions_are_those_of_naive_greedy_herding():
    rows, _ = clusters([15] * 5, spread=1)
    doubt, kernel = np.random.default_rng(0).random(74), np.exp(DEFAULTS.reach * (rows @ rows.T - 1))
    worth, asked = np.r_[0, doubt + DEFAULTS.curiosity], [0]
    for _ in range(10):
        asked.append(int(np.argmax(np.sqrt(worth) * ((kernel - kernel[asked].max(axis=0)).clip(0) @ worth))))
    assert list(1 + questions.worth_asking(rows[1:], rows[:1], doubt, np.ones(74, bool), 10)) == asked[1:]


def test_questions_cover_the_unanswered_clusters_doubtful_ones_first(monkeypatch):
    rows, truth = clusters([15] * 5)
    doubt, eligible = np.where(truth == 3, 0.9, 0.4), (truth != 1) & (np.arange(75) > 0)
    asked = questions.worth_asking(rows, rows[:1], doubt, eligible, 3)
    assert truth[asked[0]] == 3 and sorted(truth[asked]) == [2, 3, 4]
    monkeypatch.setattr(questions, "_POOL", 20)
    assert sorted(questions.worth_asking(rows, rows[:1], doubt, eligible, 100)) == list(np.flatnonzero(eligible))
