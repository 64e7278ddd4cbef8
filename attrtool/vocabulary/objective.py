"""The set functions of Al-Halah's equations 2 to 6. Each gives a word's gain, and can commit to the word."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from attrtool.arrays import Array, Indices, Mask, Matrix, Vector, spans, xlogx
from attrtool.artifacts.sparse import Sparse


class Objective(Protocol):
    """A submodular function of a growing set of words."""

    def bounds(self) -> Vector:
        """Return, for every word, a value that its gain never exceeds."""

    def gain(self, word: int) -> float:
        """Return what adding a word would add."""

    def commit(self, word: int) -> None:
        """Add a word."""


class Discrimination:
    """F_dis, the entropy rate of a random walk among the classes (equations 2 and 3).

    With f(x) = x log x, it is a constant minus the sum of f over all edges and self-loops, divided by g_T. A word
    changes only the edges of the classes that use it. `weights` is V, sparse, of (classes, words). With `partners`,
    the edges to those classes stand for all edges, so that memory and time grow linearly with the classes.
    """

    def __init__(self, weights: Sparse, partners: Indices | None = None) -> None:
        self.classes = weights.height
        self.partners = np.arange(self.classes) if partners is None else partners
        self.places = np.full(self.classes, -1)
        self.places[self.partners] = np.arange(len(self.partners))
        self.scale = self.classes / len(self.partners)

        # Within a word, entries are sorted by weight, so that the gaps to all its other users are a running sum.
        self.using, order = weights.column_counts(), np.lexsort((weights.data, weights.indices))
        self.starts, self.words = np.append(0, self.using.cumsum()), weights.indices[order]
        self.users, self.values = weights.rows[order], weights.data[order].astype(float)
        self.sums = self._by_word(self.values)
        below = np.cumsum(self.values) - self.values - (np.cumsum(self.sums) - self.sums)[self.words]
        rank = np.arange(len(self.words)) - self.starts[self.words]
        self.inner = (2 * rank - self.using[self.words]) * self.values + self.sums[self.words] - 2 * below
        self.degrees = self.inner + (self.classes - self.using[self.words]) * self.values

        self.loops = self.sums.sum() + np.bincount(self.users, self.degrees - self.sums[self.words], self.classes)
        self.total = max(self.loops.sum(), 1e-300)
        self.loop_terms = _terms(self.loops)
        self.edges = np.zeros((self.classes, len(self.partners)))
        self.row_terms = np.zeros(self.classes)

    def _by_word(self, entries: Vector) -> Vector:
        return np.bincount(self.words, entries, len(self.using))

    def bounds(self) -> Vector:
        # The first round's gain in closed form, but for two steps of convexity: a tangent at each self-loop, and
        # the mean gap in place of each gap between two users.
        slopes = np.log(np.maximum(self.loops, 1e-300)) + 1
        loops = self.sums * slopes.sum() + self._by_word((self.degrees - self.sums[self.words]) * slopes[self.users])
        outer = 2 * (self.classes - self.using) * self._by_word(xlogx(self.values))
        pairs = np.maximum(self.using * (self.using - 1.0), 1)
        inner = pairs * xlogx(self._by_word(self.inner).clip(0) / pairs)
        bounds: Vector = (loops - outer - inner) / self.total + 1e-12
        return bounds

    def _users(self, word: int) -> tuple[Indices, Vector, Indices, Vector, Vector]:
        """Return a word's users and their weights, those of them that are partners, and the self-loops after it."""
        entries = slice(self.starts[word], self.starts[word + 1])
        users, values = self.users[entries], self.values[entries]
        places = self.places[users]
        loops = self.loops - self.sums[word]
        loops[users] = self.loops[users] - self.degrees[entries]
        return users, values, places[places >= 0], values[places >= 0], np.maximum(loops, 0, out=loops)

    def gain(self, word: int) -> float:
        users, values, places, partner_values, loops = self._users(word)
        edges = self.edges[users]
        among = edges.take(places, axis=1)
        # First as if no partner used the word. Such an edge stands twice in the symmetric graph, and one between two
        # users once a side.
        edges += values[:, None]
        outer = (np.vecdot(edges, np.log(edges)) - self.row_terms[users]).sum()
        inner = (_terms(among + np.abs(values[:, None] - partner_values)) + _terms(among)).sum()
        among += values[:, None]
        change = 2 * outer + inner - 2 * np.vecdot(among, np.log(among)).sum()
        return float(self.loop_terms - _terms(loops) - self.scale * change) / float(self.total)

    def commit(self, word: int) -> None:
        users, values, places, partner_values, self.loops = self._users(word)
        rows = self.edges[users]
        # Columns are slow to gather, and in the exact graph they equal the rows.
        before = rows if self.scale == 1 else self.edges.take(places, axis=1).T
        columns = before + partner_values[:, None]
        for sign, part in ((1, columns), (-1, before)):
            self.row_terms += sign * np.einsum("ij,ij->j", part, _log(part))
        gaps = np.zeros(len(self.partners))
        gaps[places] = partner_values
        rows += np.abs(values[:, None] - gaps)
        self.edges[:, places], self.edges[users] = columns.T, rows
        self.row_terms[users], self.loop_terms = _terms(rows), _terms(self.loops)


def _log(values: Array) -> Array:
    logs: Array = values + 1e-300  # so that x log x is 0 at 0
    return np.log(logs, out=logs)


def _terms(values: Array) -> Any:
    """Return the sum of x log x along the last axis."""
    return np.vecdot(values, _log(values))


class Diversity:
    """F_div (equation 4): each word adds its probability to its likeliest topic, under a square root."""

    def __init__(self, word_given_topic: Matrix, share: Vector) -> None:
        pieces = spans(word_given_topic.shape[1], 256)  # few enough words to stay in the cache
        self.homes = np.concatenate([(word_given_topic[:, span].T * share).argmax(axis=1) for span in pieces])
        self.amounts = word_given_topic[self.homes, np.arange(len(self.homes))].astype(float)
        self.masses = np.zeros(len(word_given_topic))

    def bounds(self) -> Vector:
        bounds: Vector = np.sqrt(self.amounts)
        return bounds

    def gain(self, word: int) -> float:
        mass = self.masses[self.homes[word]]
        return float((mass + self.amounts[word]) ** 0.5 - mass**0.5)

    def commit(self, word: int) -> None:
        self.masses[self.homes[word]] += self.amounts[word]


class WeightedSum:
    """Equation 6: objectives with their weights."""

    def __init__(self, parts: Sequence[tuple[float, Objective]]) -> None:
        self.parts = parts

    def bounds(self) -> Vector:
        bounds: Vector = np.sum([weight * part.bounds() for weight, part in self.parts], axis=0)
        return bounds

    def gain(self, word: int) -> float:
        return sum(weight * part.gain(word) for weight, part in self.parts)

    def commit(self, word: int) -> None:
        for _, part in self.parts:
            part.commit(word)


def word_costs(word_given_topic: Matrix, share: Vector, junk: Mask, gamma: float) -> Vector:
    """Return each word's cost: 1 if it is salient, up to 1 + gamma if it lives in junk topics (equation 5).

    `share` is p(T), from which Bayes' rule gives p(T|w).
    """
    in_junk, in_all = (np.einsum("t,tw->w", weights, word_given_topic) for weights in (share * junk, share))
    costs: Vector = 1 + gamma * in_junk / in_all
    return costs
