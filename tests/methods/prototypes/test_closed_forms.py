import itertools

import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.linear_model import LogisticRegression, Ridge

from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.methods import calibration, folds, ridge, space
from attrtool.methods.prototypes import posterior, regression
from attrtool.methods.sharmanska import logistic


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_kernel_regression_and_its_leave_out_forms_equal_refitting(rng):
    x, y = rng.normal(size=(12, 5)), rng.normal(size=(12, 3))
    fitted = regression.solve(x @ x.T, 0.7, y)

    def refitted(held):
        kept = np.setdiff1d(np.arange(12), held)
        return Ridge(alpha=0.7).fit(x[kept], y[kept]).predict(x)

    np.testing.assert_allclose(x @ x.T @ fitted.dual + fitted.intercept, refitted([]))
    np.testing.assert_allclose(fitted.without(np.array([1, 4, 7])), refitted([1, 4, 7])[[1, 4, 7]])
    own, rival = fitted.without_pairs(2, np.array([5, 9]))
    np.testing.assert_allclose([own[1], rival[1]], refitted([2, 9])[[2, 9]])
    other_targets = regression.solve(x @ x.T, 0.7, -y).left_out(y, np.array([1, 4, 7]), np.array([True, True, False]))
    np.testing.assert_allclose(other_targets, [*refitted([1, 4])[[1, 4]], refitted([1, 4, 7])[7]], rtol=1e-5)


def test_the_tuning_loss_has_the_right_gradient(rng):
    views = rng.normal(size=(2, 10, 4))
    kernels, targets = np.stack([*(view @ view.T for view in views), np.eye(10)]), rng.normal(size=(10, 6))
    value, gradient = (lambda w, part=part: regression.leave_one_out_loss(w, kernels, targets)[part] for part in (0, 1))
    assert check_grad(value, gradient, rng.normal(size=3)) < 1e-6


def test_tuning_finds_the_view_that_matters(rng):
    useful, useless = rng.normal(size=(60, 30)), rng.normal(size=(60, 200)) / 2
    weights, _ = regression.tune([useless @ useless.T, useful @ useful.T], useful @ rng.normal(size=(30, 20)))
    assert weights[1] > 0.9


def test_a_left_out_row_is_predicted_without_its_own_outputs(rng):
    x = rng.normal(size=(30, 5))
    y = x @ rng.normal(size=(5, 40)) + 0.1 * rng.normal(size=(30, 40))
    changed = y.copy()
    changed[3, 0] += 1
    assert ridge.fit(x, changed).left_out[3, 0] == pytest.approx(ridge.fit(x, y).left_out[3, 0], abs=1e-4)


def test_the_update_by_photos_is_the_gaussian_posterior(rng):
    axes = np.linalg.qr(rng.normal(size=(5, 2)))[0].T
    spread = posterior.PriorCovariance(axes=axes, along=np.array([3.0, 1.5]), elsewhere=0.2)
    covariance = 0.2 * np.eye(5) + axes.T @ np.diag([2.8, 1.3]) @ axes
    prior, photos = rng.normal(size=5), rng.normal(size=(3, 5))
    after = np.linalg.inv(np.linalg.inv(covariance) + 3 / 0.6 * np.eye(5))
    points, removed = posterior.update(prior[None], photos.sum(0)[None], np.array([3]), spread, 0.6)
    np.testing.assert_allclose(points[0], after @ (np.linalg.solve(covariance, prior) + photos.sum(0) / 0.6), atol=1e-6)
    assert removed[0] == pytest.approx(1 - np.trace(after) / np.trace(covariance))


def test_the_forecast_averages_all_draws_of_rivals():
    better = np.array([0, 1, 3, 2])
    wins = [[all(rival >= b for rival in draw) for draw in itertools.combinations(range(7), 3)] for b in better]
    forecast = calibration.forecast(better, np.full(4, 7), np.array([5, 5, 9, 9]), 4)
    assert (forecast.top1, forecast.top5, forecast.classes) == (round(100 * np.mean(wins), 1), 100, 4)


def test_streamed_moments_equal_the_direct_ones(rng, monkeypatch):
    monkeypatch.setattr("attrtool.rows.BLOCK_VALUES", 70)
    x, labels = (1000 + rng.normal(size=(90, 6))).astype(np.float32), rng.integers(-1, 3, 90)
    moments = space.measure(
        Features(matrices=[FeatureMatrix(x)], labels=labels, classes=list("abc")), labels, 3, "none"
    )
    np.testing.assert_allclose(moments.means, [x[labels == c].mean(0, dtype=float) for c in range(3)])
    np.testing.assert_allclose(moments.covariance(), np.cov(x[labels >= 0].T), atol=0.06)


def test_moments_without_some_rows_equal_those_of_the_rest(rng):
    x, labels, gone = rng.normal(size=(30, 4)).astype(np.float32), np.arange(30) % 3, np.array([0, 1, 3, 7])
    features = Features(matrices=[FeatureMatrix(x)], labels=labels, classes=list("abc"))
    found = space.measure(features, labels, 3, "none").without(x[gone], labels[gone], np.empty(0, int))
    expected = space.measure(features, np.where(np.isin(np.arange(30), gone), -1, labels), 3, "none")
    for part in ("counts", "means", "within"):
        np.testing.assert_allclose(getattr(found, part), getattr(expected, part), atol=1e-5)


@pytest.mark.parametrize("images", [10, 200])
def test_the_noise_is_that_of_new_images_however_few_were_fitted_on(rng, images):
    labels, means = np.arange(5 * images) % 5, rng.normal(size=(5, 100))
    fitted, new = (means[labels] + rng.normal(size=(2, len(labels), 100))).astype(np.float32)
    features = Features(matrices=[FeatureMatrix(fitted)], labels=labels, classes=list("abcde"))
    whitened, _ = space.fit(space.measure(features, labels, 5, "none"))
    assert whitened.noise == pytest.approx(((new - means[labels]) @ whitened.whitening).var(), rel=0.1)


def test_the_logistic_predictor_equals_scikit_learns(rng):
    labels, present = np.arange(300) % 6, np.array([[1, 0], [0, 1], [1, 1], [0, 0], [1, 0], [0, 0]], bool)
    x = (rng.normal(size=(6, 8))[labels] + 2 * rng.normal(size=(300, 8))).astype(np.float32)
    features = Features(matrices=[FeatureMatrix(x)], labels=labels, classes=list("abcdef"))
    moments = space.measure(features, labels, 6, "none")
    prepared, _ = space.fit(moments)
    held_out = folds.draw(np.arange(6), labels, 0)
    linear, _ = logistic.fit(features, labels, present, prepared, moments.covariance(), held_out, 0.05)
    for column in range(2):
        peer = LogisticRegression(C=1 / (0.05 * 300), tol=1e-8).fit(
            space.standardised(prepared, x), present[labels, column]
        )
        np.testing.assert_allclose(linear.weights[:, column], peer.coef_[0], atol=5e-3)
