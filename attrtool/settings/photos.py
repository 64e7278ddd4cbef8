"""The settings of the stages that make features."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from attrtool import hub
from attrtool.errors import UsageError
from attrtool.settings import Seeded, Settings, setting

Frame = Literal["whole", "centre"]
_FRAME_HELP = "Show a network the whole photo, resized to a square, or the largest square in its centre."


def _pinned(names: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(hub.pinned, [names] if isinstance(names, str) else names)))


def _only(names: str | Sequence[str]) -> str:
    if not isinstance(names, str) and len(names) > 1:
        raise UsageError("imported features are from one --backbone")
    return names if isinstance(names, str) else names[0]


def _shard(value: str) -> tuple[int, int]:
    if value == "auto":
        return _shard_of_array()
    parts = re.fullmatch(r"(\d{1,9})/(\d{1,9})", value)
    if not parts or int(parts[1]) >= int(parts[2]):
        raise UsageError(f"--shard: {value!r} is not I/N with I from 0 to N-1, or auto")
    return int(parts[1]), int(parts[2])


def _shard_of_array() -> tuple[int, int]:
    try:
        task, first, last, count = (int(os.environ[f"SLURM_ARRAY_TASK_{key}"]) for key in ("ID", "MIN", "MAX", "COUNT"))
    except (KeyError, ValueError):
        raise UsageError("--shard auto works only in a task of a Slurm job array; give I/N") from None
    step = int(os.environ.get("SLURM_ARRAY_TASK_STEP") or 1)
    if step < 1 or (last - first) // step + 1 != count:
        raise UsageError("--shard auto needs an array without gaps; to redo some tasks, give $SLURM_ARRAY_TASK_ID/N")
    return (task - first) // step, count


@dataclass(frozen=True, kw_only=True)
class ListingSettings(Settings):
    """What may be said of a table or a folder of photos (docs/photos.md). What is None is worked out."""

    image_column: str | None = setting(None, "Column of a table that names the photos.", metavar="NAME")
    class_column: str | None = setting(None, "Column of a table that holds the classes.", metavar="NAME|none")
    image_folder: Path | None = setting(
        None,
        "Where a table's photos are.",
        parse=Path,
        metavar="FOLDER",
        shown="the table's folder",
        reads=True,
        recorded=False,
    )
    class_depth: int | None = setting(None, "Level of the subfolders that name the classes.", least=1)
    boxes: Path | None = setting(
        None,
        "Table or MegaDetector JSON of boxes. Each counts as a photo.",
        metavar="FILE",
        parse=Path,
        reads=True,
        recorded=False,
    )
    box_confidence: float | None = setting(
        None, "Least confidence of a box.", least=0, most=1, metavar="P", shown="the detector's advice, or 0.2"
    )

    @property
    def reads_classes(self) -> bool:
        return self.class_column != "none"


@dataclass(frozen=True, kw_only=True)
class EncoderSettings(ListingSettings):
    """How photos become features."""

    backbone: tuple[str, ...] = setting(
        (),
        "Hugging Face model that turns photos into features. Repeat it for several.",
        metavar="NAME|FOLDER",
        shown=f"{' and '.join(hub.BACKBONES)}; paper, --fine-tune: {hub.BACKBONE}",
        parse=_pinned,
        pretrained=True,
    )
    size: int | None = setting(
        None,
        "Side of the square that a network is shown.",
        least=16,
        most=2048,
        metavar="PX",
        shown="224, or a captioning model's own",
    )
    frame: Frame | None = setting(None, _FRAME_HELP, shown="whole; paper: centre")
    # Apart from the options, so that a stage can tell a choice of the user's from the recipe's.
    usual_backbones: tuple[str, ...] = setting(hub.BACKBONES, paper=(hub.BACKBONE,))
    usual_frame: Frame = setting("whole", paper="centre")


@dataclass(frozen=True, kw_only=True)
class ExtractionSettings(EncoderSettings):
    shard: tuple[int, int] | None = setting(
        None,
        "Do only piece I of N, counted from 0, or the piece of this Slurm array task.",
        metavar="I/N|auto",
        parse=_shard,
    )
    no_classes: bool = setting(False, "Take no classes from the names of folders, or from a table.")
    float32: bool = setting(False, "Never multiply in 8 or 16 bits, even where that is faster.")
    allow_unreadable: bool = setting(False, "Go on however many images can't be read.", recorded=False)

    @property
    def reads_classes(self) -> bool:
        return super().reads_classes and not self.no_classes


@dataclass(frozen=True, kw_only=True)
class ImportSettings(Settings):
    backbone: str | None = setting(
        None, "The network that made the features, so that a model can take photos.", metavar="NAME", parse=_only
    )
    size: int | None = setting(
        None, "Side of the square that the backbone was shown.", least=1, metavar="PX", shown="224"
    )
    frame: Frame | None = setting(None, "What the backbone was shown of a photo.", shown="centre")

    def __post_init__(self) -> None:
        if (self.size or self.frame) and not self.backbone:
            raise UsageError(f"{'--size' if self.size else '--frame'} needs --backbone")


@dataclass(frozen=True, kw_only=True)
class SplitSettings(Seeded):
    holdout: float | None = setting(
        None,
        "Share of each class to test on.",
        above=0,
        below=1,
        metavar="SHARE",
        shown="0.2, or the split of the benchmark that the features came with",
    )
