"""Pretrained backbones as transformers builds them: any architecture, and trainable."""

import inspect
import json
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn

from attrtool.errors import AttrtoolError

IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_CLASS_TOKEN_TYPES = ("vit", "deit")  # their pooler is a layer that image checkpoints leave untrained


class Normalise(nn.Module):
    """Turns (images, size, size, 3) bytes into standardised (images, 3, size, size) floats, channels last."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, mean: Any = IMAGENET_MEAN, deviation: Any = IMAGENET_DEVIATION) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.ones(3) * torch.tensor(mean))
        self.register_buffer("deviation", 255 * torch.ones(3) * torch.tensor(deviation))

    @classmethod
    def of_model(cls, folder: Path) -> Self:
        """Return the normalisation that a model's folder asks for, or ImageNet's."""
        wanted = read_config(folder / "preprocessor_config.json")
        if not wanted.get("do_normalize", True):
            return cls(0.0, 1.0)
        return cls(wanted.get("image_mean", IMAGENET_MEAN), wanted.get("image_std", IMAGENET_DEVIATION))

    def forward(self, pixels: Tensor) -> Tensor:
        return pixels.float().sub_(self.mean).div_(self.deviation).permute(0, 3, 1, 2)


def read_config(path: Path) -> dict[str, Any]:
    """Return one of a model's JSON files. A missing one is empty."""
    try:
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}
    except (ValueError, TypeError) as error:
        raise AttrtoolError(f"{path}: damaged; fetch the model again ({error})") from error


class Pretrained(nn.Module):
    """A backbone that gives a row an image: a transformer's class token, or the pooled last layer."""

    def __init__(self, model: Any, normalise: Normalise) -> None:
        super().__init__()
        self.normalise, self.model = normalise, model.eval()
        self.architecture: str = model.config.model_type
        resizes = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if resizes else {}

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        """Read a model's folder. Code and pickles in it are never run."""
        transformers = _quiet_transformers()
        try:
            model, report = transformers.AutoModel.from_pretrained(
                folder,
                dtype=torch.float32,
                local_files_only=True,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        except Exception as error:  # transformers raises many unrelated types
            cause = str(error).strip().partition("\n")[0]
            raise AttrtoolError(f"{name}: not a model that transformers can load; choose another ({cause})") from error
        missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler.") and "mask" not in key)
        if missing:
            raise AttrtoolError(f"{name}: its weights lack {missing[0]}; fetch the model again, or choose another")
        model = getattr(model, "vision_model", model)
        if model.main_input_name != "pixel_values":
            raise AttrtoolError(f"{name}: not a model of images; choose a ViT, a ResNet or the like as --backbone")
        return cls(model, Normalise.of_model(folder))

    @classmethod
    def untrained(cls, config: str) -> Self:
        """Build the architecture that `config` describes, ready for stored weights."""
        transformers = _quiet_transformers()
        described = transformers.AutoConfig.for_model(**json.loads(config))
        return cls(transformers.AutoModel.from_config(described, dtype=torch.float32), Normalise())

    @property
    def config(self) -> str:
        return str(self.model.config.to_json_string(use_diff=False))

    def forward(self, pixels: Tensor) -> Tensor:
        output = self.model(pixel_values=self.normalise(pixels), **self.options)
        pooled = None if self.architecture in _CLASS_TOKEN_TYPES else output.get("pooler_output")
        if pooled is None:
            last = output["last_hidden_state"]
            pooled = last[:, 0] if last.ndim == 3 else last.mean((2, 3))
        rows: Tensor = pooled.flatten(1)
        return rows


def _quiet_transformers() -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
