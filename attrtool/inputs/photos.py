"""What the readers of folders, tables and boxes share: a listed photo, and the user's options."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from attrtool.inputs.boxes import WHOLE, Box

NONE = "(none)"  # the label of a photo that shows none of the classes


class Photo(NamedTuple):
    """A photo, or a box in one. `name` is what messages and results call it. `label` is empty if it has none."""

    path: Path
    name: str
    label: str = ""
    box: Box = WHOLE
    group: str = ""


@dataclass(frozen=True)
class PhotoOptions:
    """What the user may say about a table or a folder of photos. What is None is worked out."""

    image_column: str | None = None
    class_column: str | None = None  # `none` for a table without classes
    folder: Path | None = None  # where a table's photos are
    class_depth: int | None = None  # which level of subfolders names the classes, from 1
    boxes: Path | None = None
    box_confidence: float | None = None  # the least that a detector's box needs
