"""Choosing among the phrases that the classes' descriptions give."""

import itertools
from collections.abc import Iterable

import numpy as np

from attrtool.arrays import Vector
from attrtool.artifacts.tfidf import TfIdf
from attrtool.vocabulary.greedy import lazy_greedy


def classes_by_phrase(tfidf: TfIdf) -> dict[str, set[int]]:
    """Return the classes that have each phrase. The phrases come a class after another, in reading order."""
    found, having = tfidf.descriptions.found, dict[str, set[int]]()
    for phrase, row in zip(found.phrases, tfidf.descriptions.owners[found.articles].tolist(), strict=True):
        having.setdefault(phrase, set()).add(row)
    return having


def most_telling(having: dict[str, set[int]], unseen: Iterable[bool], count: int) -> list[str]:
    """Return so many phrases, spread over the classes. Unseen classes have a say only once the seen have no more."""
    is_unseen = np.array(list(unseen))
    chosen: list[str] = []
    for side in (False, True):
        taken = set(chosen)
        users = {phrase: [row for row in having[phrase] if is_unseen[row] == side] for phrase in sorted(having)}
        phrases = [phrase for phrase, rows in users.items() if rows and phrase not in taken]
        if phrases:
            coverage = _Coverage([users[phrase] for phrase in phrases], len(is_unseen))
            picks = itertools.islice(lazy_greedy(coverage, np.ones(len(phrases)), np.inf), count - len(chosen))
            chosen += [phrases[pick] for pick, _ in picks]
    return chosen


class _Coverage:
    """A submodular objective in which a class's n-th phrase is worth 1 / n."""

    def __init__(self, users: list[list[int]], classes: int) -> None:
        self._users, self._had = users, [0] * classes

    def bounds(self) -> Vector:
        return np.array([len(rows) for rows in self._users], float)

    def gain(self, word: int) -> float:
        return sum(1 / (1 + self._had[row]) for row in self._users[word])

    def commit(self, word: int) -> None:
        for row in self._users[word]:
            self._had[row] += 1
