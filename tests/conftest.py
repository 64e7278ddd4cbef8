import os
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from click.testing import CliRunner
from hypothesis import settings

from attrtool import files
from attrtool.artifacts.features import Backbone
from attrtool.cli import main
from tests import builders
from tests.encoders import builders as networks

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Keep the user's settings and article cache out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("RECIPE", "SEED", "DEVICE", "QUIET", "VERBOSE", "SKIP_CURRENT", "CONTACT"):
            patch.delenv(f"ATTRTOOL_{name}", raising=False)
        patch.setenv("ATTRTOOL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    if not os.environ.get("ATTRTOOL_DATA"):
        pytest.skip("ATTRTOOL_DATA does not name the folder of real data sets")
    return Path(os.environ["ATTRTOOL_DATA"]).resolve()


@pytest.fixture(scope="session")
def cli():
    """Run attrtool in this process, check its exit status, and return click's Result."""

    def run(*arguments, status=0, stdin=None):
        files._standard_input.cache_clear()
        with mock.patch.dict(os.environ):  # --threads sets variables, which later subprocesses would inherit
            result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "Error: unexpected" not in result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def toy(cli, tmp_path_factory):
    """A small data set with every artifact of the default recipe, words only. Tests must not change it."""
    return builders.stages(cli, builders.write_toy(tmp_path_factory.mktemp("toy")))


@pytest.fixture(scope="session")
def paper_toy(cli, tmp_path_factory):
    """The same under the paper's recipe."""
    made = builders.write_toy(tmp_path_factory.mktemp("paper"))
    return builders.stages(cli, made, "--recipe", "paper", training=builders.PAPER_TRAINING)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Return a tiny backbone of an architecture."""
    return cache(
        lambda kind="dinov2": Backbone(str(networks.save_backbone(tmp_path_factory.mktemp(kind), kind)), networks.SIZE)
    )


@pytest.fixture
def colours(tmp_path):
    """A folder of 48 pictures, with their associations in assoc.h5 beside it."""
    networks.draw_colours(tmp_path / "images").save(tmp_path / "assoc.h5")
    return tmp_path / "images"
