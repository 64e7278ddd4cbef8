"""From the terms of a logit to the keys of `--explain`."""

from functools import cached_property
from typing import Any

import numpy as np

from attrtool.model import Model
from attrtool.scorers import Terms
from attrtool.text.sentences import Sentences


class Reasons:
    """Names the attributes that count most, with the sentences that they came from."""

    def __init__(self, model: Model) -> None:
        self._associations = model.associations

    @cached_property
    def _sentences(self) -> Sentences:
        return Sentences(self._associations.text)

    def __call__(self, row: int, terms: Terms, most: int) -> dict[str, Any]:
        """Return `because` and `other`, which add up to the logit of the class in this row, and any `neighbours`."""
        parts = terms.contributions.astype(float)
        # A reason is an attribute that both the class and the image have. Shared absences stay in the rest.
        supporting = np.flatnonzero(terms.expected & (parts > 0))
        best = supporting[np.argsort(-parts[supporting], kind="stable")[:most]]
        because: list[dict[str, Any]] = [
            {
                "attribute": self._associations.attributes[column],
                "contribution": part,
                "sentence": self._sentences.find(row, column),
            }
            for column, part in zip(terms.attributes[best].tolist(), parts[best].tolist(), strict=True)
        ]
        for reason in because if self._associations.text else ():
            reason |= {} if reason["sentence"] else {"inferred": True}
        other = {"remaining attributes": float(np.delete(parts, best).sum()), "non-semantic": 0.0, **terms.other}
        return {"because": because, "other": other} | (
            {} if terms.neighbours is None else {"neighbours": terms.neighbours}
        )
