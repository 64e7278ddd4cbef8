import json

import numpy as np
import pytest

from attrtool import api


@pytest.fixture(scope="module")
def features(toy):
    with np.load(toy / "features.npz") as stored:
        return api.features(stored["X"], stored["classes"][stored["y"]])


@pytest.fixture(scope="module")
def texts(toy):
    return {path.stem: path.read_text() for path in (toy / "articles").iterdir()}


@pytest.fixture(scope="module")
def model(toy, texts, features):
    return api.train(api.mine(api.articles(texts), toy.unseen, text_encoder=None), features)


def test_it_gives_what_the_commands_give(cli, toy, model, features, tmp_path):
    sources = ["--articles", toy / "articles", "--unseen", toy / "unseen.txt", "--text-encoder=none"]
    cli("run", toy / "features.npz", *sources, "-o", tmp_path)
    assert api.evaluate(model, features) == json.loads((tmp_path / "zero-shot.json").read_text())
    printed = cli("predict", tmp_path / "model.h5", tmp_path / "features.h5", "--explain").stdout.splitlines()
    assert list(api.predict(model, features, explain=True)) == list(map(json.loads, printed))


def test_a_class_is_added_by_text_or_by_photos(toy, model, texts, features):
    twin = toy.unseen[0]
    rows = features.read(np.flatnonzero(features.labels == features.classes.index(twin)))
    by_text = api.augment(model, articles=api.articles({"twin": texts[twin]}))
    scores = {entry["name"]: entry["score"] for entry in next(api.predict(by_text, api.features(rows)))["classes"]}
    assert scores["twin"] == pytest.approx(scores[twin], rel=1e-3)

    by_photos = api.augment(model, api.features(rows[:5] + 3, ["stranger"] * 5))
    assert next(api.predict(by_photos, api.features(rows[5:] + 3)))["classes"][0]["name"] == "stranger"
    assert api.encode(by_photos, features).width == api.encode(model, features).width + 1
    assert len(model.classes) == len(toy.creatures)


def test_bad_input_is_named(model, features):
    for call, message in (
        (lambda: api.features(np.ones((3, 2)), ["a", "b"]), r"\(2, width\), got \(3, 2\)"),
        (lambda: api.features([[1, np.nan]]), "row 0"),
        (lambda: api.predict(model, api.features(np.ones((1, 5)))), "5 features an image"),
        (lambda: api.predict(model, features, unseen_share=1), "between 0 and 1"),
        (lambda: api.articles({"otter": " "}), "otter"),
    ):
        with pytest.raises(api.AttrtoolError, match=message):
            call()
