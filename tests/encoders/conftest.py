import pytest


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ATTRTOOL_CACHE", str(tmp_path_factory.mktemp("cache")))
