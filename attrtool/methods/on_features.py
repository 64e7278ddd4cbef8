"""Putting together a model from the seen classes' features. It is ready for either method of `augment`."""

from attrtool import limits
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.methods import space
from attrtool.methods.al_halah.scorer import AttributeScorer, images_to_standardise_by
from attrtool.methods.prototypes import detectors, fitting
from attrtool.methods.sharmanska import logistic
from attrtool.methods.sharmanska.scorer import HybridScorer
from attrtool.methods.training_set import TrainingSet
from attrtool.model import Model
from attrtool.photos import FrozenEncoders
from attrtool.scorers import Detector
from attrtool.settings.training import TrainingSettings
from attrtool.vocabulary.extension import teachable


def train(associations: Associations, features: Features, settings: TrainingSettings) -> Model:
    """Learn the attributes from the seen classes, and work out what each unseen class should look like."""
    if features.width > limits.TRAINING_WIDTH:
        raise AttrtoolError(
            f"{features.origin}: {features.width:,} features an image are past the limit of {limits.TRAINING_WIDTH:,} "
            "for training; reduce them first, by pooling or PCA"
        )
    by_prototypes = settings.predictor in (None, "prototype")
    associations = associations if by_prototypes else teachable(associations)
    seen = TrainingSet.of(associations, features, settings.seed, keep_undescribed=by_prototypes)
    folds, present = seen.folds, seen.associations.present
    histogram = space.choose_histogram(settings.histogram, features.read(folds.rows), folds.labels)
    moments = space.measure(features, seen.labels, len(seen.classes), histogram)
    training = fitting.Training.of(seen, features, moments)
    prototypes, scaling = fitting.fit(seen, training, settings.seed, forecast=by_prototypes), training.space.scaling

    detector: Detector
    if by_prototypes:
        detector, held_out = detectors.fit(seen, prototypes, training)
    elif settings.predictor == "logistic":
        detector, held_out = logistic.fit(
            features, seen.labels, present, scaling, moments.covariance(), folds, settings.strength
        )
    else:
        from attrtool.methods.al_halah.training import fit_on_features

        detector, folds, held_out = fit_on_features(seen, features, associations, settings)
    of_words = held_out if by_prototypes else held_out[:, associations.named_words]
    model = seen.model(
        encoders=FrozenEncoders.of(features),
        detector=detector,
        scorer=prototypes,
        standby=[HybridScorer.fit(scaling, features, folds, of_words)],
        fitted=moments.digests,
    )
    if by_prototypes:
        return model
    presences = model.presences(features.take(images_to_standardise_by(seen, settings.seed)), settings.device)
    return model.answering_by(AttributeScorer.fit(seen, presences, folds, held_out))
