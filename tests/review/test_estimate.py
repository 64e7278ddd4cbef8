import numpy as np
import pytest

from attrtool.review.estimate import FEWEST_CHECKS, estimate


def test_too_few_checks_or_no_photos_left_say_nothing():
    sure = np.full(FEWEST_CHECKS, 0.9)
    assert estimate(sure[1:], sure[1:] > 0, sure) is None
    assert estimate(sure, sure > 0, sure[:0]) is None


def test_checks_overrule_a_confident_model():
    found = estimate(np.ones(60), np.arange(60) % 3 == 0, np.ones(500))
    assert found.low < 1 / 3 < found.high < 0.55


@pytest.mark.parametrize("truth", [lambda c: c, lambda c: c**3, lambda c: 0.7 + 0.3 * c, lambda c: 0.5 + 0 * c])
def test_the_interval_holds_the_accuracy_after_the_easy_photos_were_confirmed(truth):
    rng, inside = np.random.default_rng(0), []
    for _ in range(100):
        checks, rest = rng.beta(3, 1, 40), np.sort(rng.beta(3, 1, 600))[:300]
        found = estimate(checks, rng.random(40) < truth(checks), rest)
        inside.append(found.low <= (rng.random(300) < truth(rest)).mean() <= found.high)
        assert found.high - found.low < 0.45
    assert np.mean(inside) >= 0.8
