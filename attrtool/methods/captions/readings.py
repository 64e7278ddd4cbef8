"""From what is written of the classes to vectors. Each reading of a class is a sum of terms, one for each text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, class_sums
from attrtool.methods.captions import naming, subjects
from attrtool.methods.captions.notes import ClassText
from attrtool.methods.captions.tower import Embed
from attrtool.methods.kernel.weighing import KINDS, NAMES
from attrtool.text.phrases import name_pattern

NAME, BARE_NAME, OTHER_NAME, PHRASE, SENTENCE, WHOLE_NOTE = range(len(KINDS))

# Phrases and sentences are kept or dropped by where they lie between these two kinds.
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
_LEAST_SENTENCE = 0.15  # so does a sentence, of which only a part may be about looks


@dataclass(kw_only=True)
class Readings:
    """The terms of all classes, sorted by class."""

    owners: Indices  # (terms,) the class of each
    kinds: Indices  # (terms,) into KINDS
    texts: list[str]  # a phrase's words, or a sentence verbatim
    sources: Indices  # (terms,) a phrase's attribute, or the number of a sentence's article
    directions: Matrix  # (terms, the towers' widths together) what each adds to the subject
    credence: Matrix  # (KINDS, classes) from 0, for a text that is absent or means nothing, to 1

    @property
    def phrases(self) -> list[str]:
        return [text for text, kind in zip(self.texts, self.kinds, strict=True) if kind == PHRASE]

    def sums(self, values: Matrix, kind: int) -> Matrix:
        """Add up the values of each class's terms of one kind: from (terms, width) to (classes, width)."""
        own = self.kinds == kind
        return class_sums(values[own], self.owners[own], self.credence.shape[1])


class _Term(NamedTuple):
    owner: int
    kind: int
    prompt: str
    text: str = ""
    source: int = -1
    least: float = -np.inf  # visibility at which it is kept


def readings_of(classes: Sequence[ClassText], subject: str, embedders: Sequence[Embed]) -> Readings:
    """Embed the classes' texts by each tower. The first judges which texts mean something."""
    embed, names = embedders[0], [text.name for text in classes]
    general = embed(subjects.GENERAL_WORDS)
    coded = naming.are_codes(names, embed(names), embed(naming.PLACEHOLDERS), general)
    stems = naming.stems_of(names, coded)
    terms = [term for row, text in enumerate(classes) for term in _terms(row, text, stems[row], subject)]
    embed([subject, *(term.prompt for term in terms), *(_showing(subject, text) for text in LOOKS + _NOT_LOOKS)])
    terms = [term for term, place in zip(terms, _visibility(terms, subject, embed), strict=True) if place >= term.least]
    owners, kinds = np.array([term[:2] for term in terms]).T

    credence = np.zeros((len(KINDS), len(classes)), np.float32)
    credence[kinds, owners] = 1
    doubt = np.maximum(naming.strangeness(embed(names), embed(naming.MADE_UP), general), naming.foreignness(names))
    doubt = np.where(coded, np.equal(stems, ""), doubt)
    credence[: len(NAMES)] *= 1 - doubt * credence[len(NAMES) :].any(axis=0)  # any name is better than nothing
    credence[BARE_NAME] *= subjects.names_imply(subject, embed([subject])[0], embed(names), general)
    prompts = [subject, *(term.prompt for term in terms)]
    return Readings(
        owners=owners,
        kinds=kinds,
        texts=[term.text for term in terms],
        sources=np.array([term.source for term in terms]),
        directions=np.hstack([_directions(own(prompts), owners, kinds) for own in embedders]),
        credence=credence,
    )


def _terms(row: int, text: ClassText, stem: str, subject: str) -> list[_Term]:
    name, other = stem or text.name, naming.other_name(text.description)
    terms = [_Term(row, NAME, f"{name} {subject}"), _Term(row, BARE_NAME, name)]
    terms += [_Term(row, OTHER_NAME, f"{other} {subject}")] if other else []
    for column, phrase in text.phrases.items():
        least = _LEAST_VISIBLE if phrase.isascii() else _LEAST_FOREIGN
        terms.append(_Term(row, PHRASE, _showing(subject, phrase), phrase, column, least))
    # A sentence is read without the name, which has readings of its own and may mislead.
    pattern = name_pattern(text.name)
    said = {sentence: pattern.sub(lambda _: subject, " ".join(sentence.lower().split())) for sentence in text.sentences}
    for sentence, article in text.sentences.items():
        terms.append(_Term(row, SENTENCE, f"{subject}: {said[sentence]}", sentence, article, _LEAST_SENTENCE))
    whole = _Term(row, WHOLE_NOTE, f"{subject}: {' '.join(said.values())}", least=_LEAST_SENTENCE)
    return terms + [whole] * (len(said) > 1)


def _directions(vectors: Matrix, owners: Indices, kinds: Indices) -> Matrix:
    """Return what each term adds to the subject, the first of `vectors`. Each reading of a description has length 1."""
    across, readings = _across(vectors), owners * len(KINDS) + kinds
    lengths = np.linalg.norm(class_sums(across, readings, readings.max() + 1), axis=1, keepdims=True)
    directions = np.where(kinds[:, None] < len(NAMES), vectors[1:] - vectors[0], across / (lengths[readings] + 1e-3))
    return np.asarray(directions, np.float32)


def _across(vectors: Matrix) -> Matrix:
    """Return all vectors but the first, less their part along the first."""
    directions: Matrix = vectors[1:] - np.outer(vectors[1:] @ vectors[0], vectors[0])
    return directions


def phrase_directions(phrases: Sequence[str], subject: str, embed: Embed) -> Matrix:
    """Return what each phrase adds to the subject, of (phrases, width). It holds no class's name."""
    return _across(embed([subject, *(_showing(subject, phrase) for phrase in phrases)]))


def _showing(subject: str, phrase: str) -> str:
    return f"{subject} with {phrase}"


def _visibility(terms: Sequence[_Term], subject: str, embed: Embed) -> Vector:
    """Return where each term lies on the line from `_NOT_LOOKS`, at 0, to `LOOKS`, at 1."""
    start, end = (phrase_directions(probes, subject, embed).mean(axis=0) for probes in (_NOT_LOOKS, LOOKS))
    directions = _across(embed([subject, *(term.prompt for term in terms)]))
    places: Vector = (directions - start) @ (end - start) / np.square(end - start).sum()
    return places
