"""The deep attribute model (Al-Halah, section 3.3): training it, and its predictions."""

import itertools
import logging
from collections.abc import Iterator
from contextlib import closing

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attrtool.arrays import Indices, Mask, Matrix, Vector, spans
from attrtool.artifacts.features import Features
from attrtool.artifacts.network import Network
from attrtool.encoders import devices, inference
from attrtool.encoders.batches import Pictures, Unreadable
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.methods.al_halah import architectures, training_loop
from attrtool.methods.al_halah.architectures import AttributeNet
from attrtool.methods.al_halah.settings import TrainingSettings

log = logging.getLogger(__name__)

_BLOCK_ROWS = 2048


class AttributeLoss(training_loop.Objective):
    """The paper's L_a: cross entropy against the attributes of an image's class, averaged over attributes."""

    targets: Tensor

    def __init__(self, net: AttributeNet, targets: Mask) -> None:
        super().__init__(net)
        self.register_buffer("targets", torch.tensor(targets, dtype=torch.bool), persistent=False)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        wanted = self.targets[labels].to(logits.dtype)
        return functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none").mean(1)


def untrained(
    data: Features | Images, labels: Indices, targets: Mask, depth: int, settings: TrainingSettings
) -> AttributeNet:
    """Return a network with `depth` hidden layers, which knows only how common each attribute is."""
    rows = np.flatnonzero(labels >= 0)
    base_rates: Vector = np.einsum("c,ca->a", np.bincount(labels[rows], minlength=len(targets)) / len(rows), targets)
    return architectures.build(data, rows, base_rates, depth, settings)


def fit_network(
    data: Features | Images, labels: Indices, targets: Mask, start: Network | None, settings: TrainingSettings
) -> Network:
    """Train the attribute model of figure 3b.

    `labels` gives each image's row in `targets` (classes, attributes), or -1 for an image that must not be read.
    `start` is the joint model, from whose shared layers this one starts.
    """
    net = untrained(data, labels, targets, 2, settings)
    if start:
        _start_from(net, start)
    return training_loop.train(AttributeLoss(net, targets), data, labels, settings)


def _start_from(net: AttributeNet, joint: Network) -> None:
    # As in the paper, the convolutions carry over. On features there are none, and the first layer takes their place.
    prefixes = ("trunk.",) if joint.reads_pixels else ("trunk.", "hidden.0.")
    shared = {name: torch.tensor(weight) for name, weight in joint.weights.items() if name.startswith(prefixes)}
    own = {name: weight.shape for name, weight in net.state_dict().items() if name.startswith(prefixes)}
    alike = (joint.trunk, joint.backbone) == (net.kind.trunk, net.kind.backbone)
    if alike and own == {name: weight.shape for name, weight in shared.items()}:
        net.load_state_dict(shared, strict=False)
        log.info("starting from the joint model's shared layers")
    else:
        log.warning(
            "the joint model (on %s) shares no layers with this network, which starts afresh; to start from it, "
            "give both stages the same --network, --fine-tune, --backbone and --hidden",
            joint.backbone or joint.trunk,
        )


def attribute_probabilities(
    network: Network, data: Features | Images, device: str = "auto"
) -> Iterator[tuple[Indices, Matrix]]:
    """Yield blocks of row numbers with their attributes' probabilities, in order. Unreadable images are left out."""
    if isinstance(data, Images) != network.reads_pixels:
        takes = "pixels, so it takes images and not features" if network.reads_pixels else "features, not images"
        raise AttrtoolError(f"this model's network reads {takes}")
    where = devices.resolve(device)
    with devices.fitting_in(where):
        net = AttributeNet.restored(network).requires_grad_(False).to(where)
        if isinstance(data, Images):
            yield from _of_images(net, data, where)
            return
        if data.width != (width := len(network.weights["trunk.mean"])):
            raise AttrtoolError(f"the network reads {width:,} features an image, but these have {data.width:,}")
        for span in spans(len(data.labels), _BLOCK_ROWS):
            logits = net(torch.tensor(data.read(span), device=where))
            yield np.arange(span.start, span.stop), logits.sigmoid_().cpu().numpy()


def _of_images(net: AttributeNet, images: Images, device: torch.device) -> Iterator[tuple[Indices, Matrix]]:
    total = len(images.paths)
    unreadable = Unreadable(images.names, total, tolerant=True)
    with closing(inference.apply(net, Pictures(images.paths, net.kind.size), device, "attributes")) as batches:
        while block := list(itertools.islice(batches, 64)):
            for batch in block:
                unreadable.add(batch.failures)
            rows = np.concatenate([batch.rows[batch.readable] for batch in block])
            if len(rows):
                yield rows, torch.cat([batch.values[batch.readable] for batch in block]).sigmoid().numpy()
