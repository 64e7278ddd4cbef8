"""Choosing a backbone, asking what it can do, and loading its encoder. Only the last imports a large library."""

import logging
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np

from attrtool import hub
from attrtool.arrays import Array, Indices, Matrix
from attrtool.artifacts.features import Backbone
from attrtool.encoders import devices
from attrtool.encoders.frames import BICUBIC, Frame
from attrtool.encoders.model_files import PROCESSOR, ModelFiles
from attrtool.encoders.weights import Weights
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

_ARITHMETIC = 1  # raised whenever an encoder would give other numbers, so that the cache starts afresh
_USUAL_SIZE = 224
_CAPTIONING = ("siglip", "clip")


class Encoder(Protocol):
    """A frozen model. A row never depends on the others of its call, and several threads may call at once."""

    device: str
    width: int
    batch: int  # how many images or texts a call should be given

    def embed_images(self, squares: Array) -> Matrix:
        """Turn (images, size, size, 3) bytes into (images, width)."""

    def embed_patches(self, squares: Array) -> Array:
        """Turn the same into (images, patches, width), each with its surroundings. Only if it `marks_places`."""

    def embed_texts(self, tokens: Indices) -> Matrix:
        """Turn (texts, positions) padded tokens into (texts, width). Only where it `reads_text`."""


def choose(name: str, size: int | None = None, frame: str = "whole") -> Backbone:
    """Return a backbone at its present revision. The size is by default 224, or a captioning model's own."""
    files = ModelFiles(hub.pinned(name), needs=PROCESSOR)
    if not files.processor:
        if not Path(name).is_dir() or files.config.get("model_type") in _CAPTIONING:
            raise AttrtoolError(
                f"{name}: nothing says how it scales pixels, as it has no preprocessor_config.json; "
                f"fetch or save its image processor too (`hf download {name}`), or choose another backbone"
            )
        log.warning("%s has no preprocessor_config.json, so ImageNet's mean and deviation are used", name)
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
    return float(np.exp(Weights(files_of(backbone))["logit_scale"].item()))


def precision(backbone: Backbone, on_gpu: bool, float32: bool = False) -> str:
    """Return the fewest bits that a backbone's products may be taken in.

    The centre square is the frame of the papers' figures and of the earliest models, so a CPU leaves it unrounded.
    """
    if float32 or (not on_gpu and backbone.frame == "centre"):
        return "float32"
    return "float16" if on_gpu else "int8"


def cache_key(backbone: Backbone, device: str, float32: bool = False) -> tuple[object, ...]:
    """Return all that decides the numbers that a backbone gives."""
    bits = precision(backbone, devices.expects_gpu(device), float32)
    revision = backbone.revision or files_of(backbone).revision
    return _ARITHMETIC, backbone.name, revision, is_plain(backbone), backbone.frame, backbone.size, bits


def load(backbone: Backbone, device: str = "auto", *, float32: bool = False) -> Encoder:
    """Return a backbone's encoder. Unless `float32`, it multiplies in fewer bits where that is faster."""
    where = devices.chosen(device)
    return _load(backbone, files_of(backbone).revision, where, precision(backbone, where != "cpu", float32))


@lru_cache(maxsize=4)  # close-ups go through all of a model's encoders in turn
def _load(backbone: Backbone, present_revision: str, device: str, bits: str) -> Encoder:
    from attrtool.encoders.direct_encoder import DirectEncoder

    if direct := DirectEncoder.of(files_of(backbone), backbone.size, is_plain(backbone), device, bits):
        return direct
    from attrtool.encoders.library_encoder import LibraryEncoder

    return LibraryEncoder(backbone, device, bits)
