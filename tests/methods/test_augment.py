import json
from dataclasses import replace

import numpy as np
import pytest

from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.model import Model
from tests import builders

PAPER = ["--recipe", "paper", "--dims", 5, "--rounds", 4]


@pytest.fixture(scope="module")
def hard(cli, tmp_path_factory):
    """A data set in which the articles explain only part of each class."""
    made = builders.write_toy(tmp_path_factory.mktemp("hard"))
    x, y = builders.trait_features(made.creatures, 40, noise=1.6, own=0.8)
    np.savez(made / "features.npz", X=x, y=y, classes=[creature.name for creature in made.creatures])
    return builders.stages(cli, made)


@pytest.fixture(scope="module")
def from_traits(cli, hard):
    """The second paper's own kind of model: logistic regressions for a table of the true traits."""
    traits = [[value for key, value in vars(creature).items() if key != "name"] for creature in hard.creatures]
    every = sorted({trait for own in traits for trait in own})
    rows = [[one.name, *(str(int(t in own)) for t in every)] for one, own in zip(hard.creatures, traits, strict=True)]
    (hard / "table.csv").write_text("".join(",".join(row) + "\n" for row in [["class", *every], *rows]))
    cli("init-assoc", "--table", hard / "table.csv", "--unseen", hard / "unseen.txt", "-o", hard / "table.h5")
    cli("train-attributes", hard / "table.h5", hard / "features.h5", "--predictor=logistic", "-o", hard / "traits.h5")
    return hard / "traits.h5"


def shots(made, path, counts, start=0):
    rows = np.concatenate([40 * label + start + np.arange(count) for label, count in enumerate(counts)])
    Features.load(made / "features.h5").take(rows).save(path)
    return path


def evaluate(cli, protocol, model, made, *options):
    return json.loads(cli("evaluate", protocol, model, made / "features.h5", *options).stdout)


def predictions(cli, model, features, *options):
    return [json.loads(line)["classes"] for line in cli("predict", model, features, *options).stdout.splitlines()]


def test_accuracy_rises_with_every_step_and_beats_the_baselines(cli, hard):
    results = evaluate(cli, "few-shot", hard / "model.h5", hard, "--shots", "0,1,3,10")["results"]
    by_method = {m: [r["top1"] for r in results if r["method"] == m] for m in ("prototype", "features", "attributes")}
    assert (np.diff(by_method["prototype"]) > 0).all()
    assert (np.array(by_method["prototype"][1:]) > np.maximum(by_method["features"], by_method["attributes"])).all()


@pytest.mark.parametrize("options", [[], PAPER])
def test_photos_in_several_calls_give_the_same_model_as_all_at_once(cli, hard, tmp_path, options):
    early, late = shots(hard, tmp_path / "early.h5", [2, 0, 1, 3]), shots(hard, tmp_path / "late.h5", [1, 2], start=10)
    cli("import-features", late, early, "-o", tmp_path / "all.h5")
    cli("augment", hard / "model.h5", tmp_path / "all.h5", *options, "-o", tmp_path / "once.h5")
    cli("augment", hard / "model.h5", early, *options, "-o", tmp_path / "half.h5")
    cli("augment", tmp_path / "half.h5", late, *options, "-o", tmp_path / "twice.h5")
    assert predictions(cli, tmp_path / "once.h5", early) == predictions(cli, tmp_path / "twice.h5", early)


def test_classes_without_shots_still_win_and_shots_are_never_scored(cli, hard, tmp_path):
    cli("augment", hard / "model.h5", shots(hard, tmp_path / "s.h5", [10, 5, 2, 1, 1, 1]), "-o", tmp_path / "h.h5")
    before, after = (evaluate(cli, "zero-shot", model, hard) for model in (hard / "model.h5", tmp_path / "h.h5"))
    assert (after["images"], after["classes"]) == (before["images"] - 20, 12)
    assert after["top1"] > before["top1"]
    rest_before, rest_after = (np.mean([run["per_class"][name] for name in hard.unseen[6:]]) for run in (before, after))
    assert rest_after > rest_before - 8


def test_new_classes_come_from_shots_or_articles_and_stay_unseen(cli, hard, tmp_path):
    rng = np.random.default_rng(0)
    x = (2 * rng.normal(size=32) + rng.normal(size=(8, 32))).astype(np.float32)
    novel = Features(matrices=[FeatureMatrix(x)], labels=np.zeros(8, int), classes=["wug"])
    novel.take(np.arange(3)).save(tmp_path / "shots.h5")
    novel.save(tmp_path / "novel.h5")
    (tmp_path / "new.json").write_text('{"classes": [{"name": "dax", "articles": [{"text": "Red and round."}]}]}')
    cli("augment", hard / "model.h5", "--articles", tmp_path / "new.json", "-o", tmp_path / "a.h5")
    assert "'wug'" in cli("augment", tmp_path / "a.h5", tmp_path / "shots.h5", "-o", tmp_path / "b.h5").stderr
    assert {"dax", "wug"} <= set(Model.load(tmp_path / "b.h5").details()["unseen"])
    for entry, *_ in predictions(cli, tmp_path / "b.h5", tmp_path / "novel.h5", "--explain"):
        assert entry["name"] == "wug"
        assert all(reason["sentence"] is None for reason in entry["because"])
        assert sum(r["contribution"] for r in entry["because"]) + sum(entry["other"].values()) == pytest.approx(
            entry["logit"], abs=1e-4
        )


def test_duplicate_shots_count_once_and_may_not_disagree(cli, hard, tmp_path):
    given = shots(hard, tmp_path / "s.h5", [1, 1])
    cli("augment", hard / "model.h5", given, "-o", tmp_path / "a.h5")
    assert "count only once" in cli("augment", tmp_path / "a.h5", given, "-o", tmp_path / "b.h5").stderr
    assert predictions(cli, tmp_path / "a.h5", given) == predictions(cli, tmp_path / "b.h5", given)
    replace(Features.load(given).take(np.array([0, 0])), labels=np.array([1, 0])).save(tmp_path / "both.h5")
    refused = cli("augment", tmp_path / "a.h5", tmp_path / "both.h5", "-o", tmp_path / "c.h5", status=1)
    assert "given as both" in refused.stderr


@pytest.mark.parametrize("wrong", [1, 20], ids=["unseen", "seen"])
def test_a_later_label_replaces_the_one_before(cli, hard, tmp_path, wrong):
    right = shots(hard, tmp_path / "right.h5", [2, 1])
    replace(Features.load(right), labels=np.array([wrong, 0, 1])).save(tmp_path / "wrong.h5")
    cli("augment", hard / "model.h5", tmp_path / "wrong.h5", "-o", tmp_path / "misled.h5")
    cli("augment", tmp_path / "misled.h5", shots(hard, tmp_path / "one.h5", [1]), "-o", tmp_path / "corrected.h5")
    cli("augment", hard / "model.h5", right, "-o", tmp_path / "direct.h5")
    misled, corrected, direct = (
        predictions(cli, tmp_path / f"{n}.h5", right) for n in ("misled", "corrected", "direct")
    )
    assert misled != corrected == direct


def test_the_paper_takes_one_shot_a_class_but_not_one_class(cli, hard, tmp_path):
    given = shots(hard, tmp_path / "s.h5", [1, 1, 1])
    cli("augment", hard / "model.h5", given, *PAPER, "-o", tmp_path / "h.h5")
    best = [ranked[0] for ranked in predictions(cli, tmp_path / "h.h5", given, "--explain")]
    assert [entry["name"] for entry in best] == hard.unseen[:3]
    assert all(entry["neighbours"][0]["distance"] < 1e-3 for entry in best)
    one = shots(hard, tmp_path / "one.h5", [3])
    assert "two classes" in cli("augment", hard / "model.h5", one, *PAPER, "-o", tmp_path / "x.h5", status=1).stderr


@pytest.mark.parametrize(
    "variant",
    [
        [],
        ["--unsupervised"],
        ["--margin-only"],
        ["--no-semantic"],
        ["--ground-truth"],
        ["--threshold"],
        ["--tune-on", "shots"],
    ],
    ids=str,
)
def test_every_variant_of_the_paper_beats_the_model_before_its_shots(cli, hard, from_traits, tmp_path, variant):
    # Figure 4's ground truth is a table of what can be seen. An article's words also name food and calls.
    before = from_traits if variant == ["--ground-truth"] else hard / "model.h5"
    given, rest = shots(hard, tmp_path / "s.h5", [20] * 12), shots(hard, tmp_path / "features.h5", [20] * 12, start=20)
    cli("augment", before, given, *PAPER, "--dims", 20, *variant, "-o", tmp_path / "h.h5")
    top1 = [evaluate(cli, "zero-shot", model, rest.parent)["top1"] for model in (before, tmp_path / "h.h5")]
    assert top1[1] > top1[0] + 5
    cli("encode", tmp_path / "h.h5", tmp_path / "s.h5", "-o", tmp_path / "e.h5")
    model = Model.load(tmp_path / "h.h5")
    assert Features.load(tmp_path / "e.h5").width == 20 + len(model.associations.attributes) * (
        variant != ["--no-semantic"]
    )
    assert (model.scorer.regularisers["eta"] == 0) == (variant == ["--unsupervised"])


def test_unlabelled_images_help_the_default_and_reach_the_autoencoder(cli, hard, tmp_path):
    given, pool = shots(hard, tmp_path / "s.h5", [1] * 12), shots(hard, tmp_path / "u.h5", [20] * 12, start=1)
    shots(hard, tmp_path / "features.h5", [19] * 12, start=21)
    figures, encoders = [], []
    for more in ([], ["--unlabelled", pool]):
        cli("augment", hard / "model.h5", given, *more, "-o", tmp_path / "h.h5")
        figures.append(evaluate(cli, "zero-shot", tmp_path / "h.h5", tmp_path)["top1"])
        cli("augment", hard / "model.h5", given, *more, *PAPER, "-o", tmp_path / "h.h5")
        encoders.append(Model.load(tmp_path / "h.h5").scorer.encoder)
    assert figures[1] > figures[0]
    assert not np.allclose(*encoders)


def test_a_paper_model_takes_either_recipe(cli, paper_toy, tmp_path):
    Features.load(paper_toy / "features.h5").take(np.arange(0, 240, 10)).save(tmp_path / "s.h5")
    for options in ([], PAPER):
        cli("augment", paper_toy / "model.h5", tmp_path / "s.h5", *options, "-o", tmp_path / "h.h5")
        assert evaluate(cli, "zero-shot", tmp_path / "h.h5", paper_toy)["top1"] > 65
