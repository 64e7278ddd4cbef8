"""The first paper's networks (figure 3): a trunk, fully connected layers, and a score an attribute."""

import itertools
import math
from dataclasses import replace
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from attrtool import hub
from attrtool.arrays import Indices, Vector, spans
from attrtool.artifacts.features import Backbone, Features
from attrtool.artifacts.network import Network
from attrtool.encoders import backbones
from attrtool.encoders.pretrained import Normalise, Pretrained, width_of
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.settings.training import NetworkSettings

_BLOCK_ROWS = 4096
_UNDAMPED_WIDTH = 128


class Standardise(nn.Module):
    """The trunk for stored features: it gives each column mean 0 and deviation 1 over the training images."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))

    def fit(self, features: Features, rows: Indices) -> Self:
        origin = features.read(rows[:1])[0].astype(np.float64)  # so that a large mean can't swamp the variance
        sums = np.zeros((2, features.width))
        for span in spans(len(rows), _BLOCK_ROWS):
            block = features.read(rows[span]) - origin
            sums += block.sum(0), np.einsum("ij,ij->j", block, block)
        mean, square = sums / len(rows)
        deviation = np.sqrt((square - mean**2).clip(0))
        self.mean.copy_(torch.from_numpy(origin + mean))
        self.deviation.copy_(torch.from_numpy(np.where(deviation > 0, deviation, 1)))
        return self

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.deviation


class _Convolution(nn.Conv2d):
    """A convolution that keeps learning under Adam at 0.001, with no batch statistics to lean on.

    Adam moves every weight by about the same step. With small weights, and filters that respond to the mean of their
    inputs, a few such steps make all images look alike, and the network stays at the base rates for good.
    """

    def reset_parameters(self) -> None:
        nn.init.normal_(self.weight, std=0.1)  # the norm that follows makes up for the scale

    def forward(self, input: Tensor) -> Tensor:
        reads_colours = self.in_channels == 3
        weight = self.weight if reads_colours else self.weight - self.weight.mean((1, 2, 3), keepdim=True)
        return nn.functional.conv2d(input, weight, None, self.stride, self.padding)


def alexnet(size: int) -> nn.Sequential:
    """Return AlexNet's five convolutions, for squares of any size, ending in a grid of at most 7 by 7.

    Group normalisation stands in for its local response normalisation. It too treats each image alone.
    """

    def convolution(inputs: int, outputs: int, kernel: int, stride: int = 1) -> list[nn.Module]:
        filters = _Convolution(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        return [filters, nn.GroupNorm(8, outputs), nn.ReLU()]

    return nn.Sequential(
        Normalise(),
        *convolution(3, 64, 11, stride=4),
        nn.MaxPool2d(3, 2, 1),
        *convolution(64, 192, 5),
        nn.MaxPool2d(3, 2, 1),
        *convolution(192, 384, 3),
        *convolution(384, 256, 3),
        *convolution(256, 256, 3),
        nn.MaxPool2d(max(2, math.ceil(size / 16 / 7)), ceil_mode=True),
        nn.Flatten(),
    )


class AttributeNet(nn.Module):
    """Gives a logit an attribute. With one hidden layer it is the joint model less its class layer."""

    def __init__(self, kind: Network, trunk: nn.Module, widths: list[int]) -> None:
        """`kind` says what the trunk is. `widths` are those of its output, of the hidden layers and of the result."""
        super().__init__()
        self.kind, self.trunk = kind, trunk
        *hidden, self.attributes = (nn.Linear(inputs, outputs) for inputs, outputs in itertools.pairwise(widths))
        self.hidden = nn.ModuleList(hidden)
        # The mode never changes. Pretrained layers keep their batch statistics, and dropout comes in as `keep`.
        self.eval()

    def forward(self, inputs: Tensor, keep: Tensor | None = None) -> Tensor:
        """`keep` is (rows, hidden layers, width): the factor by which dropout scales each unit."""
        rows = self.trunk(inputs)
        if self.kind.reads_pixels:
            rows = nn.functional.layer_norm(rows, rows.shape[1:])
        for number, layer in enumerate(self.hidden):
            rows = layer(rows / self.damping(layer)).relu()
            rows = rows if keep is None else rows * keep[:, number]
        logits: Tensor = self.attributes(rows)
        return logits

    def damping(self, layer: nn.Module) -> float:
        """Return the divisor of a hidden layer's input, which keeps a step's effect from growing with its width."""
        assert isinstance(layer, nn.Linear)
        return max(1, layer.in_features / _UNDAMPED_WIDTH) if self.kind.reads_pixels else 1

    def stored(self, skipped: list[str]) -> Network:
        """Return the network as plain arrays, which load on any device."""
        weights = {name: weight.cpu().contiguous().numpy() for name, weight in self.state_dict().items()}
        return replace(self.kind, weights=weights, skipped=skipped)

    @classmethod
    def restored(cls, network: Network) -> Self:
        weights = {name: torch.tensor(weight) for name, weight in network.weights.items()}
        layers = [weights[f"hidden.{number}.weight"] for number in range(_hidden_layers(network))]
        layers.append(weights["attributes.weight"])
        widths = [layers[0].shape[1], *(len(layer) for layer in layers)]
        trunk: nn.Module = Standardise(widths[0])
        if network.reads_pixels:
            trunk = alexnet(network.size) if network.trunk == "alexnet" else Pretrained.untrained(network.config)
        net = cls(replace(network, weights={}), trunk, widths)
        net.load_state_dict(weights)
        return net


def _hidden_layers(network: Network) -> int:
    return sum(name.startswith("hidden.") and name.endswith(".weight") for name in network.weights)


def build(
    data: Features | Images, rows: Indices, base_rates: Vector, depth: int, settings: NetworkSettings
) -> AttributeNet:
    """Return an untrained network with `depth` hidden layers, which predicts each attribute's base rate."""
    if isinstance(data, Images) != settings.on_pixels:
        raise AttrtoolError("a network trains on images with --network or --fine-tune, and on features without them")
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        torch.default_generator.manual_seed(settings.seed)
        kind = Network(trunk=settings.trunk, weights={})
        trunk: nn.Module
        if isinstance(data, Features):
            trunk, width = Standardise(data.width).fit(data, rows), data.width
        else:
            kind.size = settings.side
            if settings.fine_tune:
                trunk = Pretrained.load(
                    backbones.choose(name := (*settings.backbone, hub.BACKBONE)[0], kind.size, "centre")
                )
                kind.backbone, kind.config = name, trunk.config
            else:
                trunk = alexnet(kind.size)
            width = width_of(trunk, Backbone(kind.backbone or kind.trunk, kind.size), torch.device("cpu"))
        net = AttributeNet(kind, trunk, [width, *[settings.hidden_width] * depth, len(base_rates)])
        net.attributes.bias.copy_(torch.from_numpy(base_rates).logit(1e-3))
        for layer in net.hidden:
            layer.get_parameter("weight").mul_(net.damping(layer))
        if kind.reads_pixels:
            # From random weights, the quickest way down is for the trunk to ignore the image.
            net.attributes.weight.zero_()
    return net
