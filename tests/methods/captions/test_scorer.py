"""The scorer inside a model, on the stand-in for the text tower."""

import numpy as np
import pytest

from attrtool import api
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.model import Model
from attrtool.prediction.classifier import Classifier
from attrtool.settings.answers import Choices
from tests.methods.captions.test_captions import LOOKS, NOTES, calls, photos  # noqa: F401 (calls is a fixture)


def drawn(each, seed, names=tuple(LOOKS), labelled=True):
    labels, rng = np.repeat(np.arange(len(names)), each), np.random.default_rng(seed)
    clean = photos(*(LOOKS[names[label]] for label in labels)).matrices
    noisy = [
        FeatureMatrix(part.values + rng.normal(0, 0.08, part.values.shape).astype("f4"), part.backbone)
        for part in clean
    ]
    return Features(matrices=noisy, labels=labels if labelled else np.full(len(labels), -1), classes=list(names))


def trained(notes=NOTES, labelled=None, unlabelled=None):
    associations = api.mine(api.articles(notes), text_encoder="none")
    return api.train(associations, labelled or drawn(1, 0).take(np.arange(0)), unlabelled=unlabelled, subject="bird")


def logits(model, features, **choices):
    return Classifier(model, choices=Choices(**choices)).logits(features)[:, np.argsort(model.classes)]


def test_the_terms_add_up_and_name_the_most_alike_examples():
    shots = drawn(4, 0, ("ruby", "moss"))
    model = trained(labelled=shots, unlabelled=drawn(10, 1, labelled=False))
    (record,) = api.predict(model, shots.take(np.array([2])), explain=True, top=4)
    for entry in record["classes"]:
        total = sum(reason["contribution"] for reason in entry["because"]) + sum(entry["other"].values())
        assert total == pytest.approx(entry["logit"], abs=1e-3)
        assert ("neighbours" in entry) == (entry["name"] in shots.classes)
    best = record["classes"][0]
    assert best["name"] == "ruby" and best["other"]["examples"] > 0 and best["other"]["folder"] > 0
    assert best["neighbours"][0] == {"image": "2", "distance": pytest.approx(0, abs=1e-4)}


def test_a_model_is_the_same_in_whatever_calls_it_got_its_parts(tmp_path):
    shots, folder, test = drawn(2, 0, ("ruby", "moss")), drawn(10, 1, labelled=False), drawn(2, 2)
    model = trained({name: NOTES[name] for name in ("ruby", "azure", "moss")}, unlabelled=folder.take(np.arange(15)))
    model = api.augment(model, shots, unlabelled=folder.take(np.arange(10, 40)))
    api.augment(model, articles=api.articles({"coal": NOTES["coal"]})).save(tmp_path / "model.h5")
    at_once = trained(labelled=shots, unlabelled=folder)
    np.testing.assert_allclose(logits(Model.load(tmp_path / "model.h5"), test), logits(at_once, test), atol=0.02)


def test_a_transductive_batch_is_a_folder():
    batch = drawn(10, 1, labelled=False)
    as_folder = logits(trained(unlabelled=batch), batch)
    np.testing.assert_allclose(logits(trained(), batch, transductive=True), as_folder, atol=1e-3)
