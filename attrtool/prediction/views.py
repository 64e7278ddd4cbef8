"""Answers as JSON Lines, and as text for people."""

import itertools
import logging
import textwrap
from collections.abc import Iterator
from pathlib import Path

import msgspec

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.prediction.answers import Answer

log = logging.getLogger(__name__)

_SENTENCE_WIDTH = 100


def write(answers: Iterator[Answer], layout: str, output: Path) -> None:
    """Write the answers as `jsonl` or as a `table`. To have only errors is an error."""
    answered = 0
    with files.writing(output) as stream:
        while some := list(itertools.islice(answers, 1000)):
            stream.write(
                "".join(map(as_table, some)).encode()
                if layout == "table"
                else msgspec.json.Encoder().encode_lines(some)
            )
            answered += sum("classes" in record for record in some)
    if not answered:
        raise AttrtoolError("no image could be read")
    log.info("%s images ranked", f"{answered:,}")


def as_table(record: Answer) -> str:
    """Return one image's record as lines of aligned text."""
    box = f"  [{' '.join(map(str, record['box']))}]" if "box" in record else ""
    lines = [f"{record['image']}{box}", *([f"  error: {record['error']}"] if "error" in record else [])]
    for entry in record.get("classes", []):
        lines.append(
            f"  {entry['score']:6.1%}  {entry['name']}"
            + (f"  (logit {entry['logit']:.2f})" if "logit" in entry else "")
        )
        for reason in entry.get("because", []):
            sentence = (
                reason["sentence"] and f'"{textwrap.shorten(reason["sentence"], _SENTENCE_WIDTH, placeholder=" ...")}"'
            )
            source = sentence or ("(inferred)" if reason.get("inferred") else "")
            lines.append(f"{reason['contribution']:+16.2f}  {reason['attribute']:<14} {source}".rstrip())
        lines += [f"{value:+16.2f}  ({part})" for part, value in entry.get("other", {}).items() if abs(value) >= 0.005]
        lines += [f"{shot['distance']:16.2f}  from shot {shot['image']}" for shot in entry.get("neighbours", [])]
    # Names and sentences are users' text, which must not steer the terminal.
    return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)
