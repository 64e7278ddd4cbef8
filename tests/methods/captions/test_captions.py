"""The scorer on a stand-in for the text tower, which embeds a text as the sum of its words."""

import re
import zlib
from dataclasses import replace

import numpy as np
import pytest

from attrtool import api
from attrtool.arrays import unit
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features
from attrtool.encoders import backbones, texts
from attrtool.methods.captions import fitting, naming, presence, subjects, wording
from attrtool.methods.captions.captions import Captions, Wording
from attrtool.methods.captions.job import class_texts
from attrtool.model import Classes, Model
from attrtool.photos import FrozenEncoders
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
    classes = Classes(associations=associations, described=np.ones(len(notes), bool), image_counts=np.zeros(len(notes)))
    encoders = FrozenEncoders.of(photos("any"))
    detector, scorer = fitting.fit(classes, encoders, subject, "cpu")
    return Model(**vars(classes), encoders=encoders, detector=detector, scorers=[scorer], fitted=np.empty(0, np.uint64))


def explained(model, shown):
    (record,) = answer(Classifier(model), photos(shown), top=9, reasons=9)
    return {entry["name"]: entry for entry in record["classes"]}


def test_a_logit_is_the_sum_of_its_name_and_phrases():
    for entry in explained(model_of(NOTES), "ruby red crest").values():
        parts = [reason["contribution"] for reason in entry["because"]] + list(entry["other"].values())
        assert sum(parts) == pytest.approx(entry["logit"], abs=1e-4)


def test_reasons_say_what_the_photo_shows_and_lacks():
    name, best = next(iter(explained(model_of(NOTES), "ruby red crest").items()))
    first = best["because"][0]
    assert (name, first["attribute"], first["sentence"]) == ("ruby", "red crest", NOTES["ruby"])
    assert first["presence"] > 0.9
    assert best["other"]["name"] > first["contribution"]


def test_removing_a_phrase_takes_away_about_its_contribution():
    parts = "red crest, a black tail, a blue nape, a green bill, a yellow leg, a white rump"
    notes = NOTES | {"ruby": f"It has a {parts}."}
    before = explained(model_of(notes), "red crest")["ruby"]
    after = explained(model_of(notes | {"ruby": notes["ruby"].replace("red crest, a ", "")}), "red crest")["ruby"]
    assert before["logit"] - after["logit"] == pytest.approx(before["because"][0]["contribution"], rel=0.25)


def test_a_description_pays_for_its_squared_length():
    captions = model_of({f"sp. {number}": note for number, note in enumerate(NOTES.values())}).scorers[0].captions
    free, paying = (captions.vectors(Wording(cost=cost)) for cost in (0.0, 0.5))
    lengths = np.square(free - captions.subject).sum(axis=1)
    assert lengths.min() > 0.01
    np.testing.assert_allclose(paying, free - 0.5 * np.outer(lengths, captions.subject), atol=1e-5)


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
    assert (list(first.phrases.values()), first.sentences) == (["black tail"], [])
    assert second.sentences == 2 * [NOTES["azure"].lower()]


def test_made_up_names_are_doubted_unless_they_stand_among_known_ones():
    general, made_up = embed(["bird", "dog"]), embed(["blorvik", "zantu"])
    faint = unit(embed(["ruby"]) + 0.1 * made_up[:1])
    assert list(naming.strangeness(embed(["blorvik x", "zantu y", "dog"]), made_up, general)) == [1, 1, 0]
    assert not naming.strangeness(np.vstack([faint, embed(["dog a", "bird b"])]), made_up, general).any()


def test_names_that_fit_no_description_are_doubted():
    looks = embed(COLOURS)
    assert naming.mismatch(embed([f"{colour} bird" for colour in COLOURS]), looks) == 0
    assert naming.mismatch(embed([f"{colour} bird" for colour in np.roll(COLOURS, 1)]), looks) > 0.5


def test_a_description_with_no_looks_scores_as_the_name_does():
    model = model_of(dict.fromkeys(NOTES, "It has a loud song and a varied diet."))
    alone = replace(model, scorers=[model.scorers[0].names_alone(model)])
    assert np.allclose(*(Classifier(own).logits(photos("ruby", "moss")) for own in (model, alone)))


def test_a_class_added_later_scores_as_if_it_had_been_there():
    whole = model_of(NOTES, subject=None)
    grown = model_of({name: NOTES[name] for name in ("ruby", "azure", "moss")}, subject=None)
    grown = grown.with_articles(api.articles({"coal": NOTES["coal"]}))
    assert whole.details()["subject"] == "bird"
    logits = [{name: entry["logit"] for name, entry in explained(own, "black head").items()} for own in (whole, grown)]
    assert logits[1] == pytest.approx(logits[0], abs=1e-4)


def test_a_stored_model_needs_no_text_tower(tmp_path, calls):
    model = model_of(NOTES)
    assert len(calls) == 2
    model.save(tmp_path / "model.h5")
    loaded = Model.load(tmp_path / "model.h5").refitted()
    assert explained(loaded, "red crest") == explained(model, "red crest")
    loaded.scorers[0].names_alone(loaded)
    (presences,) = loaded.presences(photos("red crest", "wings"))
    column = model.associations.attributes.index("red crest")
    assert presences[0, column] > presences[1, column]
    assert len(calls) == 2


def test_a_foreign_photo_loses_to_a_general_word():
    model = model_of(NOTES)
    scoring, rows = Classifier(model).scorings[0], embed(["ruby bird", "vehicle"])
    assert list(scoring.rival(rows) > scoring.logits(rows).max(axis=1)) == [False, True]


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


@pytest.mark.parametrize(("count", "labelled", "changes"), [(30, True, True), (30, False, True), (4, True, False)])
def test_only_enough_photos_overrule_the_wording(count, labelled, changes):
    rng = np.random.default_rng(0)
    truth, labels = unit(rng.normal(size=(count, 64))), np.repeat(np.arange(count), 6)
    rows = unit(truth[labels] + 0.15 * rng.normal(size=(len(labels), 64)))
    prompts, none = np.stack([truth, unit(rng.normal(size=truth.shape)), 0 * truth]), np.empty(0, int)
    captions = Captions(
        subject=truth[0],
        prompts=prompts,
        doubt=np.zeros(count),
        muted=np.zeros(count),
        sentences=0 * truth,
        owners=none,
        attributes=none,
        directions=rows[:0],
    )
    chosen = wording.chosen(Wording(), captions, rows, labels if labelled else 0 * labels - 1, rows)
    assert (chosen.bare > 0) == changes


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
