"""A photo as the readers of folders, tables and boxes list it."""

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
