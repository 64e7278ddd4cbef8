import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from attrtool.errors import AttrtoolError
from attrtool.inputs.delimited import read_table_rows, write_rows

CLEAN = "class,title\ncafé cat,Cat\nblue whale,Blue whale\n"
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "windows": CLEAN.replace(",", ";").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "blank rows": CLEAN.replace("\n", "\n \n,\n").encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "trailing separator": CLEAN.replace("\n", ",,\n").encode(),
    "title": f"Our classes\n\n{CLEAN}".encode(),
    "padded title": f"Our classes, 2nd try;\n;\n{CLEAN.replace(',', ';')}".encode(),
    "sep line": f"sep=|\n{CLEAN.replace(',', '|')}".encode(),
    "fence": f"```csv\n{CLEAN}```\n".encode(),
}


def read_rows(path):
    return [row.cells for row in read_table_rows(path)]


@pytest.mark.parametrize("way", SAVED)
def test_a_file_as_saved_reads_as_the_clean_one(tmp_path, way):
    (tmp_path / "t.csv").write_bytes(SAVED[way])
    assert read_rows(tmp_path / "t.csv") == [["class", "title"], ["café cat", "Cat"], ["blue whale", "Blue whale"]]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("a;1,5\nb;2,5\n", [["a", "1,5"], ["b", "2,5"]]),
        ("class,gloss\na,big; red\nb,small; blue", [["class", "gloss"], ["a", "big; red"], ["b", "small; blue"]]),
        ("a, x\nb, Washington, D.C.\nc\n", [["a", "x"], ["b", "Washington", "D.C."], ["c"]]),
        ("'tis,Brandt's\n'twas,Cooper's\n", [["'tis", "Brandt's"], ["'twas", "Cooper's"]]),
        ("blue whale\nkiller whale\n", [["blue whale"], ["killer whale"]]),
        ('"a\nb"\nc,d\n', [["a\nb"], ["c", "d"]]),
        ("", []),
    ],
)
def test_delimiters_are_told_from_content(tmp_path, text, rows):
    (tmp_path / "t").write_text(text)
    assert read_rows(tmp_path / "t") == rows


def test_a_stray_quote_does_not_swallow_rows(tmp_path):
    (tmp_path / "t").write_text('a,b\n"c,d\ne,f\n')
    with pytest.raises(AttrtoolError, match="line 2: a quote is never closed"):
        read_rows(tmp_path / "t")


def test_formulas_stay_text_and_read_back(tmp_path):
    cells = ["=SUM(A1)", "+1+1", "-x", "@a", "'=quoted", "a;=1", "-1.5"]
    write_rows(tmp_path / "t.csv", [[*cells, -2, [0.5, -1.0]]])
    [written] = csv.reader((tmp_path / "t.csv").read_text().splitlines())
    assert written == ["'=SUM(A1)", "'+1+1", "'-x", "'@a", "''=quoted", "a;=1", "-1.5", "-2", "0.5", "-1.0"]
    assert '"a;=1"' in (tmp_path / "t.csv").read_text()
    assert read_rows(tmp_path / "t.csv") == [[*cells, "-2", "0.5", "-1.0"]]


_CELL = st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff") | st.sampled_from("=-'\",;\t\n"))


@given(st.lists(st.lists(_CELL.map(str.strip).filter(bool), min_size=2, max_size=2), min_size=1))
def test_any_text_reads_back(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    write_rows(path, rows)
    assert read_rows(path) == rows
