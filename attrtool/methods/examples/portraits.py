"""What labelled photos show of each class, and the kinds of evidence that follow from it."""

from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Array, Indices, Matrix, Vector, class_sums, softmax
from attrtool.methods.examples.analogy import Analogy
from attrtool.methods.examples.space import Variation, Whitening, fit_whitening
from attrtool.methods.ridge import shrinking

# The kinds of evidence: the text; how much a text likes all photos; likeness to a class's own photos; how many photos
# its text should have won; having photos at all; likeness to the guess from other classes; and that guess's size.
KINDS = 7
TEXT, LIKING, PHOTOS, SHORTFALL, HAVING, GUESS, SIZE = range(KINDS)
_MISSED_DIRECTIONS = 25


@dataclass
class Portraits:
    """What some labelled photos show of each class."""

    whitening: Whitening
    counts: Indices
    means: Matrix
    tightness: Vector  # how much more alike its photos are than those of other classes
    liking: Vector  # its text's mean logit on the other classes' photos
    shortfall: Vector  # the log of how many classes' photos its text should win, over how many it does
    guesses: Matrix  # the direction of its mean, as the other classes' words and photos predict it
    guess_sizes: Vector  # half that direction's product with the predicted mean

    def parts(self, bar: float) -> tuple[Matrix, Vector, Matrix, Vector]:
        """Return the directions and offsets of likeness to the photos, and then those of likeness to the guesses."""
        own = (2 * self.counts / (self.counts + 1)).astype(np.float32)
        guessed = (1 / (self.counts + 1)).astype(np.float32)
        return (
            own[:, None] * self.means,
            -own * (self.tightness / 2 + bar),
            guessed[:, None] * self.guesses,
            -guessed * self.guess_sizes,
        )

    def terms(self, rows: Matrix, text: Matrix, bar: float) -> Array:
        """Return each kind of evidence before it is weighed, of (kinds, rows, classes)."""
        means, offsets, guesses, sizes = self.parts(bar)
        kinds = text, self.liking, rows @ means.T + offsets, self.shortfall, self.counts > 0, rows @ guesses.T, sizes
        return np.stack(np.broadcast_arrays(*kinds), dtype=np.float32)


def portraits_of(
    points: Matrix, labels: Indices, text: Matrix, folder: Variation, analogy: Analogy | None
) -> Portraits:
    """Sum up labelled points and their text logits, which are centred on each photo."""
    whitening, counts = fit_whitening(points, labels, folder), np.bincount(labels, minlength=text.shape[1])
    rows, sizes = whitening.apply(points), np.maximum(counts, 1).astype(np.float32)
    means = class_sums(rows, labels, len(counts)) / sizes[:, None]
    # The mean product of two of a class's photos, times (n - 1) / n.
    pairs = np.square(means).sum(axis=1) - np.bincount(labels, np.square(rows).sum(axis=1), len(counts)) / sizes**2
    known = 1 - 1 / sizes
    tightness = pairs - known * pairs.sum() / max(known.sum(), 1e-9)
    by_class = class_sums(text, labels, len(counts)) / sizes[:, None]
    others = np.count_nonzero(counts) - (counts > 0)
    np.fill_diagonal(by_class, 0)
    liking = by_class.sum(axis=0) / np.maximum(others, 1)
    liking = (liking - np.average(liking, weights=others + 1e-9)) * others / (others + 2)
    won = (softmax(text) / sizes[labels, None]).sum(axis=0)
    shortfall = np.log((1 + (counts > 0)) / (1 + won))
    guesses = directions = np.zeros_like(means)
    if analogy:  # directions in which the guesses often miss count for less
        guesses = analogy.guesses(means, counts)
        misses = rows - guesses[labels]
        metric = shrinking(misses.T @ misses, _MISSED_DIRECTIONS)
        directions = guesses @ metric @ metric.T
    guess_sizes = (guesses * directions).sum(axis=1) / 2
    tightness, liking, shortfall = np.array([tightness, liking, shortfall], np.float32)
    return Portraits(whitening, counts, means, tightness, liking, shortfall, directions, guess_sizes)
