"""A pretrained model's files, at the revision that was asked for."""

import hashlib
import json
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from attrtool import hub
from attrtool.encoders.digests import file_digests, file_states
from attrtool.errors import AttrtoolError

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
PROCESSOR = ("*processor_config.json",)
TOKENIZER = ("tokenizer.json", "tokenizer_config.json")


class ModelFiles:
    """The folder of a model, fetched if need be. `needs` and `way_out` are those of `hub.model_folder`."""

    def __init__(self, name: str, revision: str = "", needs: Sequence[str] = (), way_out: str = "") -> None:
        self.name, self.folder = name, hub.model_folder(name, revision, needs, way_out)
        self.revision = revision_of(self.folder) if Path(name).is_dir() else self.folder.name
        if revision not in ("", self.revision):
            raise AttrtoolError(
                f"{name}: its files are no longer those that the model or the features were made with; "
                "put the earlier files back, or extract and train again"
            )
        self.config = self.read("config.json")

    def read(self, file: str) -> Any:
        """Return one of the JSON files. A missing one is empty."""
        path = self.folder / file
        try:
            return json.loads(path.read_bytes()) if path.is_file() else {}
        except ValueError as error:
            raise AttrtoolError(f"{path}: damaged; fetch the model again ({error})") from error

    @property
    def processor(self) -> dict[str, Any]:
        """The settings of the model's image processor, from either file that transformers writes them to."""
        return dict(self.read("processor_config.json").get("image_processor") or self.read("preprocessor_config.json"))

    def normalisation(self, plain: bool) -> tuple[Any, Any]:
        """Return the processor's stated mean and deviation, or ImageNet's. If `plain`, only its older file counts."""
        stated = self.read("preprocessor_config.json") if plain else self.processor
        if not stated.get("do_normalize", True):
            return 0.0, 1.0
        return stated.get("image_mean", IMAGENET_MEAN), stated.get("image_std", IMAGENET_DEVIATION)


def revision_of(folder: Path) -> str:
    """Return a digest of those files in a folder that decide what its model computes."""
    paths = sorted({path for pattern in hub.FILES for path in folder.glob(pattern)})
    return _digest_of_files(tuple(paths), file_states(paths).tobytes())


@lru_cache
def _digest_of_files(paths: tuple[Path, ...], states: bytes) -> str:
    return hashlib.sha256(file_digests(paths).astype("<u8").tobytes()).hexdigest()[:16]
