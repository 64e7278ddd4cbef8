"""Optimising associations with a linguistic prior (Al-Halah, section 3.2)."""

import logging
import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from attrtool.arrays import Indices, Mask, Matrix
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.encoders import ranks
from attrtool.inputs.images import Images
from attrtool.methods.al_halah import training_loop
from attrtool.methods.al_halah.architectures import AttributeNet
from attrtool.methods.al_halah.networks import AttributeLoss, untrained
from attrtool.methods.pairing import fitted_digests
from attrtool.settings.training import NetworkSettings

log = logging.getLogger(__name__)

_START_DEVIATION = 0.01


class JointLoss(AttributeLoss):
    """Equation 8, with each term averaged. `matrix` is M, the class layer's weights."""

    def __init__(self, net: AttributeNet, prior: Mask, beta1: float, beta2: float, seed: int) -> None:
        super().__init__(net, prior)
        self.beta1, self.beta2 = beta1, beta2
        # Near zero, the three terms start at similar magnitudes. Started at the prior, no entry would ever change.
        start = torch.randn(prior.shape, generator=torch.Generator().manual_seed(seed))
        self.matrix, self.bias = nn.Parameter(_START_DEVIATION * start), nn.Parameter(torch.zeros(len(prior)))

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        scores = functional.linear(logits.sigmoid(), self.matrix, self.bias)
        distance = (self.matrix - torch.where(self.targets, 1.0, -1.0)).abs().mean()
        classes = functional.cross_entropy(scores, labels, reduction="none")
        return classes + self.beta1 * super().loss(logits, labels) + self.beta2 * distance


def optimize(
    associations: Associations,
    data: Features | Images,
    labels: Indices,
    settings: NetworkSettings,
    beta1: float | None = None,
    beta2: float | None = None,
) -> Associations:
    """Train the joint model of figure 3a, and return the associations that its class layer holds.

    `labels` gives each image's row in the associations, or -1. Classes with no such image keep their rows. The betas
    default to ln(classes) / ln 2 and ln(classes).
    """
    seen = np.unique(labels[labels >= 0])
    # In the order of their names, so that a class's place in the table has no bearing on its result.
    seen = np.array(sorted(seen, key=associations.classes.__getitem__))
    places = np.full(len(associations.classes) + 1, -1)
    places[seen] = np.arange(len(seen))
    prior, scale = associations.present[seen], math.log(len(seen))
    betas = scale / math.log(2) if beta1 is None else beta1, scale if beta2 is None else beta2

    objective = JointLoss(untrained(data, places[labels], prior, 1, settings), prior, *betas, settings.seed)
    joint = training_loop.train(objective, data, places[labels], settings)

    present = associations.present.copy()
    present[seen] = objective.matrix.detach().cpu().numpy() > 0
    if ranks.is_writer():
        kept = (present[seen] & prior).sum() / max(1, prior.sum())
        log.info("the joint model kept %.1f%% of the seen classes' associations", 100 * kept)
    return replace(
        associations,
        weights=_reweighted(associations.weights, associations.present, present),
        present=present,
        initial=associations.present if associations.initial is None else associations.initial,
        joint=joint,
        joint_fitted=fitted_digests(data, labels),
        joint_backbones=data.backbones if isinstance(data, Features) else [],
    )


def _reweighted(weights: Matrix, before: Mask, after: Mask) -> Matrix:
    """Return the weights with removed entries at 0, and added ones at their class's median."""
    changed = np.where(before & ~after, 0, weights)
    for row in np.flatnonzero((after & ~before).any(1)):
        known = weights[row, before[row]] if before[row].any() else weights[before]
        changed[row, after[row] & ~before[row]] = np.median(known) if len(known) else 1
    return changed
