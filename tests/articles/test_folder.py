import json

import pytest

from attrtool import limits
from attrtool.articles.folder import paths_by_class
from attrtool.artifacts.articles import Articles
from attrtool.errors import AttrtoolError
from tests.inputs.builders import pdf, word, xlsx


@pytest.fixture
def notes(tmp_path):
    def write(texts, name="notes"):
        for file, text in texts.items():
            (tmp_path / name / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name / file).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


def texts(got):
    return {name: [one["text"] for one in its] for name, its in got.articles.items()}


def test_a_class_may_have_several_files_and_clutter_is_no_class(fetch, notes):
    folder = notes(
        {"001.Sea_Gull.txt": "a", "001.Sea_Gull.10.txt": "c", "001.Sea_Gull.2.txt": "b", "Web 2.0.TXT": "d"}
        | {"otter/diet.txt": "f", "otter.txt": "e", "otter/._diet.txt": "x", "otter/photo.jpg": "x"}
        | dict.fromkeys([".DS_Store", "._a.txt", "Thumbs.db", "__MACOSX/a.txt", ".ipynb_checkpoints/a.txt"], "x")
    )
    assert list(paths_by_class(folder)) == ["001.Sea_Gull", "Web 2.0", "otter"]
    assert texts(fetch(None, folder)) == {"001.Sea_Gull": ["a", "b", "c"], "Web 2.0": ["d"], "otter": ["e", "f"]}


def test_the_list_decides_whether_a_number_is_part_of_the_name(fetch, notes):
    folder = notes({"v.txt": "a", "v.2.txt": "b", "gull.1.txt": "c", "gull.2.txt": "d"})
    assert texts(fetch(["v", "v.2", "gull"], folder)) == {"v": ["a"], "v.2": ["b"], "gull": ["c", "d"]}


def test_names_are_joined_however_they_are_spelled(fetch, notes):
    folder = notes({"grizzly_bear.txt": "a", "002.Laysan_Albatross.txt": "b", "cafe\u0301.txt": "c"})
    got = fetch(["Laysan albatross", "grizzly+bear", "café"], folder)
    assert texts(got) == {"Laysan albatross": ["b"], "grizzly+bear": ["a"], "café": ["c"]}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_encodings_and_line_ends_change_nothing(fetch, notes, encoding):
    best = fetch(None, notes({"a.txt": "Café\r\n\r\nIt is \u201cwarm\u201d.\r\n".encode(encoding)})).best["a"]
    assert (best.title, best.text) == ("Café", "Café\n\nIt is \u201cwarm\u201d.")


def test_terms_come_from_the_list_then_the_name_then_the_title_line(fetch, notes):
    folder = notes(
        {
            "n00000001.txt": "Carp\n\nA fish.",
            "n00000002.txt": "Goldfish\n\nA fish.",
            "sea_gull.txt": "Gull\n\nIt flies.",
        }
    )
    got = fetch(["n00000001 tench, Tinca tinca", "n00000002", "sea_gull"], folder)
    assert [entry["terms"] for entry in got.document["classes"]] == [
        ["tench", "Tinca tinca"],
        ["Goldfish"],
        ["sea gull"],
    ]


def test_missing_classes_fail_every_time_and_near_misses_are_named(fetch, notes):
    folder = notes({"otter.txt": "a", "herron.txt": "b", "trout.txt": " \n"})
    for _ in range(2):
        got = fetch(["otter", "heron", "trout", "../otter"], folder, "--skip-current", status=1)
        assert "herron.txt nearly matches" in got.stderr and "trout.txt is empty" in got.stderr
        assert (list(got.articles), got.document["missing"]) == (["otter", "trout"], ["heron", "../otter"])
    fetch(["otter", "heron"], folder, "--allow-missing")
    assert "up to date" in fetch(["otter", "heron"], folder, "--allow-missing", "--skip-current").stderr


def test_finding_nothing_leaves_the_earlier_output(fetch, notes):
    folder = notes({"otter.txt": "a"})
    earlier = fetch(["otter"], folder)
    assert fetch(["unicorn"], folder, "--allow-missing", status=1).document == earlier.document
    assert "no class" in fetch([], folder, status=1).stderr
    assert "no article, only 1 .csv" in fetch(["otter"], notes({"otter.csv": "a"}, "other"), status=1).stderr


def test_the_first_source_that_has_a_class_serves_it(fetch, notes, tmp_path):
    stored, dump = tmp_path / "stored.json", tmp_path / "dump.json"
    entries = [{"name": name, "articles": [{"text": "stored"}]} for name in ("Otter", "Heron")]
    stored.write_text(json.dumps({"classes": entries}), encoding="utf-16")
    dump.write_text("".join(json.dumps({"title": title, "text": "dumped"}) + "\n" for title in ("Heron", "Trout")))
    folder = notes({"otter.txt": "own", "trouts.txt": "own"})
    got = fetch(["otter", "heron", "trout"], folder, "--source", stored, "--source", dump)
    assert texts(got) == {"otter": ["own"], "heron": ["stored"], "trout": ["dumped"]}
    assert "trouts.txt nearly matches" in got.stderr
    assert [len(digest) for digest in got.document["provenance"]["inputs"]["sources"]] == [64] * 3
    assert list(fetch(None, folder, "--source", stored).articles) == ["otter", "trouts", "Heron"]
    assert "CLASSES" in fetch(None, dump, status=2).stderr


def test_a_folder_may_hold_any_document_and_counts_the_rest(fetch, notes):
    folder = notes({"crane.md": "A **tall** [bird](a.html).", "egret.txt": "灰色的翅膀。".encode("gbk"), "a.key": "x"})
    word(folder / "heron.docx", "Grey wings.", "A long neck.")
    pdf(folder / "otter.pdf", ["Brown fur and", "webbed feet."])
    got = fetch(None, folder)
    assert texts(got) == {
        "crane": ["A tall bird."],
        "egret": ["灰色的翅膀。"],
        "heron": ["Grey wings.\n\nA long neck."],
        "otter": ["Brown fur and webbed feet."],
    }
    assert "1 .key" in got.stderr
    assert "coot.odt: an OpenDocument text" in fetch(None, notes({"coot.odt": "x"}), status=1).stderr


def test_one_file_gives_the_same_articles_as_a_folder(fetch, notes, tmp_path):
    written = {"sea_otter": "Brown fur.\n\nWebbed feet.", "heron": "Grey wings, a long neck."}
    parts = [part for name, text in written.items() for part in ((name, "Heading 1"), *text.split("\n\n"))]
    (tmp_path / "n.json").write_text(json.dumps(written))
    (tmp_path / "n.md").write_text("".join(f"# {name}\n{text}\n" for name, text in written.items()))
    (tmp_path / "n.csv").write_text("class,text\n" + "".join(f'{name},"{text}"\n' for name, text in written.items()))
    word(tmp_path / "n.docx", *parts)
    xlsx(tmp_path / "n.xlsx", [("class", "description"), *written.items()])

    def read(source):
        classes = fetch(None, source).document["classes"]
        return [entry | {"articles": [one | {"source": ""} for one in entry["articles"]]} for entry in classes]

    right = read(notes({f"{name}.txt": text for name, text in written.items()}))
    assert [read(path) for path in tmp_path.glob("n.*")] == [right] * 5


def test_a_class_with_no_text_is_kept_unless_a_later_source_describes_it(fetch, notes, tmp_path):
    (tmp_path / "names.txt").write_text("sea_otter\nheron\ntrout\n")
    got = fetch(None, tmp_path / "names.txt", "--source", notes({"heron.txt": "Grey.", "pike.txt": ""}))
    assert texts(got) == {"heron": ["Grey."], "sea_otter": ["sea otter"], "trout": ["trout"], "pike": ["pike"]}
    assert [entry.is_bare for entry in Articles.load(tmp_path / "articles.json").classes] == [False, True, True, True]
    assert "known by name alone: 'sea_otter', 'trout', 'pike'" in got.stderr


def test_an_article_past_the_limit_is_refused(fetch, notes):
    assert (
        "a.txt: past the limit" in fetch(None, notes({"a.txt": "a" * (limits.ARTICLE_CHARACTERS + 1)}), status=1).stderr
    )


@pytest.mark.parametrize(
    ("classes", "message"),
    [
        ([], "no class"),
        ([("a", [])], "'a' has no article"),
        ([("a", [" "])], "an empty one"),
        ([("", ["x"])], "empty name"),
        ([("a", ["x"]), ("a", ["y"])], "listed twice"),
        ([("a", ["x" * 11])], "limit of 10 characters"),
        ([(name, ["x"]) for name in "abc"], "limit of 2"),
    ],
)
def test_a_faulty_hand_written_artifact_is_refused(tmp_path, monkeypatch, classes, message):
    monkeypatch.setattr(limits, "ARTICLE_CHARACTERS", 10)
    monkeypatch.setattr(limits, "CLASSES", 2)
    entries = [{"name": name, "articles": [{"text": text} for text in its]} for name, its in classes]
    (tmp_path / "new.json").write_text(json.dumps({"classes": entries}))
    with pytest.raises(AttrtoolError, match=f"new.json.*{message}"):
        Articles.load(tmp_path / "new.json")
