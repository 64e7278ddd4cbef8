"""The files in which labelling tools and camera traps list photos, each brought into the form of a table."""

import logging
import re
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from attrtool import files, names
from attrtool.errors import AttrtoolError
from attrtool.inputs import headings, kinds
from attrtool.inputs.delimited import TITLE_ROWS, Row, Sheet, column, find_header
from attrtool.inputs.photo_paths import names_picture
from attrtool.inputs.records import Table, cell_text, decode_json

log = logging.getLogger(__name__)

PATHS = (*headings.IMAGE, "photo", "picture", "img", "image name", "image url", "url")
IDS = ("image id", "img id", "photo id", "media id", "id code", "gbif id", "id")

_PATH_AND_LABEL = re.compile(r"(.+?\.\w{3,4}) +(\S.*)")


def read_tables(path: Path, image_column: str | None = None) -> list[Table]:
    """Return the tables of photos in a file: one, or one for each sheet of a workbook that lists any.

    Where there are no rows at all, a header alone counts as a table.
    """
    if kinds.ending(path) in (".json", *kinds.JSON_LINES):
        return [_of_json(path, decode_json(path, files.read_text(path)))]
    tables = {sheet.name: _of_sheet(sheet, image_column) for sheet in Sheet.read_all(path)}
    if len(tables) > 1 and (others := [name for name, table in tables.items() if not table.rows]):
        log.warning("%s: passed over the sheets %s, which list no photos", path, names.listed(others))
    listing = [_with_media(table) for table in tables.values() if table.rows]
    return listing or [table for table in tables.values() if table.header]


def _of_sheet(sheet: Sheet, image_column: str | None) -> Table:
    """Find the header: by its headings, or just above the first name of a photo."""
    rows = [_split_at_space(row) for row in sheet.rows()]
    first = next((at for at, row in enumerate(rows) if any(map(names_picture, row.cells))), None)
    above = rows[:first]
    named = (at for at, row in enumerate(above[:TITLE_ROWS]) if image_column in row.cells)
    headed = next(named, find_header(above, (*PATHS, *IDS)))
    if headed is None and first is not None:
        is_header = first > 0 and 2 * rows[first - 1].extent > rows[first].extent
        headed = first - 1 if is_header else None
    if headed is not None:
        return Table.of(
            sheet.path, rows[headed].cells, [row for row in rows[headed + 1 :] if row.cells != rows[headed].cells]
        )
    return Table.of(sheet.path, [], rows if first is None and image_column else rows[len(above) :])


def _split_at_space(row: Row) -> Row:
    """Part `a.jpg cat`, as the lists of many benchmarks have it."""
    found = _PATH_AND_LABEL.fullmatch(row.cells[0]) if len(row.cells) == 1 else None
    if found and names_picture(found[1]) and not names_picture(found[2]):
        return Row(row.line, list(found.groups()))
    return row


def _with_media(table: Table) -> Table:
    """Give the observations of a Camtrap DP package their files, which stand in media.csv beside them."""
    beside = table.path.with_name("media.csv")
    if "observation id" not in table.headings or table.columns(PATHS) or not beside.is_file():
        return table
    media = _of_sheet(Sheet.read(beside), None)
    if not any(paths := media.cells(media.column(PATHS))):
        raise AttrtoolError(
            f"{beside}: filePath is missing or empty, so the observations have no photos; export it again"
        )
    by_id = dict(zip(media.cells(media.column(["media id"])), paths, strict=True))
    by_deployment = defaultdict(list)
    for place, time, path in zip(
        *(media.cells(media.column([key])) for key in ("deployment id", "timestamp")), paths, strict=True
    ):
        by_deployment[place].append((_moment(time), path))
    keys = ("media id", "deployment id", "event start", "event end", "event id")
    joined = []
    for row, (media_id, place, start, end, event) in zip(
        table.rows, zip(*(table.cells(table.column([key])) for key in keys), strict=True), strict=True
    ):
        during = (path for moment, path in by_deployment[place] if _moment(start) <= moment <= _moment(end))
        joined += [
            Row(row.line, [path, event, *row.cells]) for path in ([by_id.get(media_id, "")] if media_id else during)
        ]
    if (at := column(table.header, ["media id"])) is not None:  # a photo's own observations beat those of its event
        observed = {row.cells[0] for row in joined if row.cells[at + 2]}
        joined = [row for row in joined if row.cells[at + 2] or row.cells[0] not in observed]
    return Table(table.path, ["filePath", "group", *table.header], joined)


def _moment(text: str) -> float:
    try:
        return datetime.fromisoformat(text).timestamp()
    except ValueError:
        return float("nan")


def _of_json(path: Path, document: Any) -> Table:
    try:
        return Table.of_objects(path, _records(document))
    except (AttributeError, KeyError, TypeError, IndexError) as error:
        raise AttrtoolError(
            f"{path}: no list of photos; the JSON that is read is a list of objects, an object from photo to class, "
            "or that of Label Studio, COCO or MegaDetector"
        ) from error


def _records(document: Any) -> list[Any]:
    match document:
        case {"images": list(), "annotations": list()}:
            return _coco(document)
        case {"images": [{"file": _}, *_]}:
            return _megadetector(document)
        case [{"data": dict()}, *_]:
            return [_label_studio(task) for task in document]
        case list():
            return document
    if all(map(names_picture, document)):
        return [{"image": name} | (it if isinstance(it, dict) else {"class": it}) for name, it in document.items()]
    if any(isinstance(value, str) and names_picture(value) for value in document.values()):
        return [document]  # JSON Lines with one line
    return list(document.get("data") or document.get("photos") or document["images"])


def _coco(document: dict[str, Any]) -> list[dict[str, Any]]:
    classes = {category["id"]: category["name"] for category in document.get("categories", [])}
    found = defaultdict(list)
    for one in document["annotations"]:
        found[one["image_id"]].append({"class": classes.get(one.get("category_id")), "bbox": one.get("bbox")})
    return [
        {"image": image["file_name"], "group": image.get("seq_id")} | one
        for image in document["images"]
        for one in found[image["id"]] or [{}]
    ]


def _megadetector(document: dict[str, Any]) -> list[dict[str, Any]]:
    categories = document.get("detection_categories", {})
    advised = document.get("info", {}).get("detector_metadata", {}).get("typical_detection_threshold")
    return [
        {
            "image": image["file"],
            "bbox": one.get("bbox"),
            "confidence": one.get("conf"),
            "detection threshold": advised,
            "detection category": categories.get(one.get("category")),
        }
        for image in document["images"]
        for one in image.get("detections") or [{}]
    ]


def _label_studio(task: dict[str, Any]) -> dict[str, Any]:
    done = [one for one in task.get("annotations", []) if not one.get("was_cancelled")]
    chosen = [
        choice for result in (done[-1]["result"] if done else []) for choice in result["value"].get("choices", [])
    ]
    return {key: value for key, value in task["data"].items() if names_picture(cell_text(value))} | {"class": chosen}
