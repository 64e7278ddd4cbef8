"""Both pages on the usual job: notes, a folder of photos and the real encoders."""

import csv
import shutil
from pathlib import Path

from attrtool.pipeline import demo_data
from attrtool.review.server import create_app
from attrtool.review.session import Session
from attrtool.review.work_folder import WorkFolder
from attrtool.settings.answers import Choices

RUN = ("run", "--articles", "articles", "--unlabelled", "unsorted", "--subject", "creature", "-o", "work")


def open_review():
    client = create_app(Session(WorkFolder(Path("work"), Choices())), "t").test_client()
    return lambda path, **body: client.open(f"{path}token=t", method="POST" if body else "GET", json=body or None)


def rows(text):
    return [(row["image"], row["class"], row["verdict"]) for row in csv.DictReader(text.splitlines())]


def test_answers_reach_the_spreadsheet_the_next_run_and_the_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    demo_data.draw_unsorted(tmp_path, classes=2, pictures=3)
    shutil.copy("unsorted/photo-001.png", "unsorted/same.png")
    cli(*RUN)
    monkeypatch.chdir(tmp_path / "articles")
    assert Path(cli("review", "../work", "--next", 1).stdout.strip()).parent == tmp_path / "unsorted"
    monkeypatch.chdir(tmp_path)

    ask = open_review()
    question = ask("/reasons/0?regions=1&").json
    assert {6} <= set(question["shots"]) <= {1, 5, 6}  # its copy, and no drawing of the other creature
    left, top, right, bottom = question["classes"][0]["because"][0]["region"]
    assert 0 <= left < right <= 1 and 0 <= top < bottom <= 1
    ask("/answer?", photos=[0, 6], name="newt")
    ask("/answer?", photos=[1], name="(none)")
    ask("/hand-over?", now=True)
    reviewed = rows(Path("work/predictions.csv").read_text())
    assert reviewed[:2] == [
        ("unsorted/photo-001.png", "newt", "labelled"),
        ("unsorted/photo-002.png", "(none)", "labelled"),
    ]
    assert Path("work/sorted/newt/same.png").is_file()

    cli(*RUN)
    assert rows(Path("work/predictions.csv").read_text()) == reviewed
    ask = open_review()  # on a model that has learned the labels for good
    ask("/answer?", photos=[1], name="")
    assert [verdict == "labelled" for _, _, verdict in rows(ask("/spreadsheet?").text)][:2] == [True, False]

    cli("report", "work", "-o", "report.html")
    assert "Recognising 3 classes of creature" in (page := Path("report.html").read_text())
    assert "2 labelled:" in page and tmp_path.name not in page
