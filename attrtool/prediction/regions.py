"""Adding to an explanation where its classes and reasons are in the photo."""

from collections.abc import Sequence
from math import ceil, floor
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from attrtool.arrays import Vector
from attrtool.encoders import backbones
from attrtool.encoders.extraction import embed_patches
from attrtool.inputs.boxes import WHOLE
from attrtool.methods.captions import places, subjects
from attrtool.methods.captions.notes import as_words
from attrtool.methods.captions.scorer import CaptionScorer
from attrtool.methods.captions.tower import Embedder
from attrtool.methods.kernel import weighing
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.model import Model
from attrtool.prediction.close_ups import CloseUps

if TYPE_CHECKING:
    from PIL.Image import Image


class RegionFinder:
    """Finds places by the patches of a model's captioning encoder, and chooses among them by close-ups."""

    def __init__(self, model: Model, scorer: CaptionScorer, device: str) -> None:
        self._device, self._close_ups = device, CloseUps(model, device)
        self._rows = {name: row for row, name in enumerate(model.classes)}
        reader, self._tower = scorer.reader(model), scorer.towers[0]
        self._directions = dict(zip(map(as_words, reader.terms.texts), reader.directions[0], strict=True))
        embed, own = Embedder(self._tower), reader.readings[: len(weighing.KINDS)]
        vectors = weighing.combined(own, weighing.mixture(own, DEFAULTS), self._tower.columns.stop)
        subject, general = embed([scorer.subject]), embed(subjects.GENERAL_WORDS)
        self._classes = subject + vectors[:, self._tower.columns] / self._tower.scale
        self._rivals = subjects.rivals_of(subject, self._classes, general)
        if len(scorer.pictured):  # a class's labelled photos help where its texts say little
            self._classes[scorer.pictured] += scorer.means - scorer.means.mean(axis=0)

    @classmethod
    def of(cls, model: Model, device: str = "auto") -> Self | None:
        """Return the finder, or None if the model has no encoder that can place a text."""
        scorer = model.scorer
        can = isinstance(scorer, CaptionScorer) and backbones.marks_places(scorer.towers[0].backbone)
        return cls(model, model.scorer_of(CaptionScorer), device) if can else None

    def mark(self, classes: Sequence[dict[str, Any]], picture: "Image", box: Sequence[float] = WHOLE) -> None:
        """Give a `region` to each of an answer's classes and to their reasons.

        If the picture is the part of a photo in `box`, the regions are shares of the whole photo.
        """
        tower = self._tower
        patches = embed_patches(tower.backbone, picture, self._device)
        maps = places.class_maps(patches, self._classes, self._rivals, tower.scale)
        details = places.detail(backbones.frame_of(tower.backbone).cut(picture), patches.shape)
        margins = (1 - min(picture.size) / np.array(picture.size)) / 2 * (tower.backbone.frame == "centre")
        frame = [*margins, *(1 - margins)]

        def in_photo(region: Vector) -> list[float]:
            return [round(float(share), 3) for share in _within(_within(region, frame), box)]

        def crop(region: Vector) -> "Image":
            left, top, right, bottom = _within(region, frame) * (picture.size * 2)
            return picture.crop((floor(left), floor(top), ceil(right), ceil(bottom)))

        rows = [self._rows[entry["name"]] for entry in classes]
        chosen = self._close_ups.choose({row: places.hills(maps[..., row], details) for row in rows}, crop)
        for entry, row in zip(classes, rows, strict=True):
            entry["region"] = in_photo(chosen[row].box)
            for reason in entry.get("because", []):
                direction = self._directions[as_words(reason["attribute"])]
                reason["region"] = in_photo(places.phrase_region(patches, direction, chosen[row], details))


def _within(region: Vector, outer: Sequence[float]) -> Vector:
    """Turn shares of a box into shares of what the box lies in."""
    left, top, right, bottom = outer
    shares: Vector = np.tile([left, top], 2) + region * np.tile([right - left, bottom - top], 2)
    return shares
