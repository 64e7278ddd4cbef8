"""Verdicts, spreadsheets, lists of classes and sorted folders."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from attrtool.artifacts.features import Features
from attrtool.prediction import sorting, views
from attrtool.prediction.answers import verdicts


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def record(path, name, verdict="sure", **more):
    return {"image": str(path), "unknown": 0.0, "verdict": verdict, "classes": [{"name": name, "score": 0.9}], **more}


def test_a_verdict_needs_both_a_high_score_and_a_known_class():
    found = verdicts(
        np.array([0.99, 0.4, 0.99, 0.99]), np.array([0.01, 0.01, 0.4, 0.9]), np.array([0.8, 0.8, 1.3, 0.8])
    )
    assert found == ["sure", "doubtful", "doubtful", "unknown"]


def test_an_output_that_ends_in_csv_gets_the_answers_of_the_json(cli, toy, tmp_path):
    records = list(map(json.loads, cli("predict", toy / "model.h5", toy / "features.h5").stdout.splitlines()))
    cli("predict", toy / "model.h5", toy / "features.h5", "-o", tmp_path / "answers.csv")
    rows = rows_of(tmp_path / "answers.csv")
    assert list(rows[0])[:5] == ["image", "class", "score", "unknown", "verdict"]
    for row, own in zip(rows, records, strict=True):
        best = own["classes"][0]
        assert (row["image"], row["class"], row["verdict"]) == (str(own["image"]), best["name"], own["verdict"])
        assert (float(row["score"]), float(row["unknown"])) == pytest.approx((best["score"], own["unknown"]), abs=1e-4)


def test_the_spreadsheet_marks_labelled_and_unreadable_photos(cli, toy, tmp_path):
    features = Features.load(toy / "features.h5").take(np.arange(3))
    features.images, features.paths = ["a.jpg", "b.jpg", "c.jpg"], ["in/a.jpg", "in/b.jpg", "in/c.jpg"]
    features.file_digests = np.array([1, 2, 3], np.uint64)
    features.skipped = {"images": ["d.jpg"], "paths": ["in/d.jpg"], "causes": ["an empty file"]}
    features.save(tmp_path / "all.h5")
    replace(features.take(np.arange(2)), labels=np.arange(2), classes=["=SUM(A1)", "(none)"]).save(tmp_path / "two.h5")
    cli("augment", toy / "model.h5", tmp_path / "two.h5", "-o", tmp_path / "model.h5")
    cli("predict", tmp_path / "model.h5", tmp_path / "all.h5", "-o", tmp_path / "answers.csv")
    first, second, third, fourth = rows_of(tmp_path / "answers.csv")
    assert (first["image"], first["class"], first["verdict"]) == ("in/a.jpg", "'=SUM(A1)", "labelled")
    assert (second["class"], second["verdict"]) == ("(none)", "labelled")
    assert third["verdict"] != "labelled"
    assert (fourth["image"], fourth["verdict"], fourth["error"]) == ("in/d.jpg", "error", "an empty file")


def test_a_spreadsheet_program_reads_names_in_any_script(tmp_path):
    views.write([record("a.jpg", "Große Kohlmeise")], "csv", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfimage,")  # without this mark, Excel garbles them
    views.write([record("a.jpg", "Great tit")], "csv", tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes().startswith(b"image,")


def test_a_regional_list_narrows_the_classes(cli, toy, tmp_path):
    def among(*names, status=0):
        (tmp_path / "local.txt").write_text("\n".join(names))
        return cli("predict", toy / "model.h5", toy / "features.h5", "--among", tmp_path / "local.txt", status=status)

    one, other = toy.creatures[0].name, toy.creatures[20].name
    result = among(one.upper(), other, "dodo")
    assert {entry["name"] for entry in json.loads(result.stdout.splitlines()[0])["classes"]} == {one, other}
    assert "lacks 'dodo'" in result.stderr
    assert f"the nearest is {other!r}" in among(one, other + "e", status=1).stderr
    assert "none of the model's classes" in among("dodo", status=1).stderr


@pytest.fixture
def photos(tmp_path):
    for number, name in enumerate(("x/a.jpg", "y/a.jpg", "b.jpg", "c.jpg")):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"photo {number}")
    return tmp_path


def sorted_files(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.glob("*/*")}


def test_photos_are_sorted_without_one_being_moved_or_replaced(photos):
    (photos / "out/otter").mkdir(parents=True)
    (photos / "out/otter/a.jpg").write_text("mine")
    answers = [
        record(photos / "x/a.jpg", "otter"),
        record(photos / "y/a.jpg", "otter", "doubtful", label="../x"),
        record(photos / "b.jpg", "otter", "doubtful"),
        record(photos / "c.jpg", "otter", "unknown"),
        {"image": "broken.jpg", "error": "an empty file"},
    ]
    expected = {"otter/a.jpg": "mine", "otter/a-2.jpg": "photo 0", "%2E.%2Fx/a.jpg": "photo 1"}
    expected |= {"_doubtful/b.jpg": "photo 2", "_unknown/c.jpg": "photo 3"}
    for _ in range(2):
        sorting.sort_into(photos / "out", answers)
        assert sorted_files(photos / "out") == expected
    assert all(Path(answer["image"]).is_file() for answer in answers[:4])


def test_sorting_again_moves_only_its_own_unchanged_links(photos):
    sorting.sort_into(photos / "out", [record(photos / name, "otter") for name in ("b.jpg", "c.jpg", "x/a.jpg")])
    (photos / "out/otter/c.jpg").unlink()
    (photos / "out/otter/c.jpg").write_text("retouched")
    shutil.rmtree(photos / "x")
    sorting.sort_into(photos / "out", [record(photos / name, "mink") for name in ("b.jpg", "c.jpg")])
    expected = {"mink/b.jpg": "photo 2", "mink/c.jpg": "photo 3", "otter/c.jpg": "retouched", "otter/a.jpg": "photo 0"}
    assert sorted_files(photos / "out") == expected
