import json
import re
import shutil

import pytest

from tests import awkward_job


class Page(str):
    """A report's HTML."""

    @property
    def data(self):
        return json.loads(re.search(r'id="data">(.*?)</script>', self, re.DOTALL)[1])

    def section(self, name):
        return re.search(rf'<section id="{name}">(.*?)</section>', self, re.DOTALL)[1]

    def photos(self, *standings):
        return [photo for photo in self.data["photos"] if photo["standing"] in standings]


@pytest.fixture
def report(cli, tmp_path):
    def make(folder, *options):
        cli("report", folder, *options, "-o", tmp_path / "report.html")
        return Page((tmp_path / "report.html").read_text(encoding="utf-8"))

    return make


@pytest.fixture
def work(toy, tmp_path):
    """A copy of the toy folder that a test may change."""
    return shutil.copytree(toy.folder, tmp_path / "my work")


@pytest.fixture(scope="session")
def awkward(cli, tmp_path_factory):
    """The folder that holds an awkward job's work/ and photos/."""
    awkward_job.write(cli, folder := tmp_path_factory.mktemp("awkward"))
    return folder
