import json
from typing import get_args

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import mutual_info_score

from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.settings.text import Selector, TopicSettings, VocabularySettings
from attrtool.text import tfidf, topics
from attrtool.vocabulary import baselines, selection


def choose(cli, toy, *options, status=0):
    result = cli("select-vocab", toy / "tfidf.h5", toy / "topics.h5", *options, status=status)
    return result.stderr if status else json.loads(result.stdout)["attributes"]


def test_the_budget_is_a_knapsack(cli, paper_toy):
    chosen = choose(cli, paper_toy, "--recipe", "paper", "--budget", 20, "--both-passes")
    assert 5 < len(chosen) < 20
    assert 18 < sum(attribute["cost"] for attribute in chosen) <= 20


@pytest.mark.parametrize("method", get_args(Selector))
def test_every_method_gives_the_count_that_is_asked_for(cli, toy, method):
    assert len({attribute["name"] for attribute in choose(cli, toy, "--method", method, "--count", 12)}) == 12


def test_included_words_come_first_and_excluded_ones_never(cli, toy, tmp_path):
    (tmp_path / "in.txt").write_text("Whistles\nthought\n")
    (tmp_path / "out.txt").write_text("deserts\nzebra\n")
    words = [a["name"] for a in choose(cli, toy, "--include", tmp_path / "in.txt", "--exclude", tmp_path / "out.txt")]
    assert words[0] == "whistles"
    assert not {"desert", "whistle"} & set(words)
    assert "zebra" in choose(cli, toy, "--include", tmp_path / "out.txt", status=1)


def test_the_default_vocabulary_is_readable():
    clean = ["grey", "tail", "colour", "red", "crest", "fur"]
    junk = ["gray", "color", "reddish", "usually", "isbn", "doi", "the", "xii", "Linnaeus", "spp", "greyer", "Felidae"]
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(clean * 3 + junk, 15)) for _ in range(30)]
    classes = [ClassArticles(name=f"c{number}", articles=[Article(text=text)]) for number, text in enumerate(texts)]
    words = tfidf.fit(Articles(classes=classes), encoder=None)
    chosen = selection.select(words, topics.fit(words, TopicSettings(count=3)), VocabularySettings())
    assert {attribute.name for attribute in chosen.attributes if attribute.kind == "word"} == set(clean)


def test_mrmr_equals_a_literal_transcription():
    rng = np.random.default_rng(1)
    present, classes, chosen = rng.random((31, 12)) < np.linspace(0.1, 0.45, 12), np.arange(31), []

    def merit(word):
        redundancy = [mutual_info_score(present[:, word], present[:, other]) for other in chosen]
        return round(mutual_info_score(present[:, word], classes) - np.mean(redundancy or [0]), 12)

    for _ in range(6):
        chosen.append(max((word for word in range(12) if word not in chosen), key=merit))
    assert baselines.mrmr(csr_array(present.astype(float)), 6).tolist() == chosen


def test_mincorr_equals_a_literal_transcription():
    weights = np.random.default_rng(0).random((20, 15))
    expected = np.argsort(np.abs(np.corrcoef(weights.T)).mean(axis=1))[:5]
    assert baselines.min_correlation(csr_array(weights), 5).tolist() == expected.tolist()


@pytest.mark.parametrize("selector", [baselines.mcfs, baselines.llc_fs])
def test_the_clustering_selectors_prefer_words_that_mark_clusters(selector):
    rng = np.random.default_rng(0)
    marks = np.eye(12)[np.arange(120) % 12] * rng.uniform(0.8, 1.2, (120, 1))
    noise = 0.4 * rng.random((120, 40)) * (rng.random((120, 40)) < 0.2)
    assert (selector(csr_array(np.hstack([noise, marks])), 10) >= 40).sum() >= 8
