"""A card for each class: how well it is recognised, and what to do if it is weak."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from attrtool.artifacts.tfidf import Credit
from attrtool.pages.classes import Description, describe, shown_names
from attrtool.report.folder import Folder
from attrtool.review.session import Session

WEAK_PERCENT = 80
_FEWEST_NEW = 3  # below which doubtful photos say little about their class


@dataclass(kw_only=True)
class Card:
    """What the page says of a class."""

    row: int
    shown: str
    text: str
    credits: list[Credit]
    accuracy: float | None  # in percent, on its test photos
    counts: Counter[str] | None  # its new photos, by verdict
    facts: str = ""
    advice: str = ""  # empty unless it is weak


def cards(folder: Folder, classes: list[str], test: dict[str, Any] | None, review: Session | None) -> list[Card]:
    """Return a card for each class. `test` has the `per_class` and the `confusions` of an evaluation."""
    shown, associations = shown_names(classes), folder.associations
    counts = review.fit.counts() if review else {}
    labelled = _labelled(folder, review)
    doubted = {entry.name for entry in folder.articles.doubtful()} if folder.articles else set()
    rivals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for confusion in test["confusions"] if test else ():
        rivals[confusion["class"]][shown.get(confusion["taken_for"], confusion["taken_for"])] = confusion["images"]
    made = []
    for row, name in enumerate(classes):
        is_known = associations and row < len(associations.classes)
        description = describe(associations, row) if associations and is_known else Description()
        accuracy = test["per_class"].get(name) if test else None
        card = Card(row=row, shown=shown[name], accuracy=accuracy, counts=counts.get(name), **vars(description))
        rival = max(rivals[name], key=rivals[name].__getitem__, default="")
        card.facts = _facts(card, labelled[name], rival) if folder.model else ""
        card.advice = _advice(card, labelled[name], rival, name in doubted)
        made.append(card)
    return made


def _labelled(folder: Folder, review: Session | None) -> Counter[str]:
    """Count the labelled photos that the model has of each class."""
    if review:
        return Counter({**review.job.examples, **review.fit.labels}.values())
    if not (model := folder.model):
        return Counter()
    shots = Counter(model.classes[row] for row in model.shots.labels if row >= 0)
    trained = Counter[str](dict(zip(model.classes, model.image_counts.tolist(), strict=True)))
    return Counter(trained | shots)


def _facts(card: Card, labelled: int, rival: str) -> str:
    words = "its description" if card.text else "its name"
    photos = "photo" if labelled == 1 else "photos"
    facts = f"Learned from {words} and {labelled:,} labelled {photos}." if labelled else f"Learned from {words} alone."
    if rival:
        facts += f" When it is missed, it is mostly taken for {rival}."
    if card.counts:
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in card.counts.most_common())
        facts += f" New photos: {verdicts}."
    return facts


def _advice(card: Card, labelled: int, rival: str, is_doubted: bool) -> str:
    counts = card.counts or Counter()
    is_doubtful = counts.total() >= _FEWEST_NEW and counts["doubtful"] > counts.total() / 2
    if is_doubted:
        return "Its article may be about something else. Check it under Sources."
    if not (is_doubtful if card.accuracy is None else card.accuracy < WEAK_PERCENT):
        return ""
    label = f"Label {'a few more' if labelled else 'two or three'} photos of it"
    if not card.text:
        return f"{label}, or write a few sentences on how it looks."
    if rival:
        return f"{label} and of {rival}, or add to its description what tells the two apart."
    return f"Most of its new photos are doubtful. {label}." if is_doubtful else f"{label}."
