import json
import shutil

import numpy as np
import pytest

from attrtool.api import train
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.artifacts.tfidf import TfIdf
from attrtool.errors import AttrtoolError
from attrtool.methods.prototypes.repair import repair
from attrtool.methods.prototypes.scorer import PrototypeScorer
from attrtool.model import Model
from tests import builders

QUICK = ["--epochs", 2, "--hidden", 16]


def copy_of(toy, folder):
    shutil.copytree(toy.folder, folder)
    return builders.Toy(folder, toy.creatures, toy.unseen)


def answers(cli, model, features, *options):
    return [json.loads(line)["classes"] for line in cli("predict", model, features, *options).stdout.splitlines()]


def test_associations_follow_equation_7(paper_toy):
    words, associations = TfIdf.load(paper_toy / "tfidf.h5"), Associations.load(paper_toy / "assoc.h5")
    v = (
        words.descriptions.words["main"]
        .csr()
        .toarray()[:, [words.reader.words.index(a) for a in associations.attributes]]
    )
    np.testing.assert_array_equal(associations.weights, v)
    np.testing.assert_array_equal(associations.present, v > 0)
    assert associations.present[associations.unseen].any(axis=1).all()


@pytest.mark.parametrize("recipe", ["default", "paper"])
def test_an_unseen_classes_images_and_article_change_nothing_that_is_fitted(cli, toy, tmp_path, recipe):
    first, second = copy_of(toy, tmp_path / "first"), copy_of(toy, tmp_path / "second")
    (second / f"articles/{toy.unseen[0]}.txt").write_text(
        "A wholly different red beast, with antlers and a spotted hide."
    )
    (second / f"articles/{toy.unseen[1]}.txt").unlink()
    (second / "unseen.txt").write_text("\n".join(name for name in toy.unseen if name != toy.unseen[1]))
    stored = dict(np.load(toy / "features.npz"))
    stored["X"][stored["y"] == 2] = 50
    np.savez(
        second / "features.npz",
        X=stored["X"][stored["y"] != 1],
        y=stored["y"][stored["y"] != 1],
        classes=stored["classes"],
    )
    for made in (first, second):
        builders.stages(cli, made, "--recipe", recipe, training=QUICK)
    one, other = (answers(cli, made / "model.h5", toy / "features.h5", "--among", "seen") for made in (first, second))
    assert one == other
    one, other = (Model.load(made / "model.h5").scorer_of(PrototypeScorer) for made in (first, second))
    np.testing.assert_array_equal(one.dual, other.dual)
    np.testing.assert_array_equal(one.unseen_link, other.unseen_link)


def test_a_listed_class_without_an_article_stays_out_of_training(cli, toy, tmp_path):
    made = copy_of(toy, tmp_path / "toy")
    (made / f"articles/{toy.unseen[0]}.txt").unlink()
    cli("fetch-articles", made / "classes.txt", "--source", made / "articles", "--allow-missing", "-o", made / "a.json")
    cli("tfidf", made / "a.json", "--unseen", made / "unseen.txt", "--text-encoder", "none", "-o", made / "t.h5")
    cli("init-assoc", made / "t.h5", made / "vocab.json", "-o", made / "assoc.h5")
    cli("train-attributes", made / "assoc.h5", made / "features.h5", "-o", made / "model.h5")
    assert toy.unseen[0] not in Model.load(made / "model.h5").classes
    figures = json.loads(cli("evaluate", "zero-shot", made / "model.h5", made / "features.h5").stdout)
    assert list(figures["left_out"]) == toy.unseen[:1]


def test_the_order_and_spelling_of_classes_change_no_answer(cli, toy, tmp_path):
    made, stored = copy_of(toy, tmp_path / "toy"), np.load(toy / "features.npz")
    order = np.random.default_rng(0).permutation(len(stored["classes"]))
    respelt = [f"{number:03}.{name.title()}" for number, name in enumerate(stored["classes"][order])]
    np.savez(made / "features.npz", X=stored["X"], y=np.argsort(order)[stored["y"]], classes=respelt)
    (made / "unseen.txt").write_text("\n".join(reversed(toy.unseen)))
    builders.stages(cli, made)
    assert answers(cli, made / "model.h5", toy / "features.h5") == answers(cli, toy / "model.h5", toy / "features.h5")


def test_a_vocabulary_that_saw_an_unseen_class_is_refused(cli, toy, tmp_path):
    leaky = builders.stages(cli, copy_of(toy, tmp_path / "toy"), unseen=False)
    assert (
        "another tfidf"
        in cli("init-assoc", toy / "tfidf.h5", leaky / "vocab.json", "-o", tmp_path / "a.h5", status=1).stderr
    )


def test_a_class_with_images_and_no_article_is_recognised_but_not_by_the_paper(cli, toy, tmp_path):
    features = Features.load(toy / "features.h5")
    features.classes[20] = "stranger"
    features.save(tmp_path / "f.h5")
    assert "'stranger'" in cli("train-attributes", toy / "assoc.h5", tmp_path / "f.h5", "-o", tmp_path / "m.h5").stderr
    best = [ranked[0]["name"] for ranked in answers(cli, tmp_path / "m.h5", tmp_path / "f.h5", "--among", "seen")]
    assert best[400:420].count("stranger") >= 18
    cli("train-attributes", toy / "assoc.h5", tmp_path / "f.h5", "--recipe", "paper", *QUICK, "-o", tmp_path / "m.h5")
    assert "stranger" not in Model.load(tmp_path / "m.h5").classes


def test_names_that_nearly_match_are_an_error(toy):
    features = Features.load(toy / "features.h5")
    features.classes[20] += "s"
    with pytest.raises(AttrtoolError, match=f"'{features.classes[20]}'.*'{features.classes[20][:-1]}'"):
        train(Associations.load(toy / "assoc.h5"), features)


def test_the_forecast_is_near_the_measured_accuracy(cli, toy):
    forecast = Model.load(toy / "model.h5").forecast
    figures = json.loads(cli("evaluate", "zero-shot", toy / "model.h5", toy / "features.h5").stdout)
    assert forecast.classes == figures["classes"]
    assert abs(forecast.top1 - figures["top1"]) < 8


@pytest.mark.parametrize("predictor", ["prototype", "logistic"])
@pytest.mark.parametrize(("classes", "images"), [(2, 1), (2, 5), (3, 2), (7, 1), (30, 1)])
def test_the_smallest_training_sets_give_finite_scores(cli, toy, tmp_path, predictor, classes, images):
    features = Features.load(toy / "features.h5")
    rows = (20 * np.arange(12, 12 + classes)[:, None] + np.arange(images)).ravel()
    features.take(rows).save(tmp_path / "f.h5")
    cli("optimize-assoc", toy / "assoc.h5", tmp_path / "f.h5", "-o", tmp_path / "o.h5")
    cli("train-attributes", tmp_path / "o.h5", tmp_path / "f.h5", "--predictor", predictor, "-o", tmp_path / "m.h5")
    for options in (["--explain"], ["--transductive"]):
        for ranked in answers(cli, tmp_path / "m.h5", tmp_path / "f.h5", "--top", 48, *options):
            assert sum(entry["score"] for entry in ranked) == pytest.approx(1)


def test_counts_are_prepared_as_histograms(toy):
    features = Features.load(toy / "features.h5")
    rng = np.random.default_rng(0)
    features.matrices[0].values = rng.poisson(np.exp(features.read()) * rng.uniform(1, 50, (960, 1))).astype(np.float32)
    associations = Associations.load(toy / "assoc.h5")
    assert train(associations, features).scorer.space.histogram == "root"
    assert train(associations, features, histogram="counts").scorer.space.histogram == "sum"


def test_repair_restores_a_corrupted_table_and_leaves_a_clean_one():
    rng = np.random.default_rng(0)
    hidden = rng.normal(size=(120, 6))
    clean, labels = hidden @ rng.normal(size=(6, 80)) > 1.2, np.arange(1200) % 120
    x = (hidden @ rng.normal(size=(6, 24)))[labels] + rng.normal(size=(1200, 24))
    names, unseen = [f"c{number:03}" for number in range(120)], np.arange(120) < 10
    features = Features(matrices=[FeatureMatrix(x)], labels=labels, classes=names)

    def repaired(table):
        given = Associations(
            classes=names,
            attributes=list(map(str, range(80))),
            unseen=unseen,
            weights=table.astype("f4"),
            present=table,
        )
        return repair(given, features)

    luck = rng.random(clean.shape)
    noisy = np.where(clean, luck > 0.3, luck < 0.03)
    result = repaired(noisy)
    assert (result.present != clean).sum() < 0.8 * (noisy != clean).sum()
    assert all(changed.any() and not changed[unseen].any() for changed in result.changes())
    np.testing.assert_array_equal(result.weights > 0, result.present)
    np.testing.assert_array_equal(repair(result, features).present, result.present)
    assert (repaired(clean).present != clean).mean() < 0.005
