"""The job that `run` left in a work folder, and what its model makes of the photos."""

import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Mask
from attrtool.artifacts.features import Features, row_digests
from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.images import open_image
from attrtool.inputs.labels import NONE
from attrtool.methods import augmenting
from attrtool.model import Model
from attrtool.pages.classes import Description, describe
from attrtool.pages.photos import Photo
from attrtool.photos import read_photos
from attrtool.pipeline import work
from attrtool.prediction import sorting, views
from attrtool.prediction.answers import Answer, answer, doubts, verdicts, with_failures
from attrtool.prediction.classifier import Classifier
from attrtool.prediction.regions import RegionFinder
from attrtool.settings.answers import Choices
from attrtool.settings.photos import ListingSettings
from attrtool.stages import ownership

Labels = Mapping[int, str]  # a class's name, or NONE, by photo

REGION_SIDE = 448  # pixels of a photo in which places are sought
_REASONS = 4
_ENCODING = threading.Lock()  # or each request would load the encoder for itself


class WorkFolder:
    """A work folder's photos: first those to sort, and then the `examples`, which came with a class.

    It reads all that it needs at once, so another `run` can't disturb it.
    """

    def __init__(self, folder: Path, choices: Choices) -> None:
        sources = work.read_sources(folder)
        if not (sources.unlabelled and (folder / work.MODEL).is_file()):
            raise AttrtoolError(
                f"{folder}: has no photos to review; make it with `attrtool run ... --unlabelled PHOTOS -o {folder}`"
            )
        self.folder, self.choices, self._model = folder, choices, Model.load(folder / work.MODEL)
        listing = msgspec.convert(sources.listing, ListingSettings, dec_hook=lambda _, path: Path(path))
        given = read_photos(*map(Path, sources.unlabelled), settings=listing, labelled=False)
        rows = self._model.features_of(given, choices.device, tolerant=True)
        if sources.features in sources.unlabelled:  # only its loose photos are to be sorted
            rows = rows.take(np.flatnonzero(rows.labels < 0))
        self.rows = replace(rows, matrices=[replace(part, values=part.values[:]) for part in rows.matrices])
        self.features = [np.asarray(part.values) for part in self.rows.matrices]
        self.classes, self.groups = self._model.classes, rows.groups or [""] * len(rows.labels)
        self.photos, self.names = _files(rows, Path(sources.directory))
        self.examples: dict[int, str] = {}
        if sources.features and Path(sources.features).is_file():
            self._add_examples(Features.load(Path(sources.features)), Path(sources.directory))
        # `run` has taught the model an earlier labels.csv, whose photos it knows by their resolved paths.
        taught = set(self._model.shots.images)
        self._taught = [row for row in range(len(self.groups)) if str(self.photos[row].path.resolve()) in taught]
        self._digests = row_digests(self.rows.read()).tolist()
        self._with_classes = lru_cache(1)(lambda new: self._model.with_classes(new, choices.device)[0])

    def describe(self, name: str) -> Description:
        """Return a class's description, which is empty for a class known by its name alone."""
        return describe(self._model.associations, self.classes.index(name)) if name in self.classes else Description()

    def digest(self, photo: int) -> int | None:
        """Return the digest that a photo to sort had when it was encoded, if that is known."""
        return None if self.rows.file_digests is None else int(self.rows.file_digests[photo])

    def learn(self, labels: Labels) -> "Opinion":
        """Fit the model on these labels, in place of any earlier ones."""
        # Of two copies of one photo, the one that was labelled last counts, as in `run`.
        last = {self._digests[row]: row for row in labels if row < len(self._digests)}
        changes = dict.fromkeys(self._taught, "") | {row: labels[row] for row in last.values()}
        new = tuple(sorted(set(changes.values()) - {*self.classes, NONE, ""}))
        model = self._with_classes(new) if new else self._model
        return Opinion(
            self, augmenting.relabelled(model, self.rows, changes, self.choices.device) if changes else model
        )

    def _add_examples(self, features: Features, directory: Path) -> None:
        """Add the labelled photos that the model was trained on, for the user to compare with."""
        classes = np.append(names.positions(features.classes, self.classes), -1)[features.labels]
        rows = np.flatnonzero(np.append(~self._model.unseen, False)[classes])
        if features.paths:
            self.examples = {len(self.photos) + place: self.classes[classes[row]] for place, row in enumerate(rows)}
            photos, shown = _files(features.take(rows), directory)
            self.photos, self.names = self.photos + photos, self.names + shown


class Opinion:
    """What a model makes of each photo to sort: its `best` class, that class's score, `unknown` and the verdict."""

    def __init__(self, job: WorkFolder, model: Model) -> None:
        self._job, self.model = job, model
        self._classifier = Classifier(model, "all", job.choices)
        chances, self.unknown, sure_from = self._classifier.scores(job.rows)
        self.classes = [model.classes[row] for row in self._classifier.candidates]
        self.best, self.scores = chances.argmax(axis=1), chances.max(axis=1)
        self.verdicts = verdicts(self.scores, self.unknown, sure_from)

    def worth_asking(self, count: int, eligible: Mask) -> Indices:
        """Return at most `count` of the eligible photos, those whose labels would teach most first."""
        doubt = doubts(self.scores, self.unknown)
        return self.model.scorer.worth_asking(self.model, self._job.rows, doubt, eligible, count)

    def explain(self, photo: int, top: int, regions: bool = False) -> Answer:
        """Return a photo's likeliest classes with their reasons. Finding their `regions` runs the encoders."""
        record = next(answer(self._classifier, self._job.rows.take(np.array([photo])), top, _REASONS))
        if regions and (finder := RegionFinder.of(self.model, self._job.choices.device)):
            path, box = self._job.photos[photo]
            with _ENCODING:
                finder.mark(record["classes"], open_image(path, REGION_SIDE, box))
        return record

    def write_spreadsheet(self, path: Path) -> None:
        views.write(self._answers(self._job.rows), "csv", path)

    def save(self) -> Path:
        """Bring the work folder's own spreadsheet up to date, and return its path."""
        path = self._job.folder / work.PREDICTIONS
        with ownership.locked(ownership.lock_of(path)), ownership.writing(path):
            self.write_spreadsheet(path)
        return path

    def sort_into(self, folder: Path) -> None:
        """Link or copy each photo into the folder of its class."""
        rows, photos = self._job.rows, self._job.photos
        located = replace(rows, paths=[str(photo.path) for photo in photos[: len(rows.labels)]])
        sorting.sort_into(folder, self._answers(located))

    def _answers(self, rows: Features) -> Iterator[Answer]:
        return with_failures(answer(self._classifier, rows), rows, rows, after=True)


def _files(features: Features, directory: Path) -> tuple[list[Photo], list[str]]:
    """Return each row's file, and its name as the user gave it."""
    given = list(map(str, features.paths or features.names))
    boxes = [WHOLE] * len(given) if features.boxes is None else [tuple(box) for box in features.boxes.tolist()]
    return [Photo(Path(os.path.normpath(directory / name)), box) for name, box in zip(given, boxes, strict=True)], given
