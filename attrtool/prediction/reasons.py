"""From the terms of a logit to the keys of `--explain`."""

from dataclasses import asdict
from functools import cache, cached_property
from typing import Any

from attrtool.model import Model
from attrtool.scorers import Terms
from attrtool.text.sentences import Sentences

_MOST_AGAINST = 3


class Reasons:
    """Names the attributes and whole sentences that count most, with the sentences that they came from."""

    def __init__(self, model: Model) -> None:
        self._associations = model.associations
        self._origin = cache(self._find_origin)

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self._associations.text)

    def __call__(self, row: int, terms: Terms, most: int) -> dict[str, Any]:
        """Return `because`, `against`, `other` and any `neighbours` for the class in this row."""
        parts = terms.contributions.astype(float)
        order = (-parts).argsort(kind="stable")
        # A reason is an attribute that both the class and the image have. Shared absences stay in the rest.
        best = order[(terms.expected & (parts > 0))[order]][:most]
        lacking = terms.expected & (terms.presences < 0.5) & (terms.attributes >= 0)
        lacking[best] = False
        worst = order[lacking[order]][::-1][: min(most, _MOST_AGAINST)]
        other = {"remaining attributes": 0.0, "non-semantic": 0.0, **terms.other}
        other["remaining attributes"] += float(parts.sum() - parts[best].sum())
        return {
            "because": [self._reason(row, terms, place) for place in best.tolist()],
            "against": [self._reason(row, terms, place) for place in worst.tolist()],
            "other": other,
        } | ({} if terms.neighbours is None else {"neighbours": terms.neighbours})

    def _reason(self, row: int, terms: Terms, place: int) -> dict[str, Any]:
        numbers = {"contribution": float(terms.contributions[place]), "presence": float(terms.presences[place])}
        if whole := terms.sentences.get(place):
            return {"attribute": whole[0], **numbers, **self._quoted(*whole)}
        column = int(terms.attributes[place])
        return {"attribute": self._associations.attributes[column], **numbers, **self._origin(row, column)}

    def _find_origin(self, row: int, column: int) -> dict[str, Any]:
        """Return the keys that say where a class's attribute came from."""
        return self._quoted(*self._sentences.locate(row, column))

    def _quoted(self, sentence: str | None, article: int | None) -> dict[str, Any]:
        if not (text := self._associations.text):
            return {"sentence": sentence}
        if article is None:
            return {"sentence": sentence, "inferred": True}
        credit = text.descriptions.credit(article)
        return {"sentence": sentence} | ({"source": asdict(credit)} if credit.url or credit.licence else {})
