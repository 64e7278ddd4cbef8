"""Every artifact survives being saved and loaded, whatever its names."""

import dataclasses
import unicodedata

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from attrtool.artifacts.features import Backbone, Shard
from attrtool.errors import AttrtoolError
from attrtool.kinds import KINDS, load_any
from attrtool.rows import Rows
from attrtool.storage.headers import Provenance

FILES = ("articles.json", "tfidf.h5", "topics.h5", "vocab.json", "optimized.h5", "features.h5", "model.h5")
AWKWARD = [
    "e\u0301",
    "\u00c5",
    "a/b",
    " x ",
    "\ufeffmark",
    "a\r\nb",
    "\U0001f993",
    "\u202eabc",
    "<script>",
    '"\\',
    "\x85",
]

names = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1), min_size=1)


def renamed(value, rename):
    """Return a copy with other text in every place where there is any."""
    if isinstance(value, str):
        return rename()
    if isinstance(value, list):
        return [renamed(item, rename) for item in value]
    if isinstance(value, dict):
        return {key: renamed(item, rename) for key, item in value.items()}
    if dataclasses.is_dataclass(value):
        texts = [field.name for field in dataclasses.fields(value) if field.name != "kind"]
        return dataclasses.replace(value, **{key: renamed(getattr(value, key), rename) for key in texts})
    return value


def plain(value):
    """Return nested containers that are equal only if types, shapes and values are."""
    if isinstance(value, Rows | np.ndarray):
        array = value[:] if isinstance(value, Rows) else value
        return str(array.dtype), array.shape, array.tobytes()
    if isinstance(value, list):
        return [plain(item) for item in value]
    if isinstance(value, dict) or dataclasses.is_dataclass(value):
        return {key: plain(item) for key, item in (value if isinstance(value, dict) else vars(value)).items()}
    return value


@pytest.fixture(scope="module")
def artifacts(cli, toy, tmp_path_factory):
    """An artifact of each kind, with the optional parts that hold names."""
    found = {name: load_any(toy / name) for name in FILES}
    features = found["features.h5"].take(np.arange(0, 200, 20))
    features.images, features.columns, features.unseen = ["a"] * 10, ["b"] * features.width, ["c"]
    features.matrices[0].backbone, features.shard = Backbone("d", 32), Shard(0, 1, "e")
    features.skipped = {"images": ["f"], "causes": ["g"]}
    folder = tmp_path_factory.mktemp("hybrid")
    features.save(folder / "shots.h5")
    cli("augment", toy / "model.h5", folder / "shots.h5", "-o", folder / "model.h5")
    found |= {"features.h5": features, "model.h5": load_any(folder / "model.h5")}
    assert {artifact.kind for artifact in found.values()} == KINDS.keys() - {"evaluation"}
    return found


@pytest.mark.parametrize("file", FILES)
@settings(max_examples=20)
@given(names=names)
@example(names=AWKWARD)
def test_any_unicode_names(request, tmp_path_factory, file, names):
    count = iter(range(10**9))

    def rename():
        number = next(count)
        name = names[number % len(names)]
        return name if number < len(names) and is_apart(name, names[:number]) else f"{name}#{number}#{name}"

    artifact = renamed(request.getfixturevalue("artifacts")[file], rename)
    artifact.provenance = Provenance(command=rename(), options={name: name for name in names})
    path = tmp_path_factory.getbasetemp() / f"round-{file}"
    artifact.save(path)
    assert plain(load_any(path)) == plain(artifact)


def is_apart(name, others):
    """Return whether a name is one that a class may have beside these."""
    return name.strip() and unicodedata.normalize("NFC", name) not in [unicodedata.normalize("NFC", n) for n in others]


@pytest.mark.parametrize("name", ["a\0b", "\udcff"])
def test_a_name_that_hdf5_cannot_hold_is_refused(artifacts, tmp_path, name):
    with pytest.raises(AttrtoolError, match="rename it"):
        dataclasses.replace(artifacts["features.h5"], unseen=[name]).save(tmp_path / "out.h5")
    assert not list(tmp_path.iterdir())
