"""DINOv2 and ViT for inference alone, straight from their weights.

It gives the class token that transformers gives, without that library's seconds of start-up, and with less work: the
projections of attention are one product, layer scales are folded in, and the last block serves only the class token.
"""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from attrtool.encoders.linear import FrozenLinear
from attrtool.encoders.pretrained import Normalise, read_config
from attrtool.errors import AttrtoolError

# What each architecture calls a block's two norms and the two layers of its perceptron.
_NAMES = {
    "dinov2": ("norm1", "norm2", "mlp.fc1", "mlp.fc2"),
    "vit": ("layernorm_before", "layernorm_after", "intermediate.dense", "output.dense"),
}


class _Block:
    def __init__(self, weights: dict[str, Tensor], config: dict[str, Any], dtype: torch.dtype) -> None:
        def layer(name: str, scale: Tensor | float = 1.0) -> tuple[Tensor, Tensor]:
            return (weights[f"{name}.weight"].t() * scale).t(), weights[f"{name}.bias"] * scale

        first, second, expand, contract = _NAMES[config["model_type"]]
        self.heads, self.epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self.norms = layer(first), layer(second)
        scales = {"query": (config["hidden_size"] // self.heads) ** -0.5, "key": 1.0, "value": 1.0}
        matrices, biases = zip(*(layer(f"attention.attention.{name}", s) for name, s in scales.items()), strict=True)
        self.project = FrozenLinear(torch.cat(matrices), torch.cat(biases), dtype)
        self.mix = FrozenLinear(*layer("attention.output.dense", weights.get("layer_scale1.lambda1", 1.0)), dtype)
        self.expand = FrozenLinear(*layer(expand), dtype, gelu=True)
        self.contract = FrozenLinear(*layer(contract, weights.get("layer_scale2.lambda1", 1.0)), dtype)

    def __call__(self, tokens: Tensor, wanted: int | None) -> Tensor:
        """Return the first `wanted` tokens, or all. Sums and norms stay in float32, whatever the products' type."""
        projected = self.project(_norm(tokens, self.norms[0], self.epsilon))
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = _attend(query[:, :, :wanted], key, value).transpose(1, 2).flatten(2)
        tokens = tokens[:, :wanted].add_(self.mix(attended))
        return tokens.add_(self.contract(self.expand(_norm(tokens, self.norms[1], self.epsilon))))


def _norm(tokens: Tensor, affine: tuple[Tensor, Tensor], epsilon: float) -> Tensor:
    return functional.layer_norm(tokens, tokens.shape[-1:], *affine, eps=epsilon)


def _attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    if query.dtype == torch.bfloat16:  # on a CPU without AMX, the fused kernel is half as fast as this
        return (query @ key.transpose(2, 3)).softmax(3) @ value
    return functional.scaled_dot_product_attention(query, key, value, scale=1.0)


class Transformer(nn.Module):
    """Gives the class token of squares of one size, with its products in `dtype`."""

    def __init__(
        self, weights: dict[str, Tensor], config: dict[str, Any], normalise: Normalise, size: int, dtype: torch.dtype
    ) -> None:
        super().__init__()
        self.normalise, self.epsilon = normalise, config["layer_norm_eps"]
        kernel = weights["embeddings.patch_embeddings.projection.weight"]
        self.patch, self.side = kernel.shape[-1], size // kernel.shape[-1]
        bias = weights["embeddings.patch_embeddings.projection.bias"]
        self.embed = FrozenLinear(kernel.permute(0, 2, 3, 1).flatten(1), bias, torch.float32)
        positions = weights["embeddings.position_embeddings"]
        self.class_token = weights["embeddings.cls_token"] + positions[:, :1]
        grid = positions[:, 1:].unflatten(1, (round((positions.shape[1] - 1) ** 0.5), -1)).permute(0, 3, 1, 2)
        self.positions = functional.interpolate(grid, (self.side, self.side), mode="bicubic").flatten(2).transpose(1, 2)
        self.blocks = [
            _Block(_below(weights, f"encoder.layer.{number}."), config, dtype)
            for number in range(config["num_hidden_layers"])
        ]
        self.last_norm = weights["layernorm.weight"].clone(), weights["layernorm.bias"].clone()

    def forward(self, pixels: Tensor) -> Tensor:
        grid, covered = (self.side, self.patch), self.side * self.patch
        image = self.normalise(pixels[:, :covered, :covered]).permute(0, 2, 3, 1)
        patches = image.unflatten(2, grid).unflatten(1, grid).transpose(2, 3).flatten(3).flatten(1, 2)
        tokens = torch.cat([self.class_token.expand(len(pixels), -1, -1), self.embed(patches) + self.positions], 1)
        for block in self.blocks:
            tokens = block(tokens, 1 if block is self.blocks[-1] else None)
        return _norm(tokens[:, 0], self.last_norm, self.epsilon)


def _below(weights: dict[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): weight for name, weight in weights.items() if name.startswith(prefix)}


def load(folder: Path, size: int, device: torch.device, dtype: torch.dtype) -> Transformer | None:
    """Return the model in a folder, or None if it is not one of the plain architectures written out here."""
    config, file = read_config(folder / "config.json"), folder / "model.safetensors"
    plain = config.get("hidden_act") == "gelu" and not config.get("use_swiglu_ffn")
    if config.get("model_type") not in _NAMES or not plain or not file.is_file():
        return None
    try:
        stored = load_file(file)
    except SafetensorError as error:
        raise AttrtoolError(f"{file}: truncated or damaged; fetch the model again ({error})") from error
    prefix = f"{config['model_type']}."
    weights = {name.removeprefix(prefix): weight.to(device, torch.float32) for name, weight in stored.items()}
    try:
        return Transformer(weights, config, Normalise.of_model(folder).to(device), size, dtype)
    except KeyError:
        return None  # a variant whose layers have other names
