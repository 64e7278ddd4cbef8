import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from attrtool.artifacts.sparse import Sparse
from attrtool.vocabulary import objective
from attrtool.vocabulary.greedy import lazy_greedy


def problem(seed, classes=7, words=14, topics=4):
    rng = np.random.default_rng(seed)
    v = rng.random((classes, words)) * (rng.random((classes, words)) < 0.4)
    word_given_topic = rng.dirichlet(np.ones(words) / 2, topics)
    return v, word_given_topic, rng.dirichlet(np.ones(topics))


def entropy_rate(v, chosen):
    """Equations 2 and 3."""
    n, rest = len(v), [k for k in range(v.shape[1]) if k not in chosen]
    g = np.zeros((n, n))
    for i in range(n):
        for j in range(n):
            if i != j:
                g[i, j] = sum(abs(v[i, k] - v[j, k]) for k in chosen)
                g[i, i] += sum(abs(v[i, k] - v[j, k]) for k in rest)
    p, mu = g / g.sum(1, keepdims=True), g.sum(1) / g.sum()
    return -sum(mu[i] * p[i, j] * np.log(p[i, j]) for i in range(n) for j in range(n) if p[i, j] > 0)


def diversity(word_given_topic, share, chosen):
    """Equation 4."""
    topic_given_word = word_given_topic * share[:, None] / (share @ word_given_topic)
    return sum(
        np.sqrt(sum(word_given_topic[k, w] for w in chosen if topic_given_word[:, w].argmax() == k))
        for k in range(len(word_given_topic))
    )


def whole(v, word_given_topic, share):
    parts = [
        (1.0, objective.Discrimination(Sparse.of(csr_array(v)))),
        (0.05, objective.Diversity(word_given_topic, share)),
    ]
    return objective.WeightedSum(parts), lambda s: entropy_rate(v, s) + 0.05 * diversity(word_given_topic, share, s)


@pytest.mark.parametrize("seed", range(4))
def test_gains_add_up_to_the_literal_objective(seed):
    fast, literal = whole(*problem(seed))
    order, total = np.random.default_rng(seed).permutation(14).tolist(), 0
    for count, word in enumerate(order, 1):
        total += fast.gain(word)
        fast.commit(word)
        assert total == pytest.approx(literal(order[:count]), abs=1e-10)


def test_costs_follow_equation_5():
    word_given_topic, share = np.array([[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0.5, 0.5]]), np.array([0.5, 0.25, 0.25])
    assert objective.word_costs(word_given_topic, share, np.array([False, True, True]), 20).tolist() == [1, 11, 21]


@given(st.integers(0, 10**6), st.permutations(range(14)))
def test_gains_diminish_and_stay_under_their_bounds(seed, order):
    fast, _ = whole(*problem(seed))
    before = fast.bounds()
    for count, word in enumerate(order):
        gains = np.array([fast.gain(other) for other in order[count:]])
        assert (gains <= before[order[count:]] + 1e-12).all()
        before[order[count:]] = gains
        fast.commit(word)


@pytest.mark.parametrize("per_cost", [True, False])
@pytest.mark.parametrize("seed", range(4))
def test_lazy_greedy_picks_what_naive_greedy_picks(seed, per_cost):
    fast, literal = whole(*problem(seed))
    costs, budget, naive = 1 + 2 * np.random.default_rng(seed).random(14), 12, []
    while affordable := [w for w in range(14) if w not in naive and costs[[*naive, w]].sum() <= budget]:
        naive.append(
            max(affordable, key=lambda w: (literal([*naive, w]) - literal(naive)) / (costs[w] if per_cost else 1))
        )
    assert [word for word, _ in lazy_greedy(fast, costs, budget, per_cost=per_cost)] == naive


def test_a_sampled_graph_keeps_nearly_all_of_the_exact_objective():
    rng = np.random.default_rng(0)
    weights = Sparse.of(csr_array(rng.random((400, 600)) * (rng.random((400, 600)) < rng.uniform(0.01, 0.1, 600))))

    def exact_value(partners):
        exact, total = objective.Discrimination(weights), 0
        for word, _ in lazy_greedy(objective.Discrimination(weights, partners), np.ones(600), 60):
            total += exact.gain(word)
            exact.commit(word)
        return total

    assert exact_value(np.arange(0, 400, 5)) > 0.99 * exact_value(None)
