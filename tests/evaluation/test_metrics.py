import numpy as np
import pytest
from sklearn import metrics as peer

from attrtool.evaluation import metrics


def test_top_k_and_per_class_accuracy_equal_scikit_learns():
    rng = np.random.default_rng(0)
    logits, truth = rng.normal(size=(200, 8)), rng.integers(0, 8, 200)
    assert metrics.credit(logits, truth, 5).mean() == pytest.approx(peer.top_k_accuracy_score(truth, logits, k=5))
    balanced = peer.balanced_accuracy_score(truth, logits.argmax(axis=1))
    assert metrics.per_class(metrics.credit(logits, truth, 1), truth).mean() == pytest.approx(100 * balanced)


def test_a_tie_is_shared_whichever_class_comes_first():
    assert metrics.credit(np.array([[2, 2, 1], [2, 2, 1], [2, 2, 1]]), np.arange(3), 1).tolist() == [0.5, 0.5, 0]


def test_precision_and_area_equal_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    positive = rng.random((60, 5)) < [0.1, 0.3, 0.5, 0.9, 0]
    scores = (positive + rng.normal(size=(60, 5))).round()
    precision, area = metrics.precision_and_area(scores, positive)
    np.testing.assert_allclose(
        precision[:4], peer.average_precision_score(positive[:, :4], scores[:, :4], average=None)
    )
    np.testing.assert_allclose(area[:4], peer.roc_auc_score(positive[:, :4], scores[:, :4], average=None))
    assert np.isnan([precision[4], area[4]]).all()


def test_ndcg_equals_scikit_learns_and_a_case_on_paper():
    rng = np.random.default_rng(0)
    similarity, relevance = rng.random((6, 15)).round(1), rng.integers(0, 5, (6, 15))
    expected = [peer.ndcg_score(2.0**relevance - 1, similarity, k=k) for k in range(1, 11)]
    np.testing.assert_allclose(metrics.ndcg(similarity, relevance, 10), expected)
    on_paper = [1 / 3, (1 + 3 / np.log2(3)) / (3 + 1 / np.log2(3))]
    np.testing.assert_allclose(metrics.ndcg(np.array([[0.9, 0.1]]), np.array([[1, 2]]), 2), on_paper)


def test_the_seen_unseen_curve_of_a_case_on_paper():
    unseen = np.array([False, True, False, True])
    seen, won = metrics.seen_unseen_curve(np.arange(4.0), np.array([1, 1, 1, 0]), unseen.astype(int), unseen)
    assert (seen.tolist(), won.tolist()) == ([100, 50, 50, 0, 0], [0, 0, 50, 50, 50])


def test_the_interval_has_the_width_of_the_normal_approximation():
    low, high = metrics.bootstrap_interval(np.arange(2000) % 2.0, np.arange(2000) // 100, seed=0)
    assert (low, high) == pytest.approx((50 - 98 / 2000**0.5, 50 + 98 / 2000**0.5), abs=0.2)
