"""The encoder of the backbones that `transformer` writes out: in ONNX Runtime on a CPU, and in torch on a GPU."""

import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Self

from attrtool.arrays import Array, Indices, Matrix
from attrtool.encoders import inference
from attrtool.encoders.model_files import ModelFiles
from attrtool.encoders.transformer import ClassTokenModel, Siglip
from attrtool.encoders.weights import Weights

_MODELS: dict[str, type[ClassTokenModel | Siglip]] = {
    "dinov2": ClassTokenModel,
    "vit": ClassTokenModel,
    "siglip": Siglip,
}


class DirectEncoder:
    """An `Encoder` that runs a model straight from its weights. Each tower is read when it is first used."""

    def __init__(self, model: ClassTokenModel | Siglip, size: int, device: str, precision: str) -> None:
        self.device, self.width = device, model.blocks.width
        self.batch = 1 if device == "cpu" else inference.batch_size(device, size)
        self._model, self._precision = model, precision
        self._towers: dict[str, Callable[[Array], Array]] = {}
        self._lock = threading.Lock()

    @classmethod
    def of(cls, files: ModelFiles, size: int, plain: bool, device: str, precision: str) -> Self | None:
        """Return the encoder, or None if the architecture or its processor is not one that is written out."""
        if files.config.get("model_type") not in _MODELS or not (plain or _is_simple(files.processor)):
            return None
        try:
            model = _MODELS[files.config["model_type"]](Weights(files), files.config, size, files.normalisation(plain))
        except KeyError:
            return None
        return cls(model, size, device, precision)

    def embed_images(self, squares: Array) -> Matrix:
        return self._run("images", squares, self.batch)[:, 0]

    def embed_patches(self, squares: Array) -> Array:
        return self._run("patches", squares, 1)

    def embed_texts(self, tokens: Indices) -> Matrix:
        assert isinstance(self._model, Siglip)
        return self._run("texts", self._model.words(tokens), self.batch)[:, 0]

    def _run(self, tower: str, inputs: Array, batch: int) -> Array:
        with self._lock:
            if tower not in self._towers:
                self._towers[tower] = self._prepared(getattr(self._model, tower), inputs, batch)
        return self._towers[tower](inputs)

    def _prepared(self, network: Callable[..., object], example: Array, batch: int) -> Callable[[Array], Array]:
        if self.device == "cpu":
            from attrtool.encoders.onnx_operations import OnnxNetwork

            return OnnxNetwork(network, example, in_8_bits=self._precision == "int8")
        from attrtool.encoders.torch_operations import TorchOperations

        operations = TorchOperations(self.device, self._precision)
        return inference.FixedBatches(partial(network, operations), self.device, batch)


def _is_simple(processor: dict[str, float]) -> bool:
    """Return whether a processor, if there is any, states its mean and deviation for levels from 0 to 1."""
    from_0_to_1 = processor.get("do_rescale", True) and math.isclose(processor.get("rescale_factor", 1 / 255), 1 / 255)
    return not processor or bool(from_0_to_1 and {"image_mean", "image_std"} <= processor.keys())
