"""An evaluation's main figures as a table for a paper, in CSV or LaTeX."""

import re
from pathlib import Path
from typing import Any

from attrtool import files
from attrtool.inputs.delimited import write_rows

_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_PROSE = ("protocol", "encoders")


def rows_of(figures: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each result. One of names alone comes before the model's own."""
    shared = {key: figures[key] for key in _PROSE if key in figures}
    if "results" in figures:
        return [shared | result for result in figures["results"]]
    numbers = {key: value for key, value in figures.items() if isinstance(value, int | float)}
    own = shared | {"method": "attrtool"} | numbers
    if names_alone := figures.get("names_alone"):
        counts = {key: figures[key] for key in ("chance", "candidates", "classes", "images")}
        return [dict.fromkeys(own) | shared | {"method": "names alone"} | counts | names_alone, own]
    return [own]


def write_table(path: Path, figures: dict[str, Any]) -> None:
    """Write the table in the format that the path's ending names. LaTeX's needs the package booktabs."""
    rows = rows_of(figures)
    if path.suffix.lower() == ".csv":
        write_rows(path, [list(rows[0]), *(row.values() for row in rows)])
        return
    columns = [key for key in rows[0] if key not in _PROSE]
    caption = ", ".join(str(figures[key]) for key in _PROSE if figures.get(key))
    header, *body = (
        " & ".join(map(_latex, cells)) + r" \\" for cells in [columns, *([row[key] for key in columns] for row in rows)]
    )
    lines = ["% attrtool evaluate", r"\begin{table}", r"\centering", rf"\caption{{{_latex(caption)}}}"]
    lines += [rf"\begin{{tabular}}{{l{'r' * (len(columns) - 1)}}}", r"\toprule", header, r"\midrule", *body]
    with files.writing(path) as stream:
        stream.write("\n".join([*lines, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""]).encode())


def _latex(cell: Any) -> str:
    text = "" if cell is None else f"{cell:.1f}" if isinstance(cell, float) else " ".join(str(cell).split())
    return re.sub(r"[\\~^&%$#_{}]", lambda found: _SPECIAL.get(found[0], "\\" + found[0]), text)
