"""What was learned from a job's photos, and how it answers for any photo by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, spans, unit
from attrtool.methods.examples import unknown
from attrtool.methods.examples.labelled import Evidence
from attrtool.methods.examples.neighbours import Index
from attrtool.methods.examples.space import Axes, Whitening
from attrtool.methods.examples.unknown import Limits

_NEIGHBOURS, _NEAREST_EXAMPLES = 10, 3
_SAME = 0.999  # at this likeness a photo is taken for the stored one, whose features were rounded
_OWN_SAY = 0.5


@dataclass
class Memory:
    """The folder's photos, which a new photo consults as far as it resembles them."""

    rows: Matrix  # whitened
    logits: Matrix  # (rows, classes) what the folder added to each, beyond the linear part
    signs: Matrix  # (rows, signs) pooled over its neighbours
    floor: float  # a photo that is less alike than this has no say

    @classmethod
    def empty(cls, axes: int, classes: int) -> "Memory":
        rows, logits, signs = (np.zeros((0, width), np.float32) for width in (axes, classes, unknown.SIGNS))
        return cls(rows, logits, signs, 0.0)

    @cached_property
    def _index(self) -> Index:
        return Index(unit(self.rows))

    def consult(self, rows: Matrix) -> tuple[Indices, Matrix]:
        """Return the photos nearest to each row, and the say of each. The says add up to less than 1."""
        found, cosines = self._index.nearest(unit(rows), _NEIGHBOURS)
        # A photo that lies off the axes has a short row, and is like none of the folder's.
        own, theirs = np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9, np.linalg.norm(self.rows[found], axis=2)
        alike = cosines * np.minimum(own, theirs) / np.maximum(own, theirs)
        says = (alike - self.floor).clip(0) / np.maximum(_SAME - alike, 1e-6)
        return found, says / (says.sum(axis=1, keepdims=True) + _OWN_SAY)


@dataclass
class Seen:
    """Photos as the model sees them."""

    raw: Matrix  # on the axes and not yet centred, so that products are the encoders' own cosines
    rows: Matrix  # whitened
    found: Indices  # their neighbours in the folder
    says: Matrix

    def recall(self, values: Matrix) -> Matrix:
        """Return the neighbours' values, weighed by their say."""
        recalled = np.empty((len(self.rows), values.shape[1]), np.float32)
        for span in spans(len(recalled), 1024):
            recalled[span] = np.einsum("pn,pnc->pc", self.says[span], values[self.found[span]].astype(np.float32))
        return recalled


@dataclass
class Learned:
    """A class's logit is `evidence.text_weight` x its text logit + `evidence.examples` + `folder` + `evidence.bias`."""

    axes: Axes
    whitening: Whitening
    evidence: Evidence
    looks: Matrix  # (classes, axes) how each class looks in the folder
    shifts: Vector  # (classes,)
    memory: Memory
    examples: Matrix  # the labelled photos, as `Axes.project` gives them
    pardons: Vector  # for each of those, how far it vouches for photos like it that look foreign
    rejected: Matrix  # those labelled "(none)", whitened
    limits: Limits

    @cached_property
    def _indexes(self) -> tuple[Index, Index, Index]:
        return Index(unit(self.examples)[:, :-1]), Index(self.whitening.apply(self.examples)), Index(self.rejected)

    def whitened(self, matrices: Sequence[Matrix]) -> Matrix:
        """Return the rows of photos, given as a matrix an encoder, in the job's space."""
        return self.whitening.apply(self.axes.project(matrices))

    def see(self, matrices: Sequence[Matrix]) -> Seen:
        """Prepare photos, given as a matrix an encoder."""
        return self.see_points(self.axes.project(matrices))

    def see_points(self, points: Matrix) -> Seen:
        """Prepare photos that are already projected on the axes."""
        rows = self.whitening.apply(points)
        return Seen(unit(points)[:, :-1], rows, *self.memory.consult(rows))

    def folder(self, seen: Seen) -> Matrix:
        """Return the term of the unlabelled photos, of (photos, classes)."""
        term: Matrix = seen.rows @ self.looks.T + self.shifts + seen.recall(self.memory.logits)
        return term

    def logits(self, seen: Seen, text: Matrix) -> Matrix:
        """Return the whole logits, whose softmax is the chance of each class."""
        logits: Matrix = self.evidence.logits(seen.rows, text) + self.folder(seen)
        return logits

    def signs(self, seen: Seen, text: Matrix, rival: Vector, among: Indices | slice = slice(None)) -> Matrix:
        """Return each photo's own signs of being none of the classes, in the order of `unknown`'s columns."""
        raw, whitened, rejected = self._indexes
        signs = np.empty((len(text), unknown.SIGNS), np.float32)
        signs[:, unknown.LEAD] = text[:, among].max(axis=1) - rival
        signs[:, unknown.LEVEL] = self.evidence.logits(seen.rows, text)[:, among].max(axis=1)
        signs[:, unknown.NEARNESS] = raw.nearest(seen.raw, 1)[1].max(axis=1, initial=0)
        found, cosines = whitened.nearest(seen.rows, _NEAREST_EXAMPLES)
        by_likeness = unknown.by_likeness(cosines, self.pardons[found], rejected.nearest(seen.rows, 1)[1])
        signs[:, unknown.PARDON], signs[:, unknown.REJECTION] = by_likeness
        return signs

    def unknown(self, seen: Seen, text: Matrix, rival: Vector, among: Indices | slice = slice(None)) -> Vector:
        """Return each photo's chance of showing none of the classes `among`. `rival` is a general word's logit."""
        # The folder's signs hold for all classes, so a shorter list counts by what it changes in the photo's own.
        own = self.signs(seen, text, rival)
        narrowed = own if len(text.T[among]) == len(text.T) else self.signs(seen, text, rival, among)
        return self.limits.unknown(narrowed + seen.recall(self.memory.signs) - seen.says.sum(axis=1)[:, None] * own)
