import numpy as np
import pytest

from attrtool.errors import AttrtoolError
from attrtool.inputs.tables import read_table

CLEAN = "class,furry,big\nzebra,80,40\nmole,60,0\nwhale,0,60\n"


@pytest.fixture
def table(tmp_path):
    def read(text, classes=None, attributes=None, unseen=None):
        given = {"table.csv": text, "classes.txt": classes, "attributes.txt": attributes, "unseen.txt": unseen}
        for name, content in given.items():
            (tmp_path / name).write_text(content or "", encoding="utf-8")
        return read_table(*(None if content is None else tmp_path / name for name, content in given.items()))

    return read


def assert_same(one, other):
    assert (one.classes, one.attributes) == (other.classes, other.attributes)
    for name in ("weights", "present", "unseen"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


def test_a_case_worked_on_paper(table):
    found = table(CLEAN)  # the mean is 40
    assert (found.classes, found.attributes) == (["mole", "whale", "zebra"], ["furry", "big"])
    assert found.weights.tolist() == [[0.75, 0], [0, 0.75], [1, 0.5]]
    assert found.present.tolist() == [[True, False], [False, True], [True, False]]


@pytest.mark.parametrize(
    "files",
    [
        ["class,furry,big\nwhale,0,60\nzebra,80,40\nmole,60,0\n"],
        ["Ratings, second round\nclass;furry;big\nzebra;0,8;0,4\n;;\nmole;0,6;0\nwhale;0;0,6\n"],
        ['furry,big,notes,class,\n80,40,"a, b",zebra,\n60,0,,mole,\n0,60,ok,whale,\n'],
        ['class,furry,big\nzebra,"8,000.0","4,000.0"\nmole,"6,000.0",0\nwhale,0,6000\n'],
        ["class;furry;big\nzebra;8.000,0;4 000,0\nmole;6.000,0;0\nwhale;0;6000\n"],
        [",class,furry,big\n0,zebra,80,40\n1,mole,60,0\n2,whale,0,60\n"],
        ['"furry" "big"\n"zebra" 80 40\n"mole" 60 0\n"whale" 0 60\n'],
        ["attribute,zebra,mole,whale\nfurry,80,60,0\nbig,40,0,60\n"],
        [",zebra,mole,whale\nfurry,80,60,0\nbig,40,0,60\n", "Mole\nWhale\nZebra"],
        ["  80.0  40.0\n  60.0   0.0\n   0.0  60.0\n", "zebra\nmole\nwhale", "1\tfurry\n2\tbig"],
        ["80\t60\t0\n40\t0\t60\n", "zebra\nmole\nwhale", "furry\nbig"],
        ["zebra 80 40\nmole 60 0\nwhale 0 60\n", None, "furry\nbig"],
        ["class,big,furry,red\nzebra,40,80,1\nmole,0,60,2\nwhale,60,0,3\n", None, "furry\nbig"],
        ["class,furry,big\nzebra,40,0\nmole,20,\N{MINUS SIGN}40\nwhale,-40,20\n"],
    ],
)
def test_layouts_give_the_same_associations(table, files):
    assert_same(table(*files), table(CLEAN))


@pytest.mark.parametrize(("yes", "no"), [("+1", "-1"), ("TRUE", "FALSE"), ("yes", "no"), ("1", ""), ("100", "0")])
def test_codings_of_yes_and_no(table, yes, no):
    text = "class,furry,big\nzebra,{0},{0}\nmole,{0},{1}\nwhale,{1},{0}\n"
    found = table(text.format(yes, no))
    assert_same(found, table(text.format(1, 0)))
    assert found.weights.tolist() == found.present.tolist() == [[1, 0], [0, 1], [1, 1]]


@pytest.mark.parametrize("mark", ["-1", "", "NA"])
def test_an_unknown_entry_takes_the_seen_classes_mean(table, mark):
    found = table(f"class,furry,big\na,100,0\nb,50,10\nc,{mark},20\nd,0,0\n", unseen="d")
    assert (found.weights[2, 0], found.present[2, 0]) == (0.75, False)


@pytest.mark.parametrize("row", ["1000,1000", "-1,0", "-7,0.5"])
def test_an_unseen_class_changes_no_other(table, row):
    before, after = table(CLEAN), table(f"{CLEAN}zzz,{row}\n", unseen="ZZZ")
    assert after.unseen.tolist() == [False, False, False, True]
    assert after.weights.min() >= 0
    np.testing.assert_array_equal(after.weights[:3], before.weights)
    np.testing.assert_array_equal(after.present[:3], before.present)


def test_attributes_may_be_called_as_columns_of_names_are(table):
    found = table("class,species,name,row,image,10\n747,1,0,1,0,1\n737,0,1,1,0,0\n707,0,1,0,1,0\n")
    assert (found.classes, found.attributes) == (["707", "737", "747"], ["species", "name", "row", "image", "10"])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([CLEAN, None, None, "zebar"], "unseen.txt: unknown name 'zebar'; the nearest is 'zebra'"),
        (["1 0\n0 1\n1 1\n", "a\nb\nc\nd", "x\ny"], "is 3 x 2, but its names need 4 x 2"),
        (["1 0\n0 1\n"], "--classes"),
        (["1 0\n0 1\n", "2 a\n1 b"], "out of order"),
        ([CLEAN + "mole,1,1\n"], "more than one class is named 'mole'"),
        ([CLEAN + "cat,1\n"], "line 5: 2 cells, where the first row has 3"),
        ([CLEAN + "cat,#DIV/0!,1\n"], "line 5.*'furry'.*#DIV/0!"),
        ([CLEAN + "Total,140,100\n"], "the sum of the others"),
        (["class;a;b\nx;1,234;5\ny;3;4\n"], "line 2: the comma in '1,234'"),
        (["class;a;b\nx;1,5;1.234\ny;3;4\n"], "decimals or thousands"),
        ([CLEAN, None, None, "zebra\nmole\nwhale"], "no seen class"),
    ],
)
def test_unclear_tables_are_refused(table, files, message):
    with pytest.raises(AttrtoolError, match=message):
        table(*files)


def test_att_splits_brings_its_unseen_classes(tmp_path, save_mat, benchmark):
    path = tmp_path / "att_splits.mat"
    save_mat(path, benchmark[1])
    assert not read_table(path, None, None, None).unseen.any()
    save_mat(tmp_path / "res101.mat", benchmark[0])
    found = read_table(path, None, None, None)
    assert found.classes == ["003.Café_cat", "001.Mole", "002.Zebra"]
    assert found.unseen.tolist() == [False, True, False]
    np.testing.assert_allclose(found.weights[2], np.array([90, 40, 0, 20]) / 90)
    (tmp_path / "unseen.txt").write_text("zebra")
    assert read_table(path, None, None, tmp_path / "unseen.txt").unseen.tolist() == [False, False, True]


def test_another_embedding_in_att_is_what_is_read(tmp_path, save_mat, benchmark):
    save_mat(tmp_path / "a.mat", benchmark[1] | {"att": np.eye(4, 3)})
    assert read_table(tmp_path / "a.mat", None, None, None).weights.sum() == 3


def test_published_tables_agree_with_their_mat_files(data):
    awa = [data / "awa" / name for name in ("classes.txt", "predicates.txt", "testclasses.txt")]
    continuous = read_table(data / "awa/predicate-matrix-continuous.txt", *awa)
    assert_same(read_table(data / "awa/awa2_att_splits.mat", *awa), continuous)
    assert (read_table(data / "awa/predicate-matrix-binary.txt", *awa).present == continuous.present).mean() > 0.995
    cub = [data / "cub" / name for name in ("classes.txt", "attributes.txt", "unseen.txt")]
    text = read_table(data / "cub/class_attribute_labels_continuous.txt", *cub)
    assert_same(read_table(data / "cub/att_splits.mat", *cub), text)
