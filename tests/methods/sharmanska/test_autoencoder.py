import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize

from attrtool.arrays import sigmoid
from attrtool.methods.sharmanska import autoencoder, neighbours
from attrtool.methods.sharmanska.autoencoder import EncoderLoss, FolkWisdom, Pairs, Regularisers

WEIGHTS = Regularisers(alpha=0.5, beta=2.0, gamma=0.3, eta=1.5)
LABELS = np.array([0, 0, 0, 0, 0, 1, 1, 2])


@pytest.fixture
def case():
    """Features, attributes, an encoder and pairs. The last two samples have no label."""
    rng = np.random.default_rng(0)
    return rng.normal(size=(10, 6)), rng.random((10, 3)), rng.normal(size=(2, 6)), Pairs.draw(LABELS, 3, rng)


def literal_objective(x, a, w, u_a, u_b, pairs, margin):
    """Equations 1 to 7."""
    codes = [np.concatenate([a[i], 1 / (1 + np.exp(-w @ x[i]))]) for i in range(len(x))]
    reconstruction = sum(np.sum((x[i] - np.vstack([u_a, u_b]).T @ codes[i]) ** 2) for i in range(len(x)))

    def distance(i, j):
        return np.sum((codes[i] - codes[j]) ** 2)

    folk = 0
    for i in range(len(LABELS)):
        for j in set(pairs.friends[i]) - {i}:
            folk += distance(i, j)
            folk += sum(max(0, margin + distance(i, j) - distance(i, k)) for k in set(pairs.strangers[i]) - {i})
    penalty = WEIGHTS.alpha * np.sum(u_a**2) + WEIGHTS.beta * np.sum(u_b**2) + WEIGHTS.gamma * np.sum(w**2)
    return reconstruction + WEIGHTS.eta * folk + penalty


def loss_at(x, a, w, pairs, reconstruct=True, supervise=True):
    u = autoencoder.decoders(x, a, sigmoid(x @ w.T), WEIGHTS) if reconstruct else None
    return EncoderLoss(x, a, u, FolkWisdom(a[:8], pairs, 0.4) if supervise else None, WEIGHTS)


def test_the_loss_equals_a_literal_transcription(case):
    x, a, w, pairs = case
    loss = loss_at(*case)
    assert loss(0.5 * w.ravel())[0] == pytest.approx(literal_objective(x, a, 0.5 * w, *loss.u, pairs, 0.4))


@pytest.mark.parametrize(("reconstruct", "supervise"), [(True, True), (True, False), (False, True)])
def test_the_gradient_matches_finite_differences(case, reconstruct, supervise):
    loss, flat = loss_at(*case, reconstruct, supervise), 0.7 * case[2].ravel()
    np.testing.assert_allclose(loss(flat)[1], approx_fprime(flat, lambda w: loss(w)[0], 1e-7), atol=1e-4)


def test_the_decoders_match_a_solver_and_are_the_fixed_point_of_equations_9_and_10(case):
    x, a, w, pairs = case
    b = sigmoid(x @ w.T)
    u_a, u_b = autoencoder.decoders(x, a, b, WEIGHTS)
    solved = minimize(lambda u: literal_objective(x, a, w, *np.split(u.reshape(5, 6), [3]), pairs, 0.4), np.zeros(30)).x
    np.testing.assert_allclose(np.vstack([u_a, u_b]), solved.reshape(5, 6), atol=1e-4)
    np.testing.assert_allclose(u_a.T, (x.T - u_b.T @ b.T) @ a @ np.linalg.inv(a.T @ a + WEIGHTS.alpha * np.eye(3)))
    np.testing.assert_allclose(u_b.T, (x.T - u_a.T @ a.T) @ b @ np.linalg.inv(b.T @ b + WEIGHTS.beta * np.eye(2)))


def test_a_round_with_fixed_pairs_never_raises_the_objective(case):
    x, a, w, pairs = case
    values = []
    for _ in range(15):
        loss = loss_at(x, a, w, pairs)
        values.append(loss(w.ravel())[0])
        w = autoencoder.descend(loss, w, 2)
        values.append(loss(w.ravel())[0])
    assert (np.diff(values) <= 1e-9).all()
    assert values[-1] < 0.9 * values[0]


def test_pairs_are_as_many_as_a_class_allows_and_drawn_anew():
    rng = np.random.default_rng(0)
    pairs = Pairs.draw(LABELS, 3, rng)
    assert [len(set(row) - {i}) for i, row in enumerate(pairs.friends)] == [3, 3, 3, 3, 3, 1, 1, 0]
    assert (LABELS[pairs.friends] == LABELS[:, None]).all() and (LABELS[pairs.strangers] != LABELS[:, None]).all()
    assert (np.sort(Pairs.draw(LABELS, 3, rng).strangers) != np.sort(pairs.strangers)).any()


def test_the_margin_is_the_median_squared_distance_between_classes():
    assert autoencoder.margin_of(np.array([[-1.0], [1], [1], [3]]), np.array([0, 0, 1, 2])) == 4


def test_votes_win_and_ties_break_by_distance():
    shots, labels = np.array([[0.0], [5], [6], [11], [20]]), np.array([0, 1, 1, 2, 3])
    assert neighbours.votes(np.array([[0.0], [14.5], [16]]), shots, labels).argmax(axis=1).tolist() == [1, 2, 3]
