"""The scripts of examples/, on the real data sets."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def example(name, *arguments, recipe="default"):
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "ATTRTOOL_RECIPE": recipe}
    done = subprocess.run([EXAMPLES / name, *arguments], env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_birds_are_named_from_their_articles(cli, data, tmp_path):
    figures = example("cub.sh", data / "cub", tmp_path)
    assert (figures["classes"], figures["images"]) == (50, 1520)
    assert figures["top1"] >= 49
    model, features = tmp_path / "model.h5", tmp_path / "features.h5"
    assert json.loads(cli("evaluate", "zero-shot", model, features, "--transductive").stdout)["top1"] >= 61
    photo = min(data.glob("cub/images/017.Cardinal/*"))
    assert json.loads(cli("predict", model, photo).stdout)["classes"][0]["name"] == "017.Cardinal"


def test_the_first_paper_s_recipe_on_the_birds(cli, data, tmp_path):
    assert example("cub.sh", data / "cub", tmp_path, recipe="paper")["top1"] > 25
    model, features = tmp_path / "plain.h5", tmp_path / "features.h5"
    cli("train-attributes", tmp_path / "assoc.h5", features, "--recipe=paper", "-o", model)
    for associations, least in (("continuous", 34), ("binary", 19)):
        figures = json.loads(cli("evaluate", "zero-shot", model, features, "--associations", associations).stdout)
        assert figures["top1"] >= least


def by_method(figures):
    return {(result["method"], result["shots"]): result["top1"] for result in figures["results"]}


def test_animals_are_learned_better_with_every_shot(data, tmp_path):
    top1 = by_method(example("awa.sh", data / "awa", tmp_path, "--shots=0,2,10,30"))
    curve = [top1["prototype", shots] for shots in (0, 2, 10, 30)]
    assert curve == sorted(curve)
    assert all(found >= least for found, least in zip(curve[1:], (36, 45, 50.5), strict=True))


def test_the_second_paper_s_finding_on_its_own_data(data, tmp_path):
    top1 = by_method(example("awa.sh", data / "awa", tmp_path, "--shots=10", "--dims=50", recipe="paper"))
    assert top1["features", 10] == pytest.approx(16.3, abs=2)
    assert top1["attributes", 10] == pytest.approx(27.3, abs=2)
    assert top1["supervised", 10] >= top1["attributes", 10] + 2
