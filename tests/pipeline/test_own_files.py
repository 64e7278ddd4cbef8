"""`run` and `demo` touch only their own files."""

import json
import re
import subprocess

import numpy as np
import pytest

from attrtool.artifacts.features import Features
from attrtool.model import Model
from tests.pipeline.folders import stamps, written

OWN = {"articles.json", "tfidf.h5", "topics.h5", "vocab.json", "assoc.h5", "model.h5", "zero-shot.json"}


@pytest.mark.parametrize("work", [".", "images", "images/work", "articles/work"])
def test_the_work_folder_may_lie_among_the_inputs(run, photos, backbone, work):
    (photos / work).mkdir(exist_ok=True)
    (photos / work / "with-shots.json").write_text('{"protocol": "mine"}')
    before = stamps(photos)
    run("images", *backbone, work=work)
    assert {photos / name for name in written(photos, before)} == {photos / work / n for n in OWN | {"features.h5"}}
    assert len(Features.load(photos / work / "features.h5").classes) == 12
    before = stamps(photos)
    run("images", *backbone, work=work)
    assert not written(photos, before)


def test_inputs_may_bear_the_names_of_results(run, cli, here):
    cli("import-features", "features.npz", "-o", "features.h5")
    cli("fetch-articles", "--source", "articles", "-o", "articles.json")
    before = stamps(here.folder)
    run("features.h5", articles=["articles.json", "articles"], work=".")
    assert written(here.folder, before) == OWN - {"articles.json"}
    assert "features.h5 is an input" in (
        run("features.npz", "--shots=features.h5", articles=["articles.json"], work=".", status=1).stderr
    )


@pytest.mark.parametrize("script", [[], ["--script=bash"]])
def test_a_file_of_the_user_s_is_not_replaced(run, cli, here, script):
    (here / "work").mkdir()
    cli("fetch-articles", "--source", "articles", "-o", "work/articles.json")
    before = stamps(here.folder)
    assert "work/articles.json is not from an earlier run" in run("features.npz", *script, status=1).stderr
    assert not written(here.folder, before)


def test_nor_is_one_that_took_the_place_of_a_result(run, here):
    run("features.npz")
    (here / "work/vocab.json").write_text('{"attributes": [{"name": "red"}]}')
    before = stamps(here.folder)
    assert "work/vocab.json is not as `run` left it" in run("features.npz", status=1).stderr
    (here / "work/topics.h5").write_bytes((here / "work/topics.h5").read_bytes()[:999])
    assert "work/topics.h5 is not as `run` left it" in run("features.npz", status=1).stderr
    (here / "work/.attrtool/receipts/tfidf.h5.json").write_text('["tfi')
    assert "tfidf.h5.json: truncated or damaged" in run("features.npz", status=1).stderr
    assert written(here.folder, before) == {"work/topics.h5"}


def test_the_demo_says_what_it_found_and_keeps_to_its_files(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "README.txt").write_text("mine")
    before = stamps(tmp_path)
    result = cli("demo", "-o", ".")
    assert "This world is generated" in result.stdout
    names, notes, folder = map(float, re.findall(r"^ +(\d+)% from", result.stdout, re.MULTILINE))
    assert names < 40 and min(notes, folder) >= 75  # with the real default encoders
    made = {name for name in written(tmp_path, before) if not name.startswith("world/")}
    assert made == OWN | {"features.h5", "unlabelled.h5", "predictions.csv", "text-only.h5", "from-notes.json"}

    (tmp_path / "world/notes").write_text("mine")
    before = stamps(tmp_path)
    assert cli("demo", "-o", ".").stdout == result.stdout
    assert "choose another -o" in cli("demo", "--seed=1", "-o", ".", status=1).stderr
    assert not written(tmp_path, before)


def test_the_demo_leaves_a_run_and_a_folder_called_world_alone(run, cli, here):
    run("features.npz")
    (here / "world").mkdir()
    before = stamps(here.folder)
    assert "holds a run of your own" in cli("demo", "-o", "work", status=1).stderr
    assert "world is not the demo's" in cli("demo", "-o", ".", status=1).stderr
    assert not written(here.folder, before)


@pytest.mark.parametrize("script", [False, True])
def test_a_model_that_has_had_shots_is_not_erased(run, cli, here, script):
    run("features.npz")
    lines = run("features.npz", "--script=bash").stdout
    Features.load("work/features.h5").take(np.arange(2)).save("shots.h5")
    cli("augment", "work/model.h5", "shots.h5", "-o", "better.h5")
    kept = (here / "better.h5").rename(here / "work/model.h5").read_bytes()
    error = (
        subprocess.run(["bash", "-c", lines], capture_output=True, text=True)
        if script
        else run("features.npz", status=1)
    )
    assert "work/model.h5 is not as `run` left it" in error.stderr
    assert (here / "work/model.h5").read_bytes() == kept


def test_an_edit_by_hand_is_used_and_never_erased(run, here):
    run("features.npz")
    vocabulary = json.loads((here / "work/vocab.json").read_text())
    edited = json.dumps(vocabulary | {"attributes": vocabulary["attributes"][:3]})
    (here / "work/vocab.json").write_text(edited)
    run("features.npz")
    assert len(Model.load("work/model.h5").associations.attributes) == 3
    assert "work/vocab.json is not as `run` left it" in run("features.npz", "--budget=20", status=1).stderr
    assert (here / "work/vocab.json").read_text() == edited


def test_the_results_in_a_folder_of_version_1_are_set_aside(run, here):
    (here / "work/.attrtool").mkdir(parents=True)
    (here / "work/.attrtool/claimed.json").write_text('["model.h5", "vocab.json"]')
    for name in ("model.h5", "vocab.json"):
        (here / "work" / name).write_text("perhaps edited")
    for _ in range(2):
        run("features.npz")
        assert [(here / "work/earlier" / name).read_text() for name in ("model.h5", "vocab.json")] == [
            "perhaps edited"
        ] * 2


@pytest.mark.parametrize("option", ["--backbone=other", "--size=100", "--frame=whole"])
def test_an_option_that_stored_features_were_not_made_with_is_refused(run, cli, here, option):
    cli("import-features", "features.npz", "--backbone=one", "-o", "features.h5")
    assert "can't change" in run("features.h5", option, status=2).stderr
    assert not (here / "work").exists()
