"""A frozen backbone, in the fastest form that keeps its answers."""

from contextlib import nullcontext

import torch
from torch import Tensor

from attrtool import hub
from attrtool.artifacts.features import Backbone
from attrtool.encoders import transformer
from attrtool.encoders.inference import Model
from attrtool.encoders.pretrained import Pretrained
from attrtool.errors import AttrtoolError


def frozen(backbone: Backbone, device: torch.device, *, float32: bool = False) -> Model:
    """Return the function from squares to features. Unless `float32`, it multiplies in 16 bits where that is faster."""
    folder = hub.model_folder(backbone.name)
    dtype = torch.float32 if float32 else _fast_type(device)
    if written_out := transformer.load(folder, backbone.size, device, dtype):
        return written_out
    model = Pretrained.load(folder, backbone.name).to(device)
    width_of(model, backbone, device)
    # bfloat16 keeps 8 bits, which is known to be enough only for some architectures. float16 keeps 11.
    reduced = dtype == torch.float16 or (dtype == torch.bfloat16 and model.architecture == "resnet")

    def run(pixels: Tensor) -> Tensor:
        with torch.autocast(device.type, dtype) if reduced else nullcontext():
            features: Tensor = model(pixels)
        return features

    return run


@torch.inference_mode()
def width_of(model: Model, backbone: Backbone, device: torch.device) -> int:
    """Return the number of features that a model gives. One that can't take the size is an error."""
    try:
        return model(torch.zeros(1, backbone.size, backbone.size, 3, dtype=torch.uint8, device=device)).shape[1]
    except (ValueError, RuntimeError) as error:
        if isinstance(error, torch.OutOfMemoryError):
            raise
        raise AttrtoolError(f"{backbone} does not run; try its own --size, or another backbone ({error})") from error


def _fast_type(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        return torch.float16
    # Without these instructions bfloat16 is emulated, and several times slower than float32.
    native = torch.backends.cpu.get_cpu_capability() == "AVX512" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
