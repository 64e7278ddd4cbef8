"""A transformer's operations in torch, for a GPU."""

import torch
from torch import Tensor
from torch.nn import functional

from attrtool.arrays import Array
from attrtool.encoders.weights import Layer


class TorchOperations:
    """`Operations` that are done at once. Products are in `precision`, while sums and norms stay in float32."""

    def __init__(self, device: str, precision: str) -> None:
        self._device, self._dtype = device, getattr(torch, precision)
        self._layers: dict[Layer, list[Tensor]] = {}
        self._constants: dict[int, Tensor] = {}

    def _tensors(self, layer: Layer, dtype: torch.dtype) -> list[Tensor]:
        if layer not in self._layers:
            self._layers[layer] = [torch.from_numpy(array).to(self._device).to(dtype) for array in layer.read()]
        return self._layers[layer]

    def constant(self, array: Array) -> Tensor:
        if id(array) not in self._constants:  # the model keeps its arrays, so their ids stay theirs
            self._constants[id(array)] = torch.from_numpy(array).to(self._device)
        return self._constants[id(array)]

    def patches(self, pixels: Tensor, side: int, patch: int) -> Tensor:
        grid = pixels[:, : side * patch, : side * patch].reshape(-1, side, patch, side, 3 * patch)
        return grid.transpose(2, 3).reshape(len(pixels), side * side, -1).float() - 128

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        return first.float() + second

    def after_zeros(self, tokens: Tensor) -> Tensor:
        return functional.pad(tokens, (0, 0, 1, 0))

    def only(self, tokens: Tensor, place: int) -> Tensor:
        return tokens[:, place, None]

    def mixed(self, tokens: Tensor, shares: Tensor) -> Tensor:
        return shares @ tokens.float()

    def split(self, tokens: Tensor, parts: int) -> list[Tensor]:
        return list(tokens.chunk(parts, 2))

    def linear(self, tokens: Tensor, layer: Layer, *, exact: bool = False) -> Tensor:
        dtype = torch.float32 if exact else self._dtype
        return functional.linear(tokens.to(dtype), *self._tensors(layer, dtype))

    def norm(self, tokens: Tensor, layer: Layer, epsilon: float) -> Tensor:
        weight, bias = self._tensors(layer, torch.float32)
        return functional.layer_norm(tokens.float(), weight.shape, weight, bias, epsilon)

    def gelu(self, tokens: Tensor, approximate: str) -> Tensor:
        return functional.gelu(tokens, approximate=approximate)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, heads: int) -> Tensor:
        if len(query) < len(key) or query.dtype != key.dtype:
            query = query.to(key.dtype).expand(len(key), -1, -1).contiguous()
        query, key, value = (one.unflatten(2, (heads, -1)).transpose(1, 2) for one in (query, key, value))
        return functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
