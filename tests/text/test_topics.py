import sys

import numpy as np
import pytest
from scipy.stats import entropy

from attrtool import progress
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.errors import AttrtoolError
from attrtool.settings.text import TopicSettings
from attrtool.text import tfidf, topics

THEMES = ("violin piano flute drum", "hound terrier spaniel collie", "rocket missile radar jet")


@pytest.fixture(scope="module")
def themed():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(THEMES[number % 3].split(), 40)) for number in range(30)]
    classes = [ClassArticles(name=f"c{number}", articles=[Article(text=text)]) for number, text in enumerate(texts)]
    return tfidf.fit(Articles(classes=classes), encoder=None)


def test_significance_equals_a_literal_transcription():
    rng = np.random.default_rng(0)
    words, mixtures = rng.dirichlet(np.ones(30), 6), rng.dirichlet(np.ones(6), 20)
    distances = np.array(
        [
            [
                entropy(words[k], np.ones(30)),
                entropy(words[k], mixtures.mean(0) @ words),
                entropy(mixtures[:, k], np.ones(20)),
            ]
            for k in range(6)
        ]
    )
    expected = ((distances - distances.min(0)) / np.ptp(distances, axis=0)).mean(1)
    np.testing.assert_allclose(topics.significance(words, mixtures), expected)


@pytest.mark.parametrize("engine", ["gibbs", "gensim"])
def test_both_engines_find_the_themes_and_repeat_themselves(themed, engine):
    found = topics.fit(themed, TopicSettings(count=10, engine=engine))
    leading = {word for words in found.top_words(1) for word in words}
    assert all(leading & set(theme.split()) for theme in THEMES)
    assert (np.diff(found.significance) <= 0).all()
    assert found.junk.tolist() == [False] * 9 + [True]
    np.testing.assert_allclose(found.word_given_topic.sum(axis=1), 1, rtol=1e-4)
    np.testing.assert_array_equal(
        found.word_given_topic, topics.fit(themed, TopicSettings(count=10, engine=engine)).word_given_topic
    )


@pytest.mark.parametrize("engine", ["gibbs", "gensim"])
def test_a_long_fit_shows_progress_in_a_log(themed, engine, monkeypatch, caplog):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LINES", 0)
    with caplog.at_level("INFO", "attrtool"):
        topics.fit(themed, TopicSettings(count=3, engine=engine, passes=3))
    assert "topics: 2 of 3" in caplog.text


def test_only_its_own_engine_needs_gensim(themed, monkeypatch):
    for module in ("gensim", "gensim.matutils"):
        monkeypatch.setitem(sys.modules, module, None)
    assert len(topics.fit(themed, TopicSettings(count=3)).share) == 3
    with pytest.raises(AttrtoolError, match=r"attrtool\[gensim\]"):
        topics.fit(themed, TopicSettings(engine="gensim"))
