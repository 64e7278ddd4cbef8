"""Lists of words, bare or rated."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from attrtool import files
from attrtool.errors import AttrtoolError
from attrtool.inputs.delimited import Sheet, column, find_header, heading
from attrtool.inputs.numeric_tables import read_numeric_table

WORD_HEADINGS = ("word", "words", "term", "attribute", "lemma")
_LISTED_HEADINGS = ("word", "name", *WORD_HEADINGS)  # an exported vocabulary has its stems under `term`
_RATING_HEADINGS = ("rating", "concreteness", "conc m", "mean", "score", "value")


def plain_word(word: str) -> str:
    """Return a word as the vocabulary spells it."""
    return unicodedata.normalize("NFC", word).lower()


def read_words(path: Path) -> list[str]:
    """Return a list's distinct words and phrases, in lower case: on lines, between commas, or in a column `word`."""
    sheet = Sheet.of(path, re.sub(r"(?m)^#.*", "", files.read_text(path)))
    rows = list(sheet.rows())
    at = find_header(rows, _LISTED_HEADINGS)
    is_table = path.suffix.lower() in (".csv", ".tsv") or sheet.delimiter == "\t"
    if is_table and at is not None and rows[at + 1 :] and all(row.extent < rows[at].extent for row in rows[:at]):
        place = column(rows[at].cells, _LISTED_HEADINGS) or 0
        cells = [cell for row in rows[at + 1 :] for cell in row.cells[place : place + 1]]
    else:
        cells = [cell for row in rows for cell in row.cells]
    entries = (entry for cell in cells for entry in re.split(r"[\n,;\[\]]+|[\"']\s+|\s+[\"']", cell))
    words = (" ".join(entry.split()).strip("\"'") for entry in entries)
    return list(dict.fromkeys(plain_word(word) for word in words if any(map(str.isalpha, word))))


def read_ratings(path: Path) -> dict[str, float]:
    """Return each word's rating, by the word in lower case. A word that is rated twice gets the mean."""
    numbers = read_numeric_table(path, WORD_HEADINGS)
    texts = [text for text in numbers.texts if heading(text[0]) in WORD_HEADINGS] or numbers.texts
    at = 0 if numbers.values.shape[1] == 1 else column(numbers.columns or [], _RATING_HEADINGS)
    if len(texts) != 1 or at is None:
        raise AttrtoolError(f"{path}: cannot tell the columns of words and of ratings; head them `word` and `rating`")
    ratings = defaultdict(list)
    for word, rating in zip(texts[0][1], numbers.values[:, at].tolist(), strict=True):
        if word and abs(rating) < 1e30:  # not NaN: a word may be left unrated
            ratings[plain_word(word)].append(rating)
    if not ratings:
        raise AttrtoolError(f"{path}: no word has a rating")
    return {word: fmean(given) for word, given in ratings.items()}
