"""The signs of whether an answer is right, and whether its photo shows a listed class. `verdicts` weighs them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums, softmax, unit, xlogx
from attrtool.methods.kernel.calibration import odds_of
from attrtool.methods.kernel.clusters import LEAST_LIKENESS, clusters_of
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.methods.kernel.fitting import Evidence, Fit, Job
from attrtool.methods.kernel.sorting import evenness_of
from attrtool.methods.kernel.space import nearest_others

UNLABELLED = -2
_POOLED, _POOLING = 12, (0.2, 0.6)  # nearest landmarks, and the cosines between which their weight rises to 1
_AT_HOME = 0.4, 0.55  # cosines with the nearest landmark, between which a photo comes to be one of the folder
_SPREADS = 1.5, 2.2  # of a text's logits over a folder: where the encoder is blind to it, and where it knows it
_HARDENING = 10.0  # of logits, so that their softmax is nearly a choice
_MATCHING_LEAD = -2.0
_FOREIGN_LEAD = -5.0  # over the general nouns; below it, even texts that know little are far from a photo


def folder_trust(fitted: Fit, seen: Evidence) -> Vector:
    """Return how far the folder speaks for each photo. A later photo that is like none of it is judged by itself."""
    trust: Vector = fitted.trust * np.interp(seen.cosines.max(axis=1, initial=0), _AT_HOME, (0, 1))
    return trust


def _pooling(cosines: Matrix) -> tuple[Indices, Matrix]:
    """Return each photo's nearest landmarks, and the weights by which it is averaged with them."""
    count = min(_POOLED, cosines.shape[1])
    found = np.argpartition(-cosines, count - 1, axis=1)[:, :count] if count else np.empty(cosines.shape, int)
    return found, np.interp(np.take_along_axis(cosines, found, 1), _POOLING, (0, 1)).astype(np.float32) ** 2


def _pooled(own: Matrix, theirs: Matrix, found: Indices, weights: Matrix) -> Matrix:
    total = own + sum(weights[:, [place]] * theirs[found[:, place]] for place in range(found.shape[1]))
    means: Matrix = total / (1 + weights.sum(axis=1, keepdims=True))
    return means


def _entropy(counts: Matrix) -> Vector:
    entropies: Vector = -xlogx(counts.astype(float) / (counts.sum(axis=0) + 1e-9)).sum(axis=0)
    return entropies


def _damped(odds: Vector) -> Vector:
    damped: Vector = np.sign(odds) * np.log1p(np.abs(odds))
    return damped


@dataclass(kw_only=True)
class Context:
    """What a photo is compared with: the model's landmarks, and what they show of each class and of the job."""

    labels: Indices  # (landmarks,) a class, -1 for none of them, or UNLABELLED
    guesses: Indices  # (landmarks,) the label, or else the best class
    clusters: Indices  # (landmarks,)
    centres: Matrix  # (clusters, width) their mean rows
    usual: Matrix  # (landmarks, classes + 1) as in `Evidence`, followed by the best noun's logit
    texts: Matrix  # (landmarks, classes)
    tops: Vector  # (classes,) the highest of a class's pooled `usual` logits
    medians: Vector
    means: Matrix  # (classes, axes) of the points that each class gets
    varieties: Vector  # (classes,) the log of the number of clusters that each gets
    named: Vector  # (classes,) how far each has a name that means something
    informed: float  # from 0, where the texts' logits hardly differ between the folder's clusters, to 1
    evenness: float
    coverage: float  # the same for the classes that the texts alone would give, unless those are too few to tell
    matched: float  # the share of the landmarks that some class fits nearly as well as any general noun, or better
    excess: float  # the log of the number of clusters for each class, or 0 if they are fewer
    text_accuracy: float  # on the labelled photos, with one more right and one more wrong
    neighbour_accuracy: float  # the same for each one's nearest labelled other

    @classmethod
    def of(cls, job: Job, fitted: Fit, candidates: Indices | slice = slice(None)) -> Self:
        """Sum up a job that was fitted for these candidates."""
        sample, points = job.sample(DEFAULTS.landmarks), fitted.kernel.landmarks
        labels = np.pad(job.labels, (0, len(job.rows) - len(job.labels)), constant_values=UNLABELLED)[sample]
        seen, clusters = fitted.evidence(job.readings, job.rows[sample]), clusters_of(points)
        usual, known = np.c_[seen.usual, job.rivals[sample]], labels >= 0
        near = _pooling(points @ points.T)
        pooled, rivals = (everything := _pooled(usual, usual, *near))[:, :-1], everything[:, -1]
        by_texts = softmax(_HARDENING * _pooled(seen.texts, seen.texts, *near)[:, candidates])
        members = np.zeros_like(seen.texts)
        members[:, candidates] = softmax(seen.logits[:, candidates])
        loose = members[labels == UNLABELLED][:, candidates]
        members[labels != UNLABELLED] = labels[labels != UNLABELLED, None] == np.arange(job.classes)
        count, given = clusters.max(initial=-1) + 1, labels[known]
        repeated = np.bincount(given)[given] > 1
        agree = (given[nearest_others(points[known], 1)] == given[:, None])[repeated]
        spread = pooled[:, candidates].std(axis=0).mean() if len(points) else 0
        return cls(
            labels=labels,
            guesses=np.where(labels == UNLABELLED, members.argmax(axis=1), labels),
            clusters=clusters,
            centres=unit(class_sums(job.rows[sample], clusters, count)).astype(np.float16),
            usual=usual.astype(np.float16),
            texts=seen.texts.astype(np.float16),
            tops=pooled.max(axis=0, initial=-100),
            medians=np.median(pooled, axis=0) if len(points) else np.zeros(job.classes, np.float32),
            means=members.T @ points / (members.sum(axis=0)[:, None] + 1),
            varieties=_entropy(class_sums(members, clusters, count)),
            named=job.readings[0].credence,
            informed=float(np.interp(spread, _SPREADS, (0, 1))),
            evenness=evenness_of(loose, DEFAULTS) if len(loose) else 0.0,
            coverage=evenness_of(by_texts, DEFAULTS) * max(1 - 2 / loose.shape[1], 0) if len(loose) else 0.0,
            matched=float(
                np.sum((pooled[:, candidates].max(axis=1) - rivals > _MATCHING_LEAD) | known) / max(len(points), 1)
            ),
            excess=max(float(_entropy(np.bincount(clusters[labels != -1])) - np.log(loose.shape[1])), 0.0),
            text_accuracy=float((np.sum(pooled[known].argmax(axis=1) == given) + 1) / (len(given) + 2)),
            neighbour_accuracy=float((agree.sum() + 1) / (len(agree) + 2)),
        )

    def cluster_of(self, cosines: Matrix) -> Indices:
        """Return the cluster of each photo's nearest landmark, or -1 if none is near."""
        nearest = np.c_[cosines, np.full(len(cosines), LEAST_LIKENESS)].argmax(axis=1)
        clusters: Indices = np.append(self.clusters, -1)[nearest]
        return clusters

    def signs(self, fitted: Fit, seen: Evidence, rivals: Vector, candidates: Indices) -> dict[str, Vector]:
        """Return each photo's signs about its best candidate. Those before `blind contrast` speak for it when high.

        `rivals` has the logit of the best general noun. A text errs alike on all photos of a class, so its logits are
        pooled over each photo's neighbours.
        """
        place = seen.logits[:, candidates].argmax(axis=1)
        best, near, cells = candidates[place], _pooling(seen.cosines), (np.arange(len(place)), candidates[place])
        usual = _pooled(np.c_[seen.usual, rivals], self.usual, *near)
        texts = _pooled(seen.texts, self.texts, *near)[:, candidates]
        offsets = (fitted.examples.offsets + fitted.folder.offsets)[candidates]
        level, lead = usual[cells], usual[:, candidates].max(axis=1) - usual[:, -1]
        odds, trust, ones = (
            _damped(odds_of(seen.logits[:, candidates], place)),
            folder_trust(fitted, seen),
            np.ones(len(best)),
        )
        contrast, pooled_odds = (level - self.medians[best]).clip(0, 8), odds_of(texts + offsets, place).clip(-3, 8)
        informed, blind = 1 - trust * (1 - self.informed), trust * (1 - self.informed)
        labels, cosines = self.labels[self.labels != UNLABELLED], seen.cosines[:, self.labels != UNLABELLED]
        is_own, pictured = labels == best[:, None], np.isin(candidates, labels)
        is_other = np.isin(labels, candidates) & ~is_own

        in_cluster = self.clusters[self.labels != UNLABELLED] == self.cluster_of(seen.cosines)[:, None]
        votes = (2 * (is_own & in_cluster).sum(axis=1) - in_cluster.sum(axis=1)) / (in_cluster.sum(axis=1) + 2)

        def nearest(these: Matrix) -> Vector:
            likeness: Vector = (cosines * these).max(axis=1, initial=0)
            return likeness

        return {
            "level": informed * (level.clip(-3, 6) - 4),  # by how much the class's texts fit better than the subject
            "low level": level.clip(-4, 1),
            "lead": informed * lead.clip(_FOREIGN_LEAD, 0),  # over the general nouns
            "foreign lead": (lead - _FOREIGN_LEAD).clip(-6, 0),
            "foreign lead of a name": (lead - _FOREIGN_LEAD).clip(-6, 0) * self.named[best],
            "gap": trust * informed * (level - self.tops[best]).clip(-5, 0),  # to the photos that fit the class best
            "level of the job": trust * np.sort(self.tops[candidates])[len(candidates) // 2 :].mean().clip(1, 6) * ones,
            "contrast": trust * contrast,
            "pooled odds": pooled_odds,
            "odds": odds,
            "odds where labels agree": odds * self.neighbour_accuracy,
            "odds of texts that labels confirm": _damped(odds_of(texts, place)) * self.text_accuracy,
            "cohesion": np.vecdot(seen.points, self.means[best]) * np.maximum(trust, pictured[place]),
            "neighbours agree": trust * np.vecdot(near[1], self.guesses[near[0]] == best[:, None]) / _POOLED,
            "labels in its cluster": votes,
            "few looks": -blind * self.varieties[best],
            "few clusters": -blind * self.excess * ones,
            "even folder": trust * informed * self.evenness * ones,
            "matched folder": trust * self.matched * ones,
            "a cluster for each class": trust * self.coverage * np.exp(-2 * (self.excess + self.varieties[best])),
            "foreign lead in an even folder": trust * informed * self.evenness * (_FOREIGN_LEAD - lead).clip(0, 6),
            "examples": seen.examples[cells] * pictured[place],
            "like its examples": nearest(is_own),
            "unlike other examples": -nearest(is_other),
            "unlike those of no class": -nearest(labels == -1),
            "blind contrast": blind * contrast,
            "blind odds": blind * pooled_odds,
            "informed": informed * ones,
            "named": self.named[best],
            "classes with labels": pictured.mean() * ones,
            "any labels": pictured.any() * ones,
        }
