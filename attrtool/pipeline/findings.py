"""What a folder's answers say of it as a whole: groups that fit no note, absent classes, and weak notes."""

from collections import Counter
from collections.abc import Mapping, Sequence

from attrtool import names

_LEAST_GROUP, _MOST_GROUPS = 5, 3
_FEWEST_JUDGED, _LEAST_SURE = 10, 0.05  # photos, and the share of them
_PHOTOS_A_CLASS = 2  # in a smaller folder, most classes must be absent


def findings(rows: Sequence[Mapping[str, str]], classes: Sequence[str]) -> list[str]:
    """Return lines for people, given the rows of predictions.csv by column, and the model's classes."""
    verdicts = Counter(row.get("verdict") for row in rows)
    words = Counter(row.get("looks_like") for row in rows if row.get("looks_like"))
    lines = [
        f"{count:,} photos fit no note, and look like: {word}"
        for word, count in words.most_common(_MOST_GROUPS)
        if count >= _LEAST_GROUP
    ]
    judged = verdicts["sure"] + verdicts["doubtful"]
    if judged >= _FEWEST_JUDGED and verdicts["sure"] < _LEAST_SURE * judged:
        given = "notes and labels" if verdicts["labelled"] else "notes"
        return [*lines, f"The {given} can't tell these classes apart for sure. A few answers in the review will."]
    if judged + verdicts["labelled"] >= max(_FEWEST_JUDGED, _PHOTOS_A_CLASS * len(classes)):
        found = {names.key(row["class"]) for row in rows if row.get("verdict") in ("sure", "doubtful", "labelled")}
        if absent := [name for name in classes if names.key(name) not in found]:
            lines.append(f"No photo seems to show: {names.listed(absent)}")
    return lines
