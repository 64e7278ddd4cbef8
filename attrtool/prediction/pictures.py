"""Drawing each photo with the places of its best class and of that class's reasons."""

import itertools
import os
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw, ImageFont

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.pictures import open_image
from attrtool.prediction.answers import Answer, path_of
from attrtool.prediction.regions import RegionFinder

_SIDE, _LINE = 640, 24  # pixels
_COLOURS = ["#ffd60a", "#00e5ff", "#ff6ec7", "#7cff6b", "#ff9f45"]
_SIGNATURE = b"attrtool predict --pictures"  # the JPEG comment by which an earlier picture is known


def with_pictures(answers: Iterable[Answer], finder: RegionFinder, folder: Path) -> Iterator[Answer]:
    """Yield explained answers with their regions, and write a picture of each into the folder."""
    written: set[Path] = set()
    for answer in answers:
        if "classes" in answer:
            photo, box = Path(path_of(answer)), answer.get("box", WHOLE)
            if not photo.is_file():
                raise AttrtoolError(f"{photo}: no such photo to draw; give the photos themselves, not their features")
            finder.mark(answer["classes"], open_image(photo, _SIDE, box), box)
            folder.mkdir(parents=True, exist_ok=True)
            target = _free_name(folder, photo.stem, written)
            with files.writing(target) as stream:
                picture = drawn(open_image(photo, _SIDE), answer["classes"][0], answer["verdict"])
                picture.save(stream, "JPEG", quality=90, comment=_SIGNATURE)
            written.add(target)
            answer["picture"] = str(target)
        yield answer


def _free_name(folder: Path, stem: str, taken: set[Path]) -> Path:
    """Return a path that holds nothing, or else a picture of an earlier call."""
    paths = (folder / (f"{stem}.jpg" if number == 1 else f"{stem}-{number}.jpg") for number in itertools.count(1))
    return next(path for path in paths if path not in taken and (not os.path.lexists(path) or _is_ours(path)))


def _is_ours(path: Path) -> bool:
    with suppress(OSError), Image.open(path, formats=["JPEG"]) as picture:
        return bool(picture.info.get("comment") == _SIGNATURE)
    return False


def drawn(photo: Image.Image, entry: dict[str, Any], verdict: str) -> Image.Image:
    """Return a photo with a white box for a class, a numbered one for each of its reasons, and a legend below."""
    width, height = (max(1, round(side * _SIDE / max(photo.size))) for side in photo.size)
    photo, reasons = photo.resize((width, height)), entry["because"]
    page = Image.new("RGB", (_SIDE, height + _LINE * (len(reasons) + 2)), "#1c1c1e")
    page.paste(photo)
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(_LINE * 2 // 3)

    def pixels(region: Sequence[float]) -> list[float]:
        return [share * (side - 1) for share, side in zip(region, photo.size * 2, strict=True)]

    pen.rectangle(pixels(entry["region"]), outline="white", width=2)
    legend = [("white", f"{entry['name']}   {entry['score']:.0%}, {verdict}")]
    pins: defaultdict[tuple[float, float], int] = defaultdict(int)
    for number, (reason, colour) in enumerate(zip(reasons, itertools.cycle(_COLOURS)), 1):
        left, top, *_ = box = pixels(reason["region"])
        pen.rectangle(box, outline=colour, width=3)
        pin = left + _LINE * pins[left, top]  # the numbers of boxes with one corner stand in a row
        pins[left, top] += 1
        pen.rectangle([pin, top, pin + _LINE, top + _LINE], fill=colour)
        pen.text((pin + _LINE / 2, top + _LINE / 2), str(number), "black", font, anchor="mm")
        phrase = textwrap.shorten(reason["attribute"], 60, placeholder=" ...")
        legend.append((colour, f"{number}  {phrase}   (presence {reason['presence']:.2f})"))
    for line, (colour, text) in enumerate(legend):
        pen.text((_LINE / 2, page.height - _LINE * (len(legend) - line + 0.3)), text, colour, font)
    return page
