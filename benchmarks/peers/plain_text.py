"""The first paper's text stages as a user would script them, with scikit-learn, gensim and NumPy.

Usage: plain_text.py all ARTICLES.json OUT.npy | topics TFIDF.h5 OUT.npy | select TFIDF.h5 TOPICS.h5 OUT.npy
"""

import heapq
import json
import re
import sys
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse as sp
from scipy.special import xlogy


def tfidf(texts):
    import Stemmer
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    stemmer = Stemmer.Stemmer("english")

    def stems(text):
        words = re.findall("[a-z]+", text.lower())[:500]
        return stemmer.stemWords([word for word in words if word not in ENGLISH_STOP_WORDS and len(word) > 2])

    counts = CountVectorizer(analyzer=stems).fit_transform(texts).astype(float)
    idf = np.log(len(texts) / (counts > 0).sum(0).A1)
    return counts, sp.diags(1 / counts.sum(1).A1) @ counts @ sp.diags(idf)


def topics(counts, count=200):
    import gensim

    corpus = list(gensim.matutils.Sparse2Corpus(counts, documents_columns=False))
    names = {term: str(term) for term in range(counts.shape[1])}
    model = gensim.models.LdaModel(corpus, count, names, passes=10, random_state=0, eval_every=None)
    mixtures = model.inference(corpus)[0]
    return model.get_topics().astype(float), mixtures / mixtures.sum(1, keepdims=True)


def junk_topics(topic_word, mixtures):
    over_articles = mixtures / mixtures.sum(0)
    distances = (
        xlogy(topic_word, topic_word * topic_word.shape[1]).sum(1),
        xlogy(topic_word, topic_word / (mixtures.mean(0) @ topic_word)).sum(1),
        xlogy(over_articles, over_articles * len(over_articles)).sum(0),
    )
    return np.argsort(sum((d - d.min()) / np.ptp(d) for d in distances))[: len(topic_word) // 10]


def lazy_greedy(weights, topic_word, share, junk, budget=1200, diversity=1e-3, gamma=20):
    """Equation 6 by gain per cost, touching only the rows that hold a word."""
    given_word = topic_word * share[:, None]
    given_word /= given_word.sum(0)
    cost, home = 1 + gamma * given_word[junk].sum(0), given_word.argmax(0)
    weight, weights = topic_word[home, np.arange(len(home))], weights.tocsc()
    classes, words = weights.shape

    def edges(word):
        span = slice(weights.indptr[word], weights.indptr[word + 1])
        rows, column = weights.indices[span], np.zeros(classes)
        column[rows] = weights.data[span]
        gaps = np.abs(column[rows, None] - column)
        degree = gaps.sum(0)
        degree[rows] = gaps.sum(1)
        return rows, gaps, degree

    loops = sum(edges(word)[2] for word in range(words))
    total, graph, mass = loops.sum(), np.zeros((classes, classes)), np.zeros(len(topic_word))

    def growth(old, new):
        return xlogy(new, new) - xlogy(old, old)

    def priority(word):
        rows, gaps, degree = edges(word)
        pairs = growth(graph[rows], graph[rows] + gaps)
        change = 2 * pairs.sum() - pairs[:, rows].sum() + growth(loops, np.maximum(loops - degree, 0)).sum()
        spread = np.sqrt(mass[home[word]] + weight[word]) - np.sqrt(mass[home[word]])
        return (change / total - diversity * spread) / cost[word]

    heap = sorted((priority(word), word, 0) for word in range(words))
    chosen, spent = [], 0.0
    while heap and spent + 1 <= budget:
        _, word, stamp = heapq.heappop(heap)
        if spent + cost[word] > budget:
            continue
        if stamp < len(chosen):
            heapq.heappush(heap, (priority(word), word, len(chosen)))
            continue
        rows, gaps, degree = edges(word)
        graph[rows] += gaps
        graph[:, rows] = graph[rows].T
        loops = np.maximum(loops - degree, 0)
        mass[home[word]] += weight[word]
        chosen.append(word)
        spent += cost[word]
    return np.array(chosen)


def stored(path, name):
    with h5py.File(path) as file:
        parts = tuple(file[name][part][:] for part in ("data", "indices", "indptr"))
        return sp.csr_matrix(parts, shape=(len(parts[2]) - 1, file[name].attrs["columns"])).astype(float)


def main(mode, source, *rest):
    if mode == "all":
        counts, weights = tfidf(
            [entry["articles"][0]["text"] for entry in json.loads(Path(source).read_bytes())["classes"]]
        )
        topic_word, mixtures = topics(counts)
        chosen = lazy_greedy(weights, topic_word, mixtures.mean(0), junk_topics(topic_word, mixtures))
        return weights[:, chosen].toarray()
    if mode == "topics":
        counts = stored(source, "counts")
        return topics(counts[:, (counts > 0).sum(0).A1 >= 2])[0]
    with h5py.File(rest[0]) as file:
        found = file["word_given_topic"][:].astype(float), file["share"][:], file["junk"][:]
    return lazy_greedy(stored(source, "descriptions/words/main"), *found)


if __name__ == "__main__":
    np.save(sys.argv[-1], main(*sys.argv[1:-1]))
