import pytest

from attrtool.pipeline import demo_data
from tests import builders
from tests.encoders.builders import SIZE, save_backbone


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A small data set of features, in the working directory."""
    monkeypatch.chdir(tmp_path)
    return builders.write_toy(tmp_path, classes=16, images=8)


@pytest.fixture
def photos(tmp_path, monkeypatch):
    """A small world of the demo's, in the working directory."""
    monkeypatch.chdir(tmp_path)
    demo_data.draw(tmp_path, classes=12, pictures=4)
    return tmp_path


@pytest.fixture(scope="session")
def backbone(tmp_path_factory):
    """The options that choose a tiny backbone."""
    return ["--backbone", save_backbone(tmp_path_factory.mktemp("backbone"), "dinov2"), "--size", SIZE]


@pytest.fixture
def run(cli):
    """Run `run` with no text encoder. Articles are required, so that no test can reach Wikipedia."""

    def call(*arguments, articles=("articles",), unseen="unseen.txt", work="work", **expected):
        split = ["--unseen", unseen] if unseen else []
        return cli("run", *arguments, "--articles", *articles, *split, "--text-encoder=none", "-o", work, **expected)

    return call


@pytest.fixture(scope="session")
def reading(tmp_path_factory, backbone):
    """The options that choose a tiny captioning model, and that backbone beside it."""
    return ["--backbone", save_backbone(tmp_path_factory.mktemp("siglip"), "siglip"), *backbone[:2], "--size", 48]
