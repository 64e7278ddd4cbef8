"""Training the first paper's attribute model, on features or on pixels, and making a model of the joint one."""

from dataclasses import replace

import numpy as np

from attrtool.arrays import Matrix
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.encoders import checkpoints
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.methods.al_halah import networks
from attrtool.methods.al_halah.detectors import NetworkDetector, PixelDetector, PixelNetwork
from attrtool.methods.al_halah.scorer import AttributeScorer, images_to_standardise_by
from attrtool.methods.folds import Folds
from attrtool.methods.pairing import fitted_digests
from attrtool.methods.training_set import TrainingSet
from attrtool.model import Model
from attrtool.photos import Encoders, FrozenEncoders
from attrtool.scorers import Detector
from attrtool.settings.training import NetworkSettings


def fit_on_features(
    seen: TrainingSet, features: Features, associations: Associations, settings: NetworkSettings
) -> tuple[NetworkDetector, Folds, Matrix]:
    """Return the detector, one fold, and that fold's probabilities from a network that never saw it."""
    fold, present = seen.folds.take(np.flatnonzero(seen.folds.fold == 0)), seen.associations.present
    apart = replace(settings, checkpoint=checkpoints.part(settings.checkpoint, "held-out"))
    # The joint model has seen the fold, so this network doesn't start from it.
    without = networks.fit_network(
        features, np.where(np.isin(seen.labels, fold.labels), -1, seen.labels), present, None, apart
    )
    held_out = networks.on_rows(without, settings.device)(features.read(fold.rows))
    network = networks.fit_network(features, seen.labels, present, associations.joint, settings)
    return NetworkDetector(network=network), fold, held_out


def train_on_pixels(associations: Associations, images: Images, settings: NetworkSettings) -> Model:
    """Return the model whose network is trained on the image files."""
    seen = TrainingSet.of(associations, images, settings.seed)
    network = networks.fit_network(images, seen.labels, associations.present, associations.joint, settings)
    # A second network on pixels would double the cost, so the scale comes from training images, with no forecast.
    sample = replace(images.take(seen.folds.rows), labels=np.arange(len(seen.folds.rows)))
    in_folds, training = (
        networks.on_images(network, some, settings.device)
        for some in (sample, images.take(images_to_standardise_by(seen, settings.seed)))
    )
    scorer = AttributeScorer.fit(seen, [training.read()], seen.folds.take(in_folds.labels), in_folds.read())
    return seen.model(
        encoders=PixelNetwork(network=network),
        detector=PixelDetector(),
        scorer=replace(scorer, forecast=None),
        fitted=fitted_digests(images, seen.labels),
    )


def joint_model(associations: Associations) -> Model:
    """Return the joint network of optimised associations as a model. It has no statistics, so it needs a batch's."""
    if not (network := associations.joint) or associations.joint_fitted is None:
        raise AttrtoolError("these associations hold no joint model; make them with optimize-assoc --method joint")
    encoders: Encoders = PixelNetwork(network=network)
    detector: Detector = PixelDetector()
    if not network.reads_pixels:
        widths = np.array(network.weights["trunk.mean"].shape)
        encoders = FrozenEncoders(backbones=associations.joint_backbones, widths=widths)
        detector = NetworkDetector(network=network)
    count = len(associations.attributes)
    return Model(
        associations=associations,
        described=np.ones(len(associations.classes), bool),
        image_counts=(~associations.unseen).astype(int),
        encoders=encoders,
        detector=detector,
        scorer=AttributeScorer(mean=np.zeros(count, np.float32), covariance=np.eye(count, dtype=np.float32), scale=1),
        fitted=associations.joint_fitted,
    )
