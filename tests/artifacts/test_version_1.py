"""v1/ holds artifacts of generated creatures as version 0.1.0 wrote them. Every release must read them unchanged."""

import json
from pathlib import Path

import numpy as np
import pytest

from attrtool.artifacts.kinds import KINDS, load_any
from tests.pipeline.folders import contents

STORED = Path(__file__).parent / "v1"
SAMPLES = sorted(path.name for path in STORED.iterdir() if path.name != "scores.json")
SCORES = json.loads((STORED / "scores.json").read_text())  # of row 3 of features.h5, with the class of new.json


def test_every_kind_has_a_sample():
    assert {load_any(STORED / name).kind for name in SAMPLES} == KINDS.keys()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_opens_whole(name, tmp_path):
    load_any(STORED / name).save(tmp_path / name)
    read = contents if name.endswith(".h5") else lambda path: json.loads(path.read_text())
    old, new = read(STORED / name), read(tmp_path / name)
    np.testing.assert_equal({key: new[key] for key in old}, old)


@pytest.mark.parametrize("name", SCORES)
def test_a_model_gives_the_scores_that_it_gave(cli, name):
    printed = cli("predict", STORED / name, STORED / "features.h5", "--articles", STORED / "new.json", "--top=20")
    ranked = json.loads(printed.stdout.splitlines()[3])["classes"]
    assert {entry["name"]: entry["score"] for entry in ranked} == pytest.approx(SCORES[name], abs=1e-4)


def test_a_model_still_knows_the_rows_that_it_was_fitted_on(cli):
    figures = json.loads(cli("evaluate", "zero-shot", STORED / "prototype.h5", STORED / "features.h5").stdout)
    assert figures["images"] == 3 * (6 - 2)


def test_the_stages_go_on_from_the_samples(cli, tmp_path):
    cli("select-vocab", STORED / "tfidf.h5", STORED / "topics.h5", "-o", tmp_path / "vocab.json")
    cli("init-assoc", STORED / "tfidf.h5", STORED / "vocab.json", "-o", tmp_path / "assoc.h5")
    np.testing.assert_equal(load_any(tmp_path / "assoc.h5").weights, load_any(STORED / "assoc.h5").weights)
