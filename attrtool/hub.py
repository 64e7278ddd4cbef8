"""Finding a pretrained model: a folder of the user's, the Hugging Face cache, or a download."""

import logging
from pathlib import Path

from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

BACKBONE = "facebook/dinov2-small"
TEXT_ENCODER = "sentence-transformers/all-mpnet-base-v2"

_WEIGHTS = "model*.safetensors"
_FILES = ["config.json", "*_config.json", "tokenizer.json", "1_Pooling/config.json", _WEIGHTS, f"{_WEIGHTS}.index.json"]


def pinned(name: str) -> str:
    """Return a folder's absolute path, since a model must find it again from any working directory, or the name."""
    return str(Path(name).absolute()) if name != "none" and Path(name).is_dir() else name


def model_folder(name: str, way_out: str = "") -> Path:
    """Return the folder that holds a model. A cached one costs no request. `way_out` ends the message of a failure."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        # A download puts the weights in place last, so with them the snapshot is whole.
        cached = try_to_load_from_cache(name, "model.safetensors")
        if isinstance(cached, str):
            return Path(cached).parent
        log.info("downloading %s", name)
        snapshot_download(name, allow_patterns=[pattern for pattern in _FILES if pattern != _WEIGHTS])
        folder = Path(snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # the hub's client raises many unrelated types
        raise AttrtoolError(
            f"could not get the model {name!r} ({type(error).__name__}). Check its name; or, on a machine with a "
            f"network, run `hf download {name}` into the same HF_HOME; or give a folder that holds it{way_out}"
        ) from error
    if not any(folder.glob(_WEIGHTS)):
        raise AttrtoolError(f"the model {name!r} has no weights in safetensors format; choose another{way_out}")
    return folder
