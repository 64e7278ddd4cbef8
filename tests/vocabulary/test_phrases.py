import json
from dataclasses import replace

import numpy as np
import pytest

from attrtool import api, limits
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.artifacts.vocabulary import Attribute, Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.settings.text import TopicSettings, VocabularySettings
from attrtool.text import parts, tfidf, topics
from attrtool.text.denials import affirmed
from attrtool.vocabulary import extension, mining, selection

NOTES = {
    "cardinal": "It has a red crest and a black mask. It sings in the marsh.",
    "jay": "It has a blue crest, black wings and a long tail. It nests in the forest.",
    "oriole": "It has an orange belly and black wings. It nests in the marsh.",
    "wren": "It has a brown back and a red crest. No tail and no orange. It has a spotted throat.",
}


def mine(notes=NOTES, unseen=("wren",), include=(), exclude=(), edit=None, **settings):
    words = tfidf.fit(notes if isinstance(notes, Articles) else api.articles(notes), unseen, encoder=None)
    themes = topics.fit(words, TopicSettings(count=3))
    chosen = selection.select(words, themes, VocabularySettings(**settings), include, exclude)
    return mining.initial_associations(words, replace(chosen, attributes=edit(chosen.attributes)) if edit else chosen)


def phrases(associations, name):
    return [mention.phrase for mention in associations.mentions(associations.classes.index(name))]


def attributes(associations, name):
    row = associations.classes.index(name)
    return {associations.attributes[i]: associations.weights[row, i] for i in np.flatnonzero(associations.present[row])}


def without(name):
    return lambda chosen: [attribute for attribute in chosen if attribute.name != name]


def test_an_unseen_class_brings_phrases_that_no_seen_one_has():
    assert phrases(mine(), "wren") == ["brown back", "red crest", "spotted throat"]


def test_a_mention_has_its_sentence_and_its_own_article_s_credit():
    texts = [
        Article(text="It is small. It has a red crest."),
        Article(text="It has a gray tail.", url="u", licence="CC"),
    ]
    first, second = mine(Articles(classes=[ClassArticles(name="a", articles=texts)]), ()).mentions(0)[-2:]
    assert (first.sentence, first.credit.url) == ("It has a red crest.", "")
    assert (second.phrase, second.credit.url, second.credit.licence) == ("gray tail", "u", "CC")


def test_what_an_article_denies_is_no_attribute():
    associations = mine()
    assert {"orange", "tail"} <= attributes(associations, "oriole").keys() | attributes(associations, "jay").keys()
    assert not {"orange", "tail"} & {word for name in attributes(associations, "wren") for word in name.split()}


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("No tails and no orange", ""),
        ("It lacks a crest, mask or bars, and is red", "It , , and is red"),
        ("Red without spots but with bars", "Red but with bars"),
        ("It doesn't migrate and has a crest", "It ' and has a crest"),
        ("Not only red, it is tall", "Not only red, it is tall"),
        ("Rot, ohne Flecken", "Rot,"),
    ],
)
def test_a_denial_lasts_to_the_end_of_its_clause_or_list(text, left):
    assert len(affirmed(text)) == len(text)
    assert affirmed(text).replace("x", " ").split() == left.split()


@pytest.mark.parametrize(
    "choice",
    [
        {},
        {"count": 4},
        {"exclude": ["red crest"]},
        {"exclude": ["spots"]},
        {"include": ["crest red"]},
        {"edit": without("red crest")},
    ],
)
def test_a_later_class_gets_what_it_would_have_got_from_the_start(choice):
    listed, early = mine(**choice), mine({name: NOTES[name] for name in NOTES if name != "wren"}, (), **choice)
    wren = api.articles({"wren": NOTES["wren"]}).classes
    late = extension.with_articles(extension.with_blank_rows(early, ["wren"]), np.array([3]), wren, "cpu")
    assert phrases(late, "wren") == phrases(listed, "wren")
    assert attributes(late, "wren") == attributes(listed, "wren")
    for view, rows in listed.text.descriptions.words.items():
        np.testing.assert_allclose(late.text.descriptions.words[view].dense(), rows.dense(), atol=1e-7)


def test_an_excluded_word_takes_its_phrases_along_and_an_excluded_phrase_only_itself():
    by_word, by_phrase = mine(exclude=["crests"]), mine(exclude=["red crest"])
    assert not [name for name in by_word.attributes if "crest" in name]
    assert {name for name in by_phrase.attributes if "crest" in name} == {"blue crest", "crest"}


def test_a_phrase_that_is_struck_out_takes_just_its_own_part_from_the_views():
    whole, cut = mine(), mine(edit=without("black mask"))
    lost = parts.of_class(whole.text, 0)
    assert phrases(cut, "cardinal") == ["red crest"]
    for view in ("main", "looks"):
        before, after = (one.text.descriptions.words[view].dense()[0] for one in (whole, cut))
        np.testing.assert_allclose(lost[view].sum(axis=0), before, atol=1e-6)
        np.testing.assert_allclose(
            before - after, lost[view].toarray()[whole.attributes.index("black mask")], atol=1e-6
        )
        assert (before - after).sum() > 0.1


def test_a_phrase_can_be_included_added_or_renamed():
    assert phrases(mine(include=["marsh sings"]), "cardinal")[0] == "marsh sings"
    added = mine(edit=lambda chosen: [*chosen, Attribute(name="Black wing"), Attribute(name="forest")])
    assert [name for name in NOTES if "Black wing" in phrases(added, name)] == ["jay", "oriole"]
    renamed = mine(edit=lambda chosen: [replace(a, name="ruby crest") if a.name == "red crest" else a for a in chosen])
    assert "ruby crest" in phrases(renamed, "wren")
    with pytest.raises(AttrtoolError, match="no class's article has 'green legs'"):
        mine(edit=lambda chosen: [Attribute(name="green legs")])


def test_words_that_no_article_has_together_are_taken_one_by_one():
    assert not {"forest", "mask"} & set(mine(exclude=["forest mask"]).attributes)
    assert mine(include=["forest mask"]).attributes[:2] == ["forest", "mask"]


def test_a_word_is_found_within_a_script_that_has_no_spaces():
    notes = {"向日葵": "花瓣是黄色的。花盘很大。", "玫瑰": "花瓣是红色的。茎上有刺。"}
    assert phrases(mine(notes, ["玫瑰"], exclude=["红色"]), "玫瑰") == ["茎上有刺"]


def test_a_vocabulary_written_by_hand_is_all_there_is():
    words = tfidf.fit(api.articles(NOTES), ["wren"], encoder=None)
    written = mining.initial_associations(words, Vocabulary(attributes=[Attribute(name="red crest")]))
    assert written.present.tolist() == [[True], [False], [False], [True]]


def test_a_word_that_was_chosen_under_another_stemmer_is_found_by_its_name():
    words = tfidf.fit(api.articles({"a": "An internal shell.", "b": "An outer shell."}), encoder=None)
    stored = Vocabulary(attributes=[Attribute(name="internal", term="intern")])
    assert mining.initial_associations(words, stored).present.tolist() == [[True], [False]]


def test_a_count_is_shared_between_phrases_and_words():
    associations = mine(count=3)
    assert (associations.phrases.tolist(), associations.attributes[0]) == ([True, True, False], "black wings")
    assert mine(unseen=list(NOTES), count=3).phrases.tolist() == [True] * 3


def test_the_table_stays_within_its_limit(monkeypatch):
    monkeypatch.setattr(limits, "ASSOCIATIONS", 40)
    associations = mine()
    assert associations.weights.size <= 40 and associations.phrases.any()


@pytest.mark.parametrize(
    ("notes", "unseen", "expected"),
    [
        (NOTES, list(NOTES), "black mask"),
        ({"cardinal": NOTES["cardinal"]}, [], "black mask"),
        (
            {"Amsel": "Das Gefieder ist schwarz, der Schnabel leuchtet gelb.", "Zaunkönig": "Klein und braun."},
            [],
            "gelb",
        ),
        ({"向日葵": "花瓣是黄色的。花盘很大。", "玫瑰": "花瓣是红色的。茎上有刺。"}, ["玫瑰"], "茎上有刺"),
        ({"cardinal": "", "jay": ""}, ["jay"], ""),
        ({"cardinal": "", "jay": ""}, ["cardinal", "jay"], ""),
        ({"cardinal": NOTES["cardinal"], "jay": ""}, ["cardinal"], "black mask"),
    ],
)
def test_the_stages_take_any_small_job(cli, tmp_path, notes, unseen, expected):
    entries = [
        ClassArticles(name=name, terms=[name], articles=[Article(text=text or name, match="file" if text else "name")])
        for name, text in notes.items()
    ]
    Articles(classes=entries).save(tmp_path / "articles.json")
    (tmp_path / "unseen.json").write_text(json.dumps(unseen))
    split = ["--unseen", tmp_path / "unseen.json"] if unseen else []
    cli("tfidf", tmp_path / "articles.json", *split, "--text-encoder", "none", "-o", tmp_path / "tfidf.h5")
    cli("topics", tmp_path / "tfidf.h5", "-o", tmp_path / "topics.h5")
    cli("select-vocab", tmp_path / "tfidf.h5", tmp_path / "topics.h5", "-o", tmp_path / "vocab.json")
    last = cli("init-assoc", tmp_path / "tfidf.h5", tmp_path / "vocab.json", "-o", tmp_path / "assoc.h5")
    associations = api.load(tmp_path / "assoc.h5")
    found = " ".join(phrase for name in notes for phrase in phrases(associations, name))
    assert (sorted(notes), expected in found, bool(found)) == (sorted(associations.classes), True, bool(expected))
    assert "Warning" not in last.stderr
