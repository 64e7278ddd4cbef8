"""The quality of a vocabulary (Al-Halah, sections 4.1 and 4.4)."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from attrtool import names
from attrtool.arrays import Matrix, unit
from attrtool.artifacts.associations import Associations
from attrtool.errors import AttrtoolError
from attrtool.evaluation import metrics

log = logging.getLogger(__name__)

_DEPTH, _EXAMPLES, _FIRST = 10, 12, 200


def statistics(associations: Associations) -> dict[str, Any]:
    """Return how widely the attributes are shared."""
    sharing = associations.present.sum(axis=0)
    ranked = [associations.attributes[column] for column in np.argsort(-sharing, kind="stable")]
    return {
        "protocol": "vocabulary",
        "attributes": len(ranked),
        "classes": len(associations.classes),
        "associations": int(sharing.sum()),
        "classes_per_attribute": round(float(sharing.mean()), 2),
        "attributes_per_class": round(float(sharing.sum()) / len(associations.classes), 2),
        "most_shared": ranked[:_EXAMPLES],
        "least_shared": ranked[::-1][:_EXAMPLES],
    }


def against_hierarchy(associations: Associations, edges: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """Return nDCG at 1 to 10 of ranking classes by the cosine of their associations.

    A class at a distance of d edges has a relevance of max(0, 5 - d / 2): 4 for a sibling, 3 for a cousin.
    """
    nodes = list(dict.fromkeys(node for edge in edges for node in edge))
    found = np.array(names.positions(associations.classes, nodes))
    absent = [name for name, place in zip(associations.classes, found, strict=True) if place < 0]
    if (found >= 0).sum() < 2:
        raise AttrtoolError(
            f"the hierarchy lacks the classes ({names.listed(absent, 3)}); it has {names.listed(nodes, 3)}"
        )
    if absent:
        log.warning("not ranked, since the hierarchy lacks them: %s", names.listed(absent))
    distances = _distances([nodes[place] for place in found[found >= 0]], edges)
    rows = unit(associations.weights[found >= 0])
    others = ~np.eye(len(rows), dtype=bool)
    similarity, relevance = (
        table[others].reshape(len(rows), -1) for table in (rows @ rows.T, (5 - distances / 2).clip(0))
    )
    return {"ndcg": metrics.ndcg(similarity, relevance, _DEPTH).round(4).tolist(), "not_in_hierarchy": absent}


def _distances(classes: list[str], edges: Sequence[tuple[str, str]]) -> Matrix:
    """Return the lengths of the shortest paths between the classes, through their ancestors."""
    from scipy.sparse import coo_array, csgraph

    parents = defaultdict(list)
    for parent, child in edges:
        parents[child].append(parent)
    nodes, numbers, links = list(classes), {name: number for number, name in enumerate(classes)}, []
    for node in nodes:  # grows as ancestors are met
        for parent in parents[node]:
            if parent not in numbers:
                numbers[parent] = len(nodes)
                nodes.append(parent)
            links.append((numbers[node], numbers[parent]))
    graph = coo_array((np.ones(len(links)), np.array(links, np.int32).reshape(-1, 2).T), shape=(len(nodes), len(nodes)))
    lengths = csgraph.shortest_path(graph.tocsr(), directed=False, unweighted=True, indices=np.arange(len(classes)))
    return np.asarray(lengths[:, : len(classes)])


def against_judgements(associations: Associations, judgements: Sequence[tuple[str, str, str]]) -> dict[str, Any]:
    """Return Relevance, Junk and Saliency in percent, from (class, word, verdict) rows. Words are matched by stem."""
    from attrtool.text import tokens

    reader = associations.text and associations.text.reader
    stem = tokens.stemmer_of(reader, with_stop_words=True) if reader else names.key
    verdicts = defaultdict(list)
    for _, word, verdict in judgements:
        verdicts[stem(word) or word].append(verdict)
    chosen = {stem(associations.attributes[column].lower()) for column in np.flatnonzero(associations.named_words)}

    def share(verdict: str) -> float:
        chances = {word: given.count(verdict) / len(given) for word, given in verdicts.items()}
        return 100 * sum(chances[word] for word in chosen & chances.keys()) / (sum(chances.values()) or 1)

    relevance, junk = share("positive"), share("junk")
    return {
        "relevance": round(relevance, 2),
        "junk": round(junk, 2),
        "saliency": round((relevance + 100 - junk) / 2, 2),
    }


def against_ratings(associations: Associations, ratings: Mapping[str, float]) -> dict[str, Any]:
    """Return the mean rating of the chosen words that have one, and of those among the first 200."""
    words = [associations.attributes[column].lower() for column in np.flatnonzero(associations.named_words)]
    rated, first = ([ratings[word] for word in some if word in ratings] for some in (words, words[:_FIRST]))
    if not rated:
        raise AttrtoolError("the ratings have none of the attributes")
    return {
        "rating": round(float(np.mean(rated)), 3),
        "rating_of_first_200": round(float(np.mean(first)), 3) if first else None,
        "rated": len(rated),
    }
