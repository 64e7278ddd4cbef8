"""Pretrained backbones as transformers builds them: any architecture, and trainable."""

import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from attrtool.artifacts.features import Backbone
from attrtool.encoders import backbones
from attrtool.encoders.model_files import IMAGENET_DEVIATION, IMAGENET_MEAN, ModelFiles
from attrtool.errors import AttrtoolError

_UNTRAINED_POOLERS = ("vit", "deit")  # a layer that their image checkpoints leave random


class Normalise(nn.Module):
    """Turns (images, size, size, 3) bytes into standardised (images, 3, size, size) floats, channels last."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Any = IMAGENET_MEAN, deviation: Any = IMAGENET_DEVIATION) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.ones(3) * torch.tensor(mean))
        self.register_buffer("deviation", 255 * torch.ones(3) * torch.tensor(deviation))

    def forward(self, pixels: Tensor) -> Tensor:
        return pixels.float().sub_(self.mean).div_(self.deviation).permute(0, 3, 1, 2)


class Pretrained(nn.Module):
    """A backbone that gives a row an image: its pooled output, or else its class token, or else its mean token."""

    def __init__(self, model: Any, normalise: Normalise) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model.eval()
        resizes = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if resizes else {}

    @classmethod
    def load(cls, backbone: Backbone) -> Self:
        """Read a backbone's image tower."""
        files = backbones.files_of(backbone)
        return cls.of(read_model(files), files, plain=backbones.is_plain(backbone))

    @classmethod
    def of(cls, model: Any, files: ModelFiles, *, plain: bool = False) -> Self:
        """Take the image tower of what `read_model` gave. If `plain`, it goes by its stated mean and first token."""
        model = getattr(model, "vision_model", model)
        if model.main_input_name != "pixel_values":
            raise AttrtoolError(f"{files.name}: not a model of images; choose a ViT, a ResNet or the like")
        if plain:
            return cls(model, Normalise(*files.normalisation(plain)))
        # These go into the configuration, which is stored with a network that is trained further.
        normalise, model.config.blue_first = _probe_processor(files)
        model.config.mean_token = not hasattr(getattr(model, "embeddings", None), "cls_token")
        if model.config.model_type == "vit_mae":
            model.config.mask_ratio = 0.0
        return cls(model, normalise)

    @classmethod
    def untrained(cls, config: str) -> Self:
        """Build the architecture that `config` describes, ready for stored weights."""
        with loading("the stored network") as transformers:
            described = transformers.AutoConfig.for_model(**json.loads(config))
            return cls(transformers.AutoModel.from_config(described, dtype=torch.float32), Normalise())

    @property
    def config(self) -> str:
        return str(self.model.config.to_json_string(use_diff=False))

    def output(self, pixels: Tensor) -> Any:
        """Return all that the model gives for (images, size, size, 3) bytes."""
        config = self.model.config
        values, order = self.normalise(pixels.flip(3) if getattr(config, "blue_first", False) else pixels), {}
        if config.model_type == "vit_mae":  # it shuffles its patches by this noise
            patches = (pixels.shape[1] // config.patch_size) ** 2
            order = {"noise": torch.arange(patches, device=pixels.device).expand(len(pixels), -1)}
        return self.model(pixel_values=values, **self.options, **order)

    def forward(self, pixels: Tensor) -> Tensor:
        output, config = self.output(pixels), self.model.config
        pooled = None if config.model_type in _UNTRAINED_POOLERS else output.get("pooler_output")
        if pooled is None:
            last = output["last_hidden_state"]
            tokens = last if last.ndim == 3 else last.flatten(2).transpose(1, 2)
            pooled = tokens.mean(1) if last.ndim == 4 or getattr(config, "mean_token", False) else tokens[:, 0]
        rows: Tensor = pooled.flatten(1)
        return rows


@contextmanager
def loading(name: str) -> Iterator[Any]:
    """Yield transformers, silenced, and report its failures as those of the model `name`."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    except AttrtoolError:
        raise
    except Exception as error:  # transformers raises many unrelated types
        cause = " ".join(str(error).strip().partition("\n\n")[0].split())
        raise AttrtoolError(f"{name}: not a model that transformers can load; choose another ({cause})") from error


def read_model(files: ModelFiles) -> Any:
    """Return the whole model in float32. Code and pickles in its folder are never run."""
    with loading(files.name) as transformers:
        safely = {"local_files_only": True, "use_safetensors": True, "trust_remote_code": False}
        model, report = transformers.AutoModel.from_pretrained(
            files.folder, dtype=torch.float32, output_loading_info=True, **safely
        )
    if missing := sorted(key for key in report["missing_keys"] if not key.startswith("pooler.") and "mask" not in key):
        raise AttrtoolError(f"{files.name}: its weights lack {missing[0]}; fetch the model again, or choose another")
    return model.eval()


def _probe_processor(files: ModelFiles) -> tuple[Normalise, bool]:
    """Learn from plain colours how the model's own processor scales pixels, and whether it puts blue first."""
    if not files.processor:
        return Normalise(), False
    with loading(files.name) as transformers:
        processor = transformers.AutoImageProcessor.from_pretrained(files.folder, trust_remote_code=False)
        shown = processor([Image.new("RGB", (64, 64), colour) for colour in ("black", "white", "red")])
        black, white, red = np.median(np.stack(shown["pixel_values"]), axis=(2, 3)).astype(np.float64)
    span = white - black
    mean, deviation = np.round([-black / span, 1 / span], 6).tolist()
    return Normalise(mean, deviation), bool(red[2] != black[2])


@torch.inference_mode()
def width_of(model: Callable[[Tensor], Tensor], backbone: Backbone, device: torch.device) -> int:
    """Return the number of features that a model gives. One that can't take the size is an error."""
    try:
        return model(torch.zeros(1, backbone.size, backbone.size, 3, dtype=torch.uint8, device=device)).shape[1]
    except (ValueError, RuntimeError, TypeError) as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise
        raise AttrtoolError(f"{backbone} does not run; try its own --size, or another backbone ({error})") from error
