import pickle

import numpy as np
import pytest
import scipy.io

from attrtool.artifacts.features import Backbone, FeatureMatrix, Features, Shard
from attrtool.errors import AttrtoolError
from attrtool.inputs.features import read_features

X = np.array([[0.5, -1.25, 3], [2, 0.75, 0.25], [1.5, 4, -0.5]], dtype=np.float32)
NAMED = ["zebra", "café cat", "zebra"]


def named(features):
    return [features.classes[label] if label >= 0 else None for label in features.labels]


@pytest.fixture
def imported(cli, tmp_path):
    """Run import-features. Returns the features, or with `status`, the message."""

    def run(*arguments, status=0, stdin=None):
        result = cli("import-features", *arguments, "-o", tmp_path / "out.h5", status=status, stdin=stdin)
        assert not status or not (tmp_path / "out.h5").exists()
        return result.stderr if status else Features.load(tmp_path / "out.h5")

    return run


@pytest.fixture
def npz(tmp_path):
    def save(name="f.npz", **changes):
        arrays = {"X": X, "y": np.array([0, 1, 0]), "classes": np.array(NAMED[:2])} | changes
        np.savez(tmp_path / name, **{key: value for key, value in arrays.items() if value is not None})
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        (X.astype("f2"), "f2"),
        (X.astype(">f4"), "f4"),
        (X.astype("f8"), "f4"),
        (X.astype("f8") / 3, "f8"),
        (np.full((3, 3), 26851, "u2"), "f4"),
        (np.full((3, 3), 2**24 + 1), "f8"),
    ],
)
def test_no_value_is_lost(imported, npz, values, stored):
    features = imported(npz(X=values))
    assert (features.values.dtype, named(features), features.matrices[0].backbone) == (stored, NAMED, None)
    np.testing.assert_array_equal(features.values[:], values)


@pytest.mark.parametrize(
    ("changes", "classes"),
    [
        ({"y": np.array(NAMED), "classes": None}, NAMED),
        ({"y": np.array([[0.0], [1.0], [-1.0]])}, [*NAMED[:2], None]),
        ({"y": np.array([10, 2, 10]), "classes": None}, ["10", "2", "10"]),
        ({"y": None, "classes": None}, [None] * 3),
    ],
)
def test_kinds_of_label(imported, npz, changes, classes):
    assert named(imported(npz(**changes))) == classes


def test_backbone_and_size(imported, npz):
    assert "--size needs --backbone" in imported(npz(), "--size", 112, status=2)
    assert imported(npz(), "--backbone", "b").matrices[0].backbone == Backbone("b", 224)
    assert imported(npz(), "--backbone", "b", "--size", 112).matrices[0].backbone == Backbone("b", 112)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": np.where(X == 4, np.nan, X)}, "row 2 (counting from 0) has nan"),
        ({"X": np.where(X == 2, 1e300, X.astype(float))}, "row 1"),
        ({"X": X[:2, :2]}, "shape (2, 2), for 3 labels"),
        ({"X": X[0]}, "must be a matrix"),
        ({"X": None}, "no array named X"),
        ({"y": np.array([1, 2, 1])}, "must run from 0 to 1"),
        ({"y": np.array([0, 0.5, 1])}, "whole numbers"),
        ({"classes": np.array(["a", "a"])}, "rename 'a'"),
    ],
)
def test_bad_arrays_are_named(imported, npz, changes, message):
    assert message in imported(npz(**changes), status=1)


def test_nothing_is_unpickled(imported, npz, monkeypatch):
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("unpickled"))
    assert "classes holds pickled" in imported(npz(classes=np.array(NAMED[:2], dtype=object)), status=1)


def test_several_files_join_by_name(imported, npz):
    features = imported(npz(), npz("g.npz", X=X.astype("f2"), classes=np.array(["Café_cat", "mole"])))
    assert named(features) == [*NAMED, "café cat", "mole", "café cat"]
    np.testing.assert_array_equal(features.read(), np.vstack([X, X]))


@pytest.mark.parametrize(
    "text",
    [
        "class,a,b,c\nzebra,0.5,-1.25,3\ncafé cat,2,0.75,0.25\nzebra,1.5,4,-0.5\n",
        "0.5,-1.25,3,zebra\n2,0.75,0.25,café cat\n1.5,4,-0.5,zebra\n",
        ",0,1,2,label\n0,0.5,-1.25,3,zebra\n1,2,0.75,0.25,café cat\n2,1.5,4,-0.5,zebra\n",
        "My run\nLabel;a;b;c;\nzebra;0,5;-1,25;3;\n\ncafé cat;2;0,75;0,25;\nzebra;1,5;4;-0,5;\n",
        'x.jpg, "zebra", 0.5, -1.25, 3\ny.jpg, "café cat", 2, 0.75, 0.25\nz.jpg, "zebra", 1.5, 4, -0.5\n',
        "label,species,400,410,420\n1,zebra,0.5,-1.25,3\n0,café cat,2,0.75,0.25\n1,zebra,1.5,4,-0.5\n",
        "class,image,name,y\nzebra,0.5,-1.25,3.0\ncafé cat,2.0,0.75,0.25\nzebra,1.5,4.0,-0.5\n",
    ],
)
def test_layouts_of_csv(imported, text):
    features = imported("-", stdin=text.encode())
    assert named(features) == NAMED
    np.testing.assert_array_equal(features.values[:], X)


@pytest.mark.parametrize("label", ["{}", "{}.0", "{:.18e}"])
def test_numbered_classes_are_no_feature(imported, label):
    features = imported("-", stdin=f"a,b,y\n1,2,{label.format(7)}\n3,4,{label.format(12)}\n")
    assert (named(features), features.width) == (["7", "12"], 2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class,a,b\nx,1,2\n\ny,3,NaN\n", "line 4 (row 1, counting from 0), column 'b'"),
        ("class,a,b\nx,1,2\ny,3,4,5\n", "line 3: 4 cells"),
        ("0.5,0.25,1\n0.1,0.75,2\n", "which column holds the classes"),
    ],
)
def test_bad_csv_is_named(imported, text, message):
    assert message in imported("-", stdin=text, status=1)


@pytest.mark.parametrize("absent", [(), ("train_loc", "val_loc"), ("trainval_loc",), ("image_files",)])
@pytest.mark.parametrize("order", [1, -1])
def test_a_benchmark_keeps_its_split(imported, tmp_path, save_mat, benchmark, absent, order):
    paths = [tmp_path / "res101.mat", tmp_path / "att_splits.mat"]
    for path, variables in zip(paths, benchmark, strict=True):
        save_mat(path, {name: value for name, value in variables.items() if name not in absent})
    features = imported(*paths[::order])
    assert named(features) == ["001.Mole"] * 2 + ["002.Zebra"] * 3 + ["003.Café_cat"] * 3
    assert (features.unseen, np.flatnonzero(~features.held_out).tolist()) == (["001.Mole"], [2, 3, 5, 6])
    np.testing.assert_array_equal(features.read(), benchmark[0]["features"].T)


def test_labels_in_folder_order_join_by_name(imported, tmp_path, save_mat, benchmark):
    save_mat(tmp_path / "r.mat", benchmark[0] | {"labels": np.array([1, 1, 2, 2, 2, 3, 3, 3])})
    save_mat(tmp_path / "s.mat", benchmark[1])
    expected = [image.split("/")[2] for image in benchmark[0]["image_files"]]
    assert named(imported(tmp_path / "r.mat", tmp_path / "s.mat")) == named(imported(tmp_path / "r.mat")) == expected


@pytest.mark.parametrize(("rows", "message"), [([1, 9], "images 1 to 8"), ([1, 5], "both unseen and trained on")])
def test_the_split_of_other_features_is_refused(imported, tmp_path, save_mat, benchmark, rows, message):
    save_mat(tmp_path / "r.mat", benchmark[0])
    save_mat(tmp_path / "s.mat", benchmark[1] | {"test_unseen_loc": np.array(rows)})
    assert message in imported(tmp_path / "r.mat", tmp_path / "s.mat", status=1)
    assert "holds a split" in imported(tmp_path / "s.mat", status=1)


@pytest.fixture
def shard(tmp_path):
    def save(index, count=3, listing="all", backbone="b"):
        rows = np.array([[0, 1], [], [2]][index], dtype=int)
        features = Features(
            matrices=[FeatureMatrix(X, Backbone(backbone, 224))],
            labels=np.array([0, 1, 0]),
            classes=NAMED[:2],
            images=["a", "b", "c"],
            file_digests=np.arange(3, dtype=np.uint64),
            skipped={"images": [f"bad{index}"], "causes": ["empty"]},
            shard=Shard(index, count, listing),
        )
        path = tmp_path / f"{index}-{count}-{listing}-{backbone}.h5"
        features.take(rows).save(path)
        return path

    return save


def test_shards_join_in_their_own_order(imported, shard):
    features = imported(shard(2), shard(0), shard(1))
    assert (named(features), features.images, features.shard) == (NAMED, ["a", "b", "c"], None)
    assert (features.file_digests.tolist(), features.matrices[0].backbone) == ([0, 1, 2], Backbone("b", 224))
    assert features.skipped == {"images": ["bad0", "bad1", "bad2"], "causes": ["empty"] * 3}
    np.testing.assert_array_equal(features.read(), X)


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (None, "missing shard '2/3'"),
        ({"index": 1}, "shard 1/3 is repeated"),
        ({"index": 2, "count": 4}, "is shard 2/4"),
        ({"index": 2, "listing": "other"}, "different lists of images"),
        ({"index": 2, "backbone": "c"}, "made by c at 224 px"),
    ],
)
def test_a_wrong_set_of_shards_is_refused(imported, shard, last, message):
    assert message in imported(shard(0), shard(1), *([shard(**last)] if last else []), status=1)


@pytest.mark.parametrize(
    ("features", "splits", "unseen", "counts"),
    [
        ("cub/dinov2-small.npz", "cub/att_splits.mat", "cub/unseen.txt", (7057, 1764, 2967)),
        ("awa/surf.npz", "awa/awa2_att_splits.mat", "awa/testclasses.txt", (23527, 5882, 7913)),
    ],
)
def test_published_splits(imported, data, tmp_path, features, splits, unseen, counts):
    """The splits count more images than there are features for, so rows are drawn to fill their places."""
    source, published = np.load(data / features), scipy.io.loadmat(data / splits)
    unseen = (data / unseen).read_text().split()
    classes = source["classes"][source["y"]]
    novel = np.isin(np.arange(sum(counts)) + 1, published["test_unseen_loc"])
    rows = np.empty(len(novel), dtype=int)
    for side in (False, True):
        rows[novel == side] = np.random.default_rng(0).choice(
            np.flatnonzero(np.isin(classes, unseen) == side), (novel == side).sum()
        )
    order = [cell[0][0] for cell in published["allclasses_names"]]
    values = source["X"][rows, :32].astype(float)
    variables = {"features": values.T, "labels": [order.index(name) + 1 for name in classes[rows]]}
    scipy.io.savemat(tmp_path / "res101.mat", variables, oned_as="column")

    found = imported(tmp_path / "res101.mat", data / splits)
    assert (named(found), sorted(found.unseen)) == (classes[rows].tolist(), sorted(unseen))
    assert ((~found.held_out).sum(), (found.held_out & ~novel).sum(), (found.held_out & novel).sum()) == counts
    np.testing.assert_array_equal(found.read(), values)


def test_a_rank_is_not_the_class_of_features(tmp_path):
    (tmp_path / "f.csv").write_text("class,species,f0\nAves,gull,0.5\nAves,tern,1.5\n")
    assert read_features([tmp_path / "f.csv"]).classes == ["gull", "tern"]


@pytest.mark.parametrize("encoders", [["resnet"], ["[]"], []])
def test_another_program_s_array_of_encoders_is_passed_over(tmp_path, encoders):
    np.savez(tmp_path / "f.npz", X=np.eye(2), y=["a", "b"], encoders=np.array(encoders, str))
    assert read_features([tmp_path / "f.npz"]).backbones == []


def test_a_column_of_heic_files_is_not_taken_for_classes(tmp_path):
    (tmp_path / "f.csv").write_text("a.heic,0.5,0.1\nb.heic,0.2,0.3\n")
    features = read_features([tmp_path / "f.csv"])
    assert (features.images, features.classes) == (["a.heic", "b.heic"], [])


@pytest.mark.parametrize(
    "text",
    [
        "a.jpg,#REF!,0.1\nb.jpg,0.2,0.3\nc.jpg,0.4,0.5\n",
        "cat,0.5,#REF!,0.1,0.7\ndog,0.2,0.3,0.1,0.4\ncat,0.4,0.5,0.9,0.2\n",
        "0,1,#REF!,0\n1,1,0,0\n0,0,1,1\n",
    ],
    ids=["photos", "classes", "whole numbers"],
)
def test_a_first_row_with_a_spoilt_number_is_not_dropped_as_a_header(tmp_path, text):
    (tmp_path / "f.csv").write_text(text)
    with pytest.raises(AttrtoolError, match=r"line 1 .*'#REF!'"):
        read_features([tmp_path / "f.csv"])


def test_a_first_row_without_a_class_is_not_dropped_as_a_header(tmp_path):
    (tmp_path / "f.csv").write_text(",0.5,0.1,0.7\ndog,0.2,0.3,0.1\ncat,0.4,0.5,0.9\n")
    features = read_features([tmp_path / "f.csv"])
    assert features.labels.tolist() == [-1, features.classes.index("dog"), features.classes.index("cat")]


@pytest.mark.parametrize("header", [",5,2,9", ",400.5,401.5,402.5", ",3.5,2.5,area", "class,0.5,0.1,0.7"])
def test_numbers_may_head_the_columns(tmp_path, header):
    (tmp_path / "f.csv").write_text(header + "\ndog,0.2,0.3,0.1\ncat,0.4,0.5,0.9\n")
    assert read_features([tmp_path / "f.csv"]).read().shape == (2, 3)
