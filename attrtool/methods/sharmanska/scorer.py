"""The second paper's classifier: the nearest shots in the hybrid representation."""

import logging
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.methods.folds import Folds
from attrtool.methods.sharmanska import neighbours, tuning
from attrtool.methods.sharmanska.autoencoder import Problem, hybrid_codes
from attrtool.methods.space import Scaling, standardised
from attrtool.model import Model
from attrtool.scorers import Scorer, Scoring, Terms
from attrtool.settings.answers import Choices
from attrtool.settings.shots import ShotSettings

log = logging.getLogger(__name__)

_MOST_UNLABELLED = 1000
_MOST_SHOTS = 10_000


def table_of(model: Model) -> Mask:
    """Return which class has which of the attributes that make a: the named words, or all columns of a table."""
    return model.associations.present[:, model.associations.named_words]


@dataclass(kw_only=True)
class HybridScorer(Scorer):
    """Lets the nearest shots vote. Training leaves it on standby, with only `scaling` and `sample`."""

    kind: ClassVar[str] = "hybrid"
    learns_by: ClassVar[str] = "autoencoder"
    scaling: Scaling
    sample: tuning.Sample
    encoder: Matrix = field(default_factory=lambda: np.empty((0, 0)))  # W_B, (dimensions, width)
    shot_codes: Matrix = field(default_factory=lambda: np.empty((0, 0)))  # the shots as [a, b]
    semantic: str = "probabilities"  # a is the "probabilities", those "thresholded", or "none"
    neighbours: int = 3
    regularisers: dict[str, float] = field(default_factory=dict)
    vote_scale: float = 1.0  # from votes to logits

    @classmethod
    def fit(cls, scaling: Scaling, features: Features, folds: Folds, held_out: Matrix) -> Self:
        """Keep the folds' images, with their attributes' probabilities from detectors that never saw them."""
        rows = standardised(scaling, features.read(folds.rows)).clip(-1e4, 1e4).astype(np.float16)
        sample = tuning.Sample(rows=rows, labels=folds.labels, folds=folds.fold, attributes=held_out.astype(np.float16))
        return cls(scaling=scaling, sample=sample)

    def examples(self, model: Model, rows: Matrix, labels: Indices, device: str) -> tuning.Examples:
        """Return feature rows of these classes as the autoencoder sees them."""
        a, local = model.detector.reader(model, device)(rows), np.unique(labels, return_inverse=True)[1]
        words = model.associations.named_words
        return tuning.Examples(standardised(self.scaling, rows), a[:, words], local, table_of(model)[labels])

    def augmented(self, model: Model, settings: ShotSettings) -> Model:
        model = replace(model, shots=model.shots.of_classes())
        return model.answering_by(self._learned(model, settings))

    def _learned(self, model: Model, settings: ShotSettings) -> Self:
        """Return the scorer with the representation of Algorithm 1, learned from the model's shots."""
        from attrtool.methods.calibration import softmax_scale

        shots, seed = model.shots, settings.seed
        if len(np.unique(shots.labels)) < 2:
            raise AttrtoolError(
                "the paper's nearest-neighbour rule needs shots of two classes; the default recipe takes one"
            )
        if len(shots.labels) > _MOST_SHOTS:
            raise AttrtoolError(
                f"the autoencoder takes at most {_MOST_SHOTS:,} shots; the default recipe takes any number"
            )
        if settings.ground_truth and not model.described[shots.labels].all():
            raise AttrtoolError("--ground-truth needs an article or a row of the table for every class with shots")
        examples = self.examples(model, shots.rows, shots.labels, settings.device)
        episodes = tuning.episodes_for(self.sample, table_of(model), examples, settings)
        _, weights = tuning.choose(episodes, settings.regularisers, seed)
        outcomes = [(episode.votes(weights, seed), episode.queries.labels) for episode in episodes]

        x, a = examples.x, examples.semantic(settings, training=True)
        if len(pool := shots.unlabelled[:_MOST_UNLABELLED]):
            more = self.examples(model, pool, np.zeros(len(pool), int), settings.device)
            x, a = np.concatenate([x, more.x]), np.concatenate([a, more.semantic(settings, training=False)])
        problem = Problem(x, a, examples.labels, settings)
        encoder = (problem.learn(weights, seed) @ problem.basis).astype(np.float32)
        return replace(
            self,
            encoder=encoder,
            shot_codes=hybrid_codes(x, a, encoder, not settings.no_semantic)[: len(shots.labels)],
            semantic="none" if settings.no_semantic else "thresholded" if settings.threshold else "probabilities",
            neighbours=settings.neighbours,
            regularisers=asdict(weights),
            vote_scale=softmax_scale(outcomes),
        )

    def hybrid(self, rows: Matrix, presences: Matrix) -> Matrix:
        """Return [a, b] for rows of features and their probabilities of the named words."""
        a = (presences > 0.5).astype(np.float32) if self.semantic == "thresholded" else presences
        return hybrid_codes(standardised(self.scaling, rows), a, self.encoder, self.semantic != "none")

    def codes(self, model: Model, features: Features, presences: Matrix) -> tuple[Matrix, Matrix]:
        words = model.associations.named_words
        both = np.concatenate([self.hybrid(rows, presences[block][:, words]) for block, rows in features.blocks()])
        semantic = {"none": presences[:, :0], "thresholded": (presences > 0.5).astype(np.float32)}
        return semantic.get(self.semantic, presences), both[:, -len(self.encoder) :]

    def scorable(self, model: Model, candidates: Indices) -> Indices:
        pictured = np.intersect1d(candidates, model.shots.labels)
        if not len(pictured):
            raise AttrtoolError("this model classifies by its nearest shots, and none of these classes has a shot")
        if len(pictured) < len(candidates):
            log.info(
                "this model classifies by its nearest shots, so only the %d classes with shots compete", len(pictured)
            )
        return pictured

    def scoring(self, model: Model, candidates: Indices, choices: Choices) -> Scoring:
        if choices.binary or choices.transductive:
            raise AttrtoolError(
                "this model classifies by its nearest shots, so --associations and --transductive don't apply"
            )
        return _Scoring(self, model, candidates, choices)

    def details(self) -> dict[str, Any]:
        return {"regularisers": self.regularisers}


class _Scoring(Scoring):
    def __init__(self, scorer: HybridScorer, model: Model, candidates: Indices, choices: Choices) -> None:
        super().__init__(model, candidates, choices)
        self._scorer, self._detect = scorer, model.detector.reader(model, choices.device)
        self._shots = np.flatnonzero(np.isin(model.shots.labels, candidates))
        self._codes = scorer.shot_codes[self._shots]
        self._columns = np.searchsorted(candidates, model.shots.labels[self._shots])

    def represent(self, rows: Matrix) -> Matrix:
        return self._scorer.hybrid(rows, self._detect(rows)[:, self.model.associations.named_words])

    def logits(self, rows: Matrix) -> Matrix:
        return self._scorer.vote_scale * neighbours.votes(rows, self._codes, self._columns, self._scorer.neighbours)

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        distances, votes = np.linalg.norm(self._codes - row, axis=1), self.logits(row[None])[0]
        voters = {
            shot: {"image": self.model.shots.images[self._shots[shot]], "distance": float(distances[shot])}
            for shot in np.argsort(distances, kind="stable")[: self._scorer.neighbours]
        }
        return [
            Terms(
                other={"examples": float(votes[column])},
                neighbours=[voter for shot, voter in voters.items() if self._columns[shot] == column],
            )
            for column in columns
        ]
