"""The text tower of a model's captioning encoder, and the embeddings that the model keeps of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from attrtool.arrays import Matrix, unit
from attrtool.artifacts.features import Backbone
from attrtool.methods.captions.spelling import unpunctuated

Embed = Callable[[Sequence[str]], Matrix]  # from texts to (texts, width) at unit length


@dataclass(kw_only=True)
class Tower:
    """An encoder of photos and texts."""

    backbone: Backbone
    start: int  # its first column in a row of features
    width: int
    scale: float  # from a cosine to a logit
    texts: list[str] = field(default_factory=list)
    vectors: Matrix = field(default_factory=lambda: np.empty((0, 0), np.float16))  # (texts, width)

    @property
    def columns(self) -> slice:
        return slice(self.start, self.start + self.width)

    def photos(self, rows: Matrix) -> Matrix:
        """Return its columns of some rows of features, at unit length."""
        return unit(np.asarray(rows[..., self.columns], np.float32))

    def keeping(self, embedder: "Embedder") -> Self:
        """Return the tower with the embeddings of just those texts that the embedder was asked for."""
        texts = sorted(embedder.asked)
        return replace(self, texts=texts, vectors=embedder(texts).astype(np.float16))


class Embedder:
    """An `Embed` that loads the tower only for texts whose embeddings are not kept."""

    def __init__(self, tower: Tower, device: str = "auto") -> None:
        self._tower, self._device = tower, device
        self._rows = dict(zip(tower.texts, tower.vectors, strict=True))
        self.asked: set[str] = set()

    def __call__(self, texts: Sequence[str]) -> Matrix:
        if new := sorted(set(texts) - self._rows.keys()):
            from attrtool.encoders.texts import embed_texts

            vectors = embed_texts(self._tower.backbone, list(map(unpunctuated, new)), self._device)
            self._rows.update(zip(new, vectors.astype(np.float16), strict=True))
        self.asked.update(texts)
        return np.array([self._rows[text] for text in texts], np.float32).reshape(len(texts), self._tower.width)
