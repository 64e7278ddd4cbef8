"""People's judgements of whether a word describes a class (Al-Halah, section 4.1)."""

from pathlib import Path

from attrtool.errors import AttrtoolError
from attrtool.inputs import headings
from attrtool.inputs.delimited import column, find_header, pick_columns, read_table_rows
from attrtool.inputs.wordlists import WORD_HEADINGS, plain_word

VERDICTS = ("positive", "negative", "unknown", "junk")
_VERDICT_HEADINGS = ("judgement", "judgment", "verdict", "answer", "label", "association", "type", "category", "rating")
_CLASS_HEADINGS = sorted(headings.CLASS, key=_VERDICT_HEADINGS.__contains__)


def read_judgements(path: Path) -> list[tuple[str, str, str]]:
    """Return each row's class, its word in lower case, and one of VERDICTS. Other columns are passed over."""
    rows = read_table_rows(path, spaces=True)
    verdict_headings = list(_VERDICT_HEADINGS)
    if (at := find_header(rows, _CLASS_HEADINGS, WORD_HEADINGS)) is not None and rows[at + 1 :]:
        # The verdicts go by many headings, but their own column gives them away.
        header, first = rows[at].cells, rows[at + 1].cells
        taken = (column(header, _CLASS_HEADINGS), column(header, WORD_HEADINGS))
        places = [place for place, cell in enumerate(first[: len(header)]) if cell.lower() in VERDICTS]
        places = [place for place in places if place not in taken]
        if len(places) > 1:
            raise AttrtoolError(f"{path}: several columns hold judgements; give each judgement a row of its own")
        if places:
            header[places[0]], verdict_headings = "its verdict", ["its verdict"]
    judgements = []
    for line, (name, word, verdict) in pick_columns(path, rows, (_CLASS_HEADINGS, WORD_HEADINGS, verdict_headings), 1):
        if not name or not word or verdict.lower() not in VERDICTS:
            raise AttrtoolError(
                f"{path}, line {line}: expected a class, a word and one of {', '.join(VERDICTS)}; "
                f"got {name[:40]!r}, {word[:40]!r} and {verdict[:40]!r}"
            )
        judgements.append((name, plain_word(word), verdict.lower()))
    if not judgements:
        raise AttrtoolError(f"{path}: no judgements")
    return judgements
