"""Classes as a page shows them: a readable name, a description, and the credit for its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from attrtool import names
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.tfidf import Credit

_DESCRIPTION_LENGTH = 700


@dataclass
class Description:
    """What a class looks like, in its articles' own words. It is empty for a class known by its name alone."""

    text: str = ""
    credits: list[Credit] = field(default_factory=list)


def shown_names(classes: Sequence[str]) -> dict[str, str]:
    """Return each class's name as prose would write it, unless two classes would then look the same."""
    readable = {name: names.readable(name) or name for name in classes}
    return readable if len(set(readable.values())) == len(readable) else {name: name for name in classes}


def is_web_address(url: str) -> bool:
    """Return whether a link to it is safe, as one that starts with `javascript:` or `file:` is not."""
    return bool(re.match(r"https?://", url, re.IGNORECASE))


def describe(associations: Associations, row: int) -> Description:
    """Return a class's articles if they are short, or else their sentences on how it looks. A table gives a list."""
    if not associations.text:
        return Description(
            _cut(", ".join(associations.attributes[n] for n in np.flatnonzero(associations.present[row])))
        )
    descriptions = associations.text.descriptions
    own = [] if row in descriptions.bare() else np.flatnonzero(descriptions.owners == row).tolist()
    text = "\n".join(descriptions.texts[article].strip() for article in own)
    if len(text) > _DESCRIPTION_LENGTH:
        text = " ".join(dict.fromkeys(mention.sentence for mention in associations.mentions(row))) or text
    credits = [credit for credit in map(descriptions.credit, own) if credit.url or credit.licence]
    return Description(_cut(text), [each if is_web_address(each.url) else replace(each, url="") for each in credits])


def _cut(text: str) -> str:
    return text if len(text) <= _DESCRIPTION_LENGTH else text[:_DESCRIPTION_LENGTH].rsplit(" ", 1)[0] + " …"
