"""The options about tables and boxes, from the command line to features and answers."""

import json

import numpy as np
import pytest
from PIL import Image

from attrtool import limits
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.inputs import pictures
from attrtool.inputs.features import read_features
from tests.encoders import builders


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return ["--backbone", builders.save_backbone(tmp_path_factory.mktemp("net"), "dinov2"), "--size", builders.SIZE]


@pytest.fixture
def pair(tmp_path, monkeypatch):
    """A wide photo, and a box around each of its two halves, which are also photos of their own."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    pixels = np.random.default_rng(0).integers(0, 255, (40, 80, 3), np.uint8)
    for name, part in {"left": pixels[:, :40], "right": pixels[:, 40:], "wide": pixels}.items():
        Image.fromarray(part).save(f"photos/{name}.png")
    (tmp_path / "boxes.csv").write_text("image,x,y,w,h\nwide.png,0,0,40,40\nwide.png,40,0,40,40\n")
    (tmp_path / "t.csv").write_text("id,Art,Ort,group\nleft,a,x,g\nright,b,x,\nwide,a,x,h\n")
    return ["t.csv", "--class-column", "Art", "--image-folder", "photos"]


def test_a_box_gives_the_features_of_its_crop_in_every_shard(cli, backbone, pair, tmp_path):
    cli("extract-features", *pair, *backbone, "-o", "whole.h5")
    for shard in (0, 1):
        cli("extract-features", *pair, *backbone, "--boxes", "boxes.csv", "--shard", f"{shard}/2", "-o", f"{shard}.h5")
    cli("import-features", "0.h5", "1.h5", "-o", "f.h5")
    features = Features.load(tmp_path / "f.h5")
    np.testing.assert_allclose(features.read()[2:], features.read()[:2], atol=1e-4)
    assert features.boxes[1:].tolist() == [[0, 0, 1, 1], [0, 0, 0.5, 1], [0.5, 0, 1, 1]]
    assert features.groups == ["g", "", "h", "h"] and len(set(features.file_digests)) == 4


def test_a_shard_reads_and_depends_on_its_own_files_alone(cli, backbone, pair, monkeypatch):
    def is_current(shard):
        options = ["--shard", f"{shard}/3", "--skip-current", "-o", f"{shard}.h5"]
        return "up to date" in cli("extract-features", *pair, *backbone, *options).stderr

    read, digest = [], pictures._file_digest
    monkeypatch.setattr(pictures, "_file_digest", lambda path: read.append(path.name) or digest(path))
    assert not is_current(1)
    assert {name for name in read if name.endswith(".png")} == {"right.png"}
    assert not is_current(2)
    Image.new("RGB", (40, 40), "red").save("photos/right.png")
    assert is_current(2) and not is_current(1)


@pytest.mark.parametrize("name", ["f.csv", "f.npz", "f.mat"])
def test_exports_keep_boxes_and_groups(cli, tmp_path, name):
    boxes, groups = np.array([[0, 0, 1, 1], [0.1, 0.2, 0.5, 0.75]]), ["7", ""]
    rows = {"matrices": [FeatureMatrix(np.eye(2) / 2)], "labels": np.arange(2), "classes": ["a", "b"]}
    Features(**rows, images=["x.jpg", "y.jpg"], boxes=boxes, groups=groups).save(tmp_path / "f.h5")
    cli("export", tmp_path / "f.h5", "-o", tmp_path / name)
    back = read_features([tmp_path / name])
    assert (back.boxes.tolist(), back.groups, back.width) == (boxes.tolist(), groups, 2)


def test_changed_boxes_are_extracted_again(cli, backbone, pair, tmp_path):
    command = ["extract-features", *pair, *backbone, "--boxes", "boxes.csv", "--skip-current", "-o", "f.h5"]
    assert cli(*command).stderr.count("no box for 2 of 3 photos") == 1
    assert "up to date" in cli(*command).stderr
    (tmp_path / "boxes.csv").write_text("image,box\nwide.png,0 0 0.25 1\n")
    cli(*command)
    assert Features.load(tmp_path / "f.h5").boxes[2].tolist() == [0, 0, 0.25, 1]


def test_predict_answers_each_box_and_needs_no_classes(cli, backbone, pair, tmp_path):
    (tmp_path / "table.csv").write_text("class,p,q\na,1,0\nb,0,1\n")
    cli("init-assoc", "--table", "table.csv", "-o", "assoc.h5")
    cli("extract-features", *pair, *backbone, "-o", "f.h5")
    cli("train-attributes", "assoc.h5", "f.h5", "-o", "model.h5")
    records = list(map(json.loads, cli("predict", "model.h5", "t.csv", "--boxes", "boxes.csv").stdout.splitlines()))
    assert [(record["image"], record["box"]) for record in records[2:]] == [
        ("wide", [0, 0, 0.5, 1]),
        ("wide", [0.5, 0, 1, 1]),
    ]
    assert "whole photos" in cli("predict", "model.h5", "f.h5", "--boxes", "boxes.csv", status=1).stderr


def test_a_class_whose_photos_are_all_unreadable_is_an_error(cli, backbone, pair, tmp_path):
    (tmp_path / "photos/right.png").write_bytes(b"")
    assert "no photo of 'b'" in cli("extract-features", *pair, *backbone, "-o", "f.h5", status=1).stderr


def test_a_huge_table_is_refused_before_it_is_read(cli, tmp_path, monkeypatch):
    with (tmp_path / "f.csv").open("wb") as file:
        file.truncate(limits.TEXT_FILE_BYTES + 1)
    monkeypatch.delattr("hashlib.file_digest")
    assert "past the limit" in cli("import-features", tmp_path / "f.csv", "-o", tmp_path / "f.h5", status=1).stderr
