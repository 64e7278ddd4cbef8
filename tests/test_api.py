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
    assert api.evaluate(model, features) == api.load(tmp_path / "zero-shot.json").figures
    printed = cli("predict", tmp_path / "model.h5", tmp_path / "features.h5", "--explain").stdout.splitlines()
    # A stored matrix may lie in another order in memory, which moves the last digit of a sum.
    expected = [json.loads(line, parse_float=lambda text: pytest.approx(float(text), abs=1e-12)) for line in printed]
    assert list(api.predict(model, features, explain=True)) == expected


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_run_and_the_single_calls_give_the_command_s_model(cli, toy, texts, features, tmp_path, recipe):
    given = {"articles": toy / "articles", "unseen": toy / "unseen.txt", "text_encoder": "none", "epochs": 2}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    cli("run", *options, toy / "features.npz", "--recipe", recipe, "-o", tmp_path / "command")
    whole = api.run(toy / "features.npz", output=tmp_path / "api", recipe=recipe, shots=None, **given)
    associations = api.mine(api.articles(texts), toy.unseen, text_encoder=None, recipe=recipe)
    by_steps = api.train(associations, features, recipe=recipe, epochs=2)
    assert by_steps.detector.predictor == {"default": "prototype", "paper": "network"}[recipe]
    expected = list(api.predict(api.load(tmp_path / "command/model.h5"), features))
    assert list(api.predict(whole, features)) == list(api.predict(by_steps, features)) == expected


def test_articles_alone_keep_the_dimensions_of_the_shots(model, features):
    with_shots = api.augment(model, features.take(np.arange(0, 240, 20)), dims=3)
    grown = api.augment(with_shots, articles=api.articles({"zorble": "Red and round."}))
    assert api.encode(grown, features).columns[-4:][1:] == [f"non-semantic {number}" for number in (1, 2, 3)]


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
        (lambda: api.predict(model, features, explian=True), "nearest is 'explain'"),
        (lambda: api.predict(model, features, Explain=True), "nearest is 'explain'"),
        (lambda: api.predict(model, features, associations="binry"), "not one of continuous, binary"),
        (lambda: api.augment(model, features, method="auto-encoder"), "not one of prototype, autoencoder"),
        (lambda: api.augment(model, features, recipe="papers"), "not one of default, paper"),
        (lambda: api.articles({"otter": " "}), "otter"),
    ):
        with pytest.raises(api.AttrtoolError, match=message):
            call()


def test_extract_can_leave_the_folders_names_unread(colours, tiny):
    options = {"backbone": tiny().name, "size": 32}
    assert len(api.extract(colours, **options).classes) == 8
    assert api.extract(colours, no_classes=True, **options).classes == []
