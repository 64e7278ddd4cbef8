"""`run` and `demo` touch only their own files."""

import re

import pytest

from attrtool.artifacts.features import Features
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
    attributes = re.search("Attributes found: (.*)", result.stdout)[1].split(", ")
    assert {"red", "striped", "triangular", "desert"} <= set(attributes)
    top1, chance = map(float, re.search(r"Zero-shot: ([\d.]+)%.*chance: ([\d.]+)%", result.stdout).groups())
    assert top1 > 4 * chance
    made = {name for name in written(tmp_path, before) if not name.startswith("world/")}
    assert made == OWN | {"features.h5", "text-only.h5", "with-shots.json"}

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
