import csv
from dataclasses import replace

import numpy as np
import pytest
import scipy.io

from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features
from attrtool.artifacts.vocabulary import Attribute, Vocabulary
from attrtool.inputs.tables import read_table
from attrtool.inputs.wordlists import read_words
from attrtool.model import Model

CLASSES = ["747", "=SUM(A1)", 'a "big", café; cat', "\N{ZEBRA FACE}"]
WEIGHTS = np.array([[1, 0, 0.1], [0, 0.7, 0.2], [0.9, 0.8, 0], [0, 0, 0.6]], dtype=np.float32)
TABLE = Associations(
    classes=CLASSES,
    attributes=["species", "-ish", "row"],
    unseen=np.array([False, False, False, True]),
    weights=WEIGHTS,
    present=WEIGHTS > 0.5,
)
FEATURES = Features(
    matrices=[FeatureMatrix(np.random.default_rng(0).normal(size=(21, 3)).astype(np.float32), Backbone("b", 112))],
    labels=np.append(np.repeat(np.arange(4), 5), -1),
    classes=CLASSES[::-1],
    images=[f"-{row}.jpg" for row in range(21)],
    columns=["label", "image", "y"],
)


@pytest.fixture
def exported(cli, tmp_path):
    def run(artifact, name, *options, status=0):
        artifact.save(tmp_path / "artifact")
        result = cli("export", tmp_path / "artifact", *options, "-o", tmp_path / name, status=status)
        return result.stderr if status else tmp_path / name

    return run


def named(features):
    return [[*features.classes, None][label] for label in features.labels]


@pytest.mark.parametrize("name", ["t.csv", "t.npz", "t.MAT"])
@pytest.mark.parametrize("options", [(), ("--binary",)])
def test_associations_read_back(exported, name, options):
    found = read_table(exported(TABLE, name, *options), None, None, None)
    assert (found.classes, found.attributes) == (CLASSES, TABLE.attributes)
    np.testing.assert_array_equal(found.weights, TABLE.present if options else WEIGHTS)
    np.testing.assert_array_equal(found.present, TABLE.present)
    assert name == "t.csv" or found.unseen.tolist() == TABLE.unseen.tolist()


def test_a_model_gives_its_associations(exported, toy):
    model = Model.load(toy / "model.h5")
    assert exported(model, "model.csv").read_text() == exported(model.associations, "own.csv").read_text()


def test_binary_csv(exported):
    lines = exported(TABLE, "t.csv", "--binary").read_text(encoding="utf-8").splitlines()
    assert lines[:3] == ["class,species,'-ish,row", "747,1,0,0", "'=SUM(A1),0,1,0"]


@pytest.mark.parametrize("name", ["f.csv", "f.npz", "f.mat"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_features_read_back(cli, tmp_path, exported, name, dtype):
    features = replace(
        FEATURES,
        matrices=[FeatureMatrix(FEATURES.values.astype(dtype) / 3, *FEATURES.backbones)],
        unseen=["747"],
        held_out=np.arange(21) > 9,
    )
    cli("import-features", exported(features, name), "-o", tmp_path / "back.h5")
    back = Features.load(tmp_path / "back.h5")
    assert (named(back), back.images, back.columns) == (named(features), features.images, features.columns)
    np.testing.assert_array_equal(back.values[:], features.values)
    if name != "f.csv":
        assert (back.matrices[0].backbone, back.unseen, back.held_out.sum()) == (
            features.matrices[0].backbone,
            ["747"],
            11,
        )


def test_research_code_can_read_the_two_mat_files(cli, tmp_path, exported):
    FEATURES.save(tmp_path / "f.h5")
    paths = exported(FEATURES, "res101.mat"), exported(TABLE, "att_splits.mat", "--features", tmp_path / "f.h5")
    images, splits = map(scipy.io.loadmat, paths)
    labels = images["labels"].squeeze() - 1
    rows = {name[:-4]: splits[name].squeeze() - 1 for name in splits if name.endswith("_loc")}
    classes = [cell[0][0] for cell in splits["allclasses_names"]]
    np.testing.assert_array_equal(images["features"].T, FEATURES.values)
    np.testing.assert_array_equal(splits["original_att"].T, WEIGHTS[[CLASSES.index(name) for name in classes]])
    np.testing.assert_allclose(np.linalg.norm(splits["att"], axis=0), 1)
    assert [classes[label] for label in labels[:20]] == named(FEATURES)[:20]
    assert {name: len(found) for name, found in rows.items()} == {
        "trainval": 12, "train": 8, "val": 4, "test_seen": 3, "test_unseen": 5
    }  # fmt: skip
    assert {classes[label] for label in labels[rows["test_unseen"]]} == {CLASSES[3]}
    assert not set(labels[rows["train"]]) & set(labels[rows["val"]])

    cli("import-features", *paths, "-o", tmp_path / "back.h5")
    back = Features.load(tmp_path / "back.h5")
    assert (named(back), back.unseen) == (named(FEATURES), CLASSES[3:])
    assert np.flatnonzero(~back.held_out).tolist() == rows["trainval"].tolist()


def test_a_vocabulary_keeps_its_order(exported):
    vocabulary = Vocabulary(attributes=[Attribute(name="striped", term="stripe", gain=2.5), Attribute(name="crest")])
    path = exported(vocabulary, "v.csv")
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [(row["name"], row["gain"]) for row in rows] == [("striped", "2.5"), ("crest", "")]
    assert read_words(path) == ["striped", "crest"]
    assert "written as .csv" in exported(vocabulary, "v.npz", status=2)


def test_wrong_usage(exported):
    assert ".csv, .npz or .mat" in exported(TABLE, "t.xlsx", status=2)
    assert "are for associations" in exported(FEATURES, "f.npz", "--binary", status=2)
    assert "needs --features" in exported(TABLE, "t.mat", "--holdout", 0.1, status=2)
