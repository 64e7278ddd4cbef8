"""The vocabulary artifact: the phrases and words that serve as attributes."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal

from attrtool.artifacts.artifact import JsonArtifact


@dataclass(kw_only=True)
class Attribute:
    """A phrase about looks, a word, or a word of the background, which counts in a score but is never a reason."""

    name: str
    kind: Literal["phrase", "word", "background"] = "word"
    term: str = ""  # a word's stem, or a phrase as it was found; empty for an attribute that was added by hand
    cost: float = 1.0  # equation 5
    gain: float | None = None  # when it was chosen
    classes: int | None = None  # that have it
    sought: bool = False  # the user named it, so it is looked for in every sentence


@dataclass(kw_only=True)
class Vocabulary(JsonArtifact):
    """Attributes in the order chosen."""

    kind: ClassVar[str] = "vocabulary"
    attributes: list[Attribute]
    fitted_on: list[str] = field(default_factory=list)  # the classes whose articles took part in choosing the words
    phrases_of: list[str] = field(default_factory=list)  # the classes whose phrases were offered
    open: bool = False  # any other class brings its own phrases,
    excluded: list[str] = field(default_factory=list)  # except those with one of these words or phrases

    def summary(self) -> str:
        if not self.attributes:
            return "0 attributes, so the classes are known by their names"
        first, phrases = ", ".join(attribute.name for attribute in self.attributes[:5]), self.details()["phrases"]
        size = f"({phrases:,} phrases)" if phrases else f"at a cost of {self.details()['cost']:,.1f}"
        return f"{len(self.attributes):,} attributes {size}: {first}, ..."

    def details(self) -> dict[str, Any]:
        return {
            "attributes": [attribute.name for attribute in self.attributes],
            "phrases": sum(attribute.kind == "phrase" for attribute in self.attributes),
            "cost": round(sum(attribute.cost for attribute in self.attributes), 3),
        }
