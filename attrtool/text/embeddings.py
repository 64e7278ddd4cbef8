"""Sentence embeddings of each class's name and of its article's first words."""

from collections.abc import Sequence

from attrtool import names
from attrtool.arrays import Matrix
from attrtool.artifacts.articles import ClassArticles
from attrtool.encoders.sentences import embed
from attrtool.text import tokens

_OPENING_WORDS = 20


def embed_classes(encoder: str, entries: Sequence[ClassArticles], device: str, revision: str = "") -> dict[str, Matrix]:
    """Return the views `name` and `opening`, each of (classes, the encoder's width)."""
    # Asked as a caption, an encoder stresses the sense of the name that can be seen.
    captions = [f"a photo of a {entry.terms[0] if entry.terms else names.readable(entry.name)}" for entry in entries]
    openings = [" ".join(tokens.opening(entry.articles[0].text, _OPENING_WORDS).split()) for entry in entries]
    rows = embed(encoder, captions + openings, device, revision)
    return {"name": rows[: len(entries)], "opening": rows[len(entries) :]}
