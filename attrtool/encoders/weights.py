"""A model's weights, read from its safetensors files one layer at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from attrtool import hub
from attrtool.arrays import Array, Indices, Matrix, Vector
from attrtool.encoders.model_files import ModelFiles
from attrtool.errors import AttrtoolError


@dataclass(frozen=True, eq=False)
class Layer:
    """A linear layer or a norm. `read` returns its weight, of (outputs, inputs) or (width,), and its bias."""

    inputs: int
    read: Callable[[], tuple[Array, Vector]]


class Weights:
    """A model's tensors by name, as float32. An unknown name raises KeyError."""

    def __init__(self, files: ModelFiles) -> None:
        self._places: dict[str, tuple[Any, str]] = {}
        single = files.folder / "model.safetensors"
        for path in [single] if single.is_file() else sorted(files.folder.glob(hub.WEIGHTS)):
            try:
                opened: Any = safe_open(path, "numpy")
            except SafetensorError as error:
                raise AttrtoolError(f"{path}: truncated or damaged; fetch the model again ({error})") from error
            if any(opened.get_slice(name).get_dtype() == "BF16" for name in opened.keys()):  # noqa: SIM118
                import ml_dtypes  # noqa: F401 (it teaches NumPy this type)
            # A checkpoint with a classifier keeps the backbone's tensors under the name of the architecture.
            prefix = f"{files.config.get('model_type')}."
            self._places |= {name.removeprefix(prefix): (opened, name) for name in opened.keys()}  # noqa: SIM118

    def __getitem__(self, name: str) -> Array:
        opened, stored = self._places[name]
        return np.asarray(opened.get_tensor(stored), np.float32)

    def shape(self, name: str) -> list[int]:
        opened, stored = self._places[name]
        return list(opened.get_slice(stored).get_shape())

    def rows(self, name: str, rows: Indices) -> Array:
        """Return a matrix's rows for an array of numbers, without reading the others."""
        opened, stored = self._places[name]
        distinct, places = np.unique(rows, return_inverse=True)
        found: Matrix = np.concatenate([opened.get_slice(stored)[row : row + 1] for row in distinct.tolist()])
        return found.astype(np.float32)[places]

    def layer(self, *names: str, scale: str | None = None) -> Layer:
        """Return layers with one input as a single layer. `scale` names a vector that multiplies its outputs."""
        for name in [f"{name}.{part}" for name in names for part in ("weight", "bias")] + ([scale] if scale else []):
            self.shape(name)

        def read() -> tuple[Array, Vector]:
            weight, bias = (np.concatenate([self[f"{name}.{part}"] for name in names]) for part in ("weight", "bias"))
            return (weight * self[scale][:, None], bias * self[scale]) if scale else (weight, bias)

        return Layer(self.shape(f"{names[0]}.weight")[-1], read)
