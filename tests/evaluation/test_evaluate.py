import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from attrtool.artifacts.articles import Articles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.evaluation.tables import write_table


def evaluate(cli, *arguments):
    return json.loads(cli("evaluate", *arguments).stdout)


def test_zero_shot_agrees_with_predict(cli, paper_toy):
    model, features = paper_toy / "model.h5", paper_toy / "features.h5"
    for among in ("unseen", "all"):
        lines = cli("predict", model, features, "--among", among).stdout.splitlines()[:240]
        right = [
            json.loads(line)["classes"][0]["name"] == paper_toy.unseen[row // 20] for row, line in enumerate(lines)
        ]
        figures = evaluate(cli, "zero-shot", model, features, "--among", among)
        assert figures["top1"] == pytest.approx(100 * np.mean(right), abs=0.01)
        assert figures["interval"][0] < figures["top1"] < figures["interval"][1]
        assert (figures["classes"], figures["images"], set(figures["per_class"])) == (12, 240, set(paper_toy.unseen))


def test_generalized_scores_only_what_was_held_out(cli, toy, tmp_path):
    assert "split-features" in cli("evaluate", "generalized", toy / "model.h5", toy / "features.h5", status=1).stderr
    cli("split-features", toy / "features.h5", "-o", tmp_path / "train.h5", "--rest", tmp_path / "test.h5")
    cli("train-attributes", toy / "assoc.h5", tmp_path / "train.h5", "-o", tmp_path / "model.h5")
    figures = evaluate(cli, "generalized", tmp_path / "model.h5", toy / "features.h5")
    assert figures["images"] == 36 * 4 + 12 * 20
    assert figures["harmonic_mean"] == pytest.approx(2 / (1 / figures["seen"] + 1 / figures["unseen"]), abs=0.02)
    assert figures["seen"] * figures["unseen"] / 100 <= figures["area"] <= 100
    assert min(figures["seen"], figures["unseen"]) > 60


def test_a_benchmarks_own_split_holds(cli, toy, tmp_path):
    features = Features.load(toy / "features.h5")
    extra = features.classes[12]
    replace(features, held_out=np.arange(960) % 20 < 5, unseen=[extra]).save(tmp_path / "f.h5")
    cli("train-attributes", toy / "assoc.h5", tmp_path / "f.h5", "-o", tmp_path / "model.h5")
    assert extra in evaluate(cli, "zero-shot", tmp_path / "model.h5", tmp_path / "f.h5")["per_class"]
    assert evaluate(cli, "generalized", tmp_path / "model.h5", tmp_path / "f.h5")["images"] == 35 * 5 + 13 * 20


def test_another_data_sets_classes_compete_among_themselves(cli, toy, tmp_path):
    features, articles = Features.load(toy / "features.h5"), Articles.load(toy / "articles.json")
    replace(features, classes=[f"other {name}" for name in features.classes]).take(np.arange(100)).save(
        tmp_path / "f.h5"
    )
    renamed = [replace(entry, name=f"other {entry.name}") for entry in articles.classes if entry.name in toy.unseen[:4]]
    replace(articles, classes=renamed).save(tmp_path / "new.json")
    result = cli("evaluate", "zero-shot", toy / "model.h5", tmp_path / "f.h5", "--articles", tmp_path / "new.json")
    figures = json.loads(result.stdout)
    assert (figures["candidates"], figures["images"], list(figures["left_out"])) == (4, 80, [f"other {toy.unseen[4]}"])
    assert toy.unseen[4] in result.stderr
    assert figures["top1"] > 90


@pytest.mark.parametrize("artifact", ["model.h5", "optimized.h5"])
def test_attributes_are_scored_for_a_model_and_for_the_joint_one(cli, paper_toy, artifact):
    figures = evaluate(cli, "attributes", paper_toy / artifact, paper_toy / "features.h5")
    assert figures["images"] == 240
    assert figures["per_attribute"]["red"]["auc"] > 90
    assert figures["top5"] > figures["top1"] > 20


def test_text_length_at_full_length_equals_zero_shot(cli, toy):
    short, short_binary, full, full_binary = evaluate(
        cli, "text-length", toy / "model.h5", toy / "features.h5", "--words", "20,900"
    )["results"]
    assert full["top1"] == evaluate(cli, "zero-shot", toy / "model.h5", toy / "features.h5")["top1"]
    assert (short["top1"], short_binary["top1"]) != (full["top1"], full_binary["top1"])


def test_few_shot_runs_the_papers_grid_beside_its_baselines(cli, toy):
    options = ["--recipe", "paper", "--shots", "2,4", "--dims", "3,6", "--runs", 2, "--rounds", 2]
    results = evaluate(cli, "few-shot", toy / "model.h5", toy / "features.h5", *options)["results"]
    methods = [("features", None), ("attributes", None)] + [
        (m, d) for m in ("unsupervised", "supervised") for d in (3, 6)
    ]
    assert {(r["method"], r["dims"], r["shots"]) for r in results} == {
        (*method, k) for method in methods for k in (2, 4)
    }
    assert all(r["top1"] > 50 and r["deviation"] >= 0 for r in results)


def test_vocabulary_figures_of_a_case_on_paper(cli, tmp_path):
    weights = np.array([[1, 1, 0], [1, 0.9, 0], [0, 0.1, 1], [0, 0, 1]], np.float32)
    Associations(
        classes=["cat", "dog", "car", "bus"],
        attributes=["fur", "tail", "wheel"],
        unseen=np.zeros(4, bool),
        weights=weights,
        present=weights > 0,
    ).save(tmp_path / "assoc.h5")
    (tmp_path / "tree.txt").write_text("thing pet\nthing vehicle\npet cat\npet dog\nvehicle car\nvehicle bus\n")
    (tmp_path / "ratings.csv").write_text("word,rating\nfur,4\ntail,5\nidea,1\n")
    verdicts = "cat,fur,positive\ndog,fur,junk\ncat,paw,positive\ncar,thing,junk\nbus,wheel,negative\n"
    (tmp_path / "judged.csv").write_text("class,word,verdict\n" + verdicts)
    options = [
        "--hierarchy",
        tmp_path / "tree.txt",
        "--ratings",
        tmp_path / "ratings.csv",
        "--judgements",
        tmp_path / "judged.csv",
    ]
    figures = evaluate(cli, "vocabulary", tmp_path / "assoc.h5", *options)
    assert figures["ndcg"] == [1, 1, 1]
    assert (figures["rating"], figures["rated"]) == (4.5, 2)
    assert (figures["relevance"], figures["junk"], figures["saliency"]) == (33.33, 33.33, 50)
    assert (figures["associations"], figures["attributes_per_class"], figures["most_shared"][0]) == (7, 1.75, "tail")


def test_a_shot_that_was_saved_again_is_not_scored(cli, toy, tmp_path):
    shots = Features.load(toy / "features.h5").take(np.arange(0, 240, 20))
    shots.matrices[0].values = shots.read() + np.random.default_rng(0).normal(0, 0.1, (12, 32))
    shots.save(tmp_path / "shots.h5")
    cli("augment", toy / "model.h5", tmp_path / "shots.h5", "-o", tmp_path / "model.h5")
    figures = evaluate(cli, "zero-shot", tmp_path / "model.h5", toy / "features.h5")
    assert (figures["images"], figures["fitted"]) == (240 - 12, 12)


def test_photos_that_were_given_without_labels_are_scored(cli, toy, tmp_path):
    cli("augment", toy / "model.h5", "--unlabelled", toy / "features.h5", "-o", tmp_path / "model.h5")
    assert evaluate(cli, "accuracy", tmp_path / "model.h5", toy / "features.h5")["images"] == 240


def test_one_photo_under_two_classes_is_named_and_not_trained_on(cli, toy, tmp_path):
    features = Features.load(toy / "features.h5")
    features.images, features.file_digests = [f"{row}.jpg" for row in range(960)], np.arange(1, 961, dtype=np.uint64)
    features.file_digests[900] = features.file_digests[300]
    features.save(tmp_path / "f.h5")
    result = cli("train-attributes", toy / "assoc.h5", tmp_path / "f.h5", "-o", tmp_path / "model.h5")
    assert "under two classes, and is left out: '300.jpg', '900.jpg'" in result.stderr
    assert json.loads(cli("inspect", tmp_path / "model.h5", "--json").stdout)["training_images"] == 718


def test_the_tables_for_a_paper_hold_the_figures_and_text_stays_text(tmp_path):
    figures = {"protocol": "zero-shot", "encoders": r"my_model 100% \x", "top1": 85.04, "top5": 99.0, "chance": 2.0}
    figures |= {"candidates": 50, "classes": 50, "images": 1500, "names_alone": {"top1": 83.1, "top5": 98.0}}
    for name in ("t.csv", "t.tex"):
        write_table(tmp_path / name, figures)
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text().splitlines()))
    assert [(row["method"], row["top1"]) for row in rows] == [("names alone", "83.1"), ("attrtool", "85.04")]
    latex = (tmp_path / "t.tex").read_text()
    assert r"attrtool & 85.0 & 99.0 & 2.0 & 50 & 50 & 1500 \\" in latex
    assert r"my\_model 100\% \textbackslash{}x" in latex
