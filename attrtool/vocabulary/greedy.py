"""Lazy greedy maximisation under a knapsack (Leskovec et al. 2007)."""

import heapq
from collections.abc import Iterator, Sequence

from attrtool.arrays import Vector
from attrtool.vocabulary.objective import Objective


def lazy_greedy(
    objective: Objective, costs: Vector, budget: float, *, per_cost: bool = True, first: Sequence[int] = ()
) -> Iterator[tuple[int, float]]:
    """Yield words with their gains: those of `first`, then always the best that the budget still allows.

    Best means by gain per cost, or by plain gain. Gains only shrink, so an old one bounds the new one, and only the
    word at the top of the heap needs a fresh look.
    """
    for word in first:
        yield word, objective.gain(word)
        objective.commit(word)
        budget -= costs[word]
    prices, cheapest = costs.tolist(), costs.min()
    divisors = prices if per_cost else [1.0] * len(prices)
    taken = set(first)
    heap = [(-bound / divisors[word], word, -1) for word, bound in enumerate(objective.bounds().tolist())]
    heapq.heapify(heap)
    while heap and budget >= cheapest:
        priority, word, computed_at = heap[0]
        if word in taken or prices[word] > budget:
            heapq.heappop(heap)
        elif computed_at < len(taken):
            heapq.heapreplace(heap, (-objective.gain(word) / divisors[word], word, len(taken)))
        else:
            yield word, -priority * divisors[word]
            objective.commit(word)
            taken.add(word)
            budget -= prices[word]
