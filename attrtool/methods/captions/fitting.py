"""Making the scorer of names and phrases for some classes."""

import logging

from attrtool.arrays import Matrix
from attrtool.encoders import backbones
from attrtool.errors import AttrtoolError
from attrtool.methods.captions.detector import PhraseDetector
from attrtool.methods.captions.job import Photos
from attrtool.methods.captions.scorer import CaptionScorer
from attrtool.methods.captions.tower import Tower
from attrtool.model import Classes
from attrtool.photos import FrozenEncoders
from attrtool.rows import Rows
from attrtool.shots import Shots

log = logging.getLogger(__name__)


def fit(
    classes: Classes, encoders: FrozenEncoders, subject: str | None, device: str, photos: Matrix | Rows | None = None
) -> tuple[PhraseDetector, CaptionScorer]:
    """Return the detector and the scorer of the classes' texts.

    `photos` has rows of features that the model is about to get. They help to tell the subject, if none is given.
    """
    place = next((place for place, backbone in enumerate(encoders.backbones) if backbones.reads_text(backbone)), None)
    if place is None:
        raise AttrtoolError("none of the features' encoders reads text; extract them with SigLIP or CLIP")
    backbone, start = encoders.backbones[place], int(encoders.widths[:place].sum())
    tower = Tower(
        backbone=backbone, start=start, width=int(encoders.widths[place]), scale=backbones.logit_scale(backbone)
    )
    sample = Photos.of(Shots() if photos is None else Shots(unlabelled=photos[:]), tower)
    given = " ".join((subject or "").lower().split())
    scorer = CaptionScorer.fitted(classes, sample, tower, given, device)
    if not given:
        log.info("taking the subject to be %r; --subject gives another", scorer.subject)
    return PhraseDetector(), scorer
