"""train-attributes: from associations and the seen classes' images to a model."""

from dataclasses import replace

import numpy as np

from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.artifacts.model import Model, Sample, ScoreStatistics
from attrtool.attributes import extension, probabilities
from attrtool.encoders import checkpoints
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.methods import calibration, folds, space
from attrtool.methods.al_halah.settings import TrainingSettings
from attrtool.methods.folds import Folds
from attrtool.methods.pairing import fitted_digests, pair
from attrtool.methods.prototypes import detectors, fitting
from attrtool.methods.sharmanska import logistic

_STATISTICS_IMAGES = 50_000
_FEWEST_TO_FORECAST, _USUAL_UNSEEN = 6, 10


def train(
    associations: Associations,
    data: Features | Images,
    predictor: str = "prototype",
    settings: TrainingSettings | None = None,
    *,
    histogram: str = "auto",
    strength: float | None = None,
) -> Model:
    """Learn the attributes from the seen classes, and work out what each unseen class should look like."""
    settings = settings or TrainingSettings()
    pairing = pair(associations, data, keep_undescribed=predictor == "prototype")
    extra = pairing.classes[len(associations.classes) :]
    labels = pairing.labels
    model = Model(
        predictor=predictor,
        associations=replace(extension.with_blank_rows(associations.without_joint(), extra), unseen=~pairing.seen),
        described=np.arange(len(pairing.classes)) < len(associations.classes),
        image_counts=np.bincount(labels[labels >= 0], minlength=len(pairing.classes)),
        fitted=np.empty(0, np.uint64),
    )
    held_out = folds.draw(model.teaching, labels, settings.seed)
    if isinstance(data, Images):
        model.fitted = fitted_digests(data, labels)
        _fit_network(model, associations, data, labels, settings)
        # A second network on pixels would double the cost, so the scale is fitted on training images.
        numbers, predicted = probabilities.gather(
            probabilities.predict(model, data.take(held_out.rows), settings.device)
        )
        _standardise(model, data, labels, _some_of(held_out, numbers), predicted, settings)
        return model
    if data.shard:
        raise AttrtoolError(
            f"the features are only shard {data.shard.index}/{data.shard.count}; join all with import-features"
        )

    rows = data.read(held_out.rows)
    moments = space.measure(data, labels, len(model.classes), space.choose_histogram(histogram, rows, held_out.labels))
    files = [] if data.file_digests is None else [data.file_digests[labels >= 0]]
    model.fitted, model.backbone = (
        np.unique(np.concatenate([moments.digests, *files])),
        next(iter(data.backbones), None),
    )
    model.space, means = space.fit(moments)
    seen = fitting.Training(
        model.space, means, moments.counts, model.teaching, held_out, space.whitened(model.space, rows)
    )
    # Every model on features gets prototypes, so that either recipe of `augment` can follow.
    model.prototypes, better = fitting.fit(model.associations, seen, settings.seed)
    extension.place(model, np.flatnonzero(model.unseen))

    present = model.associations.present
    if predictor == "prototype":
        model.detectors, predicted = detectors.fit(present, seen)
    elif predictor == "logistic":
        model.detectors, predicted = logistic.fit(
            data, labels, present, model.space, moments.covariance(), held_out, strength
        )
    else:
        held_out, rows = _some_of(held_out, np.flatnonzero(held_out.fold == 0)), rows[held_out.fold == 0]
        predicted = _held_out_network(model, data, labels, held_out, settings)
        _fit_network(model, associations, data, labels, settings)
    sizes = np.array([len(group) for group in held_out.groups])
    rivals = np.full(len(held_out.rows), sizes.sum() - 1)
    if predictor != "prototype":
        rivals = sizes[held_out.fold] - 1
        better = _standardise(model, data, labels, held_out, predicted, settings)

    model.sample = Sample(
        rows=space.standardised(model.space, rows).clip(-1e4, 1e4).astype(np.float16),
        labels=held_out.labels,
        folds=held_out.fold,
        attributes=predicted.astype(np.float16),
    )
    if len(model.teaching) >= _FEWEST_TO_FORECAST:
        wanted = int(model.unseen.sum()) if model.unseen.sum() > 1 else _USUAL_UNSEEN
        model.forecast = calibration.forecast(better, rivals, held_out.labels, wanted)
    return model


def _some_of(held_out: Folds, rows: Indices) -> Folds:
    groups = held_out.groups[: held_out.fold[rows].max() + 1]
    return Folds(groups, held_out.rows[rows], held_out.labels[rows], held_out.fold[rows])


def _fit_network(
    model: Model, associations: Associations, data: Features | Images, labels: Indices, settings: TrainingSettings
) -> None:
    from attrtool.methods.al_halah.networks import fit_network

    model.network = fit_network(data, labels, associations.present, associations.joint, settings)


def _held_out_network(model: Model, data: Features, labels: Indices, fold: Folds, settings: TrainingSettings) -> Matrix:
    """Return a fold's probabilities from a network that never saw it, and so doesn't start from the joint model."""
    from attrtool.methods.al_halah.networks import attribute_probabilities, fit_network

    apart = replace(settings, checkpoint=checkpoints.part(settings.checkpoint, "held-out"))
    network = fit_network(
        data, np.where(np.isin(labels, fold.labels), -1, labels), model.associations.present, None, apart
    )
    return probabilities.gather(attribute_probabilities(network, data.take(fold.rows), settings.device))[1]


def _standardise(
    model: Model,
    data: Features | Images,
    labels: Indices,
    held_out: Folds,
    predicted: Matrix,
    settings: TrainingSettings,
) -> Indices:
    """Set what equation 9 needs. Given the sample's probabilities, return how many classes beat each image's own."""
    used = np.random.default_rng(settings.seed).permutation(np.flatnonzero(labels >= 0))[:_STATISTICS_IMAGES]
    mean, covariance = probabilities.moments(probabilities.predict(model, data.take(np.sort(used)), settings.device))
    problems = []
    for fold, group in enumerate(held_out.groups):  # each has a predictor, and so statistics, of its own
        rows = held_out.fold == fold
        own_mean, own_covariance = probabilities.moments([(held_out.rows[rows], predicted[rows])])
        weights = probabilities.score_weights(model.associations.weights[group], own_covariance)
        problems.append(
            (((predicted[rows] - own_mean) @ weights.T)[None], np.searchsorted(group, held_out.labels[rows]))
        )
    (scale,) = calibration.softmax_weights(problems, [(0.1, None)])
    model.statistics = ScoreStatistics(mean=mean, covariance=covariance, scale=float(scale))
    return np.concatenate([(s[0] >= s[0, np.arange(len(truth)), truth, None]).sum(axis=1) - 1 for s, truth in problems])
