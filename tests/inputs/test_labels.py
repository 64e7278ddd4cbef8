import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.labels import NONE, Label, append_labels, read_labels

BOX = (0.1, 0.2, 0.5, 0.8)
CLEAN = "image,class\n../a.jpg,gull\nb.jpg,tern\nc.jpg,(none)\n../a.jpg,Möwe\nb.jpg,\n"
SAVED = {
    "clean": CLEAN.encode(),
    "Excel": CLEAN.replace(",", ";").replace("\n", "\r\n").replace("../", "..\\").encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "no last line end": CLEAN.strip().encode("utf-8-sig"),
    "no header": CLEAN.partition("\n")[2].encode(),
    "title and more columns": ("Mine\n\n" + CLEAN.replace("image,class", "Image,Class,note")).encode(),
}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work" / "labels.csv"


@pytest.mark.parametrize("way", SAVED)
def test_the_last_row_counts_and_more_can_be_added(file, tmp_path, way):
    file.write_bytes(SAVED[way])
    standing = [Label(file.with_name("c.jpg"), NONE), Label(tmp_path / "a.jpg", "Möwe")]
    assert read_labels(file) == standing
    new = [Label(tmp_path / "a.jpg", "=海鸥; 1,2", BOX, "burst"), Label(tmp_path / "d, e.jpg", "gull")]
    append_labels(file, [*new, Label(file.with_name("c.jpg"), "")])
    assert read_labels(file) == [standing[1], *new]
    assert "tern" in file.read_text(encoding="utf-8")


def test_a_new_file_is_plain_csv(file):
    assert read_labels(file) == []
    append_labels(file, [Label(file.with_name("a.jpg"), "gull")])
    assert file.read_text() == f"image,class\n{file.with_name('a.jpg')},gull\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,what\nme,gull\n", "image,class"),
        ("image,class\n,gull\n", "line 2"),
        ("image,class\na.jpg,x,y\n", "line 2"),
    ],
)
def test_an_unclear_file_is_refused(file, text, message):
    file.write_text(text)
    with pytest.raises(AttrtoolError, match=message):
        read_labels(file)
