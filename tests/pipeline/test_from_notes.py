"""The default job, from notes and photos to answers. A tiny random SigLIP stands in, so accuracy is not tested here."""

import csv
import json
import random
import re
import shutil
from pathlib import Path
from unittest import mock

import pytest

from attrtool.encoders import devices, digests
from attrtool.inputs import pictures
from attrtool.inputs.photo_folders import Folder
from attrtool.model import Model
from attrtool.pipeline import demo_data
from attrtool.report import album
from tests.pipeline.folders import assert_same_model, stamps, written


def rows_of(path="work/predictions.csv"):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def records(cli, *arguments):
    return [json.loads(line) for line in cli("predict", *arguments).stdout.splitlines()]


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo_data.draw_unsorted(tmp_path, classes=4, pictures=3)
    return sorted(path.stem for path in Path("articles").iterdir())


@pytest.fixture
def sort(cli, reading):
    return lambda *more, **expected: cli(
        "run", *more, "--articles=articles", "--unlabelled=unsorted", *reading, "-o", "work", **expected
    )


def test_notes_and_a_folder_give_a_row_a_photo_and_say_what_to_do_next(sort, job):
    Path("unsorted/broken.jpg").touch()
    said = sort().stderr.splitlines()
    rows = rows_of()
    assert {row["image"] for row in rows} == set(map(str, Path("unsorted").iterdir()))
    assert [row["image"] for row in rows if row["verdict"] == "error"] == ["unsorted/broken.jpg"]
    assert {row["class"] for row in rows} <= {*job, ""}
    counts = [sum(row["verdict"] == verdict for row in rows) for verdict in ("sure", "doubtful", "unknown")]
    assert said[-4] == "13 photos: {} sure, {} doubtful, {} unknown, 1 unreadable.".format(*counts)
    assert said[-3].startswith("The notes can't tell these classes apart")
    assert said[-1].endswith("attrtool review work")
    before = stamps(Path("work"))
    assert sort().stderr.splitlines()[-4:] == said[-4:]
    assert not written(Path("work"), before)


def test_the_stages_make_the_model_of_run_and_need_no_features(sort, cli, reading, job):
    sort()
    cli("train-attributes", "work/assoc.h5", "--unlabelled=unsorted", *reading, "-o", "staged.h5")
    assert_same_model("staged.h5", "work/model.h5")
    cli("train-attributes", "work/assoc.h5", *reading, "-o", "bare.h5")
    cli("augment", "bare.h5", "--unlabelled=work/unlabelled.h5", "-o", "later.h5")
    assert records(cli, "later.h5", "unsorted") == records(cli, "work/model.h5", "unsorted")


def test_the_user_s_labels_are_learned_from_and_never_changed(sort, job):
    sort()
    lines = [(1, job[0]), (2, job[0]), (3, "(none)"), (4, "wug"), (5, job[2]), (2, job[1]), (5, "")]
    text = "image,class\n" + "".join(f"../unsorted/photo-00{number}.png,{name}\n" for number, name in lines)
    Path("work/labels.csv").write_text(text)
    assert "unlabelled.h5: up to date" in sort().stderr
    labelled = {row["image"][-5]: row["class"] for row in rows_of() if row["verdict"] == "labelled"}
    assert labelled == {"1": job[0], "2": job[1], "3": "(none)", "4": "wug"}
    assert Path("work/labels.csv").read_text() == text
    Path("work/labels.csv").write_text("image,class\n")
    sort()
    assert "labelled" not in {row["verdict"] for row in rows_of()}
    assert "wug" not in Model.load("work/model.h5").classes


def test_loose_photos_are_unlabelled_and_names_stand_in_for_notes(cli, reading, job):
    shutil.rmtree(f"images/{job[0]}")
    shutil.copy("unsorted/photo-001.png", "images/loose.png")
    Path("classes.txt").write_text(f"{job[0]}\nsp. 4\n")
    cli("run", "images", "--classes=classes.txt", *reading, "-o", "work")
    assert [row["image"] for row in rows_of()] == ["images/loose.png"]
    details = Model.load("work/model.h5").details()
    assert (set(details["classes"]), set(details["unseen"])) == ({*job, "sp. 4"}, {job[0], "sp. 4"})


def test_an_edited_spreadsheet_is_kept(sort, job):
    sort()
    edited = Path("work/predictions.csv").read_text() + "my own remark\n"
    Path("work/predictions.csv").write_text(edited)
    Path("unsorted/photo-001.png").unlink()
    assert "predictions.csv is not as `run` left it" in sort(status=1).stderr
    assert Path("work/predictions.csv").read_text() == edited


def test_an_evaluation_has_the_names_figure_and_names_its_encoders(cli, reading, job):
    figures = json.loads(
        cli("run", "images", "--articles=articles", "--unseen=unseen.txt", *reading, "-o", "work").stdout
    )
    assert (figures["images"], reading[1].name in figures["encoders"]) == (12, True)
    assert Model.load("work/model.h5").details()["shots"] == 0
    alone = json.loads(cli("run", "images", "--unseen=unseen.txt", *reading, "-o", "names").stdout)
    assert figures["names_alone"]["top5"] == alone["top5"] and alone["names_alone"]["top1"] == alone["top1"]


def test_an_encoder_that_reads_no_text_needs_labelled_photos(cli, backbone, job):
    error = cli("run", "--articles=articles", "--unlabelled=unsorted", *backbone, "-o", "work", status=1).stderr
    assert "reads no text" in error
    assert not Path("work").exists()


@pytest.mark.parametrize("classes", [1, 2, 3, 5])
@pytest.mark.parametrize("each", [0, 1, 2])
def test_every_command_takes_the_smallest_jobs(cli, reading, tmp_path, monkeypatch, classes, each):
    monkeypatch.chdir(tmp_path)
    demo_data.draw_unsorted(tmp_path, seed=10 * classes + each, classes=classes, pictures=3)
    Path("few").mkdir()
    for folder in Path("images").iterdir():
        for path in sorted(folder.iterdir())[:each]:
            Path("few", folder.name).mkdir(exist_ok=True)
            shutil.copy(path, Path("few", folder.name))
    for path in random.Random(classes + each).sample(sorted(Path("unsorted").iterdir()), classes + each - 1):
        path.unlink()
    cli("run", *["few"] * bool(each), "--articles=articles", "--unlabelled=unsorted", *reading, "-o", "work")
    for options in ([], ["--transductive"]):
        for record in records(cli, "work/model.h5", "images", "--explain", *options):
            assert sum(entry["score"] for entry in record["classes"]) == pytest.approx(1)
            assert 0 <= record["unknown"] <= 1
            for entry in record["classes"]:
                terms = [reason["contribution"] for reason in entry["because"]] + list(entry["other"].values())
                assert sum(terms) == pytest.approx(entry["logit"], abs=1e-2)
    assert json.loads(cli("evaluate", "accuracy", "work/model.h5", "images").stdout)["images"] <= classes * (3 - each)
    cli("augment", "work/model.h5", "images", "-o", "more.h5")
    assert Model.load("more.h5").details()["shots"] == 3 * classes
    cli("encode", "more.h5", "unsorted", "-o", "presences.csv")
    cli("export", "more.h5", "-o", "table.csv")
    cli("inspect", "more.h5")
    cli("review", "work", "--next", 2)
    cli("report", "work", "-o", "report.html")


def test_the_photos_are_listed_once_and_read_once_for_their_digests(sort, job, monkeypatch):
    scan, digest = mock.Mock(wraps=Folder.scan), mock.Mock(wraps=pictures._file_digest)
    monkeypatch.setattr(Folder, "scan", scan)
    monkeypatch.setattr(pictures, "_file_digest", digest)
    monkeypatch.setattr(digests, "_SECONDS_TO_SETTLE", 10**6)  # so that the cache remembers no file
    sort()
    assert [call.args[0] for call in scan.mock_calls] == [Path("unsorted")]
    read = [call.args[0] for call in digest.mock_calls]
    assert sorted(path for path in read if path.suffix == ".png") == sorted(Path("unsorted").iterdir())


def test_a_missing_gpu_is_refused_at_once_or_else_by_the_first_network(sort, job, monkeypatch):
    monkeypatch.setenv("ATTRTOOL_CACHE", "empty")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "cuda:99 is missing" in sort("--device=cuda:99", status=1).stderr
    assert not Path("work").exists()
    monkeypatch.setattr(devices, "expects_gpu", lambda name: name != "cpu")
    assert "cuda:99 is missing" in sort("--device=cuda:99", status=1).stderr
    assert Path("work/assoc.h5").exists() and not Path("work/unlabelled.h5").exists()


def test_the_report_marks_the_places_of_its_first_photos_as_predict_does(cli, reading, job, monkeypatch):
    def photos():
        said = cli("report", "work", "-o", "report.html").stderr
        return json.loads(re.search(r'id="data">(.*?)</script>', Path("report.html").read_text())[1])["photos"], said

    def regions(entry):
        return {reason["attribute"]: reason.get("region") for reason in entry["because"]}

    weights = shutil.copytree(reading[1], Path("weights"))
    given = ["images", "--articles=articles", "--unseen=unseen.txt", "--unlabelled=unsorted"]
    cli("run", *given, "--backbone", weights, *reading[2:], "-o", "work")
    monkeypatch.setattr(album, "MOST_MARKED", 3)
    marked = [photo for photo in photos()[0] if photo["is_marked"]]
    assert [photo["standing"] == "wrong" for photo in marked] == [True] * 3 + [False] * 3
    paths = [Path("images" if photo["standing"] == "wrong" else "", photo["name"]) for photo in marked]
    drawn = records(cli, "work/model.h5", *paths, "--pictures=drawn", "--reasons=4", "--top=3")
    ours, theirs = ([regions(entry) for one in side for entry in one["classes"]] for side in (marked, drawn))
    assert any(ours) and ours == theirs

    (weights / "config.json").write_text("{}")
    unmarked, said = photos()
    assert "are not marked" in said and not any(photo["is_marked"] for photo in unmarked)
