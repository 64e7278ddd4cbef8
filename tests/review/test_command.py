"""`attrtool review` on a folder of `run`, with its real model."""

import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from attrtool.inputs.labels import read_labels
from attrtool.review.session import Session
from attrtool.review.work_folder import WorkFolder
from attrtool.settings.answers import Choices
from tests import awkward_job


@pytest.fixture(scope="module")
def made(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("job")
    return folder / "work", awkward_job.write(cli, folder)


@pytest.fixture
def work(made):
    (made[0] / "labels.csv").unlink(missing_ok=True)
    return made[0]


def spreadsheet(work):
    with (work / "predictions.csv").open() as file:
        return {Path(row["image"]).name: (row["class"], row["verdict"]) for row in csv.DictReader(file)}


def test_next_prints_unlabelled_photos_and_writes_nothing(cli, work):
    first = cli("review", work, "--next", 5).stdout.splitlines()
    assert len(set(first)) == 5 and all(Path(path).is_absolute() and path[-5] in "89" for path in first)
    assert not (work / "labels.csv").exists()
    (work / "labels.csv").write_text("image,class\n" + "".join(f"{os.path.relpath(p, work)},(none)\n" for p in first))
    rest = cli("review", work, "--next", 100).stdout.splitlines()
    assert len({*rest, *first}) == 48 == len(rest) + 5


def test_a_folder_without_photos_to_sort_names_the_way_out(cli, toy):
    assert "--unlabelled PHOTOS" in cli("review", toy.folder, status=1).stderr


def test_the_model_follows_new_classes_and_labels_taken_back(work, made):
    session = Session(WorkFolder(work, Choices()))
    before = session.fit.guesses
    session.journal.write({0: "newt", 1: "newt", 2: "(none)"})
    fit = session.caught_up()
    assert fit.guesses[:2] == ["newt"] * 2
    fit.opinion.sort_into(work / "sorted")
    assert sorted(path.name for path in (work / "sorted/newt").iterdir())[-2:] == ["8.png", "9.png"]
    session.journal.write({0: "", 1: "", 2: ""})
    assert session.caught_up().guesses == before
    assert set(session.job.examples.values()) == set(made[1][6:])


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_an_answer_outlasts_the_process(work, ending):
    with subprocess.Popen(
        [sys.executable, "-m", "attrtool", "review", work], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            address = server.stdout.readline().strip()
            question = requests.get(address.replace("/?", "/question?")).json()["question"]
            requests.post(address.replace("/?", "/answer?"), json={"photos": [question["id"]], "name": "newt"})
        finally:
            server.send_signal(ending)
    assert [(str(label.path), label.name) for label in read_labels(work / "labels.csv")] == [(question["name"], "newt")]
    if ending == signal.SIGINT:
        assert server.returncode == 0
        assert spreadsheet(work)[Path(question["name"]).name] == ("newt", "labelled")
