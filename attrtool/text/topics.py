"""LDA topics, ranked by their distance from junk topics (AlSumait et al. 2009)."""

import hashlib
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from attrtool import progress, stopping
from attrtool.arrays import Matrix, Vector, xlogx
from attrtool.artifacts.sparse import Sparse
from attrtool.artifacts.tfidf import TfIdf
from attrtool.artifacts.topics import Topics
from attrtool.errors import AttrtoolError
from attrtool.settings.text import TopicSettings

_VARIATIONAL_PASSES = 10
# Topics cohere within 40 sweeps and then improve slowly. A small corpus gets more, as far as these draws go.
_FEWEST_SWEEPS, _MOST_SWEEPS, _DRAWS = 40, 100, 10**7


def fit(tfidf: TfIdf, settings: TopicSettings) -> Topics:
    """Learn topics from the seen classes' articles, over the terms that enough of them use."""
    count = settings.count
    using = tfidf.counts.column_counts()
    kept = np.flatnonzero(using >= min(settings.min_articles, using.max(initial=0)))
    counts = tfidf.counts.take(kept, np.diff(tfidf.counts.take(kept).indptr) > 0)
    learn = _no_words if not len(kept) else _gibbs if settings.engine == "gibbs" else _variational
    word_given_topic, topic_given_article = learn(counts, count, settings.passes, settings.seed)
    scores = significance(word_given_topic, topic_given_article) if len(kept) else np.zeros(count)
    order = np.argsort(-scores, kind="stable")
    return Topics(
        corpus=corpus_digest(tfidf),
        terms=[tfidf.reader.terms[term] for term in kept],
        words=[tfidf.reader.words[term] for term in kept],
        word_given_topic=word_given_topic[order].astype(np.float32),
        share=topic_given_article.mean(axis=0)[order],
        significance=scores[order],
        junk=np.arange(count) >= count - round(settings.junk_share * count),
    )


def corpus_digest(tfidf: TfIdf) -> str:
    """Return a digest of all that topics are fitted on."""
    counts = tfidf.counts
    arrays = (part.astype("<i8").tobytes() for part in (counts.data, counts.indices, counts.indptr))
    return hashlib.sha256(b"".join(arrays) + " ".join(tfidf.reader.terms).encode()).hexdigest()


def significance(word_given_topic: Matrix, topic_given_article: Matrix) -> Vector:
    """Return each topic's mean KL divergence from three junk topics, each scaled to between 0 and 1.

    They are uniform over the words, distributed as the whole corpus (vacuous), and uniform over the articles.
    """
    corpus = topic_given_article.mean(axis=0) @ word_given_topic
    article_given_topic = topic_given_article / topic_given_article.sum(axis=0)
    negative_entropy = xlogx(word_given_topic).sum(axis=1)
    distances = np.stack(
        [
            negative_entropy + np.log(word_given_topic.shape[1]),
            negative_entropy - word_given_topic @ np.log(corpus),
            xlogx(article_given_topic).sum(axis=0) + np.log(len(article_given_topic)),
        ]
    )
    distances -= distances.min(axis=1, keepdims=True)
    scores: Vector = (distances / np.maximum(distances.max(axis=1, keepdims=True), 1e-12)).mean(axis=0)
    return scores


def _no_words(counts: Sparse, count: int, passes: int | None, seed: int) -> tuple[Matrix, Matrix]:
    """Return empty topics, for a job in which no seen class has an article."""
    return np.empty((count, 0)), np.full((1, count), 1 / count)


def _gibbs(counts: Sparse, count: int, sweeps: int | None, seed: int) -> tuple[Matrix, Matrix]:
    # Its import swallows any exception, such as the one that a signal raises.
    with stopping.deferred(), warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        import tomotopy

    model = tomotopy.LDAModel(k=count, seed=seed)
    labels = np.arange(counts.columns).astype(str).astype(object)
    for start, end in zip(counts.indptr[:-1], counts.indptr[1:], strict=True):
        model.add_doc(labels[np.repeat(counts.indices[start:end], counts.data[start:end])].tolist())
    sweeps = sweeps or int(np.clip(_DRAWS // counts.data.sum(), _FEWEST_SWEEPS, _MOST_SWEEPS))
    for _ in progress.track(range(sweeps), "topics", sweeps, "sweep"):
        model.train(1, workers=1)  # more workers would make the result depend on timing
    word_given_topic = np.empty((count, counts.columns))
    word_given_topic[:, np.array(list(model.used_vocabs), dtype=int)] = [
        model.get_topic_word_dist(topic) for topic in range(count)
    ]
    return word_given_topic, np.array([article.get_topic_dist() for article in model.docs], dtype=float)


def _variational(counts: Sparse, count: int, passes: int | None, seed: int) -> tuple[Matrix, Matrix]:
    try:
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel
    except ModuleNotFoundError as error:
        raise AttrtoolError("--engine gensim needs gensim; pip install 'attrtool[gensim]', or leave it out") from error

    corpus = list(Sparse2Corpus(counts.csr(), documents_columns=False))
    labels = {term: str(term) for term in range(counts.columns)}
    passes = passes or _VARIATIONAL_PASSES
    model = LdaModel(
        _Tracked(corpus, passes), count, labels, passes=passes, random_state=seed, eval_every=None, dtype=np.float64
    )
    weights = model.inference(corpus)[0]
    return model.get_topics(), weights / weights.sum(axis=1, keepdims=True)


class _Tracked:
    """A corpus that shows progress as gensim goes through it, pass after pass."""

    def __init__(self, articles: list[Any], passes: int) -> None:
        self._articles = articles
        self._passes = progress.track(range(passes), "topics", passes, "pass")

    def __len__(self) -> int:
        return len(self._articles)

    def __iter__(self) -> Iterator[Any]:
        next(self._passes, None)
        return iter(self._articles)
