"""v1/, v2/ and v3/ hold artifacts of generated creatures in each format version. Every release must read them.

scores.json has the scores that each model gave when it was written, with the class of new.json added: for photo.png
if the model takes photos, and otherwise for row 3 of features.h5. A model of captions need only give the same best
class, since its scores come from the verdicts of the release that reads it, and one of version 2 is fitted anew.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from attrtool.arrays import unit
from attrtool.artifacts.features import Features
from attrtool.kinds import KINDS, load_any
from attrtool.settings import Settings
from attrtool.stages.provenance import is_current
from attrtool.storage.headers import read_provenance
from tests.pipeline.folders import contents

VERSIONS = sorted(Path(__file__).parent.glob("v[0-9]*"))
SAMPLES = [path for folder in VERSIONS for path in sorted(folder.iterdir()) if path.stem not in ("scores", "photo")]
SCORES = {
    folder / name: scores
    for folder in VERSIONS
    for name, scores in json.loads((folder / "scores.json").read_text()).items()
}
TAKE_PHOTOS = ("photos.h5", "pixels.h5", "captions.h5")
FITTED_IN_VERSION_2 = ("scorers/1", "scorers/0/tower/texts", "scorers/0/tower/vectors")
FITTED_IN_VERSION_2 += tuple(f"scorers/0/{name}" for name in ("wording", "captions", "phrases", "rivals"))


def short(path):
    return f"{path.parent.name}/{path.name}"


@pytest.mark.parametrize("folder", VERSIONS, ids=short)
def test_every_kind_has_a_sample(folder):
    assert {load_any(path).kind for path in SAMPLES if path.parent == folder} == KINDS.keys()


def values_in(path):
    """Return what an HDF5 file holds, by its name, in a form that can be looked for under any other."""
    return {name: repr(np.asarray(value).tolist()) for name, value in contents(path).items()}


@pytest.mark.parametrize("path", SAMPLES, ids=short)
def test_a_sample_opens_whole(path, tmp_path):
    loaded = load_any(path)
    loaded.save(tmp_path / path.name)
    if path.suffix == ".json":
        old, new = (json.loads(one.read_text()) | {"format_version": 0} for one in (path, tmp_path / path.name))
        assert_within(old, new)
        return
    old, new = values_in(path), set(values_in(tmp_path / path.name).values())
    refitted = FITTED_IN_VERSION_2 if short(path) == "v2/captions.h5" else ()
    lost = {name for name, value in old.items() if value not in new and not name.startswith(refitted)}
    assert lost <= {"/format_version", "/predictor"}
    if "/predictor" in old:
        assert repr(loaded.details()["predictor"]) == old["/predictor"]


def assert_within(old, new):
    if isinstance(old, dict):
        for key in old:
            assert_within(old[key], new[key])
    elif isinstance(old, list):
        for one, other in zip(old, new, strict=True):
            assert_within(one, other)
    else:
        assert old == new


@pytest.mark.parametrize("path", SCORES, ids=short)
def test_a_model_gives_the_scores_that_it_gave(cli, path):
    given, line = ("photo.png", 0) if path.name in TAKE_PHOTOS else ("features.h5", 3)
    printed = cli("predict", path, path.with_name(given), "--articles", path.with_name("new.json"), "--top=20")
    ranked = json.loads(printed.stdout.splitlines()[line])["classes"]
    if path.name == "captions.h5":
        assert (ranked[0]["name"], len(ranked)) == (max(SCORES[path], key=SCORES[path].get), len(SCORES[path]))
        return
    margin = 0.03 if path.name in TAKE_PHOTOS else 1e-4  # processors round a network's products differently
    assert {entry["name"]: entry["score"] for entry in ranked} == pytest.approx(SCORES[path], abs=margin)


@pytest.mark.parametrize("path", [path for path in SCORES if path.name not in TAKE_PHOTOS], ids=short)
@pytest.mark.parametrize("recipe", [[], ["--recipe=paper", "--dims=2", "--rounds=1"]], ids=["default", "paper"])
def test_a_model_still_takes_shots_of_new_classes(cli, path, recipe, tmp_path):
    features = Features.load(path.with_name("features.h5")).take(np.arange(8))
    features.classes, features.labels, features.file_digests = ["wug", "dax"], np.arange(8) // 4, None
    rng = np.random.default_rng(0)
    moved = features.read() + 4 * rng.normal(size=(2, features.width))[features.labels]
    features.matrices[0].values = unit(moved) * np.linalg.norm(features.read(), axis=1).mean()
    features.take(np.array([0, 1, 2, 4, 5, 6])).save(tmp_path / "shots.h5")
    features.take(np.array([3, 7])).save(tmp_path / "others.h5")
    cli("augment", path, tmp_path / "shots.h5", *recipe, "-o", tmp_path / "grown.h5")
    lines = cli("predict", tmp_path / "grown.h5", tmp_path / "others.h5").stdout.splitlines()
    assert [json.loads(line)["classes"][0]["name"] for line in lines] == ["wug", "dax"]


@pytest.mark.parametrize("folder", VERSIONS, ids=short)
def test_a_model_still_knows_the_rows_that_it_was_fitted_on(cli, folder):
    figures = json.loads(cli("evaluate", "zero-shot", folder / "prototype.h5", folder / "features.h5").stdout)
    assert figures["images"] == 3 * (6 - 2)


@pytest.mark.parametrize("folder", VERSIONS, ids=short)
def test_the_stages_go_on_from_the_samples(cli, folder, tmp_path):
    cli("select-vocab", folder / "tfidf.h5", folder / "topics.h5", "-o", tmp_path / "vocab.json")
    cli("init-assoc", folder / "tfidf.h5", folder / "vocab.json", "-o", tmp_path / "assoc.h5")
    np.testing.assert_equal(load_any(tmp_path / "assoc.h5").weights, load_any(folder / "assoc.h5").weights)


@pytest.mark.parametrize("path", [path for path in SCORES if path.name == "captions.h5"], ids=short)
def test_a_model_of_captions_still_takes_a_shot_of_a_new_class(cli, path, tmp_path):
    (tmp_path / "shots/wug").mkdir(parents=True)
    Image.new("RGB", (64, 64), "blue").save(tmp_path / "shots/wug/1.png")
    Image.new("RGB", (64, 64), "navy").save(tmp_path / "other.png")
    cli("augment", path, tmp_path / "shots", "-o", tmp_path / "grown.h5")
    lines = cli("predict", tmp_path / "grown.h5", tmp_path / "other.png", path.with_name("photo.png")).stdout
    best = [json.loads(line)["classes"][0]["name"] for line in lines.splitlines()]
    assert best == ["wug", max(SCORES[path], key=SCORES[path].get)]


@pytest.mark.parametrize(
    ("name", "outdated"), [("v2/captions.h5", True), ("v2/prototype.h5", False), ("v3/captions.h5", False)]
)
def test_only_a_model_whose_method_was_replaced_is_trained_again(name, outdated):
    path = Path(__file__).parent / name
    assert is_current(path, read_provenance(path), Settings()) != outdated
