"""An answer as aligned text for people."""

import textwrap
from typing import Any

from attrtool.inputs.boxes import WHOLE, box_text
from attrtool.prediction.answers import Answer
from attrtool.text.tokens import words_of

_QUOTED = 100  # characters of a sentence, unless its phrase needs more
_LISTED = 50  # characters of a reason beside others
_PARTS = {
    "name": "its name",
    "attributes": "its description",
    "examples": "the labelled photos",
    "folder": "the photos like it in the folder",
}


def as_table(record: Answer) -> str:
    """Return one image's record as lines of aligned text."""
    box = f"  [{corners}]" if (corners := box_text(record.get("box", WHOLE))) else ""
    word = f", looks like: {record['looks_like']}" if "looks_like" in record else ""
    lines = [
        f"{record['image']}{box}" + (f"  ({record['verdict']}{word})" if "verdict" in record else ""),
        *([f"  error: {record['error']}"] if "error" in record else []),
    ]
    classes = record.get("classes", [])
    for entry in classes:
        logit = f"  (logit {entry['logit']:.2f})" if "logit" in entry else ""
        lines.append(f"  {entry['score']:6.1%}  {entry['name']}{logit}")
        lines += [f"{reason['contribution']:+16.2f}  {_reason(reason)}" for reason in entry.get("because", [])]
        lines += [f"{value:+16.2f}  ({part})" for part, value in entry.get("other", {}).items() if abs(value) >= 0.005]
        lines += [f"{'not seen':>16}  {_reason(reason)}" for reason in entry.get("against", [])]
        lines += [f"{shot['distance']:16.2f}  from shot {shot['image']}" for shot in entry.get("neighbours", [])]
    if len(classes) > 1 and "other" in classes[0]:
        lines += _contrast(*classes[:2])
    # Names and sentences are users' text, which must not steer the terminal.
    return "".join("".join(c if c.isprintable() else " " for c in line) + "\n" for line in lines)


def _reason(reason: dict[str, Any]) -> str:
    sentence = reason["sentence"] and f'"{quotation(reason["sentence"], reason["attribute"])}"'
    if reason["sentence"] == reason["attribute"]:
        return f"{sentence:<24} presence {reason['presence']:.2f}"
    source = sentence or ("(inferred)" if reason.get("inferred") else "")
    return f"{reason['attribute']:<24} presence {reason['presence']:.2f}  {source}".rstrip()


def quotation(sentence: str, phrase: str) -> str:
    """Return a sentence, cut only after the last of a phrase's words. A word that isn't found leaves it whole."""
    sentence = " ".join(sentence.split())
    places = [(sentence.lower().rfind(word), len(word)) for word in words_of(phrase)]
    ends = [len(sentence) if start < 0 else start + length for start, length in places]
    return textwrap.shorten(sentence, max([_QUOTED, *(end + 20 for end in ends)]), placeholder=" ...")


def _contrast(best: dict[str, Any], second: dict[str, Any]) -> list[str]:
    """Return the lines that say what puts the best class ahead of the runner-up."""
    ours, theirs = _by_part(best), _by_part(second)
    leads = sorted(((ours[part] - theirs[part], part) for part in _PARTS), reverse=True)
    parts = [f"{_PARTS[part]} {lead:+.2f}" for lead, part in leads if abs(lead) >= 0.005]
    mostly = f", mostly by {_PARTS[leads[0][1]]}" if leads[0][0] > 0 else ""
    lines = [f"  {best['name']} leads {second['name']} by {best['logit'] - second['logit']:.2f}{mostly}"]
    lines += [f"    {', '.join(parts)}"] * (len(parts) > 1)
    for words, entry, rival, key in (("seen", best, second, "because"), ("not seen", second, best, "against")):
        shared = {reason["attribute"] for reason in rival["because"] + rival["against"]}
        if own := [reason["attribute"] for reason in entry[key] if reason["attribute"] not in shared][:3]:
            own = [textwrap.shorten(text, _LISTED, placeholder=" ...") for text in own]
            lines.append(f"    {words}, of {entry['name']}: {'; '.join(own)}")
    return lines


def _by_part(entry: dict[str, Any]) -> dict[str, float]:
    listed = sum(reason["contribution"] for reason in entry["because"])
    parts: dict[str, float] = dict.fromkeys(_PARTS, 0.0) | entry["other"]
    return parts | {"attributes": listed + parts["remaining attributes"] + parts.get("sentences", 0.0)}
