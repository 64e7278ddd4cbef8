import logging
import os
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

from attrtool.artifacts.features import Features
from attrtool.encoders import cache, digests, extraction
from attrtool.encoders.backbones import choose
from attrtool.encoders.direct_encoder import DirectEncoder
from attrtool.encoders.extraction import extract
from attrtool.encoders.sentences import embed
from attrtool.encoders.texts import embed_texts
from attrtool.inputs import pictures
from attrtool.inputs.images import list_images
from tests.encoders.builders import ROOT, killed_command


@pytest.fixture
def encoded(monkeypatch):
    """The images and texts that go through a network, as the name of its tower for each."""
    run, towers = DirectEncoder._run, []

    def counting(self, tower, inputs, batch):
        towers.extend([tower] * len(inputs))
        return run(self, tower, inputs, batch)

    monkeypatch.setattr(DirectEncoder, "_run", counting)
    return towers


@pytest.fixture
def warnings(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("attrtool"), "propagate", True)
    return caplog


def test_only_new_content_is_encoded(colours, tiny, encoded):
    first = extract(list_images(colours / "colour 0"), [tiny()], "cpu").read()
    (colours / "colour 0/00.png").rename(colours / "colour 0/renamed.png")
    (colours / "colour 1/copy.png").write_bytes((colours / "colour 1/00.png").read_bytes())
    rows = extract(list_images(colours / "colour 0", colours / "colour 1"), [tiny()], "cpu").read()
    assert len(encoded) == 12
    np.testing.assert_array_equal(rows[:6], np.roll(first, -1, axis=0))
    np.testing.assert_array_equal(rows[6], rows[12])


def test_each_setting_has_rows_of_its_own(colours, tiny, encoded):
    images, name = list_images(colours).take(np.arange(2)), tiny().name
    ways = [([choose(name, 32)], False), ([choose(name, 32)], True), ([choose(name, 40)], False), ([tiny()], False)]
    found = [extract(images, backbones, "cpu", float32=float32).read() for backbones, float32 in ways]
    assert len({rows.tobytes() for rows in found}) == 4
    both = extract(images, [choose(tiny("vit").name, 32), tiny()], "cpu")
    assert len(encoded) == 2 * 5
    np.testing.assert_array_equal(both.read()[:, 32:], found[3])


def test_a_text_is_encoded_once(tiny, encoded):
    backbone = choose(tiny("siglip").name)
    first = embed_texts(backbone, ["a red bird", "blue", "Blue"], "cpu")
    np.testing.assert_array_equal(embed_texts(backbone, ["blue", "red", "a red bird"], "cpu")[[2, 0, 0]], first)
    assert encoded == ["texts"] * 3
    cache.clear()
    np.testing.assert_array_equal(embed_texts(backbone, ["blue"], "cpu")[0], first[1])


def test_a_file_is_read_again_only_if_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(digests, "_SECONDS_TO_SETTLE", -1)
    file = tmp_path / "photo"
    file.write_text("one")
    before, status = digests.file_digests([file]), file.stat()
    with monkeypatch.context() as patch:
        patch.setattr(pictures, "file_digests", lambda _: pytest.fail("it was read again"))
        assert digests.file_digests([file]) == before
    while file.stat().st_ctime_ns == status.st_ctime_ns:
        file.write_text("two")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert digests.file_digests([file]) == pictures.file_digests([file]) != before


def test_a_photo_that_changes_during_the_work_is_not_remembered(colours, tiny, monkeypatch):
    images = list_images(colours).take(np.array([0]))
    original, another = images.paths[0].read_bytes(), (colours / "colour 7/00.png").read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(extraction._Extraction, "pass_over_unreadable", lambda _: images.paths[0].write_bytes(another))
        other = extract(images, [tiny()], "cpu").read()
    images.paths[0].write_bytes(original)
    assert np.abs(extract(images, [tiny()], "cpu").read() - other).max() > 0.1


def test_cached_work_imports_no_network_library(colours, tiny):
    (colours / "colour 0/01.png").write_bytes(b"")
    work = f"""
backbone = choose({tiny("clip").name!r})
extract(list_images(Path({str(colours / "colour 0")!r})), [backbone], "cpu").read()
embed_texts(backbone, ["red"], "cpu")
embed({tiny("bert").name!r}, ["red"], "cpu")
"""
    imports = "from pathlib import Path\n" + "".join(
        f"from {one.__module__} import {one.__name__}\n" for one in (choose, extract, list_images, embed_texts, embed)
    )
    exec(imports + work, {})
    check = "import sys; assert not {'torch', 'transformers', 'onnxruntime'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", imports + work + check], cwd=ROOT, check=True)


@pytest.mark.parametrize("count", [2, 4])
def test_processes_share_the_cache_though_one_is_killed(cli, colours, tiny, tmp_path, count):
    command = ["extract-features", colours, "--backbone", tiny().name, "--size", 32, "--device", "cpu", "-o"]
    deaths = [5, *[0] * (count - 1)]
    scripts = [killed_command("attrtool.encoders.cache:Table", "add", call) for call in deaths]
    processes = [
        subprocess.Popen([*script, *map(str, command), tmp_path / f"{number}.h5"], cwd=ROOT, stderr=subprocess.PIPE)
        for number, script in enumerate(scripts)
    ]
    assert not any(b"Warning" in process.communicate()[1] for process in processes)
    cli(*command, tmp_path / "cached.h5")
    cli("cache", "--clear")
    cli(*command, tmp_path / "alone.h5")
    for name in ("cached", *range(1, count)):
        shared = Features.load(tmp_path / f"{name}.h5").read()
        np.testing.assert_array_equal(shared, Features.load(tmp_path / "alone.h5").read())


def test_a_process_that_dies_while_writing_leaves_the_cache_as_it_was():
    with cache.Table("kept") as table:
        table.add(np.arange(500, dtype=np.uint64), np.ones((500, 2000)))
    script = f"import os, sqlite3; sqlite3.connect({str(cache.path())!r}).execute('UPDATE records SET content = "
    subprocess.run([sys.executable, "-c", script + "randomblob(8000)').connection, os._exit(0)"], check=True)
    assert [rows.sum() for _, rows in table.find(np.arange(500, dtype=np.uint64))] == [500 * 2000]


def test_the_oldest_rows_make_room(cli, monkeypatch):
    monkeypatch.setenv("ATTRTOOL_CACHE_GB", "0.001")
    keys = np.arange(600, dtype=np.uint64)
    with cache.Table("wide") as table:
        table.add(keys, np.ones((600, 768)))
    [(places, _)] = table.find(keys)
    assert 0.7e6 < cache.path().stat().st_size <= 1e6
    assert places.tolist() == list(range(600 - len(places), 600))
    assert cli("cache").stdout.endswith("0.00 of 0.001 GB\n")
    monkeypatch.setenv("ATTRTOOL_CACHE_GB", "much")
    assert "ATTRTOOL_CACHE_GB is 'much'" in cli("cache", status=1).stderr


@pytest.mark.parametrize("fault", ["a row", "the file", "the folder"])
def test_a_faulty_cache_changes_no_result(colours, tiny, fault, warnings, monkeypatch):
    images = list_images(colours / "colour 0")
    expected = extract(images, [tiny()], "cpu").read()
    if fault == "a row":
        with sqlite3.connect(cache.path()) as database:
            database.execute("UPDATE records SET content = zeroblob(length(content))")
    elif fault == "the file":
        cache.path().write_bytes(b"lost" * 5000)
    else:
        monkeypatch.setenv("ATTRTOOL_CACHE", str(images.paths[0]))
    np.testing.assert_array_equal(extract(images, [tiny()], "cpu").read(), expected)
    assert {"a row": "", "the file": "was damaged", "the folder": "set ATTRTOOL_CACHE"}[fault] in warnings.text
