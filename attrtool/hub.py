"""Finding a pretrained model: a folder of the user's, the Hugging Face cache, or a download."""

import logging
from collections.abc import Sequence
from pathlib import Path

from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

BACKBONE = "facebook/dinov2-small"
BACKBONES = ("google/siglip2-base-patch16-224", BACKBONE)
TEXT_ENCODER = "sentence-transformers/all-mpnet-base-v2"

WEIGHTS = "model*.safetensors"
# All that decides what a model computes. Neither code nor pickles are among them.
FILES = ["config*.json", "*_config.json", "tokenizer.json", "vocab.*", "merges.txt", "modules.json", WEIGHTS]
FILES += [f"{WEIGHTS}.index.json", "[0-9]_*/config.json", f"[0-9]_*/{WEIGHTS}"]


def pinned(name: str) -> str:
    """Return a folder's absolute path, since a model must find it again from any working directory, or the name."""
    return str(Path(name).absolute()) if name != "none" and Path(name).is_dir() else name


def model_folder(name: str, revision: str = "", needs: Sequence[str] = (), way_out: str = "") -> Path:
    """Return the folder that holds a model: at the hub's commit `revision`, or else as cached, or else the newest.

    It costs no request if the weights are cached, and a file for each pattern of `needs`. Other programs fetch only
    what they use, so the rest may be missing. `way_out` ends the message of a failure.
    """
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, "config.json", revision=revision or None)
        if isinstance(cached, str):
            folder = Path(cached).parent
            if all(any(folder.glob(pattern)) for pattern in ("model.safetensors", *needs)):
                return folder
            revision = folder.name
        else:
            log.info("downloading %s", name)
        from huggingface_hub import snapshot_download  # which takes as long again to import

        folder = Path(snapshot_download(name, revision=revision or None, allow_patterns=FILES))
    except Exception as error:  # the hub's client raises many unrelated types
        command = f"hf download {name}" + (f" --revision {revision}" if revision else "")
        raise AttrtoolError(
            f"could not get the model {name!r} ({type(error).__name__}). Check its name; or, on a machine with a "
            f"network, run `{command}` into the same HF_HOME; or give a folder that holds it{way_out}"
        ) from error
    if not any(folder.glob(WEIGHTS)):
        raise AttrtoolError(f"the model {name!r} has no weights in safetensors format; choose another{way_out}")
    return folder
