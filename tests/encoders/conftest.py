from functools import cache

import pytest

from attrtool.artifacts.features import Backbone
from tests.encoders import builders


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ATTRTOOL_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Return a tiny backbone of an architecture."""
    return cache(
        lambda kind="dinov2": Backbone(str(builders.save_backbone(tmp_path_factory.mktemp(kind), kind)), builders.SIZE)
    )


@pytest.fixture
def colours(tmp_path):
    """A folder of 48 pictures, with their associations in assoc.h5 beside it."""
    builders.draw_colours(tmp_path / "images").save(tmp_path / "assoc.h5")
    return tmp_path / "images"
