"""The deep attribute model (Al-Halah, section 3.3): training it, and its predictions."""

import logging
from collections.abc import Callable
from contextlib import closing

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from attrtool.arrays import Indices, Mask, Matrix, Vector, spans
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.artifacts.network import Network
from attrtool.encoders import devices, inference
from attrtool.encoders.batches import Pictures, Unreadable
from attrtool.inputs.images import Images
from attrtool.methods.al_halah import architectures, training_loop
from attrtool.methods.al_halah.architectures import AttributeNet
from attrtool.settings.training import NetworkSettings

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
    data: Features | Images, labels: Indices, targets: Mask, depth: int, settings: NetworkSettings
) -> AttributeNet:
    """Return a network with `depth` hidden layers, which knows only how common each attribute is."""
    rows = np.flatnonzero(labels >= 0)
    base_rates: Vector = np.einsum("c,ca->a", np.bincount(labels[rows], minlength=len(targets)) / len(rows), targets)
    return architectures.build(data, rows, base_rates, depth, settings)


def fit_network(
    data: Features | Images, labels: Indices, targets: Mask, start: Network | None, settings: NetworkSettings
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


def on_rows(network: Network, device: str = "auto") -> Callable[[Matrix], Matrix]:
    """Return a function from rows of features to their attributes' probabilities."""
    where = devices.resolve(device)
    with devices.fitting_in(where):
        net = AttributeNet.restored(network).requires_grad_(False).to(where)

    def detect(rows: Matrix) -> Matrix:
        with devices.fitting_in(where):
            pieces = (torch.tensor(rows[span], device=where) for span in spans(len(rows), _BLOCK_ROWS))
            return np.concatenate([net(piece).sigmoid_().cpu().numpy() for piece in pieces])

    return detect


def on_images(network: Network, images: Images, device: str = "auto") -> Features:
    """Return the attributes' probabilities as the features of those images that can be read."""
    where, unreadable = devices.resolve(device), Unreadable(images.names, len(images.paths), tolerant=True)
    found = [np.empty((0, len(network.weights["attributes.bias"])), np.float32)]
    with devices.fitting_in(where):
        net = AttributeNet.restored(network).requires_grad_(False).to(where)
        with closing(
            inference.apply(net, Pictures(images.paths, network.size, images.boxes), where, "attributes")
        ) as batches:
            for batch in batches:
                unreadable.add(batch.failures)
                found.append(batch.values[batch.readable].sigmoid().numpy())
    causes = unreadable.causes
    kept = images.take(np.setdiff1d(np.arange(len(images.paths)), list(causes)))
    return Features(
        matrices=[FeatureMatrix(np.concatenate(found))],
        labels=kept.labels,
        classes=kept.classes,
        images=kept.names,
        file_digests=kept.digests(),
        boxes=kept.boxes,
        groups=kept.groups,
        skipped={"images": [images.names[row] for row in causes], "causes": list(causes.values())},
    )
