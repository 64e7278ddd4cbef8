import json
from dataclasses import replace

import numpy as np
import pytest

from attrtool.artifacts.articles import Articles
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features
from attrtool.model import Model
from attrtool.prediction.answers import best_columns
from attrtool.prediction.classifier import Classifier
from attrtool.settings.answers import Choices
from tests import builders


def predict(cli, *arguments):
    return [json.loads(line) for line in cli("predict", *arguments).stdout.splitlines()]


def scores(records):
    return [{entry["name"]: entry["score"] for entry in record["classes"]} for record in records]


@pytest.fixture(params=["toy", "paper_toy"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def few(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("few") / "few.h5"
    Features.load(toy / "features.h5").take(np.arange(0, 960, 20)).save(path)
    return path


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("batch", [False, True])
def test_scores_equal_a_literal_transcription_of_equation_9(paper_toy, binary, batch):
    model, features = Model.load(paper_toy / "model.h5"), Features.load(paper_toy / "features.h5")
    s = np.concatenate(list(model.presences(features)))
    a = (model.associations.present if binary else model.associations.weights)[model.unseen]
    raw = np.array([[sum(image * own) / sum(own) for own in a.astype(float)] for image in s])
    test = features.labels < 12
    reference = raw[test if batch else ~test]
    choices = Choices(associations="binary" if binary else "continuous", transductive=batch)
    logits = Classifier(model, "unseen", choices).logits(features.take(np.flatnonzero(test)))
    np.testing.assert_allclose(
        logits / model.scorer.scale, (raw[test] - reference.mean(0)) / reference.std(0), atol=2e-3
    )


def test_the_best_columns_come_with_their_softmax():
    logits = np.random.default_rng(0).normal(size=(6, 9)) * 5
    columns, values, chances = best_columns(logits.copy(), 3)
    np.testing.assert_array_equal(columns, np.argsort(-logits)[:, :3])
    np.testing.assert_allclose(chances, np.exp(values) / np.exp(logits).sum(axis=1, keepdims=True))


@pytest.mark.parametrize("options", [[], ["--transductive"], ["--associations", "binary"], ["--unseen-share", 0.8]])
def test_an_explanation_adds_up_and_quotes_the_article(cli, either, few, options):
    for record in predict(cli, either / "model.h5", few, "--explain", "--top", 2, *options):
        for entry in record["classes"]:
            parts = [reason["contribution"] for reason in entry["because"]] + list(entry["other"].values())
            assert sum(parts) == pytest.approx(entry["logit"], abs=1e-4)
            article = (either / f"articles/{entry['name']}.txt").read_text()
            for reason in entry["because"]:
                stated = all(word in article.lower() for word in reason["attribute"].split())
                assert (reason["sentence"] is not None) == stated
                assert reason["sentence"] is None or reason["sentence"] in article


def test_each_term_of_equation_9_is_what_the_table_and_the_encoded_image_give(cli, paper_toy, few, tmp_path):
    cli("encode", paper_toy / "model.h5", few, "-o", tmp_path / "encoded.h5")
    model, shown = Model.load(paper_toy / "model.h5"), Features.load(tmp_path / "encoded.h5").read()
    scorer = model.scorer
    for record, image in zip(predict(cli, paper_toy / "model.h5", few, "--explain"), shown, strict=True):
        entry = record["classes"][0]
        own = model.associations.weights[model.classes.index(entry["name"])]
        terms = scorer.scale * own * (image - scorer.mean) / np.sqrt(own @ scorer.covariance @ own)
        listed = [model.associations.attributes.index(reason["attribute"]) for reason in entry["because"]]
        assert [reason["contribution"] for reason in entry["because"]] == pytest.approx(terms[listed], abs=1e-4)
        rest = {"remaining attributes": np.delete(terms, listed).sum(), "non-semantic": 0, "constant": 0}
        assert entry["other"] == pytest.approx(rest, abs=1e-4)


def test_a_model_takes_its_own_encoder_s_matrix_from_features_that_have_more(cli, toy, few, tmp_path):
    model, features, own = Model.load(toy / "model.h5"), Features.load(few), Backbone("one", 224)
    replace(model, encoders=replace(model.encoders, backbones=[own])).save(tmp_path / "model.h5")
    matrices = [FeatureMatrix(np.ones((48, 3)), Backbone("other", 224)), FeatureMatrix(features.values, own)]
    replace(features, matrices=matrices).save(tmp_path / "both.h5")
    assert predict(cli, tmp_path / "model.h5", tmp_path / "both.h5") == predict(cli, toy / "model.h5", few)
    cli("export", tmp_path / "both.h5", "-o", tmp_path / "both.npz")
    cli("import-features", tmp_path / "both.npz", "-o", tmp_path / "back.h5")
    assert Features.load(tmp_path / "back.h5").backbones == [part.backbone for part in matrices]
    np.testing.assert_array_equal(np.load(tmp_path / "both.npz")["X"][:, 3:], features.read())


def test_named_attributes_carry_the_logit_and_are_the_true_traits(cli, toy, few):
    records, true = predict(cli, toy / "model.h5", few, "--explain", "--among", "unseen")[:12], []
    for record, creature in zip(records, toy.creatures, strict=False):
        (entry,) = (entry for entry in record["classes"] if entry["name"] == creature.name)
        assert entry["other"]["non-semantic"] + entry["other"]["constant"] < 0.1 * entry["logit"]
        true += [
            bool(set(reason["attribute"].split()) & set(vars(creature).values())) for reason in entry["because"][:1]
        ]
    assert sum(true) >= 11


def test_a_class_added_from_text_scores_as_if_it_had_been_listed(cli, either, few, tmp_path):
    late, every = either.unseen[:4], Articles.load(either / "articles.json")
    replace(every, classes=[entry for entry in every.classes if entry.name in late]).save(tmp_path / "new.json")
    made = builders.write_toy(tmp_path / "without")
    for name in late:
        (made / f"articles/{name}.txt").unlink()
    (made / "unseen.txt").write_text("\n".join(either.unseen[4:]))
    stored = np.load(made / "features.npz")
    np.savez(made / "features.npz", X=stored["X"][80:], y=stored["y"][80:], classes=stored["classes"])
    paper = Model.load(either / "model.h5").detector.predictor == "network"
    builders.stages(
        cli, made, *(["--recipe", "paper"] if paper else []), training=builders.PAPER_TRAINING if paper else []
    )
    listed = scores(predict(cli, either / "model.h5", few, "--top", 48))
    added = scores(predict(cli, made / "model.h5", few, "--top", 48, "--articles", tmp_path / "new.json"))
    for one, other in zip(listed, added, strict=True):
        assert one == pytest.approx(other, abs=1e-4)


def test_scores_are_calibrated_and_seen_and_unseen_both_win(cli, tmp_path):
    made = builders.write_toy(tmp_path, classes=120)
    x, y = builders.trait_features(made.creatures, 30, noise=1.5)
    names = np.array([creature.name for creature in made.creatures])
    np.savez(made / "features.npz", X=x[::2], y=y[::2], classes=names)
    builders.stages(cli, made)
    Features(matrices=[FeatureMatrix(x[1::2])], labels=y[1::2], classes=names.tolist()).save(tmp_path / "test.h5")
    best = [record["classes"][0] for record in predict(cli, made / "model.h5", tmp_path / "test.h5")]
    right = np.array([entry["name"] for entry in best]) == names[y[1::2]]
    assert np.mean([entry["score"] for entry in best]) == pytest.approx(right.mean(), abs=0.06)
    assert min(right[y[1::2] < 30].mean(), right[y[1::2] >= 30].mean()) > 0.25


def test_the_unseen_share_sets_the_prior_odds(cli, toy, few):
    def odds(share):
        own = scores(predict(cli, toy / "model.h5", few, "--top", 48, "--unseen-share", share))[0]
        return sum(own[name] for name in toy.unseen) / sum(own[name] for name in own if name not in toy.unseen)

    assert odds(0.9) / odds(0.5) == pytest.approx(9, rel=1e-3)


def test_a_batch_helps_whatever_its_balance_and_one_image_is_left_alone(cli, tmp_path):
    made = builders.write_toy(tmp_path, classes=60)
    x, y = builders.trait_features(made.creatures, 40, own=0.8)
    np.savez(made / "features.npz", X=x, y=y, classes=[creature.name for creature in made.creatures])
    builders.stages(cli, made)
    features = Features.load(made / "features.h5")
    for rows in (np.arange(600), np.flatnonzero((y < 15) & (np.arange(2400) % 40 < np.where(y % 2, 4, 40)))):
        features.take(rows).save(tmp_path / "batch.h5")
        plain, adapted = (
            json.loads(cli("evaluate", "zero-shot", made / "model.h5", tmp_path / "batch.h5", *flag).stdout)["top1"]
            for flag in ([], ["--transductive"])
        )
        assert adapted > plain
    features.take(np.array([3])).save(tmp_path / "one.h5")
    assert predict(cli, made / "model.h5", tmp_path / "one.h5", "--transductive") == predict(
        cli, made / "model.h5", tmp_path / "one.h5"
    )


def test_features_of_another_kind_are_refused(cli, toy, few, tmp_path):
    model, features = Model.load(toy / "model.h5"), Features.load(few)
    replace(features, matrices=[FeatureMatrix(features.read()[:, :5])]).save(tmp_path / "narrow.h5")
    assert (
        "5 features an image, but the model needs 32"
        in cli("predict", toy / "model.h5", tmp_path / "narrow.h5", status=1).stderr
    )
    replace(model, encoders=replace(model.encoders, backbones=[Backbone("one", 224)])).save(tmp_path / "model.h5")
    replace(features, matrices=[FeatureMatrix(features.values, Backbone("other", 224))]).save(tmp_path / "other.h5")
    message = cli("predict", tmp_path / "model.h5", tmp_path / "other.h5", status=1).stderr
    assert "other at 224 px" in message and "one at 224 px" in message
    (tmp_path / "photo.jpg").write_bytes(b"")
    assert "takes no photos" in cli("predict", toy / "model.h5", tmp_path / "photo.jpg", status=1).stderr


def test_photos_get_a_line_each_in_order_and_a_broken_one_an_error(cli, tmp_path):
    from attrtool.pipeline import demo_data

    demo_data.draw(tmp_path, classes=8, pictures=3)
    options = ["--text-encoder", "none", "--backbone", "facebook/dinov2-small", "--size", 56, "-o", tmp_path / "work"]
    cli("run", tmp_path / "images", "--articles", tmp_path / "articles", *options)
    first, second = sorted(tmp_path.glob("images/*/00.png"))[:2]
    (tmp_path / "broken.png").write_bytes(first.read_bytes()[:100])
    records = predict(cli, tmp_path / "work/model.h5", second, tmp_path / "broken.png", first)
    assert [record["image"] for record in records] == [str(second), str(tmp_path / "broken.png"), str(first)]
    assert [records[place]["classes"][0]["name"] for place in (0, 2)] == [second.parent.name, first.parent.name]
    assert records[1].keys() == {"image", "error"}
    assert "error" in cli("predict", tmp_path / "work/model.h5", tmp_path / "broken.png", status=1).stdout


def test_the_table_shows_scores_reasons_and_sentences(cli, toy, few):
    lines = cli(
        "predict", toy / "model.h5", few, "--explain", "--format", "table", "--among", "unseen"
    ).stdout.splitlines()
    assert f"%  {toy.unseen[0]}  (logit" in lines[1]
    assert lines[2].split('"')[1] in (toy / f"articles/{toy.unseen[0]}.txt").read_text()


def test_encode_gives_named_probabilities_that_follow_the_traits(cli, either, tmp_path):
    cli("encode", either / "model.h5", either / "features.h5", "-o", tmp_path / "encoded.h5")
    encoded = Features.load(tmp_path / "encoded.h5")
    red = np.array([creature.colour == "red" for creature in either.creatures])[encoded.labels]
    values = encoded.read()[:, encoded.columns.index("red")]
    assert 0 <= values[~red].mean() < 0.25 and 0.6 < values[red].mean() <= 1
