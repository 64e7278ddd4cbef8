"""Several runs at once, of which one is killed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.pipeline.folders import assert_same_model


def start(*arguments):
    command = [sys.executable, "-m", "attrtool", "run", "--articles=articles", "--text-encoder=none", "--threads=1"]
    return subprocess.Popen([*command, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("count", [2, 4])
def test_runs_in_one_folder_with_one_cache_give_what_a_run_alone_gives(photos, backbone, monkeypatch, count):
    arguments = ["images", "--unseen=unseen.txt", *backbone, "-o"]
    monkeypatch.setenv("ATTRTOOL_CACHE", str(photos / "shared-cache"))
    killed = start(*arguments, "work")
    next(line for line in killed.stderr if "assoc.h5" in line)  # it holds the lock, and now turns to the photos
    others = [start(*arguments, "work") for _ in range(count - 1)]
    assert "waiting for another attrtool" in others[0].stderr.readline()
    killed.kill()
    killed.communicate()
    printed = [(other.communicate()[0], other.returncode) for other in others]

    monkeypatch.setenv("ATTRTOOL_CACHE", str(photos / "own-cache"))
    alone = start(*arguments, "alone").communicate()[0]
    assert [(json.loads(text), status) for text, status in printed] == [(json.loads(alone), 0)] * (count - 1)
    for name in ("features.h5", "model.h5"):
        assert_same_model(f"work/{name}", f"alone/{name}")


def test_runs_with_two_splits_each_print_their_own_result(here):
    splits = {"first.txt": here.unseen[:2], "second.txt": here.unseen[2:]}
    for name, classes in splits.items():
        (here / name).write_text("\n".join(classes))
    runs = [start("features.npz", "--unseen", name, "-o", "work") for name in splits]
    assert [set(json.loads(one.communicate()[0])["per_class"]) for one in runs] == list(map(set, splits.values()))


def test_a_change_that_keeps_a_file_s_size_and_time_is_noticed(run, photos, backbone):
    def rewrite(path, change):
        status = path.stat()
        path.write_bytes(change(path.read_bytes()))
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        assert path.stat().st_size == status.st_size

    photo, other = sorted(photos.glob("images/*/00.png"))[:2]
    photo.write_bytes(photo.read_bytes().ljust(5000, b"\0"))
    run("images", *backbone)
    rewrite(next(photos.glob("articles/*.txt")), lambda text: text.replace(b"small", b"large"))
    assert "articles.json: up to date" not in run("images", *backbone).stderr
    rewrite(photo, lambda _: other.read_bytes().ljust(5000, b"\0"))
    assert "features.h5: up to date" not in run("images", *backbone).stderr
    shutil.copytree(photos / "images", photos / "copy")
    shutil.rmtree(photos / "images")
    (photos / "copy").rename(photos / "images")
    assert "features.h5: up to date" in run("images", *backbone).stderr
