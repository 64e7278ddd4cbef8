"""From names and phrases to a vector a class, which is a sum: that of its name, and one for each phrase."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, class_sums, unit
from attrtool.methods.captions import naming, subjects
from attrtool.methods.captions.tower import Embed

# Phrases are kept or dropped by where they lie between these two kinds.
_LOOKS = (
    "red color, dark spots, white stripes, a round shape, a rough texture, long thin parts, yellow edges, "
    "rows of small things"
).split(", ")
_NOT_LOOKS = (
    "a wide range, warm weather, a loud song, a varied diet, a long history, related species, great importance, "
    "serious problems, great beauty, high cost"
).split(", ")
_LEAST_VISIBLE = 0.33  # where the second kind is at 0 and the first at 1
_WHITENING = 80  # a direction with 1/80 of the phrases' variance has that variance halved
_HALF_WHITENING_AT = 200  # phrases; a few say little of what phrases share
_UNDAMPED = 8  # phrases of a class
PHRASES_ALONE = 0.7  # the weight of phrases where the name says nothing


@dataclass(frozen=True)
class ClassText:
    """What is written of one class."""

    name: str  # in lower case
    description: str  # may be empty
    phrases: dict[int, str]  # by attribute


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The weights of the ways of asking for a class."""

    bare: float = 0.0  # "gadwall"
    with_subject: float = 1.0  # "gadwall bird"
    other_name: float = 0.0  # "anas strepera"
    phrases: float = 0.1


@dataclass(kw_only=True)
class Captions:
    """The vectors of some classes' texts. A term is one phrase of one class."""

    subject: Vector
    prompts: Matrix  # (3, classes, width) of a name: bare, with the subject, and its other name
    coded: Mask  # (classes,) those whose name says nothing
    owners: Indices  # (terms,) the class of each, sorted
    attributes: Indices  # (terms,)
    directions: Matrix  # (terms, width)

    def names(self, wording: Wording) -> Matrix:
        """Return the part of each class's vector that comes from its name, of (classes, width)."""
        mixed = np.tensordot([wording.bare, wording.with_subject, wording.other_name], self.prompts, axes=1)
        return (unit(mixed) if mixed.any() else np.broadcast_to(self.subject, mixed.shape)).astype(np.float32)

    def weights(self, wording: Wording) -> Vector:
        """Return the weight of each term."""
        counts = np.bincount(self.owners, minlength=len(self.coded))[self.owners]
        # Long descriptions are damped by a root, so that one phrase more or less hardly moves the others.
        counts = np.maximum(counts, _UNDAMPED)
        weights: Vector = np.where(self.coded[self.owners], PHRASES_ALONE, wording.phrases) / np.sqrt(counts)
        return weights.astype(np.float32)

    def vectors(self, wording: Wording) -> Matrix:
        """Return each class's vector, of (classes, width)."""
        terms = self.weights(wording)[:, None] * self.directions
        vectors: Matrix = self.names(wording) + class_sums(terms, self.owners, len(self.coded))
        return vectors


def captions_of(classes: Sequence[ClassText], subject: str, embed: Embed) -> Captions:
    """Embed the classes' names, and those of their phrases that the text tower takes to be about looks."""
    names = [text.name for text in classes]
    terms = [(row, *phrase) for row, text in enumerate(classes) for phrase in text.phrases.items()]
    owners, attributes = (np.array([term[place] for term in terms], int) for place in (0, 1))
    phrases = [phrase for _, _, phrase in terms]
    is_code = naming.are_codes(names, embed(names), embed(naming.PLACEHOLDERS), embed(subjects.GENERAL_WORDS))
    named = [_prompts(text, False, subject) for text in classes]
    unnamed = [
        _prompts(text, code and bool(text.phrases), subject) for text, code in zip(classes, is_code, strict=True)
    ]
    probes = _LOOKS + _NOT_LOOKS if terms else []
    embed([subject, *chain(*named, *unnamed), *(_showing(subject, text) for text in probes + phrases)])  # in one call

    directions = phrase_directions(phrases, subject, embed)
    visible = _visibility(directions, subject, embed) >= _LEAST_VISIBLE if terms else np.empty(0, bool)
    coded = np.isin(np.arange(len(classes)), owners[visible]) & is_code  # with no phrase, a code is better than nothing
    asked = [unnamed[row] if coded[row] else named[row] for row in range(len(classes))]
    prompts = embed(list(chain(*asked))).reshape(len(classes), 3, -1).swapaxes(0, 1)
    return Captions(
        subject=embed([subject])[0],
        prompts=prompts,
        coded=coded,
        owners=owners[visible],
        attributes=attributes[visible],
        directions=_whitened(directions[visible]),
    )


def phrase_directions(phrases: Sequence[str], subject: str, embed: Embed) -> Matrix:
    """Return what each phrase adds to the subject, of (phrases, width). It holds no class's name."""
    vectors = embed([subject, *(_showing(subject, phrase) for phrase in phrases)])
    directions: Matrix = vectors[1:] - np.outer(vectors[1:] @ vectors[0], vectors[0])
    return directions


def _showing(subject: str, phrase: str) -> str:
    return f"{subject} with {phrase}"


def _prompts(text: ClassText, is_code: bool, subject: str) -> tuple[str, str, str]:
    name = naming.without_code(text.name) if is_code else text.name
    with_subject = f"{name} {subject}".strip()
    if is_code:
        return with_subject, with_subject, with_subject
    return name, with_subject, naming.other_name(text.description) or name


def _visibility(directions: Matrix, subject: str, embed: Embed) -> Vector:
    """Return where each phrase lies on the line from `_NOT_LOOKS`, at 0, to `_LOOKS`, at 1."""
    probes = phrase_directions(_LOOKS + _NOT_LOOKS, subject, embed)
    start = probes[len(_LOOKS) :].mean(axis=0)
    line = probes[: len(_LOOKS)].mean(axis=0) - start
    places: Vector = (directions - start) @ line / (line @ line)
    return places


def _whitened(directions: Matrix) -> Matrix:
    """Shrink what many phrases share, so that three ways of saying "brown" don't count three times."""
    variances, axes = np.linalg.eigh(directions.T.astype(float) @ directions)
    shares = variances.clip(0) / max(variances.sum(), 1e-12)
    strength = _WHITENING * len(directions) / (len(directions) + _HALF_WHITENING_AT)
    return np.asarray(directions @ (axes / np.sqrt(1 + strength * shares) @ axes.T), np.float32)
