"""People's judgements of whether a word describes a class (Al-Halah, section 4.1)."""

from collections import Counter
from pathlib import Path

from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.delimited import Row, column, find_header, pick_columns, read_table_rows
from attrtool.inputs.wordlists import WORD_HEADINGS, plain_word

VERDICTS = ("positive", "negative", "unknown", "junk")
_VERDICT = "judgement"


def read_judgements(path: Path) -> list[tuple[str, str, str]]:
    """Return each row's class, its word in lower case, and one of VERDICTS. Other columns are passed over."""
    rows = read_table_rows(path, spaces=True)
    if (at := find_header(rows, headings.CLASS, WORD_HEADINGS)) is not None:
        _head_verdicts(path, rows[at].cells, rows[at + 1 :])
    judgements = []
    for line, (name, word, verdict) in pick_columns(path, rows, (headings.CLASS, WORD_HEADINGS, [_VERDICT]), spare=1):
        if not name or not word or verdict.lower() not in VERDICTS:
            raise AttrtoolError(
                f"{path}, line {line}: expected a class, a word and one of {', '.join(VERDICTS)}; "
                f"got {name[:40]!r}, {word[:40]!r} and {verdict[:40]!r}"
            )
        judgements.append((name, plain_word(word), verdict.lower()))
    if not judgements:
        raise AttrtoolError(f"{path}: no judgements")
    return judgements


def _head_verdicts(path: Path, header: list[str], rows: list[Row]) -> None:
    """Give our heading to the column of verdicts, which goes by many: label, answer, type, category."""
    counts = Counter(place for row in rows for place, cell in enumerate(row.cells) if cell.lower() in VERDICTS)
    others = (column(header, ["class"]), column(header, WORD_HEADINGS))
    places = [place for place in range(len(header)) if 2 * counts[place] >= len(rows) > 0 and place not in others]
    if len(places) > 1:
        raise AttrtoolError(f"{path}: several columns hold judgements; give each judgement a row of its own")
    if places:
        header[places[0]] = _VERDICT
