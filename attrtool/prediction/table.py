"""Answers as text for people."""

import textwrap
from typing import Any

_SENTENCE_WIDTH = 100


def as_table(record: dict[str, Any], from_articles: bool) -> str:
    """Return one image's record as lines of aligned text."""
    lines = [str(record["image"]), *([f"  error: {record['error']}"] if "error" in record else [])]
    for entry in record.get("classes", []):
        lines.append(
            f"  {entry['score']:6.1%}  {entry['name']}"
            + (f"  (logit {entry['logit']:.2f})" if "logit" in entry else "")
        )
        for reason in entry.get("because", []):
            sentence = (
                reason["sentence"] and f'"{textwrap.shorten(reason["sentence"], _SENTENCE_WIDTH, placeholder=" ...")}"'
            )
            source = sentence or ("(inferred)" if from_articles else "")
            lines.append(f"{reason['contribution']:+16.2f}  {reason['attribute']:<14} {source}".rstrip())
        lines += [f"{value:+16.2f}  ({part})" for part, value in entry.get("other", {}).items() if abs(value) >= 0.005]
        lines += [f"{shot['distance']:16.2f}  from shot {shot['image']}" for shot in entry.get("neighbours", [])]
    # Names and sentences are users' text, which must not steer the terminal.
    return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)
