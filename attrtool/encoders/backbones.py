"""Choosing a backbone, asking what it can do, and loading its encoder. Only the last imports a large library."""

from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np
from safetensors import safe_open

from attrtool import hub
from attrtool.arrays import Array, Indices, Matrix
from attrtool.artifacts.features import Backbone
from attrtool.encoders.frames import BICUBIC, Frame
from attrtool.encoders.model_files import PROCESSOR, ModelFiles
from attrtool.errors import AttrtoolError

if TYPE_CHECKING:
    import torch

_USUAL_SIZE = 224
_CAPTIONING = ("siglip", "clip")


class Encoder(Protocol):
    """A frozen model. A row never depends on the others of its call, and several threads may call at once."""

    device: "torch.device"
    width: int

    def embed_images(self, squares: Array) -> Matrix:
        """Turn (images, size, size, 3) bytes into (images, width)."""

    def embed_patches(self, squares: Array) -> Array:
        """Turn the same into (images, patches, width), each patch pooled alone. Only where it `marks_places`."""

    def embed_texts(self, tokens: Indices) -> Matrix:
        """Turn (texts, positions) padded tokens into (texts, width). Only where it `reads_text`."""


def choose(name: str, size: int | None = None, frame: str = "whole") -> Backbone:
    """Return a backbone at its present revision. The size is by default 224, or a captioning model's own."""
    files = ModelFiles(hub.pinned(name), needs=PROCESSOR)
    if not files.processor and not Path(name).is_dir():
        raise AttrtoolError(
            f"{name}: nothing says how it scales pixels, as it has no preprocessor_config.json; "
            f"run `hf download {name}` on a machine with a network, or choose another backbone"
        )
    own_size = files.config.get("vision_config", {}).get("image_size", _USUAL_SIZE)
    return Backbone(files.name, size or (own_size if frame == "whole" else _USUAL_SIZE), frame, files.revision)


def files_of(backbone: Backbone) -> ModelFiles:
    """Return a backbone's files, at its revision if it has one."""
    return ModelFiles(backbone.name, backbone.revision, PROCESSOR)


def is_plain(backbone: Backbone) -> bool:
    """Return whether a backbone keeps the plain pooling and normalisation, from before revisions were recorded."""
    return not backbone.revision and backbone.frame == "centre"


def frame_of(backbone: Backbone) -> Frame:
    """Return how a backbone sees photos. A whole photo is resized by the filter of the model's own processor."""
    if backbone.frame == "centre":
        return Frame(backbone.size)
    resample = files_of(backbone).processor.get("resample")
    return Frame(backbone.size, True, resample if isinstance(resample, int) else BICUBIC)


def reads_text(backbone: Backbone) -> bool:
    """Return whether a backbone embeds texts in the space of its images."""
    return not is_plain(backbone) and files_of(backbone).config.get("model_type") in _CAPTIONING


def marks_places(backbone: Backbone) -> bool:
    """Return whether a backbone embeds single patches in that space too."""
    return reads_text(backbone) and files_of(backbone).config["model_type"] == "siglip"


def logit_scale(backbone: Backbone) -> float:
    """Return the factor by which a backbone that reads text turns a cosine into a logit."""
    files = files_of(backbone)
    shard = files.read("model.safetensors.index.json").get("weight_map", {}).get("logit_scale", "model.safetensors")
    with safe_open(files.folder / shard, "numpy") as weights:
        return float(np.exp(weights.get_tensor("logit_scale").item()))


def load(backbone: Backbone, device: str = "auto", *, float32: bool = False) -> Encoder:
    """Return a backbone's encoder. Unless `float32`, it multiplies in fewer bits where that is faster."""
    from attrtool.encoders.library_encoder import LibraryEncoder

    return LibraryEncoder(backbone, device, float32)
