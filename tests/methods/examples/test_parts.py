"""The parts of the fit, each against a slow and literal version."""

import numpy as np
import pytest

from attrtool.arrays import softmax, unit
from attrtool.methods.examples import questions
from attrtool.methods.folders import neighbours, shares, sorting


def clusters(sizes, spread=0.4, width=24):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    rows = rng.normal(size=(len(sizes), width))[truth] + spread * rng.normal(size=(len(truth), width))
    return unit(rows).astype(np.float32), truth


def test_the_nearest_others_are_those_of_a_full_sort():
    rows, _ = clusters([10] * 5)
    products = rows @ rows.T - 9 * np.eye(len(rows))
    found, cosines = neighbours.Index(rows).nearest_others(np.arange(len(rows)), 4)
    np.testing.assert_array_equal(found, np.argsort(-products, axis=1)[:, :4])
    np.testing.assert_allclose(cosines, -np.sort(-products, axis=1)[:, :4], atol=1e-6)


@pytest.mark.parametrize(("size", "count"), [(127, 1), (128, 1), (2063, 1), (1423, 11), (16_384, 4)])
def test_the_nearest_are_exact_wherever_they_lie(size, count):
    rows = unit(np.random.default_rng(0).normal(size=(size, 8))).astype(np.float32)
    rows[size // 2 :: size // 16] = rows[0]  # ties
    queries = np.r_[rows[:20], rows[-20:]]
    products = queries @ rows.T
    found, cosines = neighbours.Index(rows).nearest(queries, count)
    np.testing.assert_allclose(cosines, -np.sort(-products, axis=1)[:, :count], atol=1e-6)
    np.testing.assert_allclose(np.take_along_axis(products, found, 1), cosines, atol=1e-6)
    assert all(len(set(some)) == count for some in found)


def test_a_large_index_finds_even_a_rare_cluster(monkeypatch):
    rows, truth = clusters([200] * 20 + [6])
    exact = neighbours.Index(rows).nearest_others(np.arange(len(rows)), 5)[0]
    monkeypatch.setattr(neighbours, "_MOST_EXACT", 1000)
    found = neighbours.Index(rows).nearest_others(np.arange(len(rows)), 5)[0]
    assert (found == exact).mean() > 0.95 and (truth[found[-6:, :3]] == 20).all()


def test_a_full_balance_gives_each_class_the_same_share():
    logits = np.random.default_rng(0).normal(size=(90, 3)).astype(np.float32) + np.float32([2, 0, -1])
    shift = shares.balance(logits, np.ones(90, np.float32), 30, 30, 1)
    np.testing.assert_allclose(softmax(logits + shift).sum(axis=0), 30, rtol=1e-3)


def test_a_photo_is_compared_with_each_class_without_itself():
    rows, _ = clusters([4, 3])
    members = softmax(np.random.default_rng(1).normal(size=(7, 2))).astype(np.float32)
    likeness = sorting._likeness_to_others(0.8 * rows, members, members.T @ (0.8 * rows))
    for photo, column in np.ndindex(7, 2):
        others = np.delete(members[:, column], photo)
        total = others @ np.delete(0.8 * rows, photo, axis=0)
        assert np.isclose(
            likeness[photo, column], 0.8 * rows[photo] @ total / np.sqrt(total @ total + others.sum() + 1)
        )


def test_questions_cover_the_unanswered_clusters_doubtful_ones_first():
    rows, truth = clusters([15] * 5)
    answered, doubt = np.arange(75) == 0, np.where(truth == 3, 0.9, 0.2)
    asked = questions.worth_asking(rows, doubt, answered, truth != 1, 3)
    assert truth[asked[0]] == 3 and sorted(truth[asked]) in ([2, 3, 4], [3, 3, 4], [2, 3, 3])
    everything = questions.worth_asking(rows, doubt, answered, truth != 1, 100)
    assert sorted(everything) == [row for row in range(1, 75) if truth[row] != 1]
