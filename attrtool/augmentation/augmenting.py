"""augment: what each recipe makes of a model's shots."""

from dataclasses import asdict, replace

import numpy as np

from attrtool.arrays import Indices, Matrix, class_sums
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.artifacts.model import Evidence, Hybrid, Model
from attrtool.attributes import probabilities
from attrtool.errors import AttrtoolError
from attrtool.methods import space
from attrtool.methods.prototypes import transduction
from attrtool.methods.prototypes.class_points import class_points
from attrtool.methods.sharmanska import tuning
from attrtool.methods.sharmanska.autoencoder import Design, Problem, hybrid_codes

_MOST_UNLABELLED = 1000
_MOST_SHOTS = 10_000


def by_prototypes(model: Model, dims: int = 50) -> Model:
    """Return the model with its shots as evidence that updates the classes' prototypes."""
    assert model.shots and model.space and model.prototypes
    shots, classes = model.shots, len(model.classes)
    sums = class_sums(space.whitened(model.space, shots.rows), shots.labels, classes)
    evidence = Evidence(
        sums=sums, counts=np.bincount(shots.labels, minlength=classes).astype(np.float32), dimensions=dims
    )
    updated = replace(model, evidence=evidence, hybrid=None)
    if len(shots.unlabelled) > 1:
        every = np.arange(classes)
        batch = transduction.adapt(
            space.whitened(model.space, shots.unlabelled),
            model.prototypes.same_class,
            class_points(updated, every).form(),
            lambda sums, counts: class_points(updated, every, sums, counts).form(),
        )
        assert batch.evidence
        evidence.sums, evidence.counts = evidence.sums + batch.evidence[0], evidence.counts + batch.evidence[1]
    return updated


def examples_of(model: Model, rows: Matrix, labels: Indices, device: str) -> tuning.Examples:
    """Return feature rows of these classes as the autoencoder sees them."""
    assert model.space
    features = Features(matrices=[FeatureMatrix(rows)], labels=labels, classes=model.classes)
    _, predicted = probabilities.gather(probabilities.predict(model, features, device))
    local = np.unique(labels, return_inverse=True)[1]
    return tuning.Examples(space.standardised(model.space, rows), predicted, local, model.associations.present[labels])


def by_autoencoder(
    model: Model,
    design: Design,
    given: dict[str, float] | None = None,
    tune_on: str = "seen",
    seed: int = 0,
    device: str = "auto",
) -> Model:
    """Return the model with Sharmanska's hybrid representation. Regularisers that are not `given` are chosen."""
    from attrtool.methods.calibration import softmax_weights

    assert model.shots
    shots, given = model.shots, given or {}
    if len(np.unique(shots.labels)) < 2:
        raise AttrtoolError(
            "the paper's nearest-neighbour rule needs shots of two classes; the default recipe takes one"
        )
    if len(shots.labels) > _MOST_SHOTS:
        raise AttrtoolError(f"the autoencoder takes at most {_MOST_SHOTS:,} shots; the default recipe takes any number")
    if design.ground_truth and not model.described[shots.labels].all():
        raise AttrtoolError("--ground-truth needs an article or a row of the table for every class with shots")
    examples = examples_of(model, shots.rows, shots.labels, device)
    episodes = tuning.episodes_for(model, examples, design, tune_on, seed)
    _, weights = tuning.choose(episodes, given, seed)
    outcomes = [(episode.votes(weights, seed)[None], episode.queries.labels) for episode in episodes]

    x, a = examples.x, examples.semantic(design, training=True)
    if len(pool := shots.unlabelled[:_MOST_UNLABELLED]):
        more = examples_of(model, pool, np.zeros(len(pool), int), device)
        x, a = np.concatenate([x, more.x]), np.concatenate([a, more.semantic(design, training=False)])
    problem = Problem(x, a, examples.labels, design)
    encoder = (problem.learn(weights, seed) @ problem.basis).astype(np.float32)
    hybrid = Hybrid(
        encoder=encoder,
        codes=hybrid_codes(x, a, encoder, design.semantic)[: len(shots.labels)],
        semantic="none" if not design.semantic else "thresholded" if design.threshold else "probabilities",
        neighbours=design.neighbours,
        regularisers=asdict(weights),
        vote_scale=float(softmax_weights(outcomes, [(0.1, None)])[0]),
    )
    return replace(model, hybrid=hybrid, evidence=None)
