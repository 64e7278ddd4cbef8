"""SigLIP, DINOv2 and ViT for inference alone, written once for any `Operations`.

They give what transformers gives, but start seconds sooner, and their products can be taken in 8 bits. Attention's
projections are one product, layer scales are folded in, and a last block serves only the token that is read.
"""

from functools import cache
from typing import Any, Protocol

import numpy as np

from attrtool.arrays import Array, Indices, Matrix, Vector, softmax
from attrtool.encoders.weights import Layer, Weights

Tokens = Any  # (batch, tokens, width), in the form that the operations keep them in

# What each architecture calls its blocks, and in a block: the first norm, the query, key and value, the layer after
# attention, the second norm, and the two layers of the perceptron.
_SIGLIP = "layer_norm1 self_attn.q_proj self_attn.k_proj self_attn.v_proj self_attn.out_proj layer_norm2"
_ATTENTION = "attention.attention.query attention.attention.key attention.attention.value attention.output.dense"
_NAMES = {
    "siglip": ("encoder.layers", f"{_SIGLIP} mlp.fc1 mlp.fc2"),
    "dinov2": ("encoder.layer", f"norm1 {_ATTENTION} norm2 mlp.fc1 mlp.fc2"),
    "vit": ("encoder.layer", f"layernorm_before {_ATTENTION} layernorm_after intermediate.dense output.dense"),
}
_SIGLIP_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
}
_GELUS = {"gelu": "none", "gelu_pytorch_tanh": "tanh"}


class Operations(Protocol):
    """What a library must do to run these transformers."""

    def patches(self, pixels: Any, side: int, patch: int) -> Tokens:
        """Cut (batch, height, width, 3) bytes into side x side patches, each a flat token of floats less 128."""

    def constant(self, array: Array) -> Tokens: ...

    def add(self, first: Tokens, second: Tokens) -> Tokens: ...

    def after_zeros(self, tokens: Tokens) -> Tokens:
        """Put a token of zeros before the others."""

    def only(self, tokens: Tokens, place: int) -> Tokens:
        """Keep one token."""

    def mixed(self, tokens: Tokens, shares: Tokens) -> Tokens:
        """Replace each token by a weighted sum of all. `shares` is a constant of (tokens, tokens)."""

    def split(self, tokens: Tokens, parts: int) -> list[Tokens]:
        """Cut the width into equal parts."""

    def linear(self, tokens: Tokens, layer: Layer, *, exact: bool = False) -> Tokens:
        """Apply a layer, in fewer bits unless `exact`."""

    def norm(self, tokens: Tokens, layer: Layer, epsilon: float) -> Tokens: ...

    def gelu(self, tokens: Tokens, approximate: str) -> Tokens: ...

    def attend(self, query: Tokens, key: Tokens, value: Tokens, heads: int) -> Tokens:
        """Apply scaled dot-product attention. The query may have a batch of one."""


class _Blocks:
    """A stack of blocks, each attention and then a perceptron, and the norm after it."""

    def __init__(self, weights: Weights, kind: str, config: dict[str, Any], prefix: str, last_norm: str) -> None:
        self.heads, self.epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self.approximate, self.last_norm = _GELUS[config["hidden_act"]], weights.layer(prefix + last_norm)
        self.width = weights.shape(f"{prefix}{last_norm}.weight")[0]
        self.blocks = []
        for number in range(config["num_hidden_layers"]):
            block = f"{prefix}{_NAMES[kind][0]}.{number}."
            first, *projections, mix, second, expand, contract = (block + name for name in _NAMES[kind][1].split())
            scales = [f"{block}layer_scale{half}.lambda1" if kind == "dinov2" else None for half in (1, 2)]
            attention = weights.layer(first), weights.layer(*projections), weights.layer(mix, scale=scales[0])
            perceptron = weights.layer(second), weights.layer(expand), weights.layer(contract, scale=scales[1])
            self.blocks.append((attention, perceptron))

    def __call__(self, run: Operations, tokens: Tokens, wanted: int | None = None) -> Tokens:
        """Return the last states of all tokens, or of the one at the place `wanted`."""
        for number, ((norm, project, mix), perceptron) in enumerate(self.blocks, 1):
            query, key, value = run.split(run.linear(run.norm(tokens, norm, self.epsilon), project), 3)
            if wanted is not None and number == len(self.blocks):
                tokens, query = run.only(tokens, wanted), run.only(query, wanted)
            attended = run.attend(query, key, value, self.heads)
            tokens = self.perceptron(run, run.add(tokens, run.linear(attended, mix)), *perceptron)
        return run.norm(tokens, self.last_norm, self.epsilon)

    def perceptron(self, run: Operations, tokens: Tokens, norm: Layer, expand: Layer, contract: Layer) -> Tokens:
        hidden = run.gelu(run.linear(run.norm(tokens, norm, self.epsilon), expand), self.approximate)
        return run.add(tokens, run.linear(hidden, contract))


class _PatchEmbedding:
    """From bytes to tokens with their positions. The pixels' mean and deviation are folded into its layer."""

    def __init__(self, weights: Weights, name: str, positions: Matrix, size: int, normalisation: Any) -> None:
        self.patch = weights.shape(f"{name}.weight")[-1]
        self.side = size // self.patch
        if not self.side:
            raise KeyError(size)
        self.positions = _resized(positions, self.side)
        mean, deviation = (255 * np.float64(numbers) for numbers in normalisation)
        kernel = weights[f"{name}.weight"].transpose(0, 2, 3, 1) / deviation
        bias = weights[f"{name}.bias"] + (kernel * (128 - mean)).sum((1, 2, 3))
        flat = kernel.reshape(len(kernel), -1).astype(np.float32)
        self.layer = Layer(flat.shape[1], lambda: (flat, bias.astype(np.float32)))

    def __call__(self, run: Operations, pixels: Any) -> Tokens:
        tokens = run.linear(run.patches(pixels, self.side, self.patch), self.layer, exact=True)
        return run.add(tokens, run.constant(self.positions))


def _resized(positions: Matrix, side: int) -> Matrix:
    """Resize a flat square grid of vectors as torch's bicubic interpolation does."""
    stored = round(len(positions) ** 0.5)
    centres = (np.arange(side) + 0.5) * stored / side - 0.5
    taps = np.floor(centres).astype(int)[:, None] + np.arange(-1, 3)
    away = np.abs(taps - centres[:, None])
    cubic = np.where(away <= 1, np.polyval([1.25, -2.25, 0, 1], away), np.polyval([-0.75, 3.75, -6, 3], away))
    shares = np.zeros((side, stored), np.float32)
    np.add.at(shares, (np.arange(side)[:, None], taps.clip(0, stored - 1)), cubic)
    across = shares @ positions.reshape(stored, stored, -1)
    resized: Matrix = (shares @ across.reshape(stored, -1)).reshape(side * side, -1)
    return resized


@cache
def surroundings(side: int) -> Matrix:
    """Return the share of each patch in the surroundings of each, of (patches, patches): a bell one patch wide.

    One patch alone is too small to tell a disease by.
    """
    along = softmax(-np.square(np.subtract.outer(np.arange(side), np.arange(side))) / 2)
    return np.kron(along, along).astype(np.float32)


class ClassTokenModel:
    """DINOv2 or ViT, whose feature is the class token. Raises KeyError for a variant with other layers."""

    def __init__(self, weights: Weights, config: dict[str, Any], size: int, normalisation: Any) -> None:
        self.blocks = _Blocks(weights, config["model_type"], config, "", "layernorm")
        positions = weights["embeddings.position_embeddings"][0]
        name = "embeddings.patch_embeddings.projection"
        self.embed = _PatchEmbedding(weights, name, positions[1:], size, normalisation)
        self.class_token = np.zeros_like(positions, shape=(1 + self.embed.side**2, self.blocks.width))
        self.class_token[0] = weights["embeddings.cls_token"].ravel() + positions[0]

    def images(self, run: Operations, pixels: Any) -> Tokens:
        tokens = run.add(run.after_zeros(self.embed(run, pixels)), run.constant(self.class_token))
        return self.blocks(run, tokens, wanted=0)


class Siglip:
    """Both towers of SigLIP or SigLIP 2. Raises KeyError for a variant with other layers."""

    def __init__(self, weights: Weights, config: dict[str, Any], size: int, normalisation: Any) -> None:
        vision, text = (_SIGLIP_DEFAULTS | config[tower] for tower in ("vision_config", "text_config"))
        self.blocks = _Blocks(weights, "siglip", vision, "vision_model.", "post_layernorm")
        positions = weights["vision_model.embeddings.position_embedding.weight"]
        self.embed = _PatchEmbedding(weights, "vision_model.embeddings.patch_embedding", positions, size, normalisation)

        head, width = "vision_model.head.", self.blocks.width
        weight, bias = (weights[f"{head}attention.in_proj_{part}"] for part in ("weight", "bias"))
        self.query: Vector = weights[f"{head}probe"] @ weight[:width].T + bias[:width]
        self.key_and_value = Layer(width, lambda: (weight[width:], bias[width:]))
        self.mix = weights.layer(f"{head}attention.out_proj")
        self.perceptron = [weights.layer(head + name) for name in ("layernorm", "mlp.fc1", "mlp.fc2")]

        self.text_blocks = _Blocks(weights, "siglip", text, "text_model.", "final_layer_norm")
        self.text_head, self._weights = weights.layer("text_model.head"), weights

    def images(self, run: Operations, pixels: Any) -> Tokens:
        key, value = self._keys_and_values(run, pixels)
        return self._head(run, run.attend(run.constant(self.query), key, value, self.blocks.heads))

    def patches(self, run: Operations, pixels: Any) -> Tokens:
        """Pool each patch with those around it. Their shares take the place of the head's attention."""
        values = self._keys_and_values(run, pixels)[1]
        return self._head(run, run.mixed(values, run.constant(surroundings(self.embed.side))))

    def _keys_and_values(self, run: Operations, pixels: Any) -> list[Tokens]:
        return run.split(run.linear(self.blocks(run, self.embed(run, pixels)), self.key_and_value), 2)

    def _head(self, run: Operations, attended: Tokens) -> Tokens:
        return self.blocks.perceptron(run, run.linear(attended, self.mix), *self.perceptron)

    def words(self, tokens: Indices) -> Array:
        """Return the input of `texts` for (texts, positions) tokens. Most of their large table is never read."""
        table, positions = (f"text_model.embeddings.{name}_embedding.weight" for name in ("token", "position"))
        return self._weights.rows(table, tokens) + self._weights[positions]

    def texts(self, run: Operations, words: Tokens) -> Tokens:
        return run.linear(self.text_blocks(run, words, wanted=-1), self.text_head)
