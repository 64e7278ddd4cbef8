import math
from collections import Counter

import numpy as np
import pytest
from nltk.stem.snowball import SnowballStemmer

from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.errors import AttrtoolError
from attrtool.text import english, tfidf
from attrtool.text.english import STOP_WORDS

TEXTS = {
    "finch": ["A small finch with 2 red wings; the wings are short.", "Finches eat seeds, and seeds only."],
    "gull": ["The grey gull has long wings and eats fish."],
    "owl": ["Owls hunt at night, with soft wings and large eyes. Their colour is gray."],
    "tern": ["The tern eats fish and has a red bill, like a coralfish."],
}


def articles(texts):
    return Articles(
        classes=[ClassArticles(name=name, articles=[Article(text=t) for t in own]) for name, own in texts.items()]
    )


def fit(texts, unseen=(), **options):
    return tfidf.fit(articles(texts), unseen, encoder=None, **options)


def weights_of(result, name, view="main"):
    row = result.descriptions.words[view].csr().toarray()[result.classes.index(name)]
    return {result.reader.words[term]: row[term] for term in np.flatnonzero(row)}


@pytest.mark.parametrize("limit", [500, 6])
def test_the_papers_weights_equal_a_literal_transcription(limit):
    def stems(text):
        words = "".join(c if c.isalpha() else " " for c in text.lower()).split()[:limit]
        return [SnowballStemmer("english").stem(w) for w in words if w not in STOP_WORDS and len(w) > 2]

    seen = [stems(text) for name in ("finch", "gull", "owl") for text in TEXTS[name]]
    using = Counter(term for article in seen for term in set(article))
    result = fit(TEXTS, ["tern"], weighting="paper", max_words=limit)
    assert result.reader.terms == sorted(using)
    expected = [
        [
            np.mean([own.count(t) / len(own) * math.log(len(seen) / using[t]) for own in map(stems, TEXTS[name])])
            for t in sorted(using)
        ]
        for name in TEXTS
    ]
    np.testing.assert_allclose(result.descriptions.words["main"].csr().toarray(), expected, rtol=1e-6)


def test_early_words_count_for_more():
    weights = weights_of(fit({"a": ["crest " + "the " * 200 + "tail"], "b": ["crest tail"]}), "a")
    assert weights["crest"] > 1.5 * weights["tail"]


def test_a_look_is_paired_with_its_part_within_a_clause():
    result = fit({"a": ["Reddish crown, tail."], "b": ["A scarlet crown."], "c": ["A red tail; crown."]})
    pairs = result.descriptions.words["pairs"].csr().toarray()
    assert pairs[0] @ pairs[1] == pytest.approx(1)
    assert pairs[0] @ pairs[2] == 0


@pytest.mark.parametrize(
    "pair",
    ["grey gray", "greyish grayish", "colours colors", "coloured colored", "fibre fiber", "moult molt", "feet foot"],
)
def test_spellings_of_one_word_are_one_term(pair):
    assert len(fit({"a": [pair]}).reader.terms) == 1


@pytest.mark.parametrize("word", ["four", "flour", "source", "greyhound", "shoes", "noise", "mouth", "course"])
def test_other_words_keep_their_spelling(word):
    assert english.one_spelling(word) == word


def test_words_stay_whole_in_any_script():
    result = fit(
        {"a": ["The cafe\N{COMBINING ACUTE ACCENT}\N{RIGHT SINGLE QUOTATION MARK}s == पक्षी =="], "b": ["птица 小鳥"]}
    )
    assert set(result.reader.words) == {"café", "पक्षी", "птица", "小鳥"}


def test_language_picks_the_stemmer():
    assert fit({"a": ["Katzen"], "b": ["Katze"]}, language="de").reader.terms == ["katz"]
    assert fit({"a": ["cats"], "b": ["cat"]}, language="ja").reader.terms == ["cat", "cats"]
    with pytest.raises(AttrtoolError, match="englsh"):
        fit(TEXTS, language="englsh")


def test_a_misspelt_unseen_class_is_an_error_with_the_nearest():
    with pytest.raises(AttrtoolError, match=r"'turn'.*'tern'"):
        fit(TEXTS, ["turn"])


def test_short_and_shared_articles_are_named(cli, tmp_path):
    articles({**TEXTS, "twin": TEXTS["owl"], "mute": ["It is."]}).save(tmp_path / "articles.json")
    messages = cli("tfidf", tmp_path / "articles.json", "--text-encoder", "none", "-o", tmp_path / "t.h5").stderr
    assert "owl = twin" in messages
    assert "'mute'" in messages


def test_the_encoder_knows_what_the_words_do_not():
    texts = {"dog": ["Barks."], "puppy": ["Yelps."], "lorry": ["Hauls."], "truck": ["Carries."]}
    result = tfidf.fit(articles(texts), encoder="sentence-transformers/all-MiniLM-L6-v2")
    rows = result.descriptions.embeddings["name"]
    nearest = (rows @ rows.T - 2 * np.eye(4)).argmax(axis=1)
    assert [result.classes[row] for row in nearest] == ["puppy", "truck", "dog", "lorry"]
    alone = tfidf.describe(result.reader, articles({"dog": ["Barks."]}).classes)
    np.testing.assert_allclose(alone.embeddings["name"][0], rows[0], atol=1e-5)
