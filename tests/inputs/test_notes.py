import json
import zipfile

import pytest
import xlsxwriter

from attrtool import limits
from attrtool.errors import AttrtoolError
from attrtool.inputs.documents import read_document
from attrtool.inputs.notes import read_notes
from tests.inputs.builders import ods, pdf, word, xlsx

OTTER, HERON = "Sleek brown fur; webbed feet, and a long tail.", "Grey wings, and a neck as long as its body."
RIGHT = {"Héron": HERON, "Otter": OTTER}
ROWS = [["class", "description"], ["Otter", OTTER], ["Héron", HERON]]


def texts(path, known=()):
    return {note.entry.name: note.text for note in read_notes(path, known)}


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text.replace("OTTER", OTTER).replace("HERON", HERON), encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.csv", 'class,description\nOtter,"OTTER"\nHéron,"HERON"\n'),
        ("n.csv", "class,description\nOtter,OTTER\nHéron,HERON\n"),
        ("n.csv", 'Otter,"OTTER"\nHéron,"HERON"\n'),
        ("n.csv", 'Our animals;\n;\nTier;Kennzeichen\nOtter;"OTTER"\nHéron;HERON\n'),
        ("n.csv", 'id,Notes,class,order,species,seen by\n1,"OTTER",Mammalia,A,Otter,me\n2,"HERON",Aves,B,Héron,me\n'),
        ("n.txt", "name\ttext\nOtter\tOTTER\nHéron\tHERON\n"),
        ("n.json", '{"Otter": "OTTER", "Héron": ["HERON"]}'),
        ("n.json", '{"Otter": {"description": "OTTER", "id": 1}, "Héron": {"looks": "HERON"}}'),
        ("n.json", '{"classes": [{"name": "Otter", "description": "OTTER"}, {"name": "Héron", "text": "HERON"}]}'),
        ("n.jsonl", '{"label": "Otter", "text": "OTTER"}\n{"label": "Héron", "text": "HERON"}\n'),
        ("n.md", "# Otter\nOTTER\n# Héron\n\nHERON\n"),
        (
            "n.md",
            "---\ntitle: Mine\n---\n# River life\nBy me.\n"
            "## 1. Otter\nOTTER\n---\n## 2. *Héron*\nHERON\n## References\nA book.",
        ),
        ("n.md", "# Mammals\n## Otter\n![an otter](otter.jpg)\nOTTER\n# Birds\n## Héron\nHERON\n"),
        ("n.md", "Otter\n=====\nOTTER\n\nHéron\n=====\nHERON\n"),
        ("n.md", "#Otter\nOTTER\n#Héron\nHERON\n"),
        ("n.md", "# River life\n\n**Otter**\nOTTER\n\n**Héron:**\nHERON\n"),
        ("n.md", "- **Otter:** OTTER\n- **Héron**: HERON\n"),
        ("n.md", "| Species | Description |\n|---|---|\n| Otter | OTTER |\n| **Héron** | HERON |\n"),
        ("n.txt", "Otter: OTTER\nHéron - HERON\n"),
        ("n.txt", "Otter\nOTTER\n\nHéron\nHERON\n"),
        ("n.rtf", r"{\rtf1\ansi Otter\par OTTER\par H\'e9ron\par HERON\par}"),
    ],
)
def test_notes_in_one_text_file(written, name, text):
    assert texts(written(name, text)) == RIGHT


@pytest.mark.parametrize(
    ("name", "build", "parts"),
    [
        ("n.xlsx", xlsx, [ROWS]),
        ("n.xlsx", xlsx, [[["Read me"]], [[], ["", "Mammals"], *(["", *row] for row in ROWS[:2])], ROWS[::2]]),
        ("n.ods", ods, [ROWS]),
        ("n.docx", word, [("Guide", "Title"), ("Otter", "Heading 1"), OTTER, "", ("Héron", "Heading 1"), HERON]),
        ("n.docx", word, [("Guide", "Heading 1"), ("Otter", "Heading 2"), OTTER, ("Héron", "Heading 2"), HERON]),
        ("n.docx", word, [("Otter", "bold"), (OTTER, "List Bullet"), ("Héron", "bold"), HERON]),
        ("n.docx", word, ["Otter", OTTER, "Héron", HERON]),
        ("n.docx", word, [("Guide", "Heading 1"), ROWS]),
        ("n.pdf", pdf, [["Otter", OTTER[:16], OTTER[17:], "1"], ["Héron", HERON, "Page 2 of 2"]]),
    ],
)
def test_notes_in_one_document(tmp_path, name, build, parts):
    assert texts(build(tmp_path / name, *parts)) == RIGHT


def test_paragraphs_and_phrases_stay_apart(written, tmp_path):
    rows = [["class", "description"], ["a", "One; two.\n\nThree; four.\n\nFive; six."], ["b", "x"], ["b", "y"]]
    right = {"a": rows[1][1], "b": "x\ny"}
    assert texts(xlsx(tmp_path / "n.xlsx", rows)) == texts(ods(tmp_path / "n.ods", rows)) == right
    assert texts(written("n.csv", "".join(f'{name},"{text}"\n' for name, text in rows))) == right
    assert texts(written("n.json", json.dumps({"a": rows[1][1], "b": ["x", "y"]}))) == right
    assert texts(written("n.csv", "class,size,colour\na,big,red\n")) == {"a": "big\nred"}


def test_a_class_that_is_merged_over_rows_has_them_all(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "n.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ROWS[0])
        sheet.merge_range(1, 0, 2, 0, "Otter")
        sheet.write_column(1, 1, ["brown fur", "webbed feet"])
    assert texts(tmp_path / "n.xlsx") == {"Otter": "brown fur\nwebbed feet"}


def test_the_parts_of_a_note_are_no_classes(written):
    note = "# Otter\n## Appearance\nOTTER\n## Habitat\nRivers.\n"
    assert list(texts(written("n.md", note + note.replace("Otter", "Héron")))) == ["Héron", "Otter"]
    assert list(texts(written("otter.md", note))) == ["otter"]
    assert list(texts(written("n.md", "# Otter\nOTTER\n"))) == ["Otter"]


def test_untidy_headings_lose_no_text(written):
    assert "Rivers" in texts(written("n.md", "# Otter\nOTTER\n# Habitat\nRivers.\n</p>\n# Héron\nHERON\n"))["Otter"]
    assert texts(
        written("n.md", "## Coot\nx\n## Otter\nOTTER\n### Héron\nHERON\n"), ["héron", "otter", "coot"]
    ) == RIGHT | {"Coot": "x"}
    assert list(texts(written("n.txt", "Otter\nOTTER\n\nIn culture:\nOTTER\n\nHéron\nHERON\n"))) == ["Héron", "Otter"]


def test_other_inputs_decide_what_names_the_classes(written):
    table = written("n.csv", "species,common name,description\nLutra lutra,Otter,Brown.\n")
    assert [note.entry.terms for note in read_notes(table, ["otter"])] == [["Otter", "Lutra lutra"]]
    document = written("n.md", "# Mammals\nFurry.\n## Otter\nOTTER\n# Birds\nFeathered.\n## Héron\nHERON\n")
    assert texts(document, ["otter", "héron"]) == RIGHT


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("n.txt", "sea otter\ngrey heron\n"),
        ("n.csv", "class\nsea otter\ngrey heron\n"),
        ("n.json", '["sea otter", "grey heron"]'),
    ],
)
def test_bare_names_are_enough(written, name, text):
    assert texts(written(name, text)) == {"grey heron": "", "sea otter": ""}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("notes.txt", "OTTER HERON", "put a heading above"),
        ("n.csv", "class,description\nOtter,Brown.\n,Grey.\n", "line 3: a description with no class"),
        ("n.json", '{"Otter": "OTTER"', "not valid JSON"),
        ("n.odt", "x", "OpenDocument text.*notes are read from"),
        ("n.docx", "x", "can't be read"),
        ("n.xlsx", "PK", "can't be read as a spreadsheet"),
    ],
)
def test_what_gives_no_notes_says_why(written, name, text, message):
    with pytest.raises(AttrtoolError, match=message):
        read_notes(written(name, text))


def test_a_scan_is_not_taken_for_an_empty_note(tmp_path):
    with pytest.raises(AttrtoolError, match="OCR"):
        read_document(pdf(tmp_path / "n.pdf", []))


def test_documents_past_their_limits_are_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "n.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("word/document.xml", bytes(limits.WORD_TEXT_BYTES + 1))
    with xlsxwriter.Workbook(tmp_path / "n.xlsx") as workbook:
        workbook.add_worksheet().write(1_000_000, 16_000, "stray")
    pdf(tmp_path / "n.pdf", *[[]] * (limits.PDF_PAGES + 1))
    for name in ("n.docx", "n.xlsx", "n.pdf"):
        with pytest.raises(AttrtoolError, match="past the limit"):
            read_notes(tmp_path / name)
