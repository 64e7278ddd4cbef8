"""What was learned from a job's photos, and how it answers for any photo by itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, unit
from attrtool.methods.examples import unknown
from attrtool.methods.examples.labelled import Evidence
from attrtool.methods.examples.space import Axes, Whitening
from attrtool.methods.examples.unknown import Limits
from attrtool.methods.folders.memory import Consulted, Memory
from attrtool.methods.folders.neighbours import Index

_NEAREST_EXAMPLES = 3


@dataclass
class FolderMemory(Memory):
    """It also knows which of the folder's photos seem foreign."""

    signs: Matrix  # (rows, signs) pooled over each photo's neighbours

    @classmethod
    def empty(cls, axes: int, classes: int) -> "FolderMemory":
        rows, logits, signs = (np.zeros((0, width), np.float32) for width in (axes, classes, unknown.SIGNS))
        return cls(rows, logits, 0.0, signs)


@dataclass
class Seen:
    """Photos as the model sees them."""

    raw: Matrix  # on the axes and not yet centred, so that products are the encoders' own cosines
    rows: Matrix  # whitened
    neighbours: Consulted


@dataclass
class Learned:
    """A class's logit is `evidence.text_weight` x its text logit + `evidence.examples` + `folder` + `evidence.bias`."""

    axes: Axes
    whitening: Whitening
    evidence: Evidence
    looks: Matrix  # (classes, axes) how each class looks in the folder
    shifts: Vector  # (classes,)
    memory: FolderMemory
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
        return Seen(unit(points)[:, :-1], rows, self.memory.consult(rows))

    def folder(self, seen: Seen) -> Matrix:
        """Return the term of the unlabelled photos, of (photos, classes)."""
        term: Matrix = seen.rows @ self.looks.T + self.shifts + seen.neighbours.recall(self.memory.logits)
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
        pooled = seen.neighbours.recall(self.memory.signs) - seen.neighbours.says.sum(axis=1)[:, None] * own
        return self.limits.unknown(narrowed + pooled)
