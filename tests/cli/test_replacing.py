"""An output replaces only a file of its own kind."""

import shutil

import h5py
import pytest
from PIL import Image

LINES = {
    "articles": "fetch-articles --source articles -o {}.json",
    "topics": "topics tfidf.h5 --topics 3 -o {}.h5",
    "features": "import-features features.npz -o {}.h5",
    "answers": "predict model.h5 features.h5 -o {}.json",
    "answers as a table": "predict model.h5 features.h5 --format table -o {}.txt",
    "answers as CSV": "predict model.h5 features.h5 -o {}.csv",
    "evaluation": "evaluate zero-shot model.h5 features.h5 -o {}.json",
    "evaluation as CSV": "evaluate zero-shot model.h5 features.h5 -o {}.csv",
    "evaluation as LaTeX": "evaluate zero-shot model.h5 features.h5 --table {}.tex",
    "figure": "evaluate zero-shot model.h5 features.h5 --plot {}.png",
    "presences as CSV": "encode model.h5 features.h5 -o {}.csv",
    "associations as CSV": "export assoc.h5 -o {}.csv",
    "vocabulary as CSV": "export vocab.json -o {}.csv",
    "associations as MATLAB": "export assoc.h5 -o {}.mat",
    "features as NumPy": "export features.h5 -o {}.npz",
}


@pytest.mark.parametrize("line", LINES.values(), ids=LINES)
def test_a_command_replaces_its_own_result_and_none_of_the_user_s_files(cli, work, line):
    words = line.format("result").split()
    output = work / words[-1]
    for _ in range(2):
        cli(*words)
    Image.new("RGB", (8, 8)).save(work / "photo.png")
    with h5py.File(work / "other.h5", "w") as file:
        file["values"] = [1]
    others = [(work / name).read_bytes() for name in ("photo.png", "model.h5", "other.h5")]
    others += [b"image,class\na.jpg,otter\n", b"class,notes\notter,brown\n", b"My thesis\n", b'{"classes": []}']
    for content in others:
        output.write_bytes(content)
        assert "not a file of the kind" in cli(*words, status=2).stderr
        assert output.read_bytes() == content


def test_a_spreadsheet_of_another_result_is_kept(cli, work):
    cli("export", "assoc.h5", "-o", "table.csv")
    for line in ("predict model.h5 features.h5", "export features.h5", "export vocab.json"):
        cli(*line.split(), "-o", "table.csv", status=2)


def test_a_result_with_no_table_is_refused_before_the_work(cli, work):
    assert "no form as .csv" in cli("topics", "tfidf.h5", "-o", "topics.csv", status=2).stderr


def test_a_file_that_another_program_has_open_is_read(cli, work, monkeypatch):
    monkeypatch.setenv("HDF5_USE_FILE_LOCKING", "TRUE")
    shutil.copy("features.h5", "open.h5")
    with h5py.File("open.h5", "r"):
        assert "960 images" in cli("inspect", "open.h5").stdout
        assert len(cli("predict", "model.h5", "open.h5").stdout.splitlines()) == 960
