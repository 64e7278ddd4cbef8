"""From names and phrases to a vector a class, which is a sum: that of its name, and one for each phrase."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from attrtool.arrays import Indices, Mask, Matrix, Vector, class_sums, unit
from attrtool.methods.captions import naming, subjects
from attrtool.methods.captions.tower import Embed

# Phrases are kept or dropped by where they lie between these two kinds.
LOOKS = (
    "red color, dark spots, white stripes, a round shape, a rough texture, long thin parts, yellow edges, "
    "rows of small things"
).split(", ")
_NOT_LOOKS = (
    "a wide range, warm weather, a loud song, a varied diet, a long history, related species, great importance, "
    "serious problems, great beauty, high cost"
).split(", ")
_LEAST_VISIBLE = 0.33  # where the second kind is at 0 and the first at 1
_LEAST_FOREIGN = 0.22  # text in another script lies nearer to 0
_PLAINLY_VISIBLE = 0.6
_WHITENING = 80.0  # a direction with 1/80 of the phrases' variance has that variance halved
_HALF_WHITENING_AT = 200.0  # phrases; a few say little of what phrases share
_UNDAMPED = 8.0  # phrases of a class
_SENTENCES, _MOST_SENTENCES = 0.6, 4  # their weight together, and their number
_SENTENCES_FROM = 0.5  # the doubt of a name
PHRASES_ALONE = 0.7  # the weight of phrases where the name says nothing


@dataclass(frozen=True)
class ClassText:
    """What is written of one class."""

    name: str  # in lower case
    description: str  # may be empty
    phrases: dict[int, str]  # by attribute
    sentences: list[str]  # the sentence of each phrase, in lower case, unless it also has an excluded one


@dataclass(frozen=True, kw_only=True)
class Wording:
    """The weights of the ways of asking for a class."""

    bare: float = 0.0  # "gadwall"
    with_subject: float = 1.0  # "gadwall bird"
    other_name: float = 0.0  # "anas strepera"
    phrases: float = 0.0
    cost: float = 0.0  # of a description's squared length


@dataclass(kw_only=True)
class Captions:
    """The vectors of some classes' texts. A term is one phrase of one class."""

    subject: Vector
    prompts: Matrix  # (3, classes, width) of a name: bare, with the subject, and its other name
    doubt: Vector  # (classes,) from 0, where the name leads, to 1, where the phrases do
    muted: Vector  # (classes,) from 0 to 1: how far the bare subject takes the name's place
    sentences: Matrix  # (classes, width) what whole sentences add, where the name is in doubt
    owners: Indices  # (terms,) the class of each, sorted
    attributes: Indices  # (terms,)
    directions: Matrix  # (terms, width)

    def names(self, wording: Wording) -> Matrix:
        """Return the part of each class's vector that comes from its name, of (classes, width)."""
        mixed = np.tensordot([wording.bare, wording.with_subject, wording.other_name], self.prompts, axes=1)
        muted = self.muted[:, None] if mixed.any() else 1
        return np.asarray((1 - muted) * unit(mixed) + muted * self.subject, np.float32)

    def described(self, wording: Wording) -> tuple[Matrix, Matrix]:
        """Return what each term adds to its class's vector, of (terms, width), and what each class's sentences add.

        A long vector would win photos that don't show it. So the description pays for its squared length, in multiples
        of the subject, and each part pays its share.
        """
        # Long descriptions are damped by a root, so that one phrase more or less hardly moves the others.
        counts = np.bincount(self.owners, minlength=len(self.doubt)).clip(_UNDAMPED)
        weights = (wording.phrases + self.doubt * (PHRASES_ALONE - wording.phrases)) / np.sqrt(counts)
        terms = weights[self.owners, None].astype(np.float32) * self.directions
        whole = self.sentences + class_sums(terms, self.owners, len(self.doubt))

        def paid(parts: Matrix, wholes: Matrix) -> Matrix:
            return np.asarray(parts - wording.cost * np.outer(np.vecdot(parts, wholes), self.subject), np.float32)

        return paid(terms, whole[self.owners]), paid(self.sentences, whole)

    def vectors(self, wording: Wording) -> Matrix:
        """Return each class's vector, of (classes, width)."""
        terms, sentences = self.described(wording)
        vectors: Matrix = self.names(wording) + sentences + class_sums(terms, self.owners, len(self.doubt))
        return vectors


def captions_of(classes: Sequence[ClassText], subject: str, embed: Embed) -> Captions:
    """Embed the classes' names, and those of their phrases that the text tower takes to be about looks."""
    terms = [(row, *phrase) for row, text in enumerate(classes) for phrase in text.phrases.items()]
    owners, attributes = (np.array([term[place] for term in terms], int) for place in (0, 1))
    phrases, names = [phrase for _, _, phrase in terms], [text.name for text in classes]
    coded, stems = _codes(names, subject, embed)
    asked = [text for own in classes for text in _prompts(own, subject)]
    shown = [_showing(subject, text) for text in phrases + LOOKS + _NOT_LOOKS * bool(terms)]
    embed([subject, *asked, *stems.values(), *shown])  # in one call of the tower
    prompts = embed(asked).reshape(len(classes), 3, -1).swapaxes(0, 1)

    directions = phrase_directions(phrases, subject, embed)
    visibility = _visibility(directions, subject, embed) if terms else np.empty(0)
    kept = visibility >= [_LEAST_VISIBLE if phrase.isascii() else _LEAST_FOREIGN for phrase in phrases]
    directions = _whitened(directions[kept])

    doubt = naming.strangeness(prompts[0], embed(naming.MADE_UP), embed(subjects.GENERAL_WORDS))
    doubt = np.maximum(doubt, naming.foreignness(names))
    rich = ~coded & (np.bincount(owners[visibility >= _PLAINLY_VISIBLE], minlength=len(classes)) >= 2)
    looks = class_sums(directions, owners[kept], len(classes))
    doubt[rich] = np.maximum(doubt[rich], naming.mismatch(prompts[1, rich], looks[rich]))
    # With no phrase, any name is better than nothing.
    doubt = np.where(coded, 1.0, doubt) * np.isin(np.arange(len(classes)), owners[kept])
    muted = doubt.copy()
    for row in filter(doubt.__getitem__, stems):
        prompts[:, row], muted[row] = embed([stems[row]]), 0
    return Captions(
        subject=embed([subject])[0],
        prompts=prompts,
        doubt=doubt,
        muted=muted,
        sentences=_sentences(classes, doubt, subject, embed),
        owners=owners[kept],
        attributes=attributes[kept],
        directions=directions,
    )


def _sentences(classes: Sequence[ClassText], doubt: Vector, subject: str, embed: Embed) -> Matrix:
    """Return the vector of the sentences with most phrases, for each class whose name says little.

    They hold what the grammar misses, and how the phrases belong together.
    """
    rows = np.flatnonzero(doubt >= _SENTENCES_FROM).tolist()
    chosen = [(row, text) for row in rows for text, _ in Counter(classes[row].sentences).most_common(_MOST_SENTENCES)]
    owners = np.array([row for row, _ in chosen], int)
    directions = _beyond(subject, [f"{subject}: {text}" for _, text in chosen], embed)
    directions -= directions.sum(axis=0) / max(len(chosen), 1)  # what they share would lift them over named classes
    # A lone sentence says no more than its phrases, and is not to outweigh them.
    weights = _SENTENCES * doubt[owners] / np.bincount(owners)[owners].clip(2)
    return class_sums((weights[:, None] * directions).astype(np.float32), owners, len(classes))


def _prompts(text: ClassText, subject: str) -> tuple[str, str, str]:
    return text.name, f"{text.name} {subject}", naming.other_name(text.description) or text.name


def _codes(names: list[str], subject: str, embed: Embed) -> tuple[Mask, dict[int, str]]:
    """Return which names are codes, and a prompt for those that still tell something, as "carabus sp. 3" does."""
    coded = np.array(naming.are_codes(names, embed(names), embed(naming.PLACEHOLDERS), embed(subjects.GENERAL_WORDS)))
    stems = {row: naming.without_code(names[row]) for row in np.flatnonzero(coded).tolist()}
    differ = len(set(stems.values())) > 1
    return coded, {row: f"{stem} {subject}" for row, stem in stems.items() if stem and differ}


def phrase_directions(phrases: Sequence[str], subject: str, embed: Embed) -> Matrix:
    """Return what each phrase adds to the subject, of (phrases, width). It holds no class's name."""
    return _beyond(subject, [_showing(subject, phrase) for phrase in phrases], embed)


def _beyond(subject: str, texts: Sequence[str], embed: Embed) -> Matrix:
    """Return the embeddings of texts, less their part along the subject's."""
    vectors = embed([subject, *texts])
    directions: Matrix = vectors[1:] - np.outer(vectors[1:] @ vectors[0], vectors[0])
    return directions


def _showing(subject: str, phrase: str) -> str:
    return f"{subject} with {phrase}"


def _visibility(directions: Matrix, subject: str, embed: Embed) -> Vector:
    """Return where each phrase lies on the line from `_NOT_LOOKS`, at 0, to `LOOKS`, at 1."""
    probes = phrase_directions(LOOKS + _NOT_LOOKS, subject, embed)
    start = probes[len(LOOKS) :].mean(axis=0)
    line = probes[: len(LOOKS)].mean(axis=0) - start
    places: Vector = (directions - start) @ line / (line @ line)
    return places


def _whitened(directions: Matrix) -> Matrix:
    """Shrink what many phrases share, so that three ways of saying "brown" don't count three times."""
    variances, axes = np.linalg.eigh(directions.T.astype(float) @ directions)
    shares = variances.clip(0) / max(variances.sum(), 1e-12)
    strength = _WHITENING * len(directions) / (len(directions) + _HALF_WHITENING_AT)
    return np.asarray(directions @ (axes / np.sqrt(1 + strength * shares) @ axes.T), np.float32)
