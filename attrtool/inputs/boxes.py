"""Boxes around the subjects of a photo, and the columns in which tables give them."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

from attrtool.errors import AttrtoolError
from attrtool.inputs.records import Table, number

Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the upright photo
WHOLE: Box = (0.0, 0.0, 1.0, 1.0)

_DECIMALS = 4
_OVERHANG = 0.1  # detectors let a box reach a little past the frame
_THOUSANDS = re.compile(r"[1-9]\d?[.,]\d{3}")
_CORNERS, _SIZE, _CENTRE = "corners", "corner and size", "centre and size"
_COLUMNS = (
    (_CORNERS, "left top right bottom"),
    (_CORNERS, "xmin ymin xmax ymax"),
    (_CORNERS, "x1 y1 x2 y2"),
    (_CORNERS, "x0 y0 x1 y1"),
    (_CORNERS, "xtl ytl xbr ybr"),
    *((_SIZE, f"{corner} {size}") for corner in ("x y", "left top", "xmin ymin") for size in ("w h", "width height")),
    *(
        (_CENTRE, f"{centre} {size}")
        for centre in ("xcenter ycenter", "xcentre ycentre", "centerx centery", "cx cy")
        for size in ("w h", "width height")
    ),
    (_CORNERS, "box"),
    (_SIZE, "bbox"),  # as COCO and MegaDetector have it
)


def box_text(box: Sequence[float]) -> str:
    """Return a box as a cell of CSV: `0.1 0.2 0.5 0.9`, or nothing for the whole photo."""
    return "" if tuple(box) == WHOLE else " ".join(f"{side:g}" for side in box)


def box_columns(table: Table) -> tuple[str, list[int]] | None:
    """Return what the four numbers of a table's boxes mean and the columns that hold them, if it has any."""
    plain = [title.replace(" ", "") for title in table.headings]
    # `bbox_width` belongs to the box, where a `width` beside it is the photo's.
    places = {title: at for at, title in enumerate(plain)}
    places |= {re.sub("^b?box", "", title): at for at, title in enumerate(plain) if re.match("b?box.", title)}
    for meaning, wanted in _COLUMNS:
        columns = [places[title] for title in wanted.split() if title in places]
        if len(columns) == len(wanted.split()) and (columns[1:] or not table.is_numeric(columns[0])):
            return meaning, columns
    return None


def read_boxes(table: Table, photos: Sequence[Path]) -> list[Box] | None:
    """Return each row's box, or None if the table has no boxes. Numbers above 1 are pixels of the row's photo."""
    if (found := box_columns(table)) is None:
        return None
    meaning, columns = found
    boxes = []
    for row, photo in zip(table.rows, photos, strict=True):
        cells = [row.cells[at] for at in columns]
        if (doubtful := next(filter(_THOUSANDS.fullmatch, cells), None)) and max(_numbers(cells)) >= 2:
            _refuse_thousands(table, columns, row.line, doubtful)
        box = _box(_numbers(cells), photo, meaning) if any(cells) else WHOLE
        if box is None:
            raise AttrtoolError(
                f"{table.path}, line {row.line}: {' '.join(' '.join(cells).split())[:60]!r} is no box inside its "
                f"photo, read as {meaning}; head the columns left,top,right,bottom or x,y,width,height"
            )
        boxes.append(box)
    return boxes


def _refuse_thousands(table: Table, columns: list[int], line: int, cell: str) -> None:
    """Refuse `1,200` among pixels, unless other cells show that its mark is the decimal one."""
    marked = (other for row in table.rows for at in columns if cell[-4] in (other := row.cells[at]))
    if all(map(_THOUSANDS.fullmatch, marked)):
        raise AttrtoolError(f"{table.path}, line {line}: {cell!r} may have decimals or thousands; write 1234.5")


def _box(numbers: Sequence[float], photo: Path, meaning: str = _SIZE) -> Box | None:
    """Return the box that four shares or pixel counts give, or None if they give none inside the photo."""
    if len(numbers) != 4 or not all(map(math.isfinite, numbers)):
        return None
    x, y, third, fourth = numbers
    if meaning == _CENTRE:
        x, y = x - third / 2, y - fourth / 2
    sides = [x, y, third, fourth] if meaning == _CORNERS else [x, y, x + third, y + fourth]
    if max(numbers) > 1 + _OVERHANG:
        from attrtool.inputs.pictures import upright_size

        if (size := upright_size(photo)) is None:
            return WHOLE  # the photo is named as unreadable when its turn comes
        sides = [side / extent for side, extent in zip(sides, size * 2, strict=True)]
    left, top, right, bottom = (round(min(max(0.0, side), 1.0), _DECIMALS) for side in sides)
    is_inside = min(sides) >= -_OVERHANG and max(sides) <= 1 + _OVERHANG
    return (left, top, right, bottom) if is_inside and left < right and top < bottom else None


def _numbers(cells: list[str]) -> list[float]:
    if len(cells) == 1:
        cell = cells[0].strip("[]() ")
        cells = re.split(r"\s*;\s*|,?\s+" if re.search(r"[\s;]", cell) else ",", cell)
    return [value for cell in cells if (value := number(cell)) is not None]
