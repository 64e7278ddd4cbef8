"""What a report reads of each protocol's result, so that an edited file is left out rather than breaks the page."""

from msgspec import Struct, field


class _Scored(Struct):
    classes: int
    images: int


class _Confusion(Struct):
    name: str = field(name="class")
    taken_for: str
    images: int


class _ZeroShot(_Scored):
    top1: float
    top5: float
    chance: float
    interval: tuple[float, float]
    candidates: int
    per_class: dict[str, float]
    confusions: list[_Confusion]


class _Curve(Struct):
    seen: list[float]
    unseen: list[float]


class _Generalized(_ZeroShot):
    seen: float
    unseen: float
    harmonic_mean: float
    area: float
    curve: _Curve


class _Shots(Struct):
    method: str
    shots: int
    dims: int | None
    top1: float
    deviation: float


class _FewShot(_Scored):
    chance: float
    results: list[_Shots]


class _Length(Struct):
    words: int
    associations: str
    top1: float


class _TextLength(_Scored):
    chance: float
    results: list[_Length]


class _Measures(Struct):
    accuracy: float | None
    ap: float | None
    auc: float | None


class _Attributes(_Measures):
    images: int
    per_attribute: dict[str, _Measures]


class _Vocabulary(Struct):
    attributes: int
    classes: int
    associations: int
    classes_per_attribute: float
    attributes_per_class: float
    ndcg: tuple[float, ...] = ()
    relevance: float = 0
    junk: float = 0
    saliency: float = 0
    rating: float = 0


SCHEMAS: dict[str, type[Struct]] = {
    "zero-shot": _ZeroShot,
    "accuracy": _ZeroShot,
    "generalized": _Generalized,
    "attributes": _Attributes,
    "few-shot": _FewShot,
    "text-length": _TextLength,
    "vocabulary": _Vocabulary,
}
