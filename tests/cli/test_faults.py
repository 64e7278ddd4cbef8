"""Faults, provoked for real. Those of resuming and of shards are with the tests of networks and of inputs."""

import json
import os
import resource
import signal
import time

import h5py
import numpy as np
import pytest

from attrtool.artifacts.features import Features
from attrtool.pipeline import demo_data

READERS = {
    "articles.json": "tfidf {} --text-encoder=none -o out",
    "tfidf.h5": "topics {} -o out",
    "topics.h5": "select-vocab tfidf.h5 {} -o out",
    "vocab.json": "init-assoc tfidf.h5 {} -o out",
    "assoc.h5": "optimize-assoc {} features.h5 -o out",
    "features.h5": "train-attributes assoc.h5 {} -o out",
    "model.h5": "predict {} features.h5 -o out",
}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Features that take a moment to write."""
    path = tmp_path_factory.mktemp("large") / "large.npz"
    np.savez(path, X=np.ones((50_000, 512), np.float32), y=np.zeros(50_000, int), classes=["zebra"])
    return path


@pytest.fixture
def refusal(cli, work):
    """Run a command that must fail in one line and leave the earlier output, and return that line."""

    def run(line, status=1):
        (work / "out").touch()
        earlier = (work / "out").stat()
        error = cli(*line.split(), status=status).stderr
        assert (work / "out").stat() == earlier
        assert status == 2 or error.count("\n") == 1
        return error

    return run


def capped(size):
    """Return what makes a new process find its disk full once a file has this size."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def partials(folder):
    return list(folder.glob(".*.partial"))


def caught_writing(process, folder):
    """Hold a process still once it has written a part of its output."""
    while not any(path.stat().st_size > 2**20 for path in partials(folder)):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.001)
    process.send_signal(signal.SIGSTOP)
    return process


def test_sigkill_while_writing_leaves_the_earlier_output_and_the_next_call_tidies_up(process, cli, work, large):
    earlier = (work / "features.h5").read_bytes()
    writer = caught_writing(process("import-features", large, "-o", "features.h5"), work)
    (partial,) = partials(work)
    cli("import-features", "features.npz", "-o", "features.h5")
    assert partials(work) == [partial]  # its writer is alive
    writer.kill()
    writer.wait()
    assert (work / "features.h5").read_bytes() == earlier
    cli("inspect", partial, status=1)
    cli("import-features", "features.npz", "-o", "features.h5")
    assert not partials(work)


def test_another_host_s_partial_file_goes_only_when_it_is_old(cli, work):
    fresh, old = (work / f".features.h5.00000000-999999999-0000000{number}.partial" for number in (0, 1))
    for path in (fresh, old):
        path.touch()
    os.utime(old, (0, 0))
    cli("import-features", "features.npz", "-o", "features.h5")
    assert partials(work) == [fresh]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_while_writing_exits_75_and_leaves_nothing(process, work, large, number):
    earlier = (work / "features.h5").read_bytes()
    writer = caught_writing(process("import-features", large, "-o", "features.h5"), work)
    writer.send_signal(number)
    writer.send_signal(signal.SIGCONT)
    assert (writer.wait(), writer.stderr.read()) == (75, "Interrupted. The same command will resume.\n")
    assert (work / "features.h5").read_bytes() == earlier
    assert not partials(work)


def test_sigterm_stops_run_which_goes_on_from_there(process, cli, work):
    arguments = ["run", "features.npz", "--articles=articles", "--unseen=unseen.txt", "--text-encoder=none", "-o", "w"]
    running = process(*arguments)
    next(line for line in running.stderr if line.startswith("w/tfidf.h5"))
    running.terminate()
    assert running.wait() == 75
    assert not (work / "w/model.h5").exists()
    again = cli(*arguments)
    assert "w/tfidf.h5: up to date" in again.stderr
    assert again.stdout == cli(*arguments[:-1], "unbroken").stdout


@pytest.mark.parametrize(
    ("line", "limit"),
    [
        ("import-features features.npz -o features.h5", 500),
        ("import-features features.npz -o features.h5", 100_000),
        ("fetch-articles --source articles -o articles.json", 5000),
        ("predict model.h5 features.h5 -o answers", 5000),
    ],
)
def test_a_full_disk(process, work, line, limit):
    output = work / line.split()[-1]
    (work / "answers").write_text('{"image":0,"error":"earlier"}\n')
    earlier = output.read_bytes()
    writer = process(*line.split(), preexec_fn=capped(limit))
    error = f"Error: {output.name}: could not be written (File too large); any earlier file is unchanged\n"
    assert (writer.stderr.read(), writer.wait()) == (error, 1)
    assert output.read_bytes() == earlier
    assert not partials(work)


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("line", ["predict model.h5 features.h5", "evaluate vocabulary assoc.h5"])
def test_a_full_disk_behind_standard_output(process, work, line, unbuffered):
    shell = ["bash", "-c", 'exec "$@" > out', "bash"]
    writer = process(*line.split(), under=shell, environment={"PYTHONUNBUFFERED": unbuffered}, preexec_fn=capped(50))
    assert (writer.stderr.read(), writer.wait()) == ("Error: could not write (File too large)\n", 1)


@pytest.mark.parametrize("name", READERS)
def test_a_truncated_artifact(refusal, work, name):
    whole = (work / name).read_bytes()
    for size in (20, len(whole) // 2, len(whole) - 3):
        (work / f"cut-{name}").write_bytes(whole[:size])
        assert f"cut-{name}: truncated or damaged" in refusal(READERS[name].format(f"cut-{name}"))
    (work / f"cut-{name}").write_bytes(b"")
    assert f"cut-{name}: expected" in refusal(READERS[name].format(f"cut-{name}"))


@pytest.mark.parametrize("name", READERS)
def test_an_artifact_of_the_wrong_kind(refusal, work, name):
    kinds = dict(zip(READERS, "articles tfidf topics vocabulary associations features model".split(), strict=True))
    for other in READERS.keys() - {name}:
        error = refusal(READERS[name].format(other))
        assert error.startswith(f"Error: {other}: expected {kinds[name]} (from ")
        assert error.endswith(f"got {kinds[other]}\n")


@pytest.mark.parametrize("name", READERS)
def test_an_artifact_of_a_newer_version(refusal, work, name):
    if name.endswith(".json"):
        (work / name).write_text(json.dumps(json.loads((work / name).read_text()) | {"format_version": 4}))
    else:
        with h5py.File(name, "r+") as file:
            file.attrs["format_version"] = 4
    error = refusal(READERS[name].format(name))
    assert f"{name}: format version 4" in error
    assert "upgrade attrtool" in error


def test_topics_from_another_tfidf(refusal, cli):
    cli("tfidf", "articles.json", "--text-encoder=none", "-o", "other.h5")
    assert "topics were made from another tfidf" in refusal("select-vocab other.h5 topics.h5 -o out")


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("out", "also an input"),
        ("articles/../out", "also an input"),
        ("link", "also an input"),
        ("absent/topics.h5", "there is no folder"),
        ("classes.txt/topics.h5", "there is no folder"),
        ("articles", "is a directory"),
        ("pipe", "not a regular file"),
    ],
)
def test_a_bad_output_is_refused_before_the_input_is_read(refusal, work, output, cause):
    (work / "link").symlink_to("out")
    os.mkfifo("pipe")
    assert cause in refusal(f"topics out -o {output}", status=2)


@pytest.mark.parametrize(("locked", "cause"), [("locked", "Permission denied"), ("locked/out", "write-protected")])
def test_an_output_that_may_not_be_written(process, work, locked, cause):
    (work / "locked").mkdir()
    (work / "locked/out").write_text("earlier")
    (work / locked).chmod(0o555)
    unprivileged = [] if os.geteuid() else ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    writer = process("topics", "classes.txt", "-o", "locked/out", under=unprivileged)
    assert cause in writer.stderr.read()
    assert writer.wait() == 2
    assert (work / "locked/out").read_text() == "earlier"


@pytest.mark.parametrize(
    ("line", "way_out"),
    [("tfidf articles.json", "--text-encoder none"), ("extract-features world/images", "hf download google/")],
)
def test_a_model_that_cannot_be_had(process, work, line, way_out):
    demo_data.draw(work / "world", classes=2, pictures=1)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(work / "empty"), "HF_HUB_CACHE": str(work / "empty")}
    stage = process(*line.split(), "-q", "-o", "out", environment=offline)
    (error,) = stage.stderr.readlines()
    assert error.startswith("Error: could not get the model")
    assert way_out in error
    assert stage.wait() == 1
    assert not list(work.glob("*out*"))


def test_predict_into_head(process, work):
    shell = ["bash", "-c", 'set -o pipefail; "$@" | head -1', "bash"]
    assert len(Features.load("features.h5").labels) > 500  # more than a pipe holds
    reader = process("predict", "model.h5", "features.h5", "--explain", under=shell)
    line, error = reader.communicate()
    assert (json.loads(line)["image"], error, reader.returncode) == (0, "", 0)
