"""Whatever a file holds, a reader gives a result or our own error."""

import contextlib
import random

import numpy as np
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st

from attrtool.errors import AttrtoolError
from attrtool.inputs.classes import read_classes
from attrtool.inputs.delimited import read_table_rows
from attrtool.inputs.features import read_features
from attrtool.inputs.hierarchy import read_hierarchy
from attrtool.inputs.judgements import read_judgements
from attrtool.inputs.tables import read_table
from attrtool.inputs.wordlists import read_ratings, read_words

CELLS = [
    *("class", "word", "gloss", "id", "label", "image", "attribute", "parent", "child", "junk", "Total", "n01440764"),
    *("", "", " ", "0", "1", "1", "2", "-1", "0.5", "1,5", "1e999", "nan", "yes", "a", "b c", "1 a", "- ", "a.jpg"),
    *('"', '"x"', "'=", "²", "٣", "sep=;", "```", "# ", "\x0b", "\u2028"),
]
TABLES = st.builds(
    lambda rows, delimiter: "\n".join(delimiter.join(row) for row in rows).encode(),
    st.integers(1, 4).flatmap(lambda n: st.lists(st.lists(st.sampled_from(CELLS), min_size=n - 1, max_size=n))),
    st.sampled_from(",;\t "),
)
DOCUMENTS = st.recursive(
    st.sampled_from(["null", "1", "true", '"a"', '""', '"\\u0000"']),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        | st.lists(st.tuples(st.sampled_from(["name", "classes", "0", "wnid", "n01", ""]), inner), max_size=3).map(
            lambda pairs: "{" + ",".join(f'"{key}":{value}' for key, value in pairs) + "}"
        )
    ),
).map(str.encode)


def checked_table(path, classes=None):
    table = read_table(path, classes, None, None)
    assert table.weights.shape == (len(table.classes), len(table.attributes))
    assert np.isfinite(table.weights).all()
    assert table.weights.min() >= 0


def checked_features(*paths):
    features = read_features(paths)
    assert len(features.labels) == len(features.values)
    assert -1 <= features.labels.min() <= features.labels.max() < len(features.classes)
    assert np.isfinite(features.read()).all()


@settings(max_examples=400)
@given(st.binary() | TABLES | DOCUMENTS)
def test_text_readers(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    lists = (read_table_rows, read_classes, read_words, read_ratings, read_hierarchy, read_judgements)
    for reader in (*lists, checked_table, checked_features, lambda path: checked_table(path, path)):
        with contextlib.suppress(AttrtoolError):
            reader(path)


def damaged(path, times):
    """Rewrite a file many times, cut short or with a few bytes changed."""
    whole, chance = path.read_bytes(), random.Random(0)
    for _ in range(times):
        content = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            content[chance.randrange(len(content))] = chance.choice([0, 1, 255, chance.randrange(256)])
        path.write_bytes(content[: chance.choice([None, None, None, chance.randrange(len(content))])])
        yield
    path.write_bytes(whole)


def test_damaged_matlab_files(tmp_path, save_mat, benchmark):
    images, splits = tmp_path / "res101.mat", tmp_path / "att_splits.mat"
    save_mat(images, benchmark[0])
    save_mat(splits, benchmark[1])
    for path in (images, splits):
        for _ in damaged(path, 15):
            with contextlib.suppress(AttrtoolError):
                checked_features(images, splits)
            with contextlib.suppress(AttrtoolError):
                checked_table(splits)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_damaged_numpy_files(tmp_path, save):
    save(tmp_path / "f.npz", X=np.eye(3), y=np.arange(3), classes=np.array(["a", "b", "c"]))
    for _ in damaged(tmp_path / "f.npz", 200):
        for reader in (checked_features, checked_table):
            with contextlib.suppress(AttrtoolError):
                reader(tmp_path / "f.npz")


def test_a_crash_of_the_parser_is_an_error(tmp_path):
    scipy.io.savemat(tmp_path / "f.mat", {"X": np.eye(2)})
    content = bytearray((tmp_path / "f.mat").read_bytes())
    content[-40] = 0  # the type of the numbers, which SciPy looks up unchecked
    (tmp_path / "f.mat").write_bytes(content)
    with pytest.raises(AttrtoolError, match="damaged"):
        checked_features(tmp_path / "f.mat")
