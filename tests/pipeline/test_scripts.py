"""The scripts of `run --script`, with no cluster."""

import json
import os
import shlex
import subprocess
import sys

import numpy as np

from attrtool.model import Model
from tests.pipeline.folders import assert_same_model, stamps, written

NAMES = ["$(touch made)", "`touch made`", "../x", "a'b", 'two "words"', "END", "back\\slash", "$HOME", "*"]
WORK, SOURCE = "-my $(touch made) 'work' 100%j", "a'b $(touch made).json"

SBATCH = f"""#!{sys.executable}
import json, os, sys
assert "SLURM_ARRAY_TASK_ID" not in os.environ, "a job would take this task for its own"
with open("calls", "a+") as calls:
    print(json.dumps(sys.argv[1:]), file=calls)
    calls.seek(0)
    print(f"{{len(calls.readlines())}};cluster")
"""


def test_the_bash_script_makes_the_model_of_run_and_text_stays_text(run, here):
    names = [*NAMES, *(creature.name for creature in here.creatures[len(NAMES) :])]
    with np.load("features.npz") as old:
        np.savez("my features.npz", X=old["X"], y=old["y"], classes=names)
    texts = [(here / f"articles/{creature.name}.txt").read_text() for creature in here.creatures]
    classes = [{"name": name, "articles": [{"text": text}]} for name, text in zip(names, texts, strict=True)]
    (here / SOURCE).write_text(json.dumps({"classes": classes}))
    (here / "unseen.json").write_text(json.dumps(names[:4]))
    (here / "random.py").write_text("raise SystemExit('a module of the user was imported')")
    given = {"articles": [SOURCE], "unseen": "unseen.json"}
    script = run("my features.npz", "--seed=3", "--script=bash", work=WORK, **given).stdout
    assert not (here / WORK).exists()

    before = stamps(here.folder)
    done = subprocess.run(["bash", "-c", script], cwd=here.folder.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert all(name.startswith(f"{WORK}/") for name in written(here.folder, before))
    assert set(Model.load(here / WORK / "model.h5").classes) == set(names)
    run("my features.npz", "--seed=3", **given)
    assert_same_model(here / WORK / "model.h5", "work/model.h5")
    before = stamps(here.folder)
    run("my features.npz", "--seed=3", work=WORK, **given)
    assert written(here.folder, before) == set()


def test_a_script_removes_a_figure_that_no_longer_holds(run, here):
    run("features.npz")
    assert "rm -f -- work/zero-shot.json\n" in run("features.npz", "--script=bash", unseen=None).stdout


def test_what_each_job_asks_of_slurm(run, photos):
    (photos / "sbatch").write_text(SBATCH)
    (photos / "sbatch").chmod(0o755)
    site = ["--partition=p q", "--account=$(touch made)", "--time=1:00:00", "--mem=8G"]
    options = [*site, "--gpus=1", "--sbatch=--qos=it's", "--threads=1", "--device=cuda:7", "--shards=3"]
    script = run("images", "--script=slurm", *options, "--shots=shots", work=WORK).stdout
    subprocess.run(
        ["bash", "-c", script],
        env=os.environ | {"PATH": f"{photos}:{os.defpath}", "SLURM_ARRAY_TASK_ID": "7"},
        check=True,
    )
    calls = [json.loads(line) for line in (photos / "calls").read_text().splitlines()]
    jobs = {call[1].removeprefix("--job-name=attrtool-"): call for call in calls}

    def waits_for(call):
        numbers = [word.split(":")[1:] for word in call if word.startswith("--dependency=afterok:")]
        return [list(jobs)[int(number) - 1] for some in numbers for number in some]

    assert {name: waits_for(call) for name, call in jobs.items()} == {
        "fetch-articles": [],
        "tfidf": ["fetch-articles"],
        "topics": ["tfidf"],
        "select-vocab": ["tfidf", "topics"],
        "init-assoc": ["tfidf", "select-vocab"],
        "extract-features": [],
        "import-features": ["extract-features"],
        "train-attributes": ["init-assoc", "import-features"],
        "evaluate": ["train-attributes", "import-features"],
        "augment": ["train-attributes"],
        "evaluate-shots": ["augment", "import-features"],
    }
    for name, call in jobs.items():
        on_gpu = name in ("extract-features", "train-attributes", "augment")
        assert {*site, "--qos=it's", "--cpus-per-task=1"} <= set(call), shlex.join(call)
        assert ("--gpus=1" in call, "--device=cuda:7" in call, "--device=cpu" in call) == (on_gpu, on_gpu, not on_gpu)
        assert ("--array=0-2" in call) == (name == "extract-features")
        assert call[call.index("-o") + 1].startswith(f"./{WORK}/")
    assert not (photos / "made").exists()
