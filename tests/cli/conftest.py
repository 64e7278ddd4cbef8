import os
import shutil
import subprocess
import sys

import pytest


@pytest.fixture
def work(toy, tmp_path, monkeypatch):
    """A copy of the toy data set and its artifacts, as the working directory."""
    shutil.copytree(toy.folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def process():
    """Start attrtool as a process of its own, which is killed if it outlives the test."""
    started = []

    def start(*arguments, under=(), environment=None, **options):
        command = [*under, sys.executable, "-m", "attrtool", *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, env=os.environ | (environment or {}), **pipes, **options))
        return started[-1]

    yield start
    for one in started:
        with one:
            one.kill()
