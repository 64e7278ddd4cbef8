"""What all commands have in common."""

import json
import os
import subprocess
import sys

import pytest

from attrtool import __version__
from attrtool.errors import AttrtoolError
from attrtool.storage.headers import read_provenance
from tests.pipeline.folders import assert_same_model, stamps, written

# Runs commands in one process with no network, and prints what that process has loaded and how many threads it uses.
PROBE = """
import json, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"the network was used: {arguments}")
sys.addaudithook(refuse)
from attrtool.cli import main
for line in sys.argv[1:]:
    assert not main(line.split(), standalone_mode=False)
modules = sorted({name.partition(".")[0] for name in sys.modules})
from threadpoolctl import threadpool_info
print(json.dumps({"modules": modules, "threads": sorted({pool["num_threads"] for pool in threadpool_info()})}))
"""


def probe(*lines, environment=None, **options):
    plain = {key: value for key, value in os.environ.items() if not key.endswith("_THREADS")} | (environment or {})
    done = subprocess.run([sys.executable, "-c", PROBE, *lines], env=plain, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_help_loads_no_library_but_click():
    loaded = set(probe("--help", "run --help", "evaluate few-shot --help")["modules"])
    assert not loaded & {"numpy", "torch", "scipy", "h5py", "msgspec", "requests", "PIL", "huggingface_hub", "jinja2"}


def test_no_stage_loads_torch_unless_it_runs_a_network_nor_uses_the_network(work):
    found = probe(
        "run features.npz --articles articles --unseen unseen.txt --text-encoder none -o w",
        "topics tfidf.h5 --engine gensim --topics 5 --passes 1 -o gensim.h5",
        "split-features features.h5 --holdout 0.9 -o shots.h5 --rest test.h5",
        "train-attributes assoc.h5 shots.h5 --predictor logistic --strength 1 -o logistic.h5",
        "augment model.h5 shots.h5 -o hybrid.h5",
        "predict hybrid.h5 shots.h5 --explain -o out",
        "encode hybrid.h5 shots.h5 -o encoded.h5",
        "evaluate attributes model.h5 test.h5",
        "evaluate vocabulary assoc.h5",
        "inspect hybrid.h5",
        "export model.h5 -o out.csv",
        "init-assoc --table out.csv -o out.h5",
        "report w -o report.html",
        environment={"ATTRTOOL_THREADS": "1"},
    )
    assert {"numpy", "gensim", "tomotopy"} <= set(found["modules"])
    assert not {"torch", "transformers"} & set(found["modules"])
    assert found["threads"] == [1]


def test_threads_default_to_the_cpus_that_the_process_may_use(work):
    cpus = sorted(os.sched_getaffinity(0))
    assert probe("inspect topics.h5", preexec_fn=lambda: os.sched_setaffinity(0, cpus[:1]))["threads"] == [1]
    assert probe("inspect topics.h5", preexec_fn=lambda: os.sched_setaffinity(0, cpus[:2]))["threads"] == [
        len(cpus[:2])
    ]
    assert probe("inspect topics.h5 --threads 1", environment={"OPENBLAS_NUM_THREADS": "2"})["threads"] == [1]


def test_version(process):
    assert process("--version").communicate() == (f"attrtool, version {__version__}\n", "")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("nonsense", 2, "No such command"),
        ("topics tfidf.h5", 2, "--output"),
        ("topics absent.h5 -o out", 2, "absent.h5"),
        ("topics tfidf.h5 --device gpu -o out", 2, "auto, cpu, cuda"),
        ("topics tfidf.h5 --threads 0 -o out", 2, "--threads"),
        ("topics tfidf.h5 --device cuda:99 -o out", 1, "cuda:99"),
        ("topics classes.txt -o out", 1, "classes.txt: expected tfidf"),
    ],
)
def test_exit_statuses(cli, work, line, status, cause):
    result = cli(*line.split(), status=status)
    assert (cause in result.stderr, result.stdout) == (True, "")
    assert not (work / "out").exists()


def test_only_verbose_shows_a_traceback(cli, work):
    with pytest.raises(AttrtoolError):
        cli("topics", "classes.txt", "-o", "out", "-v")


def test_the_environment_sets_options_and_an_option_beats_it(cli, work, monkeypatch):
    def options(*given):
        assert cli("topics", "tfidf.h5", "--topics=3", *given, "-o", "out").stderr == ""
        made = read_provenance(work / "out").options
        return made["seed"], made["min_articles"]

    for name, value in {"RECIPE": "paper", "SEED": "7", "QUIET": "1"}.items():
        monkeypatch.setenv(f"ATTRTOOL_{name}", value)
    assert options() == (7, 1)
    assert options("--seed=2", "--recipe=default") == (2, 2)
    assert options("--min-articles=3") == (7, 3)
    monkeypatch.setenv("ATTRTOOL_SKIP_CURRENT", "1")
    before = stamps(work)
    options("--min-articles=3")
    assert not written(work, before)
    monkeypatch.setenv("ATTRTOOL_DEVICE", "gpu")
    assert "ATTRTOOL_DEVICE" in cli("inspect", "out", status=2).stderr


def test_json_goes_through_pipes(cli, work):
    articles = cli("fetch-articles", "-", "--source=articles", stdin=(work / "classes.txt").read_text()).stdout
    cli("tfidf", "-", "--unseen=unseen.txt", "--text-encoder=none", "-o", "piped.h5", stdin=articles)
    assert_same_model("piped.h5", "tfidf.h5")
    vocabulary = cli("select-vocab", "tfidf.h5", "topics.h5").stdout
    cli("init-assoc", "tfidf.h5", "-", "-o", "piped-assoc.h5", stdin=vocabulary)
    assert_same_model("piped-assoc.h5", "assoc.h5")
    assert cli("inspect", "-", stdin=vocabulary).stdout.startswith("vocabulary: ")


def test_skip_current_follows_contents_and_options(cli, work):
    def skips(*options):
        line = "split-features features.h5 --skip-current -o train.h5 --rest test.h5"
        return "up to date" in cli(*line.split(), *options).stderr

    assert [skips(), skips(), skips("--device=cpu", "--threads=1")] == [False, True, True]
    (work / "features.h5").touch()
    assert skips()
    assert [skips("--seed=1"), skips("--seed=1"), skips()] == [False, True, False]
    cli("import-features", "features.npz", "--backbone=other", "-o", "features.h5")
    assert not skips()
    for damage in (lambda path: path.unlink(), lambda path: path.write_bytes(path.read_bytes()[:3000])):
        damage(work / "test.h5")
        assert [skips(), skips()] == [False, True]
