"""Answers as JSON Lines, as CSV, and as text for people."""

import itertools
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import WHOLE, box_text
from attrtool.inputs.delimited import line_of
from attrtool.prediction.answers import Answer, path_of
from attrtool.prediction.table import as_table

COLUMNS = ["image", "class", "score", "unknown", "verdict", "box", "runner_up", "runner_up_score", "because", "error"]
COLUMNS += ["cluster", "looks_like"]


def write(answers: Iterable[Answer], layout: str, output: Path) -> Counter[str]:
    """Write the answers as `jsonl`, `csv` or a `table`, and count their verdicts. To have only errors is an error."""
    counts, rows = Counter[str](), [line_of(COLUMNS)]
    answers = iter(answers)
    with files.writing(output) as stream:
        while some := list(itertools.islice(answers, 1000)):
            if layout == "csv":
                rows.append("".join(line_of(as_row(record)) for record in some))
            else:
                stream.write(
                    msgspec.json.Encoder().encode_lines(some)
                    if layout == "jsonl"
                    else "".join(map(as_table, some)).encode()
                )
            counts.update(map(status_of, some))
        if layout == "csv":
            # Excel reads UTF-8 only after its mark. Where all is ASCII, scripts are spared that.
            text = "".join(rows)
            needs_mark = output != files.STANDARD_STREAM and not text.isascii()
            stream.write(text.encode("utf-8-sig" if needs_mark else "utf-8", errors="backslashreplace"))
    if counts.keys() <= {"error"}:
        raise AttrtoolError("no image could be read")
    return counts


def status_of(record: Answer) -> str:
    """Return the verdict, or `labelled` for a photo that the user has labelled, or `error`."""
    return "error" if "error" in record else "labelled" if "label" in record else record["verdict"]


def tally(counts: Mapping[str, int]) -> str:
    """Return how many photos have each status, as a line for people."""
    words = {
        "sure": "sure",
        "doubtful": "doubtful",
        "unknown": "unknown",
        "labelled": "labelled by you",
        "error": "unreadable",
    }
    parts = [f"{counts.get(key, 0):,} {word}" for key, word in words.items() if counts.get(key) or key == word]
    return f"{sum(counts.values()):,} photo{'s' * (sum(counts.values()) != 1)}: {', '.join(parts)}"


def as_row(record: Answer) -> list[Any]:
    """Return one image's cells under COLUMNS."""
    if "error" in record:
        return [path_of(record), None, None, None, "error", None, None, None, None, record["error"], None, None]
    best, second = [*record["classes"], {"name": None, "score": 0}][:2]
    own = (
        [record["label"], 1, 0]
        if "label" in record
        else [best["name"], round(best["score"], 4), round(record["unknown"], 4)]
    )
    reasons = "; ".join(reason["attribute"] for reason in best.get("because", []))
    box = box_text(record.get("box", WHOLE))
    return [
        path_of(record),
        *own,
        status_of(record),
        box,
        second["name"],
        second["name"] and round(second["score"], 4),
        reasons,
        None,
        record.get("cluster"),
        record.get("looks_like"),
    ]
