"""A review in progress: the labels so far, a model that follows them, and the choice of the next question."""

import logging
from collections import Counter, defaultdict
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
from filelock import FileLock

from attrtool.arrays import Indices, Mask, Vector
from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import box_text
from attrtool.inputs.labels import NONE
from attrtool.review.bursts import first_shots
from attrtool.review.estimate import Estimate, estimate
from attrtool.review.journal import Journal
from attrtool.review.notes import Check, editing_notes, read_notes
from attrtool.review.work_folder import Labels, Opinion, WorkFolder
from attrtool.stages.ownership import NOTES

log = logging.getLogger(__name__)

CHECK_EVERY = 5
_QUESTIONS_AHEAD = 20


@dataclass
class Fit:
    """The model after some labels, with the questions that it would ask next."""

    labels: Labels
    opinion: Opinion
    questions: Indices
    guesses: list[str]  # where each photo is sorted: a class, or NONE
    confidences: Vector  # the probability that the guess is right

    def place(self, photo: int) -> str:
        """Return a photo's label or, if it has none, the guess."""
        return self.labels.get(photo) or self.guesses[photo]

    def verdict(self, photo: int) -> str:
        return "labelled" if photo in self.labels else self.opinion.verdicts[photo]

    def counts(self) -> dict[str, Counter[str]]:
        """Return how many photos each place has under each verdict."""
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for photo in range(len(self.guesses)):
            counts[self.place(photo)][self.verdict(photo)] += 1
        return dict(counts)


@dataclass
class Accuracy:
    """The random questions that were answered, and what they say of the unlabelled photos."""

    checks: int
    right: int
    estimate: Estimate | None


class Session:
    """All tabs share one. A photo is its number in the job, and a burst is asked about through its first shot."""

    def __init__(self, job: WorkFolder, seed: int = 0) -> None:
        self.job, self.count = job, len(job.groups)
        hidden = job.folder / NOTES
        self._lock, self._notes = FileLock(hidden / "review.lock"), hidden / "review.json"
        self.journal = Journal(job, self._lock)
        opinion = job.learn(labels := self.journal.read())
        self.first_shots = first_shots(job.features, job.groups, opinion.best)
        self._keys = [f"{job.names[n]} {box_text(job.photos[n].box)}".strip() for n in range(self.count)]
        self._random_order = np.random.default_rng(seed).permutation(self.count)
        self.fit = self.fitted(labels, opinion)
        self.problem = ""  # why the model has not followed the latest labels
        self._learner = ThreadPoolExecutor(1)
        self._wanted = self.fit.labels
        self._learning: Future[None] = self._learner.submit(lambda: None)

    def labels(self) -> Labels:
        """Return the labels as they are on the disk. If they are new, the model starts to follow them."""
        labels = self.journal.read()
        if labels is not self._wanted:
            self._wanted = labels
            self._learning = self._learner.submit(self._follow)
        return labels

    def now(self) -> Fit:
        """Return the latest fit with the latest labels, which it may not have learned from yet."""
        return replace(self.fit, labels=self.labels())

    def is_learning(self) -> bool:
        return not self._learning.done()

    def caught_up(self) -> Fit:
        """Wait until the model has followed every label, and return it."""
        self.labels()
        self._learning.result()
        if self.problem:
            raise AttrtoolError(self.problem)
        return self.fit

    def shots(self, photo: int) -> list[int]:
        """Return the other photos of a photo's burst."""
        same = np.flatnonzero(self.first_shots == self.first_shots[photo])
        return [shot for shot in same.tolist() if shot != photo]

    def worth_asking(self, count: int) -> list[int]:
        """Return the photos whose labels would teach most, the best first."""
        fit = self.caught_up()
        return list(fit.opinion.worth_asking(count, self._askable(fit.labels)).tolist())

    def next_question(self, only_checks: bool = False) -> tuple[int, bool] | None:
        """Return a photo to ask about, and whether it was drawn at random. This never waits for the model."""
        askable, fit = self._askable(self.labels()), self.fit
        if not askable.any():
            return None
        if not only_checks and (read_notes(self._notes).turn + 1) % CHECK_EVERY:
            ahead = fit.questions[askable[fit.questions]]
            return int((ahead if len(ahead) else fit.opinion.worth_asking(1, askable))[0]), False
        # The order is fixed, so that a reload can't draw an easier photo.
        photo = int(self._random_order[askable[self._random_order]][0])
        with editing_notes(self._notes, self._lock) as notes:
            notes.checks.setdefault(self._keys[photo], Check(fit.guesses[photo], float(fit.confidences[photo])))
        return photo, True

    def upcoming(self) -> list[int]:
        """Return the photos that the next question is likely to be about."""
        askable = self._askable(self.labels())
        queues = (self.fit.questions, self._random_order)
        return [int(photo) for queue in queues for photo in queue[askable[queue]][:2]]

    def end_turn(self, skipped: int | None = None) -> None:
        """Count a question as dealt with."""
        with editing_notes(self._notes, self._lock) as notes:
            notes.turn += 1
            notes.skipped |= set() if skipped is None else {self._keys[skipped]}

    def unskip(self, photo: int | None = None) -> None:
        """Let a skipped photo be asked about again, or all of them."""
        with editing_notes(self._notes, self._lock) as notes:
            notes.skipped -= notes.skipped if photo is None else {self._keys[photo]}

    def skipped(self) -> int:
        """Return the number of skipped questions that still have no answer."""
        labels = self.labels()
        return int(self._unanswered(labels).sum() - self._askable(labels).sum())

    def accuracy(self) -> Accuracy:
        labels, checks = self.labels(), read_notes(self._notes).checks
        answered = [(checks[key], labels[n]) for n, key in enumerate(self._keys) if n in labels and key in checks]
        right = np.array([check.guess == label for check, label in answered], bool)
        confidences = np.array([check.confidence for check, _ in answered])
        rest = self.fit.confidences[self._unanswered(labels)]
        return Accuracy(len(right), int(right.sum()), estimate(confidences, right, rest))

    def _unanswered(self, labels: Labels) -> Mask:
        """Mark the first shot of each burst that has no label."""
        unanswered: Mask = self.first_shots == np.arange(self.count)
        unanswered[self.first_shots[[photo for photo in labels if photo < self.count]]] = False
        return unanswered

    def _askable(self, labels: Labels) -> Mask:
        skipped = read_notes(self._notes).skipped
        askable: Mask = self._unanswered(labels) & np.array([key not in skipped for key in self._keys])
        return askable

    def fitted(self, labels: Labels, opinion: Opinion | None = None) -> Fit:
        """Return the model after these labels. Unless its `opinion` is at hand, this is the slow step."""
        opinion = opinion or self.job.learn(labels)
        foreign = np.array(opinion.verdicts) == "unknown"
        best = zip(opinion.best.tolist(), foreign.tolist(), strict=True)
        return Fit(
            labels,
            opinion,
            opinion.worth_asking(_QUESTIONS_AHEAD, self._askable(labels)),
            [NONE if is_foreign else opinion.classes[column] for column, is_foreign in best],
            np.where(foreign, opinion.unknown, opinion.scores * (1 - opinion.unknown)),
        )

    def _follow(self) -> None:
        """Fit the latest labels, so that answers which came in during a fit cost only one more."""
        try:
            if (labels := self._wanted) != self.fit.labels:
                self.fit = self.fitted(labels)
            self.problem = ""
        except Exception as error:  # this thread has nobody to raise it to, and the page must say so
            log.debug("the fit failed", exc_info=True)
            self.problem = f"The model could not follow the labels: {error}"
