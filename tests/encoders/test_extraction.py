import multiprocessing
import resource
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from attrtool.artifacts.features import Features
from attrtool.encoders import cache, devices, extraction
from attrtool.encoders.backbones import choose
from attrtool.encoders.extraction import extract
from attrtool.encoders.row_file import RowFile
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import file_digests, list_images
from tests.encoders.builders import run_killed, signalling


@pytest.fixture
def command(colours, tiny):
    return ["extract-features", colours, "--backbone", tiny().name, "--size", tiny().size, "--device", "cpu"]


def hidden_files(folder):
    return [path.name for path in folder.glob(".*")]


def test_the_command_writes_labelled_features(cli, command, colours, tiny, tmp_path):
    cli(*command, "-o", tmp_path / "f.h5")
    features, images = Features.load(tmp_path / "f.h5"), list_images(colours)
    assert (features.images, features.classes) == (images.names, images.classes)
    assert features.backbones == [choose(tiny().name, 32, "whole")]
    np.testing.assert_array_equal(features.labels, images.labels)
    np.testing.assert_array_equal(features.file_digests, file_digests(images.paths))
    assert features.read().shape == (48, 32)
    assert not hidden_files(tmp_path)


@pytest.mark.parametrize("kind", ["dinov2", "resnet"])
def test_a_row_depends_neither_on_its_batch_nor_on_the_threads(colours, tiny, kind, monkeypatch):
    images, rows = list_images(colours), np.array([40, 3, 17])
    whole = extract(images, [tiny(kind)], "cpu").read()
    cache.clear()
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    np.testing.assert_array_equal(extract(images.take(rows), [tiny(kind)], "cpu").read(), whole[rows])


def test_several_backbones_give_what_each_gives_alone(colours, tiny):
    images, both = list_images(colours / "colour 3"), [choose(tiny("clip").name), tiny()]
    features = extract(images, both, "cpu")
    assert features.backbones == both
    cache.clear()
    np.testing.assert_array_equal(features.read(), np.hstack([extract(images, [one], "cpu").read() for one in both]))


def test_decoding_processes_feed_torch_as_they_would_a_gpu(colours, tiny, monkeypatch):
    images, both = list_images(colours), [choose(tiny("siglip").name, 40), choose(tiny("resnet").name, 32)]
    expected = extract(images.take(np.array([47, 2])), both, "cpu", float32=True).read()
    cache.clear()
    monkeypatch.setattr(devices, "chosen", lambda _: "cpu:0")  # any other name than cpu is taken for a GPU
    monkeypatch.setattr(devices, "decoders", lambda _: 2)
    monkeypatch.setattr("attrtool.encoders.inference.batch_size", lambda *_: 5)
    monkeypatch.setattr("attrtool.encoders.library_encoder.batch_size", lambda *_: 7)
    np.testing.assert_allclose(extract(images, both, "auto", float32=True).read([47, 2]), expected, atol=1e-4)
    assert not multiprocessing.active_children()


def test_unreadable_files_are_named_and_labels_stay_aligned(cli, command, colours, tiny, tmp_path):
    whole = extract(list_images(colours), [choose(tiny().name, 32)], "cpu")
    cache.clear()
    (colours / "colour 0/01.png").write_bytes(b"")
    (colours / "colour 5/00.png").write_bytes((colours / "colour 5/00.png").read_bytes()[:500])
    messages = cli(*command, "-o", tmp_path / "f.h5").stderr
    features, kept = Features.load(tmp_path / "f.h5"), np.delete(np.arange(48), [1, 30])
    assert features.skipped["images"] == ["colour 0/01.png", "colour 5/00.png"]
    assert features.skipped["causes"][0] == "an empty file"
    assert all(messages.count(name) == 1 for name in features.skipped["images"])
    np.testing.assert_array_equal(features.read(), whole.read(kept))
    np.testing.assert_array_equal(features.labels, whole.labels[kept])
    np.testing.assert_array_equal(features.file_digests, whole.file_digests[kept])


def test_many_unreadable_files_fail_the_stage(cli, command, colours, tiny, tmp_path):
    for path in (colours / "colour 2").iterdir():
        path.write_text("lost")
    assert "can't be read ('colour 2/00.png'" in cli(*command, "-o", tmp_path / "f.h5", status=1).stderr
    assert not (tmp_path / "f.h5").exists()
    assert not hidden_files(tmp_path)
    cli(*command, "--allow-unreadable", "-o", tmp_path / "f.h5")
    assert len(Features.load(tmp_path / "f.h5").labels) == 42
    nothing = extract(list_images(colours / "colour 2"), [tiny()], "cpu", tolerant=True)
    assert (nothing.read().shape, len(nothing.skipped["causes"])) == ((0, 32), 6)


def test_joined_shards_equal_the_whole(cli, command, tmp_path):
    cli(*command, "-o", tmp_path / "whole.h5")
    cache.clear()
    for index in range(5):
        cli(*command, "--shard", f"{index}/5", "-o", tmp_path / f"{index}.h5")
    cli("import-features", *(tmp_path / f"{index}.h5" for index in (3, 0, 4, 2, 1)), "-o", tmp_path / "joined.h5")
    whole, joined = Features.load(tmp_path / "whole.h5"), Features.load(tmp_path / "joined.h5")
    assert (joined.images, joined.classes) == (whole.images, whole.classes)
    np.testing.assert_array_equal(joined.read(), whole.read())
    np.testing.assert_array_equal(joined.labels, whole.labels)


def test_a_shard_may_be_empty(cli, command, tmp_path):
    cli(*command, "--shard", "0/100", "-o", tmp_path / "f.h5")
    features = Features.load(tmp_path / "f.h5")
    assert (features.read().shape, len(features.classes), features.shard.count) == ((0, 32), 8, 100)


def test_slurm_names_the_shard(cli, command, tmp_path, monkeypatch):
    monkeypatch.delenv("SLURM_ARRAY_TASK_ID", raising=False)
    arguments = [*command, "--shard", "auto", "--skip-current", "-o", tmp_path / "f.h5"]
    assert "job array" in cli(*arguments, status=2).stderr
    for key, value in {"MIN": 1, "MAX": 4, "COUNT": 4, "STEP": 1}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{key}", str(value))
    for task in (2, 4):
        monkeypatch.setenv("SLURM_ARRAY_TASK_ID", str(task))
        cli(*arguments)
        assert Features.load(tmp_path / "f.h5").details()["shard"] == f"{task - 1}/4"
    monkeypatch.setenv("SLURM_ARRAY_TASK_COUNT", "2")
    assert "without gaps" in cli(*arguments, status=2).stderr


@pytest.mark.parametrize("shard", ["3/3", "0/0", "-1/2", "half"])
def test_a_wrong_shard_is_wrong_usage(cli, command, tmp_path, shard):
    assert "is not I/N" in cli(*command, "--shard", shard, "-o", tmp_path / "f.h5", status=2).stderr


@pytest.mark.parametrize("killed", [False, True], ids=["SIGTERM", "SIGKILL"])
def test_a_stopped_run_resumes_to_the_same_result(cli, command, colours, tmp_path, monkeypatch, killed):
    (colours / "colour 0/01.png").write_bytes(b"")
    cli(*command, "-o", tmp_path / "whole.h5")
    cache.clear()
    if killed:
        run_killed("attrtool.encoders.row_file:RowFile", "write", 3, *command, "-o", tmp_path / "f.h5")
    else:
        monkeypatch.setattr(RowFile, "write", signalling(RowFile.write, 2))
        cli(*command, "-o", tmp_path / "f.h5", status=75)
    assert not (tmp_path / "f.h5").exists()
    assert "2 of 47 images are in the cache" in cli(*command, "-o", tmp_path / "f.h5").stderr
    assert (tmp_path / "f.h5").read_bytes() == (tmp_path / "whole.h5").read_bytes()
    assert not hidden_files(tmp_path)


def test_a_full_disk_is_a_clear_error(colours, tiny, tmp_path):
    backbone, limit = tiny(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limit[1]))
    try:
        with pytest.raises(AttrtoolError, match="could not be written"):
            extract(list_images(colours), [backbone], "cpu", scratch=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limit)


def test_the_output_is_never_held_in_memory(colours, tiny, tmp_path, monkeypatch):
    photo = (colours / "colour 0/00.png").read_bytes()
    for number in range(960):
        (colours / f"colour 0/more {number}.png").write_bytes(photo + bytes(number))
    width, images = 2**15, list_images(colours)
    wide = SimpleNamespace(device="cpu", batch=4, width=width)
    wide.embed_images = lambda squares: np.ones((len(squares), width), np.float32)
    monkeypatch.setattr(extraction, "load", lambda *_, **__: wide)
    backbone = tiny()
    tracemalloc.start()
    extract(images, [backbone], "cpu").save(tmp_path / "f.h5")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "f.h5").stat().st_size / 3


def test_a_missing_device_is_an_error(cli, command, tmp_path):
    assert "cuda:99 is missing" in cli(*command, "--device", "cuda:99", "-o", tmp_path / "f.h5", status=1).stderr
