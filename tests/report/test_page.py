import base64
import csv
import html
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.pages.classes import shown_names
from attrtool.report import album, glossary, sampled_evaluation
from attrtool.storage.hdf5 import StoredRows
from tests.awkward_job import EACH


def evaluated(cli, protocol, *arguments):
    return json.loads(cli("evaluate", protocol, *arguments).stdout)


def suggested(page):
    blocks = re.findall(r"<pre>(.*?)</pre>", page, re.DOTALL)
    return [[shlex.split(line)[1:] for line in html.unescape(block).splitlines()] for block in blocks]


def save_shots(work, to):
    features = Features.load(work / "features.h5")
    features.take(np.flatnonzero((features.labels < 12) & (np.arange(len(features.labels)) % 10 == 0))).save(to)


@pytest.mark.parametrize("recipe", ["toy", "paper_toy"])
def test_figures_are_those_of_evaluate(cli, report, request, recipe):
    toy = request.getfixturevalue(recipe)
    page, inputs = report(toy.folder), (toy / "model.h5", toy / "features.h5")
    zero_shot = evaluated(cli, "zero-shot", *inputs)
    assert f"<b>{zero_shot['top1']:.1f}%</b> <span>chance 8.33%" in page.section("figures")
    assert f"<b>{zero_shot['top1']:.0f}%</b>" in (overview := page.section("overview"))
    assert (
        f"from {min(zero_shot['per_class'].values()):.0f}% to {max(zero_shot['per_class'].values()):.0f}%" in overview
    )
    assert not re.search(r"zero-shot|AUC|\.h5|top-1|logit|unseen", overview, re.IGNORECASE)
    worst = re.search("<td>(.*?)<", page.section("mistakes"))[1]
    assert zero_shot["per_class"][worst] == min(zero_shot["per_class"].values())
    areas = {name: own["auc"] for name, own in evaluated(cli, "attributes", *inputs)["per_attribute"].items()}
    assert {entry["name"]: entry["auc"] for entry in page.data["attributes"]} == areas
    assert len(page.photos("wrong")) == round(zero_shot["images"] * (1 - zero_shot["top1"] / 100))
    assert 'class="caution"' not in page


def test_attributes_have_their_classes_and_sentences(report, toy):
    entries, associations = report(toy.folder).data, Associations.load(toy / "optimized.h5")
    for entry, column in zip(entries["attributes"], associations.present.T, strict=True):
        assert sorted(entry["classes"]) == np.flatnonzero(column).tolist()
        assert entry["quotes"]
        for sentence, row in entry["quotes"]:
            assert sentence in (toy / "articles" / f"{entries['classes'][row]['shown']}.txt").read_text()


def test_the_default_recipe_needs_no_torch(toy, tmp_path):
    code = "import sys; from attrtool.cli import main; main(standalone_mode=False); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, "report", toy.folder, "-o", tmp_path / "r.html"], check=True)
    assert (tmp_path / "r.html").is_file()


def test_the_suggested_evaluations_run_and_then_show(cli, report, work, monkeypatch):
    monkeypatch.chdir(work.parent)
    (work / "is-a.txt").write_text("".join(f"{path.stem[0]} {path.stem}\n" for path in (work / "articles").iterdir()))
    for block in suggested(report(work).section("experiments")):
        for words in block[: -1 if block[-1][0] == "report" else None]:
            cli(*(work / "is-a.txt" if word == "HIERARCHY.txt" else word for word in words))
    page = report(work, "--model", work / "held-out-model.h5")
    assert suggested(page.section("experiments")) == []
    assert "Seen beside unseen" in page.section("figures")
    assert "--model chooses another: model.h5" in page.section("figures")
    assert "Of another model" in page.section("experiments")


@pytest.mark.parametrize("kept", [["articles.json"], ["tfidf.h5", "topics.h5", "vocab.json"], ["optimized.h5"]])
def test_an_unfinished_folder_names_the_way_to_a_model(cli, report, toy, tmp_path, kept, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "part").mkdir()
    for name in [*kept, "features.h5"]:
        shutil.copy(toy / name, folder)
    (block,) = suggested(report(folder).section("overview"))
    for words in block:
        cli(*words, *{"tfidf": ["--text-encoder", "none"], "topics": ["--topics", 10]}.get(words[0], []))
    assert "Zero-shot forecast" in report(folder).section("figures")


def test_a_model_alone_and_evaluations_alone_are_enough(cli, report, toy, tmp_path):
    (models := tmp_path / "models").mkdir()
    shutil.copy(toy / "model.h5", models)
    assert "no features for this model" in report(models).section("figures")
    assert "Unseen classes, zero-shot" in report(models, "--features", toy / "features.h5").section("figures")
    cli("evaluate", "zero-shot", toy / "model.h5", toy / "features.h5", "-o", tmp_path / "saved.json")
    assert "Weakest classes" in report(tmp_path).section("mistakes")


def test_attributes_from_a_table_have_no_articles_to_ask_for(cli, report, toy, tmp_path):
    cli("export", toy / "assoc.h5", "-o", tmp_path / "table.csv")
    cli("init-assoc", "--table", tmp_path / "table.csv", "--unseen", toy / "unseen.txt", "-o", tmp_path / "a.h5")
    cli("train-attributes", tmp_path / "a.h5", toy / "features.h5", "--predictor", "logistic", "-o", tmp_path / "m.h5")
    page = report(tmp_path, "--features", toy / "features.h5")
    assert "came from a table" in page.section("topics")
    assert "text-length" not in page
    assert page.data["classes"][0]["text"].count(", ") > 2


@pytest.mark.parametrize("options", [[], ["--method", "autoencoder", "--dims", 2, "--unsupervised", "--alpha", 1]])
def test_a_hybrid_is_shown_beside_the_model_that_it_came_from(cli, report, work, options):
    save_shots(work, work / "shots.h5")
    cli("augment", work / "model.h5", work / "shots.h5", *options, "-o", work / "hybrid.h5")
    cli("encode", work / "hybrid.h5", work / "features.h5", "-o", work / "encoded.h5")
    page = report(work)
    for name, label in (("model.h5", "zero-shot"), ("hybrid.h5", "with shots")):
        top1 = evaluated(cli, "zero-shot", work / name, work / "features.h5")["top1"]
        assert f'{label}</h3>\n  <p class="value"><b>{top1:.1f}%' in page.section("figures")
    assert all(photo["classes"][0]["neighbours"] for photo in page.photos("wrong"))
    assert 'class="caution"' not in page


def test_files_of_another_run_are_marked(cli, report, work, paper_toy):
    shutil.copy(paper_toy / "topics.h5", work)
    for protocol in ("zero-shot", "attributes"):
        cli("evaluate", protocol, paper_toy / "model.h5", work / "features.h5", "-o", work / f"{protocol}.json")
    cli("evaluate", "vocabulary", paper_toy / "assoc.h5", "-o", work / "words.json")
    cli("evaluate", "text-length", work / "model.h5", work / "features.h5", "--words", 20, "-o", work / "old.json")
    os.utime(work / "old.json", (0, 0))
    page = report(work)
    assert "may be from another run" in page.section("topics")
    assert page.section("experiments").count("Of another model") == 2
    assert page.section("experiments").count("Of other associations") == 1
    assert page.section("experiments").count('class="caution"') == 3


def test_the_models_own_files_win_over_newer_ones(cli, report, work):
    cli("topics", work / "tfidf.h5", "--topics", 4, "-o", work / "another.h5")
    cli("evaluate", "zero-shot", work / "model.h5", work / "features.h5", "-o", work / "zero-shot.json")
    page = report(work)
    assert "10 topics" in page.section("topics")
    assert page.section("figures").count("Unseen classes") == 1
    assert 'class="caution"' not in page


def test_damaged_files_are_named_and_foreign_ones_passed_over(report, work):
    (work / "topics.h5").write_bytes((work / "topics.h5").read_bytes()[:900])
    (work / "edited.json").write_text('{"protocol": "few-shot", "results": 3}')
    (work / "server.json").write_text('{"protocol": ["https"]}')
    (work / "other.json").write_text('{"classes": 3}')
    notes = report(work).section("figures")
    assert "out: topics.h5: truncated" in notes and "out: edited.json: not as" in notes
    assert notes.count('class="caution"') == 2


def test_refusals(cli, toy, tmp_path):
    output = ("-o", tmp_path / "r.html")
    assert "holds no artifact" in cli("report", tmp_path, *output, status=1).stderr
    assert "must end in" in cli("report", toy.folder, "-o", toy / "model.h5", status=2).stderr
    assert "expected model" in cli("report", toy.folder, "--model", toy / "topics.h5", *output, status=1).stderr
    (tmp_path / "mine.html").write_text("<!doctype html><title>My thesis</title>")
    assert "not a file of the kind" in cli("report", toy.folder, "-o", tmp_path / "mine.html", status=2).stderr
    Features(matrices=[FeatureMatrix(np.ones((2, 3)))], labels=np.zeros(2, int), classes=["a"]).save(tmp_path / "f.h5")
    assert "needs 32" in cli("report", toy.folder, "--features", tmp_path / "f.h5", *output, status=1).stderr


def test_a_large_file_is_sampled_and_the_page_says_so(report, toy, monkeypatch):
    read, counts = StoredRows.__getitem__, []
    monkeypatch.setattr(sampled_evaluation, "MOST_ROWS", 36)
    monkeypatch.setattr(StoredRows, "__getitem__", lambda *given: counts.append(len(rows := read(*given))) or rows)
    overview = report(toy.folder).section("figures")
    assert "on 36 images, among 12 classes" in overview and "a sample of features.h5" in overview
    assert sum(counts) == 100 + 2 * 36


def test_optimisation_lists_what_changed(report, toy, tmp_path):
    before = Associations.load(toy / "assoc.h5")
    present = before.present.copy()
    gained, lost = present[5].argmin(), present[5].argmax()
    present[5, [gained, lost]] = True, False
    replace(before, present=present, initial=before.present).save(tmp_path / "changed.h5")
    section = report(tmp_path).section("optimisation")
    assert f"{before.present.sum():,} associations:\n  1 added and 1 removed" in section
    assert f'added">+ {before.attributes[gained]}<' in section
    assert f'removed">\N{MINUS SIGN} {before.attributes[lost]}<' in section


def test_photos_are_whole_named_and_of_their_classes(report, awkward):
    page = report(awkward / "work", "--images", awkward / "photos")
    classes, photos = [card["shown"] for card in page.data["classes"]], page.data["photos"]
    names = list(shown_names(Features.load(awkward / "f.h5").classes).values())
    assert len({photo["name"] for photo in photos}) == len(photos)
    for photo in photos:
        picture = Image.open(io.BytesIO(base64.b64decode(photo["url"].partition(",")[2])))
        truth = int(photo["name"][:-4]) // EACH
        assert picture.size == (40, 30) and abs(picture.getpixel((20, 15))[0] - 10 * truth) < 8
        assert photo["truth"] == -1 or classes[photo["truth"]] == names[truth]
    assert "revision 77 · CC BY-SA 4.0" in page.section("articles")


def test_new_photos_have_the_spreadsheet_s_verdicts_and_the_user_s_labels(report, awkward, tmp_path):
    work = shutil.copytree(awkward / "work", tmp_path / "work")
    with (work / "predictions.csv").open() as file:
        verdicts = {Path(row["image"]).name: row["verdict"] for row in csv.DictReader(file)}
    assert {
        photo["name"]: photo["standing"] for photo in report(work).photos("sure", "doubtful", "unknown")
    } == verdicts
    (work / "labels.csv").write_text(f"image,class\n{awkward}/photos/8.png,newt\n")
    page = report(work)
    assert "1 labelled:" in page.section("overview")
    assert "Learned from its name and 1 labelled photo." in str(
        [card for card in page.data["classes"] if card["shown"] == "newt"]
    )


def test_a_weak_class_is_told_what_would_help(report, awkward):
    cards = [card for card in report(awkward / "work").data["classes"] if card["accuracy"] is not None]
    assert "may be about something else" in next(card["advice"] for card in cards if card["shown"] == "<script>")
    others = [card for card in cards if card["shown"] != "<script>"]
    assert {(card["accuracy"] < 80, "what tells the two apart" in card["advice"]) for card in others} == {
        (True, True),
        (False, False),
    }


def test_the_page_holds_no_local_path(report, awkward, tmp_path):
    work = shutil.copytree(awkward / "work", tmp_path / "work")
    (work / "topics.h5").write_bytes((work / "topics.h5").read_bytes()[:900])
    for options in ([], ["--images", awkward / "photos"], ["--images", tmp_path, "--features", awkward / "f.h5"]):
        page = report(work, *options)
        assert tmp_path.parent.name not in page and awkward.name not in page
        assert "attrtool review work<" in page and "work/model.h5 FEATURES.h5" in page


def test_photos_are_found_by_the_notes_of_run_and_never_swapped(report, awkward, tmp_path):
    work, photos = (shutil.copytree(awkward / name, tmp_path / name) for name in ("work", "photos"))
    assert all(photo["url"] for photo in report(work).photos("wrong"))
    (work / ".attrtool/sources.json").unlink()
    assert "--images IMAGES" in report(work, "--features", awkward / "f.h5").section("vocabulary")
    (work / ".attrtool/sources.json").write_text(json.dumps({"images": str(photos), "features": str(awkward / "f.h5")}))
    assert all(photo["url"] for photo in report(work).photos("wrong"))
    for path in photos.iterdir():
        Image.new("RGB", (9, 9)).save(path)
    page = report(work)
    assert "data:image/webp" not in page
    assert "have moved or changed" in page.section("figures")


def test_the_page_says_when_it_holds_only_some_of_the_photos(report, awkward, monkeypatch):
    monkeypatch.setattr(album, "MOST_MISTAKES", 2)
    monkeypatch.setattr(album, "MOST_NEW", 5)
    page = report(awkward / "work")
    assert len(page.photos("wrong")) == 2 and "2 of the " in page.section("mistakes")
    assert "These are 5 of the 48" in page.section("predictions")


def test_top_photos_are_one_to_a_class():
    scores, labels = np.array([[0.9, 0.1], [0.8, 0.2], [0.7, 0.3], [0.1, 0.9]]), np.array([0, 0, 1, -1])
    assert album.top_rows(scores, labels).tolist() == [[0, 2, 3], [3, 2, 1]]


def test_a_long_sentence_is_cut_around_its_word():
    cut = glossary.excerpt("some words " * 50 + "Crested head " + "other words " * 50, "crest")
    assert cut.startswith("… ") and cut.endswith(" …") and "Crested" in cut and len(cut) < 210


def test_classes_that_would_read_alike_keep_their_names():
    assert shown_names(["001.Sooty_Tern"]) == {"001.Sooty_Tern": "Sooty Tern"}
    assert list(shown_names(["1.crane", "2.crane"]).values()) == ["1.crane", "2.crane"]


def test_a_saved_accuracy_has_its_figure(cli, report, work):
    cli("evaluate", "accuracy", work / "model.h5", work / "features.h5", "-o", work / "all.json")
    assert "Figure of the accuracy protocol" in report(work).section("experiments")


def test_copies_of_the_shots_are_no_more_tested_than_by_evaluate(cli, report, work, tmp_path):
    save_shots(work, tmp_path / "shots.h5")
    shots = Features.load(tmp_path / "shots.h5")
    replace(shots, matrices=[FeatureMatrix(1.001 * shots.read())]).save(tmp_path / "copies.h5")
    cli("augment", work / "model.h5", tmp_path / "copies.h5", "-o", work / "taught.h5")
    figures = evaluated(cli, "zero-shot", work / "taught.h5", work / "features.h5")
    assert figures["fitted"] and f"Top-1 on {figures['images']} images" in report(work).section("figures")
