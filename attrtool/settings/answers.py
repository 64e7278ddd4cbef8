"""The settings of the stages that use a model: `predict` and `evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from attrtool.errors import UsageError
from attrtool.settings import Seeded, setting
from attrtool.settings.photos import ListingSettings


@dataclass(frozen=True, kw_only=True)
class Choices(ListingSettings, Seeded):
    """How a model is to score images."""

    associations: Literal["continuous", "binary"] = setting(
        "continuous", "Use the associations' strengths, or only their yes and no."
    )
    transductive: bool = setting(False, "Learn from the unlabelled batch as a whole.")
    unseen_share: float | None = setting(
        None,
        "Share of the images that you expect to be of unseen classes.",
        above=0,
        below=1,
        metavar="P",
        shown="every class is equally likely",
    )

    def __post_init__(self) -> None:
        if self.unseen_share is not None and not 0 < self.unseen_share < 1:
            raise UsageError(f"the unseen share must lie between 0 and 1, but is {self.unseen_share}")

    @property
    def binary(self) -> bool:
        return self.associations == "binary"


@dataclass(frozen=True, kw_only=True)
class PredictSettings(Choices):
    among: str | Path | Sequence[str] = setting(
        "all", "Classes that compete, or a file that lists them.", metavar="all|seen|unseen|FILE"
    )
    top: int = setting(5, "Classes to list for each image.", least=1)
    explain: bool = setting(False, "Give the attributes behind each score, with the article's sentences.")
    reasons: int = setting(5, "Attributes that --explain names.", least=0)
    format: Literal["jsonl", "table", "csv"] | None = setting(
        None, "table is for people.", shown="jsonl; csv for an -o that ends so"
    )
    sort_into: Path | None = setting(
        None, "Also link or copy each photo into a folder for its class, _doubtful or _unknown.", metavar="DIR"
    )
    pictures: Path | None = setting(
        None, "Also draw each photo with the places of its reasons. It implies --explain.", metavar="DIR"
    )
    only_unlabelled: bool = setting(False, "Of stored features, answer only for the images without a class.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.top < 1:
            raise UsageError(f"top must be at least 1, but is {self.top}")


@dataclass(frozen=True, kw_only=True)
class ZeroShotSettings(Choices):
    among: Literal["unseen", "all"] = setting("unseen", "Classes that compete.")


@dataclass(frozen=True, kw_only=True)
class AttributeSettings(Choices):
    transductive: bool = False
    unseen_share: float | None = None
    among: Literal["all", "seen", "unseen"] = setting("all", "Classes to test on.")


@dataclass(frozen=True, kw_only=True)
class TextLengthSettings(ListingSettings, Seeded):
    words: tuple[int, ...] = setting((25, 50, 100, 200, 400, 600, 800, 1000), "Lengths to cut articles to.", least=20)
