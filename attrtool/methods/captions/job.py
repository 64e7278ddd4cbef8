"""From a model's texts and photos to the arrays that are fitted on."""

from collections.abc import Sequence

import numpy as np

from attrtool.arrays import Matrix, Vector, spans, unit
from attrtool.methods.captions import nouns
from attrtool.methods.captions.readings import NAME, PHRASE, SENTENCE, Readings
from attrtool.methods.captions.tower import Embedder, Tower
from attrtool.methods.kernel.analogy import FEWEST_TEACHERS
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.methods.kernel.fitting import Job
from attrtool.methods.kernel.weighing import KINDS, Reading
from attrtool.methods.prototypes.similarity import View, views_of
from attrtool.model import Model
from attrtool.photos import FrozenEncoders
from attrtool.shots import Shots

_BLOCK_ROWS = 4096


class Reader:
    """A model's texts, laid out to meet its rows of features. `readings` has each kind for each tower in turn."""

    def __init__(self, model: Model, towers: Sequence[Tower], subject: str, terms: Readings) -> None:
        assert isinstance(model.encoders, FrozenEncoders)
        self.encoders, self.towers, self.terms = model.encoders, towers, terms
        ends, embed = np.cumsum([tower.width for tower in towers]), Embedder(towers[0])
        self.directions = np.split(terms.directions, ends[:-1], axis=1)  # of the terms, by each tower
        self.readings = [
            Reading(kind, tower.columns, tower.scale * terms.sums(own, place), terms.credence[place])
            for tower, own in zip(towers, self.directions, strict=True)
            for place, kind in enumerate(KINDS)
        ]
        self.nouns, self._subject = nouns.noun_vectors(towers[0].backbone, embed), embed([subject])[0]

    def rows(self, features: Matrix) -> Matrix:
        """Return rows of features with each encoder's part at length 1."""
        return np.hstack([unit(part) for part in self.encoders.split(np.asarray(features, np.float32))])

    def rivals(self, rows: Matrix) -> Vector:
        """Return the logit, beyond the subject's, of the general noun that fits each of such rows best."""
        photos = rows[:, self.towers[0].columns]
        logits: Vector = self.towers[0].scale * ((photos @ self.nouns.T).max(axis=1) - photos @ self._subject)
        return logits


def job_of(reader: Reader, model: Model, shots: Shots) -> Job:
    """Gather some photos. Shots are in the order of their digests, which is as good as random."""
    loose = min(len(shots.unlabelled), DEFAULTS.most_photos)
    job = Job(
        readings=reader.readings,
        rows=np.empty((len(shots.labels) + loose, reader.encoders.widths.sum()), np.float32),
        widths=reader.encoders.widths,
        labels=shots.labels,
        rivals=np.empty(len(shots.labels) + loose, np.float32),
        views=_views(reader, model, shots),
    )
    for source, start, count in (shots.rows, 0, len(shots.labels)), (shots.unlabelled, len(shots.labels), loose):
        for span in spans(count, _BLOCK_ROWS):
            job.rows[start:][span] = rows = reader.rows(source[span])
            job.rivals[start:][span] = reader.rivals(rows)
    return job


def _views(reader: Reader, model: Model, shots: Shots) -> dict[str, View]:
    """Return the ways in which the classes' descriptions can be alike: by their words, and to the text tower."""
    if len(teachers := np.unique(shots.labels[shots.labels >= 0])) < FEWEST_TEACHERS:
        return {}
    read = {f"captions of {KINDS[kind]}": reader.readings[kind] for kind in (NAME, PHRASE, SENTENCE)}
    vectors = {name: reading.credence[:, None] * reading.vectors for name, reading in read.items()}
    centred = {name: View(unit(own - own[teachers].mean(axis=0))) for name, own in vectors.items()}
    return views_of(model.associations, teachers) | centred
