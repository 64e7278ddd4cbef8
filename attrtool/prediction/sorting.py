"""Sorting photos into a folder a class. The photos themselves stay where they are."""

import filecmp
import itertools
import json
import os
import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.prediction.answers import Answer, path_of
from attrtool.shots import NONE

DOUBTFUL, UNKNOWN = "_doubtful", "_unknown"
_PLACED = ".attrtool-sorted.json"  # each file that was put here, with the photo that it stands for
_UNSAFE = re.compile(r'^[._]|[\x00-\x1f/\\%<>:"|?*]|[. ]$')


def folder_name(answer: Answer) -> str:
    """Return the folder for an answer. What a file system would not take as plain text is written as %XX."""
    if answer.get("label") == NONE or ("label" not in answer and answer["verdict"] == "unknown"):
        return UNKNOWN
    if "label" not in answer and answer["verdict"] == "doubtful":
        return DOUBTFUL
    return _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", answer.get("label") or answer["classes"][0]["name"])


def sort_into(folder: Path, answers: Iterable[Answer]) -> None:
    """Link each readable photo into its folder, or copy it where it can't be linked.

    A link that an earlier call made goes when its photo now belongs elsewhere. No other file is touched.
    """
    wanted = [(Path(path_of(answer)).resolve(), folder_name(answer)) for answer in answers if "classes" in answer]
    if missing := next((photo for photo, _ in wanted if not photo.is_file()), None):
        raise AttrtoolError(f"{missing}: no such photo to sort; give the photos themselves, and not their features")
    folder.mkdir(parents=True, exist_ok=True)
    earlier: dict[str, str] = json.loads((folder / _PLACED).read_bytes()) if (folder / _PLACED).exists() else {}
    placed = {str(_place(photo, folder / name).relative_to(folder)): str(photo) for photo, name in wanted}
    sorted_now = set(placed.values())
    for name, photo in earlier.items():
        if photo not in sorted_now:
            placed.setdefault(name, photo)
        elif name not in placed and (old := folder / name).is_file() and filecmp.cmp(old, photo, shallow=False):
            old.unlink()
    with files.writing(folder / _PLACED) as stream:
        stream.write(json.dumps(placed).encode())


def _place(photo: Path, folder: Path) -> Path:
    folder.mkdir(exist_ok=True)
    for number in itertools.count(1):
        target = folder / (photo.name if number == 1 else f"{photo.stem}-{number}{photo.suffix}")
        if not os.path.lexists(target):
            break
        if target.is_file() and (target.samefile(photo) or filecmp.cmp(target, photo, shallow=False)):
            return target
    try:
        target.hardlink_to(photo)
    except OSError:  # another disk, or one that has no links
        with files.replacing(target) as partial:
            shutil.copy2(photo, partial)
    return target
