"""The report: one HTML page that holds its own style, script, figures and photos."""

import base64
import logging
from collections import Counter
from pathlib import PurePath
from typing import Any

import jinja2
import msgspec
import numpy as np

from attrtool import names
from attrtool.artifacts.topics import Topics
from attrtool.errors import AttrtoolError
from attrtool.pages import document
from attrtool.pages.classes import is_web_address
from attrtool.report import figures, glossary
from attrtool.report.album import Album
from attrtool.report.classes import WEAK_PERCENT, cards
from attrtool.report.commands import commands, experiments
from attrtool.report.folder import Folder, has_unseen_shots
from attrtool.report.results import Result, gather
from attrtool.report.sampled_evaluation import SampledEvaluation, try_model
from attrtool.review.session import Session
from attrtool.settings.answers import Choices

log = logging.getLogger(__name__)

_TOPIC_WORDS = 10
_SCRIPTS = ("lists.js", "cards.js", "vocabulary.js")


def render(folder: Folder, choices: Choices, review: Session | None = None) -> str:
    """Return the page for a folder. `review` has its unlabelled photos, if there are any."""
    sampled = try_model(folder, choices)
    results = gather(folder, sampled)
    associations, model = folder.associations, folder.model
    attribute_result = _own(results, folder, "attributes")
    saved_test = _own(results, folder, "zero-shot") or _own(results, folder, "generalized")
    test = sampled.test.figures if sampled and sampled.test else saved_test and saved_test.figures
    classes = list(associations.classes if associations else test["per_class"] if test else [])
    classes = list(dict.fromkeys([*classes, *(review.fit.opinion.classes if review else ())]))
    class_cards = cards(folder, classes, test or None, review)
    attributes = glossary.glossary(folder, attribute_result.figures if attribute_result else None)
    album = _album(folder, classes, sampled, review, attributes, choices)

    templates = _environment({name: card.shown for name, card in zip(classes, class_cards, strict=True)})
    return document.fill(
        templates,
        "report",
        _SCRIPTS,
        folder=folder,
        model=model,
        details=model.details() if model else {},
        on_pixels=bool(model and model.on_pixels),
        sampled=sampled,
        results=results,
        test=test,
        spread=np.histogram(list(test["per_class"].values()), 10, (0, 100))[0].tolist() if test else [],
        weak_percent=WEAK_PERCENT,
        cards=class_cards,
        weak=sorted((card for card in class_cards if card.advice), key=lambda card: card.accuracy or 0),
        review=review,
        verdicts=sum(review.fit.counts().values(), Counter[str]()) if review else None,
        photos=album.entries,
        attribute_result=attribute_result,
        attributes=attributes,
        data=msgspec.to_builtins({"classes": class_cards, "photos": album.entries, "attributes": attributes}),
        changes=glossary.changes(associations) if associations and associations.initial is not None else None,
        topic_words=_topic_words(folder.topics) if folder.topics else [],
        experiments=experiments(folder, sampled, results),
        commands=commands(folder, sampled),
    )


def _topic_words(topics: Topics) -> list[list[str]]:
    """Return each topic's likeliest words, without those that have only the prior's share of it."""
    own = (topics.word_given_topic > topics.word_given_topic.min(axis=1, keepdims=True, initial=1)).sum(axis=1)
    return [words[:count] for words, count in zip(topics.top_words(_TOPIC_WORDS), own, strict=True)]


def _own(results: list[Result], folder: Folder, protocol: str) -> Result | None:
    """Return the folder's own result of a protocol, by preference one of its final model."""
    own = [result for result in results if result.protocol == protocol and not result.mismatch]
    return min(own, key=lambda result: result.model != folder.paths.get("model"), default=None)


def _album(
    folder: Folder,
    classes: list[str],
    sampled: SampledEvaluation | None,
    review: Session | None,
    attributes: list[dict[str, Any]],
    choices: Choices,
) -> Album:
    """Return all photos of the page, and give each attribute its own, with whether their classes have it."""
    album = Album(classes, choices.seed)
    if sampled:
        album.add_labelled(sampled)
    if review:
        album.add_new(review)
    if sampled and sampled.files and folder.associations:
        for column, places in enumerate(album.add_for_attributes(sampled)):
            has = np.append(folder.associations.present[:, column], False)  # the last is for a photo without a class
            attributes[column]["photos"] = [(place, bool(has[album.entries[place].truth])) for place in places]
    if lost := album.add_pictures():
        folder.warn(
            f"{len(lost):,} photos have moved or changed since their features were made, such as "
            f"{names.listed(lost[:1])}, and have no picture; --images says where they are."
        )
    try:
        _mark_places(album, classes, sampled, review, choices.device)
    except AttrtoolError as error:  # all else on the page needs no encoder
        log.warning("the places of the reasons are not marked: %s", error)
    return album


def _mark_places(
    album: Album, classes: list[str], sampled: SampledEvaluation | None, review: Session | None, device: str
) -> None:
    """Mark the photos that head the page's two lists, in the order of cards.js."""
    if sampled and (test := sampled.test):
        mistakes = [entry for entry in album.entries if entry.standing == "wrong"]
        mistakes.sort(key=lambda entry: (test.figures["per_class"][classes[entry.truth]], entry.truth))
        album.mark_places(mistakes, test.classifier.model, device)
    if review:
        album.mark_places(
            [entry for entry in album.entries if entry.place is not None], review.fit.opinion.model, device
        )


def _environment(shown: dict[str, str]) -> jinja2.Environment:
    environment = document.environment("attrtool.report")
    environment.filters |= {
        "number": "{:,}".format,
        "counted": lambda count, one, many="": f"{count:,} {one if count == 1 else many or one + 's'}",
        "percent": "{:.1f}%".format,
        "whole": "{:.0f}%".format,
        "shown": lambda name: shown.get(name, name),
        "without_folders": lambda name: PurePath(name).name if name.startswith(("/", ".", "~")) else name,
        "plot": lambda result: "data:image/svg+xml;base64," + base64.b64encode(figures.render(result, "svg")).decode(),
    }
    environment.tests |= {"web_address": is_web_address, "given_shots": has_unseen_shots}
    return environment
