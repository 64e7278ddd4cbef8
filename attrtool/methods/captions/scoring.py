"""The default model at work: logits, the chance that no candidate is right, and the terms of a logit."""

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector
from attrtool.artifacts.features import Features
from attrtool.methods.captions import nouns
from attrtool.methods.captions.job import job_of
from attrtool.methods.captions.readings import PHRASE, SENTENCE, WHOLE_NOTE
from attrtool.methods.kernel import fitting, verdicts
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.methods.kernel.signs import Context
from attrtool.model import Model
from attrtool.rows import blocks
from attrtool.scorers import Scoring, Terms
from attrtool.settings.answers import Choices

if TYPE_CHECKING:
    from attrtool.methods.captions.scorer import CaptionScorer

_NEIGHBOURS_SHOWN = 3


class _Parts(NamedTuple):
    """The columns by which a photo is represented."""

    logits: Matrix  # of the candidates, calibrated
    examples: Matrix  # two of their terms, before that
    folder: Matrix
    scale: Matrix  # the next four are one column each
    unknown: Matrix
    sure_from: Matrix
    cluster: Matrix
    point: Matrix
    row: Matrix


class CaptionScoring(Scoring):
    """Answers for each photo by itself, with its logits scaled as the verdicts have it."""

    def __init__(self, model: Model, candidates: Indices, choices: Choices, scorer: "CaptionScorer") -> None:
        super().__init__(model, candidates, choices)
        assert scorer.fit and scorer.context
        self._scorer, self._reader = scorer, scorer.reader(model)
        self._fit, self._context, self._account = scorer.fit, scorer.context, cache(self._account_of)
        self._is_cautious = not all(nouns.are_shipped(tower.backbone) for tower in scorer.towers)

    def adapt(self, batch: Features, log_prior: Vector) -> None:
        reader, folder, theirs = self._reader, self.model.shots.unlabelled[: DEFAULTS.most_photos], []
        for block in blocks(folder):  # of the model's own folder, the photos that it takes for a candidate
            best = self._fit.evidence(reader.readings, reader.rows(folder[block])).logits.argmax(axis=1)
            theirs.append(folder[block][np.isin(best, self.candidates)])
        shots = replace(self.model.shots, unlabelled=np.concatenate(theirs) if theirs else folder)
        job = job_of(reader, self.model, shots.with_unlabelled(batch.values, None))
        self._fit, self._account = fitting.fit(job, candidates=self.candidates), cache(self._account_of)
        self._context = Context.of(job, self._fit, self.candidates)

    def represent(self, rows: Matrix) -> Matrix:
        rows = self._reader.rows(rows)
        seen = self._fit.evidence(self._reader.readings, rows)
        logits, examples, folder = (term[:, self.candidates] for term in (seen.logits, seen.examples, seen.folder))
        design = verdicts.design(self._fit, self._context, seen, self._reader.rivals(rows), self.candidates)
        judged = verdicts.judge(logits, *design, verdicts.shipped(), self._is_cautious)
        numbers = *judged, self._context.cluster_of(seen.cosines) + 1
        parts = judged.scale[:, None] * logits, examples, folder, np.transpose(numbers), seen.points, rows
        return np.hstack(parts, dtype=np.float32)

    def _parts(self, rows: Matrix) -> _Parts:
        widths = [len(self.candidates)] * 3 + [1] * 4 + [len(self._fit.space.whitening)]
        return _Parts(*np.split(rows, np.cumsum(widths), axis=-1))

    def logits(self, rows: Matrix) -> Matrix:
        return self._parts(rows).logits.copy()

    def unknown(self, rows: Matrix, logits: Matrix) -> Vector:
        return self._parts(rows).unknown[:, 0]

    def sure_from(self, rows: Matrix, unknown: Vector) -> Vector:
        return self._parts(rows).sure_from[:, 0]

    def clusters(self, rows: Matrix) -> Indices:
        return self._parts(rows).cluster[:, 0].astype(int)

    def looks_like(self, row: Vector) -> str:
        """Return the noun that best fits the photo's cluster, or the photo if it has none."""
        parts = self._parts(row)
        photo = self._context.centres[int(parts.cluster[0]) - 1] if parts.cluster[0] else parts.row
        return nouns.NOUNS[int(np.argmax(self._reader.nouns @ photo[self._reader.towers[0].columns]))]

    def terms(self, row: Vector, columns: Indices) -> list[Terms]:
        _, examples, folder, (scale,), *_, point, photo = self._parts(row)
        terms, found = self._reader.terms, []
        for column in columns:
            label = int(self.candidates[column])
            own, weights, shots, points = self._account(label)
            values, kinds = scale * (weights @ photo), terms.kinds[own]
            said = (kinds == PHRASE) | (kinds == SENTENCE)
            places, presences = (
                own[said].tolist(),
                self._scorer.term_presence(photo[self._reader.towers[0].columns], own[said]),
            )
            other = {"name": values[kinds < PHRASE].sum(), "sentences": values[kinds == WHOLE_NOTE].sum()}
            other |= {"constant": scale * self._fit.bias[label]}
            other |= {"examples": scale * examples[column], "folder": scale * folder[column]}
            distances = np.linalg.norm(points - point, axis=1)
            nearest = np.argsort(distances, kind="stable")[:_NEIGHBOURS_SHOWN]
            found.append(
                Terms(
                    attributes=np.where(kinds[said] == PHRASE, terms.sources[places], -1),
                    contributions=values[said],
                    # A text that helps but is not clearly seen is named neither for the class nor against it.
                    expected=(presences >= 0.5) | (values[said] <= 0),
                    presences=presences,
                    sentences={
                        place: (terms.texts[term], int(terms.sources[term]))
                        for place, term in enumerate(places)
                        if terms.kinds[term] == SENTENCE
                    },
                    other={name: float(value) for name, value in other.items()},
                    neighbours=[{"image": shots[one], "distance": float(distances[one])} for one in nearest] or None,
                )
            )
        return found

    def _account_of(self, label: int) -> tuple[Indices, Matrix, list[str], Matrix]:
        """Return a class's terms with their weights on a row, and the names and points of its labelled photos."""
        reader, width = self._reader, len(self._fit.space.scales)
        own = np.arange(*np.searchsorted(reader.terms.owners, [label, label + 1]))
        weights, shares = (
            np.zeros((len(own), width), np.float32),
            self._fit.weights[:, label].reshape(len(reader.towers), -1),
        )
        for tower, directions, by_kind in zip(reader.towers, reader.directions, shares, strict=True):
            weights[:, tower.columns] = tower.scale * by_kind[reader.terms.kinds[own], None] * directions[own]
        shots = self.model.shots.take(np.flatnonzero(self.model.shots.labels == label))
        return own, weights, shots.images, self._fit.space.project(reader.rows(shots.rows.reshape(-1, width)))
