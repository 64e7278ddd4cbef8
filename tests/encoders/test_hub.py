from pathlib import Path

import huggingface_hub
import pytest

from attrtool import hub
from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones
from attrtool.errors import AttrtoolError

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """A cache of the hub with two commits of `some/model`, whose processor only the older one has."""
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    folder = tmp_path / "models--some--model"
    for commit in (OLD, NEW):
        (folder / "snapshots" / commit).mkdir(parents=True)
        for file in ("config.json", "model.safetensors"):
            (folder / "snapshots" / commit / file).write_text("{}")
    (folder / "snapshots" / OLD / "preprocessor_config.json").write_text("{}")
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text(NEW)
    return folder


def test_a_backbone_gets_the_commit_that_it_was_made_with(repository):
    assert backbones.files_of(Backbone("some/model", 224, "whole", OLD)).folder.name == OLD
    with pytest.raises(AttrtoolError, match="hf download some/model --revision ccc"):
        backbones.files_of(Backbone("some/model", 224, "whole", "c" * 40))


def test_files_that_another_program_left_out_are_fetched(repository, monkeypatch):
    def download(name, revision, allow_patterns):
        assert any(Path("preprocessor_config.json").match(pattern) for pattern in allow_patterns)
        (repository / "snapshots" / revision / "preprocessor_config.json").write_text('{"resample": 2}')
        return repository / "snapshots" / revision

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    chosen = backbones.choose("some/model")
    assert (chosen.revision, backbones.frame_of(chosen).resample) == (NEW, 2)


def test_a_processor_that_cannot_be_fetched_is_never_guessed(repository):
    assert hub.model_folder("some/model").name == NEW
    with pytest.raises(AttrtoolError, match="hf download some/model"):
        backbones.choose("some/model")
