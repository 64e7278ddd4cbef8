"""The stages that make features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from attrtool.errors import AttrtoolError
from attrtool.settings.photos import ExtractionSettings, ImportSettings, SplitSettings
from attrtool.stages.declaration import PHOTOS, Input, stage

if TYPE_CHECKING:
    from attrtool.artifacts.features import Features
    from attrtool.photos import Photos


@stage("extract-features", "features", ExtractionSettings, "images/ -o features.h5", images=Input(PHOTOS, folder=True))
def extract_features(images: Photos, settings: ExtractionSettings) -> Features:
    """Turn images into features with pretrained networks.

    IMAGES is a folder with a subfolder a class, or a table of photos. An interrupted run resumes.
    """
    from attrtool.encoders.extraction import extract
    from attrtool.inputs.images import Images
    from attrtool.photos import backbones_for, with_paths

    if not isinstance(images, Images):
        raise AttrtoolError(f"{images.origin}: these are features already; give a folder of images")
    features = extract(
        images,
        backbones_for(settings),
        settings.device,
        tolerant=settings.allow_unreadable,
        scratch=settings.checkpoint.parent if settings.checkpoint else None,
        shard=settings.shard,
        float32=settings.float32,
    )
    return with_paths(features, images)


@stage(
    "import-features",
    "features",
    ImportSettings,
    "features.npz -o features.h5\nres101.mat att_splits.mat -o features.h5\nshard-*.h5 -o features.h5",
    files=Input(metavar="FILE...", many=True, dash=True),
)
def import_features(files: Sequence[Path], settings: ImportSettings) -> Features:
    """Take features from other files, or join shards.

    Reads .npz (X, y, classes), CSV with a column `class`, a benchmark's res101.mat with its att_splits.mat, and the
    shards of extract-features.
    """
    from attrtool.artifacts.features import Backbone
    from attrtool.inputs.features import read_features

    name = settings.backbone
    return read_features(files, Backbone(name, settings.size or 224, settings.frame or "centre") if name else None)


@stage(
    "split-features",
    "features",
    SplitSettings,
    "features.h5 --holdout 0.2 -o train.h5 --rest test.h5",
    features=Input("features"),
)
def split_features(features: Features, settings: SplitSettings) -> tuple[Features, Features]:
    """Hold out some images of each class for testing."""
    from attrtool.inputs.splitting import hold_out

    held = hold_out(features, settings.holdout, settings.seed)
    if held.all() or not held.any():
        raise AttrtoolError(
            f"{features.origin}: one side would be empty; a split needs --holdout and a class of two images"
        )
    whole = replace(features, held_out=None, shard=None)
    return whole.take((~held).nonzero()[0]), whole.take(held.nonzero()[0])
