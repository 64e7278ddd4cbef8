"""The photos that a report holds: which ones, what the model says of each, and their small copies."""

import base64
import math
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

import numpy as np

from attrtool import progress
from attrtool.arrays import Indices, Matrix
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.images import UnreadableImage, file_digests, open_image
from attrtool.model import Model
from attrtool.pages.photos import Photo, shrunk
from attrtool.prediction.answers import answer
from attrtool.prediction.regions import RegionFinder
from attrtool.report.glossary import excerpt
from attrtool.report.sampled_evaluation import SampledEvaluation, spread
from attrtool.review.session import Session
from attrtool.review.work_folder import REGION_SIDE

MOST_MISTAKES, MOST_NEW, MOST_EXAMPLES, MOST_FOR_ATTRIBUTES = 1000, 600, 600, 1200
MOST_MARKED = 12  # of the mistakes, and of the new photos: as many as the page shows at first
_PER_CLASS, _PER_ATTRIBUTE, _RANKED, _REASONS = 3, 3, 3, 4
_PIXELS, _SIDES, _MINOR_SIDE, _QUALITY, _THREADS = 10**8, (224, 800), 160, 55, 8


@dataclass(kw_only=True, eq=False)
class Entry:
    """A photo of the page. Classes are rows of the page's list of them."""

    name: str
    standing: str  # right or wrong for a test photo, a verdict for a new one, labelled, or empty
    truth: int = -1
    place: int | None = None  # the class that a new photo was sorted into; -1 for none
    classes: list[dict[str, Any]] = field(default_factory=list)  # the likeliest, with their reasons
    url: str = ""
    is_marked: bool = False  # its reasons have their regions


class Album:
    """Collects the entries, and then gives them their pictures."""

    def __init__(self, classes: list[str], seed: int) -> None:
        self.entries: list[Entry] = []
        self._classes, self._rows = classes, {name: row for row, name in enumerate(classes)}
        self._rng = np.random.default_rng(seed)
        self._files: list[tuple[Entry, Photo, int | None]] = []  # with the digest that the file must have
        self._of_sample: dict[int, int] = {}  # rows of the sample, and their places among the entries
        self._major = 0  # so many of the first files get a large picture

    def add_labelled(self, sampled: SampledEvaluation) -> None:
        """Add the mistakes, and a few other photos of each class."""
        known = sampled.truth >= 0
        if test := sampled.test:
            wrong = test.guesses != sampled.truth[test.rows]
            known[test.rows[wrong]] = False
        examples = np.flatnonzero(known) if sampled.files else np.empty(0, int)
        rows = spread(examples, sampled.truth, self._rng, MOST_EXAMPLES, each=_PER_CLASS)
        if test:
            rows = np.concatenate([np.sort(spread(test.rows[wrong], sampled.truth, self._rng, MOST_MISTAKES)), rows])
        entries = {row: self.entries[self._sampled_place(sampled, row)] for row in rows.tolist()}
        if test:
            tested = np.intersect1d(rows, test.rows)
            for row, record in zip(
                tested, answer(test.classifier, sampled.data.take(tested), _RANKED, _REASONS), strict=True
            ):
                entries[row].classes = self._ranked(record["classes"])
                entries[row].standing = "right" if known[row] else "wrong"
        self._major = len(self._files)

    def add_new(self, review: Session) -> None:
        """Add the photos that were there to be sorted, or an even share of each class's."""
        fit, job = review.fit, review.job
        places = np.array([self._rows.get(fit.place(photo), -1) for photo in range(review.count)])
        for photo in spread(np.arange(review.count), places, self._rng, MOST_NEW).tolist():
            is_labelled, place = photo in fit.labels, int(places[photo])
            entry = Entry(
                name=_without_folders(job.names[photo]),
                standing=fit.verdict(photo),
                truth=place if is_labelled else -1,
                place=place,
                classes=self._ranked(fit.opinion.explain(photo, _RANKED)["classes"]),
            )
            self.entries.append(entry)
            self._files.append((entry, job.photos[photo], job.digest(photo)))
        self._major = len(self._files)

    def add_for_attributes(self, sampled: SampledEvaluation) -> list[list[int]]:
        """Add each attribute's top-scoring photos while there is room, and return their places among the entries."""
        room = len(self.entries) + MOST_FOR_ATTRIBUTES
        places: list[list[int]] = [[] for _ in range(sampled.scores.shape[1])]
        detected = np.flatnonzero(np.ptp(sampled.scores, axis=0) > 0)  # for the others, no photo is the top one
        for rows in top_rows(sampled.scores[:, detected], sampled.data.labels).T.tolist():
            for column, row in zip(detected, rows, strict=True):
                if row in self._of_sample or len(self.entries) < room:
                    places[column].append(self._sampled_place(sampled, row))
        return places

    def add_pictures(self) -> list[str]:
        """Give the entries their pictures, and return the names of files that are gone or have changed."""
        side = int(np.clip(math.sqrt(_PIXELS / max(self._major, 1)), *_SIDES))

        def make(number: int) -> None:
            entry, photo, digest = self._files[number]
            if digest is None or file_digests([photo.path], np.array([photo.box]))[0] == digest:
                entry.url = _data_url(photo, side if number < self._major else _MINOR_SIDE)

        with ThreadPoolExecutor(_THREADS) as pool:
            list(progress.track(pool.map(make, range(len(self._files))), "pictures", len(self._files), "photo"))
        return [entry.name for entry, _, _ in self._files if not entry.url]

    def mark_places(self, entries: Iterable[Entry], model: Model, device: str) -> None:
        """Give regions to the reasons of the first of these entries. Each costs a few runs of the model's encoders."""
        first = [entry for entry in entries if entry.url][:MOST_MARKED]
        if not (first and (finder := RegionFinder.of(model, device))):
            return
        photos = {entry: photo for entry, photo, _ in self._files}
        for entry in progress.track(first, "places", len(first), "photo"):
            ranked = [{"name": self._classes[own["row"]], "because": own["because"]} for own in entry.classes]
            finder.mark(ranked, open_image(photos[entry].path, REGION_SIDE, photos[entry].box))
            entry.is_marked = True

    def _sampled_place(self, sampled: SampledEvaluation, row: int) -> int:
        if row not in self._of_sample:
            data, truth = sampled.data, max(int(sampled.truth[row]), -1)
            name = _without_folders(data.images[row]) if data.images else f"row {sampled.numbers[row]}"
            self._of_sample[row] = len(self.entries)
            self.entries.append(entry := Entry(name=name, standing="labelled" if truth >= 0 else "", truth=truth))
            if sampled.files:
                photo = Photo(sampled.files[row], WHOLE if data.boxes is None else tuple(data.boxes[row].tolist()))
                self._files.append((entry, photo, None if data.file_digests is None else data.file_digests[row]))
        return self._of_sample[row]

    def _ranked(self, classes: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
        """Return what the page shows of an answer's classes, and no more, since a page may hold thousands."""
        return [
            {
                "row": self._rows[entry["name"]],
                "score": round(entry["score"], 3),
                **{side: [_short(reason) for reason in entry.get(side, ())] for side in ("because", "against")},
                "other": {kind: round(weight, 2) for kind, weight in entry["other"].items()},
                "neighbours": [{"image": _without_folders(near["image"])} for near in entry.get("neighbours", ())],
            }
            for entry in classes
        ]


def top_rows(scores: Matrix, labels: Indices) -> Indices:
    """Return each attribute's top-scoring rows, one to a class, of (attributes, places)."""
    left, best = scores.T.copy(), []
    groups = np.where(labels >= 0, labels, -1 - np.arange(len(labels)))  # a photo without a class stands alone
    for _ in range(min(_PER_ATTRIBUTE, len(np.unique(groups)))):
        best.append(left.argmax(axis=1))
        left[groups[best[-1], None] == groups] = -1
    return np.stack(best, axis=1)


def _short(reason: dict[str, Any]) -> dict[str, Any]:
    sentence = reason.get("sentence") and excerpt(reason["sentence"], reason["attribute"])
    sentence = None if reason.get("sentence") == reason["attribute"] else sentence
    numbers = {key: round(reason[key], 2) for key in ("contribution", "presence")}
    return {"attribute": reason["attribute"], "sentence": sentence, **numbers}


def _without_folders(name: str) -> str:
    """Return a photo's name without the folders that lie outside the user's collection."""
    path = PurePath(name.replace("\\", "/"))
    return path.name if path.is_absolute() or ".." in path.parts else name


def _data_url(photo: Photo, side: int) -> str:
    try:
        return "data:image/webp;base64," + base64.b64encode(shrunk(photo, side, "WEBP", _QUALITY)).decode()
    except UnreadableImage:
        return ""
