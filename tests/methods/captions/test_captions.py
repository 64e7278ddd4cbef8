"""The scorer on a stand-in for the text tower, which embeds a text as the sum of its words."""

import re
import zlib

import numpy as np
import pytest

from attrtool import api
from attrtool.arrays import softmax, unit
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features
from attrtool.encoders import backbones, texts
from attrtool.methods.captions import naming, presence, readings, subjects
from attrtool.methods.captions.notes import class_texts
from attrtool.model import Model
from attrtool.prediction.answers import answer
from attrtool.prediction.classifier import Classifier
from attrtool.settings import Settings
from attrtool.settings.text import TfIdfSettings, TopicSettings, VocabularySettings
from attrtool.stages import text as stages

WIDTH = 256
COLOURS = "red blue green yellow black white dark".split()
LOOKS = {
    "ruby": "red crest and a black tail",
    "azure": "blue wings and a white throat",
    "moss": "green back and a yellow belly",
    "coal": "black head and a white tail",
}
NOTES = {name: f"This bird has a {looks}." for name, looks in LOOKS.items()}


def vector(word):
    return unit(np.random.default_rng(zlib.crc32(word.encode())).normal(size=WIDTH))


KINDS = dict.fromkeys(COLOURS, vector("colour")) | dict.fromkeys([*LOOKS, *subjects.GENERAL_WORDS], vector("known") / 3)


def embed(some):
    rows = [[vector(word) + KINDS.get(word, 0) for word in re.findall(r"\w+", text)] for text in some]
    return unit(np.array([np.sum(row, axis=0) for row in rows], np.float32))


@pytest.fixture(autouse=True)
def calls(monkeypatch):
    """Stand in for the encoder, and list the texts of each call of it."""
    made = []
    monkeypatch.setattr(texts, "embed_texts", lambda backbone, some, device: made.append(some) or embed(some))
    monkeypatch.setattr(backbones, "reads_text", lambda backbone: backbone.name == "captioner")
    monkeypatch.setattr(backbones, "logit_scale", lambda backbone: 30.0)
    return made


def photos(*shown):
    rows = [FeatureMatrix(np.ones((len(shown), 3), np.float32), Backbone("other", 224))]
    rows.append(FeatureMatrix(embed([f"bird {text}" for text in shown]), Backbone("captioner", 224)))
    return Features(matrices=rows, labels=np.full(len(shown), -1), classes=[])


def model_of(notes, subject="bird", **options):
    associations = api.mine(api.articles(notes), text_encoder="none", **options)
    return api.train(associations, photos("any").take(np.arange(0)), subject=subject)


def explained(model, shown):
    (record,) = answer(Classifier(model), photos(shown), top=9, reasons=9)
    return {entry["name"]: entry for entry in record["classes"]}


def assert_adds_up(entries):
    for entry in entries:
        parts = [reason["contribution"] for reason in entry["because"]] + list(entry["other"].values())
        assert sum(parts) == pytest.approx(entry["logit"], abs=1e-3)


def test_a_logit_is_the_sum_of_its_terms_and_the_scores_are_their_softmax():
    entries = explained(model_of(NOTES), "ruby red crest").values()
    assert_adds_up(entries)
    chances = softmax(np.array([entry["logit"] for entry in entries]))
    np.testing.assert_allclose([entry["score"] for entry in entries], chances, atol=1e-5)


def test_reasons_say_what_the_photo_shows_and_lacks():
    name, best = next(iter(explained(model_of(NOTES), "ruby red crest").items()))
    reasons = {reason["attribute"]: reason for reason in best["because"]}
    assert (name, reasons["red crest"]["sentence"]) == ("ruby", NOTES["ruby"])
    assert reasons["red crest"]["presence"] > 0.9
    assert best["other"]["name"] > reasons["red crest"]["contribution"] > 0
    lacking = [reason for entry in explained(model_of(NOTES), "ruby crest").values() for reason in entry["against"]]
    assert lacking and all(reason["presence"] < 0.5 and reason["attribute"] != reason["sentence"] for reason in lacking)


def test_a_phrase_s_contribution_is_its_weighed_product_with_the_photo():
    model, photo = model_of(NOTES), embed(["bird red crest"])[0]
    subject, *phrases = embed(["bird", "bird with red crest", "bird with black tail"])
    crest, tail = (vector - vector @ subject * subject for vector in phrases)
    best = explained(model, "red crest")["ruby"]
    (reason,) = [reason for reason in best["because"] if reason["attribute"] == "red crest"]
    weights = model.scorer.fit.weights[:, model.classes.index("ruby")]
    names = weights[:2] @ (embed(["ruby bird", "ruby"]) - subject)
    expected = weights[readings.PHRASE] * crest @ photo / np.linalg.norm(crest + tail) / (names @ photo)
    assert reason["contribution"] / best["other"]["name"] == pytest.approx(expected, rel=0.02)


def test_the_tower_reads_a_folder_s_name_as_prose(calls):
    model_of({"01_RubyCrowned": "A red crest, and a blue-black tail.", "02_moss_wren": "Moss's wren is green."})
    read = {text for call in calls for text in call}
    assert {"ruby crowned", "moss's wren bird", "bird with blue black tail"} <= read


def test_a_code_is_known_by_its_description_alone():
    model = model_of({f"sp. {number}": note for number, note in enumerate(NOTES.values())})
    for number, looks in enumerate(LOOKS.values()):
        name, best = next(iter(explained(model, looks).items()))
        assert (name, best["other"]["name"]) == (f"sp. {number}", 0)


def test_an_excluded_phrase_takes_its_sentence_with_it(tmp_path):
    (tmp_path / "excluded.txt").write_text("red crest")
    notes = api.articles({f"sp. {number}": note for number, note in enumerate(NOTES.values())})
    words = stages.tfidf(notes, [], TfIdfSettings(text_encoder=None))
    chosen = stages.select_vocab(
        words, stages.topics(words, TopicSettings()), VocabularySettings(), None, tmp_path / "excluded.txt"
    )
    first, second, *_ = class_texts(stages.init_assoc(words, chosen, Settings()))
    assert (list(first.phrases.values()), first.sentences) == (["black tail"], {})
    assert list(second.sentences) == [NOTES["azure"]]


def test_made_up_names_are_doubted_unless_they_stand_among_known_ones():
    general, made_up = embed(["bird", "dog"]), embed(["blorvik", "zantu"])
    faint = unit(embed(["ruby"]) + 0.1 * made_up[:1])
    assert list(naming.strangeness(embed(["blorvik x", "zantu y", "dog"]), made_up, general)) == [1, 1, 0]
    assert not naming.strangeness(np.vstack([faint, embed(["dog a", "bird b"])]), made_up, general).any()


def test_a_sentence_with_no_phrase_is_the_reason():
    plain = "Mostly it skulks, ruffled, somewhere beneath reeds."
    model = model_of(NOTES | {"sp. 9": f"{plain} It sings."})
    name, best = next(iter(explained(model, "skulks ruffled beneath reeds").items()))
    assert (name, best["because"][0]["attribute"], best["because"][0]["sentence"]) == ("sp. 9", plain, plain)
    assert best["other"]["sentences"] > 0


def test_a_sentence_is_read_without_the_class_s_name(calls):
    model_of({"ruby": "The Ruby has a red crest.", "moss": "It is green."})
    assert "bird the bird has a red crest" in {text for call in calls for text in call}


def test_every_encoder_that_reads_text_counts_and_the_photos_weigh_them():
    shown = [f"{name} {looks} {number}" for name, looks in LOOKS.items() for number in range(12)]
    good, noise = photos(*shown).matrices[1].values, np.random.default_rng(0).normal(size=(len(shown), WIDTH))
    matrices = [
        FeatureMatrix(rows.astype("f4"), Backbone("captioner", size)) for size, rows in enumerate([noise, good])
    ]
    folder = Features(matrices=matrices, labels=np.full(len(shown), -1), classes=[])
    model = api.train(api.mine(api.articles(NOTES), text_encoder="none"), unlabelled=folder, subject="bird")
    blind, sound = model.scorer.fit.weights.reshape(2, -1).sum(axis=1)
    assert sound > 10 * blind > 0
    records = list(api.predict(model, folder, explain=True))
    assert [record["classes"][0]["name"] for record in records] == [text.split()[0] for text in shown]
    assert_adds_up(records[0]["classes"])


def test_a_class_added_later_scores_as_if_it_had_been_there():
    whole = model_of(NOTES, subject=None)
    grown = model_of({name: NOTES[name] for name in ("ruby", "azure", "moss")}, subject=None)
    grown = grown.with_articles(api.articles({"coal": NOTES["coal"]}))
    assert whole.details()["subject"] == "bird"
    logits = [{name: entry["logit"] for name, entry in explained(own, "black head").items()} for own in (whole, grown)]
    assert logits[1] == pytest.approx(logits[0], abs=1e-4)


def test_a_stored_model_needs_no_text_tower(tmp_path, calls):
    model = model_of(NOTES)
    calls.clear()
    model.save(tmp_path / "model.h5")
    loaded = Model.load(tmp_path / "model.h5").refitted()
    assert explained(loaded, "red crest") == explained(model, "red crest")
    loaded.scorer.names_alone(loaded)
    (presences,) = loaded.presences(photos("red crest", "wings"))
    column = model.associations.attributes.index("red crest")
    assert presences[0, column] > presences[1, column]
    assert not calls


def test_a_foreign_photo_is_unknown_and_gets_a_general_noun():
    own, foreign = api.predict(model_of(NOTES), photos("ruby red crest", "tractor " * 20))
    assert own["unknown"] < 0.1 and "looks_like" not in own
    assert (foreign["verdict"], foreign["looks_like"]) == ("unknown", "tractor")


def test_photos_tell_the_subject_and_unlike_classes_have_none():
    general, none = embed(subjects.GENERAL_WORDS), np.empty((0, WIDTH))
    assert subjects.subject_of(embed(["sick plant"]), none, general) == "plant"
    assert subjects.subject_of(embed(["sick plant"]), embed(["leaf"] * 20), general) == "leaf"
    assert subjects.subject_of(embed(["dog", "coin", "sky", "tool", "fish"]), none, general) == subjects.ANY_SUBJECT


@pytest.mark.parametrize(
    ("names", "are_codes"),
    [
        (["sp. 4", "sp. 7"], True),
        (["defect a", "defect b"], True),
        (["c001", "c002"], True),
        (["morph ii", "morph iv"], True),
        (["boeing 737", "boeing 777"], False),
        (["colt's foot", "cat", "bat"], False),
    ],
)
def test_codes_are_told_from_names(names, are_codes):
    vectors = embed(["thing"] * len(names))
    assert naming.are_codes(names, vectors, embed(["type"]), embed(["thing"])) == [are_codes] * len(names)


def test_other_names():
    assert naming.other_name("The gadwall (Anas strepera) is a duck.") == "anas strepera"
    assert naming.other_name("Mallow, also known as Malva, is a plant.") == "malva"
    assert naming.other_name("It is grey. Its young are known as ducklings.") is None


def test_labelled_classes_sharpen_a_presence():
    rng = np.random.default_rng(0)
    seen = unit(rng.normal(size=(4, 64)))
    told = unit(seen + 3 * unit(rng.normal(size=seen.shape)))
    has, tests = rng.integers(4, size=60), rng.integers(4, size=400)
    means, rows = (unit(seen[own] + 0.15 * rng.normal(size=(len(own), 64))) for own in (has, tests))
    taught, untaught = (
        presence.presence_of(told, told, presence.Teachers(means[:count], told[has[:count]], np.arange(count)))
        for count in (60, 0)
    )
    right = [np.mean((rows @ own.weights.T).argmax(axis=1) == tests) for own in (taught, untaught)]
    assert right[0] > right[1] + 0.03
