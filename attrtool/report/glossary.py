"""The searchable vocabulary, as the data that the page's script shows, and what optimisation changed in it."""

from typing import Any

import numpy as np

from attrtool.artifacts.associations import Associations
from attrtool.report.folder import Folder
from attrtool.text.sentences import Sentences

_MOST_CLASSES, _QUOTES, _QUOTE_SEARCH, _QUOTE_LENGTH = 300, 2, 8, 200
_CHANGED_ROWS, _CHANGED_WORDS = 200, 30


def excerpt(sentence: str, word: str) -> str:
    """Return a sentence or, of a long one, the part around a word."""
    if len(sentence) <= _QUOTE_LENGTH:
        return sentence
    place = sentence.lower().find(word.lower()[: max(3, len(word) - 2)])
    start = max(0, min(place - _QUOTE_LENGTH // 2, len(sentence) - _QUOTE_LENGTH))
    part = sentence[start : start + _QUOTE_LENGTH]
    if start:
        part = "… " + part.split(" ", 1)[-1]
    return part if start + _QUOTE_LENGTH == len(sentence) else part.rsplit(" ", 1)[0] + " …"


def glossary(folder: Folder, figures: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Return each attribute with its classes, the strongest first, sentences about it, and its AUC in `figures`."""
    if not (associations := folder.associations):
        words = folder.vocabulary.attributes if folder.vocabulary else []
        return [{"name": word.name, "count": word.classes} for word in words]
    sentences, added, entries = Sentences(associations.text), associations.changes()[0], []
    for column, name in enumerate(associations.attributes):
        rows = np.flatnonzero(associations.present[:, column])
        strongest = rows[np.argsort(-associations.weights[rows, column], kind="stable")][:_MOST_CLASSES].tolist()
        quotes: dict[str, int] = {}
        for row in strongest[:_QUOTE_SEARCH]:
            if len(quotes) < _QUOTES and (sentence := sentences.find(row, column)):
                quotes.setdefault(excerpt(sentence, name), row)
        entries.append(
            {
                "name": name,
                "count": len(rows),
                "classes": strongest,
                "added": [row for row in strongest if added[row, column]],
                "quotes": list(quotes.items()),
                "auc": figures["per_attribute"][name]["auc"] if figures else None,
            }
        )
    return entries


def changes(associations: Associations) -> dict[str, Any]:
    """Return the numbers of added and removed associations, and the words of the classes that changed most."""
    added, removed = associations.changes()
    counts = (added | removed).sum(axis=1)
    words = np.array(associations.attributes, dtype=object)
    return {
        "added": int(added.sum()),
        "removed": int(removed.sum()),
        "before": int(associations.present.sum() - added.sum() + removed.sum()),
        "changed": int(np.count_nonzero(counts)),
        "most_words": _CHANGED_WORDS,
        "rows": [
            {"name": associations.classes[row], "added": list(words[added[row]]), "removed": list(words[removed[row]])}
            for row in np.argsort(-counts, kind="stable")[:_CHANGED_ROWS]
            if counts[row]
        ],
    }
