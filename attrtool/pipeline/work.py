"""The files of a work folder, and what `run` notes there of its inputs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from attrtool import files
from attrtool.stages.ownership import NOTES

ARTICLES, TFIDF, TOPICS, VOCABULARY = "articles.json", "tfidf.h5", "topics.h5", "vocab.json"
ASSOCIATIONS, OPTIMIZED, FEATURES, MODEL = "assoc.h5", "optimized.h5", "features.h5", "model.h5"
UNLABELLED, PREDICTIONS = "unlabelled.h5", "predictions.csv"
LABELS = "labels.csv"  # the user's own: `run` only reads it
TEXT_ONLY_MODEL = "text-only.h5"  # the model before its shots
ZERO_SHOT, WITH_SHOTS = "zero-shot.json", "with-shots.json"
SET_ASIDE = "earlier"  # the folder for results of which `run` can't tell whether they were changed
SOURCES, LOCK = f"{NOTES}/sources.json", f"{NOTES}/run.lock"


@dataclass
class Sources:
    """Where a run's inputs were, as absolute paths."""

    images: str | None = None  # the labelled photos
    features: str | None = None  # theirs
    unlabelled: list[str] = field(default_factory=list)  # features, or photos, of which some have no class
    directory: str = ""  # from which the features' `paths` count
    listing: dict[str, Any] = field(default_factory=dict)  # the ListingSettings for `unlabelled`, where that is photos


def read_sources(work: Path) -> Sources:
    """Return what `run` noted. A folder that it didn't make has no notes."""
    return files.read_note(work / SOURCES, Sources)
