"""The script of `run --script slurm`, on a real Slurm."""

import os

import pytest

from attrtool.stages import ownership
from tests.pipeline import slurm
from tests.pipeline.folders import assert_same_model, stamps, written

WORK = "my $(work) a'b 100%j"
TEXT = ["fetch-articles", "tfidf", "topics", "select-vocab", "init-assoc"]
AFTER_FEATURES = ["import-features", "train-attributes", "evaluate"]


@pytest.fixture
def cluster():
    if not slurm.IS_INSTALLED or os.geteuid():
        pytest.skip("needs root, and Slurm (on Debian: slurmctld, slurmd, slurm-client and munge)")
    with slurm.cluster() as client:
        yield client


def test_the_jobs_survive_a_failure_and_the_time_limit_and_make_the_model_of_run(cluster, run, photos, backbone):
    site = ["--partition=other", "--account=birds", "--time=30", "--mem=500M", "--sbatch=--comment=mine"]
    script = run("images", *backbone, "--script=slurm", "--shards=2", *site, work=WORK).stdout
    shards = [photos / WORK / f".attrtool/shard-{task}-of-2.h5" for task in range(2)]

    shards[1].mkdir(parents=True)  # so that its task can't write
    jobs = cluster.finished(cluster.submit(script))
    assert {name: job["JobState"] for name, job in jobs.items()} == {
        **dict.fromkeys([*TEXT, "extract-features_0"], "COMPLETED"),
        "extract-features_1": "FAILED",
        **dict.fromkeys(AFTER_FEATURES, "CANCELLED"),
    }
    asked = {"Partition": "other", "Account": "birds", "TimeLimit": "00:30:00", "MinMemoryNode": "500M"}
    assert all(job.items() >= (asked | {"Comment": "mine"}).items() for job in jobs.values())

    shards[1].rmdir()
    before, first_shard = stamps(photos), shards[0].stat().st_mtime_ns

    def is_logged(words):
        return any(words in log.read_text().lower() for log in (photos / WORK).glob("logs/*extract-features*"))

    with ownership.locked(ownership.lock_of(shards[1])):  # keeps its task at work until the time limit comes
        submitted = cluster.submit(script)
        slurm.wait_for(lambda: is_logged("waiting"))
        cluster.call("scancel", "--batch", "--signal=USR1", f"{submitted['extract-features']}_1")
        slurm.wait_for(lambda: is_logged("requeueing"))
    jobs = cluster.finished(submitted)
    assert {job["JobState"] for job in jobs.values()} == {"COMPLETED"}
    assert {name for name, job in jobs.items() if job["Restarts"] != "0"} == {"extract-features_1"}
    log = photos / WORK / f"logs/attrtool-extract-features-{jobs['extract-features_1']['JobId']}.log"
    assert "The same command will resume" in log.read_text()
    assert shards[0].stat().st_mtime_ns == first_shard
    assert {name for name in written(photos, before) if "/logs/" not in name} == {
        f"{WORK}/{name}" for name in ("features.h5", "model.h5", "zero-shot.json")
    }

    run("images", *backbone)
    assert_same_model(photos / WORK / "model.h5", "work/model.h5")


def test_notes_and_an_unlabelled_folder_are_sorted_with_the_photos_over_an_array(cluster, cli, photos, reading):
    job = ["run", "--articles=articles", "--unlabelled=images", *reading]
    script = cli(*job, "--script=slurm", "--shards=2", "-o", "cluster").stdout
    # As if it were submitted from a task of an array, whose number the jobs must not take for their own.
    jobs = cluster.finished(cluster.submit("export SLURM_ARRAY_TASK_ID=7 SLURM_ARRAY_JOB_ID=999\n" + script))
    assert {"extract-features-unlabelled_0", "extract-features-unlabelled_1", "predict"} <= jobs.keys()
    assert {job["JobState"] for job in jobs.values()} == {"COMPLETED"}
    cli(*job, "-o", "work")
    assert (photos / "cluster/predictions.csv").read_text() == (photos / "work/predictions.csv").read_text()
