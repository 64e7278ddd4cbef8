"""The vocabulary artifact: the words that serve as attributes."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from attrtool.artifacts.artifact import JsonArtifact


@dataclass(kw_only=True)
class Attribute:
    """A readable word, with its stem, its cost (equation 5), its gain when it was chosen, and the classes using it."""

    name: str
    term: str = ""
    cost: float = 1.0
    gain: float | None = None
    classes: int | None = None


@dataclass(kw_only=True)
class Vocabulary(JsonArtifact):
    """Attributes in the order chosen. `fitted_on` names the classes whose articles took part in the choice."""

    kind: ClassVar[str] = "vocabulary"
    attributes: list[Attribute]
    fitted_on: list[str] = field(default_factory=list)

    def summary(self) -> str:
        first = ", ".join(attribute.name for attribute in self.attributes[:5])
        return f"{len(self.attributes):,} attributes at a cost of {self.details()['cost']:,.1f}: {first}, ..."

    def details(self) -> dict[str, Any]:
        return {
            "attributes": [attribute.name for attribute in self.attributes],
            "cost": round(sum(attribute.cost for attribute in self.attributes), 3),
        }
