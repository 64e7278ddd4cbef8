"""Jobs as arrays, on which the default model's constants are chosen and its verdicts are fitted.

They are other draws than those whose figures are reported. Each comes with names, and with codes in their place, since
a rare class's name tells the encoder nothing.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from attrtool.methods.captions.job import job_of
from attrtool.methods.kernel import fitting
from attrtool.methods.kernel.constants import DEFAULTS
from attrtool.methods.prototypes.similarity import View
from attrtool.shots import Shots
from benchmarks.jobs import NO_ROWS, Job, episode, field_jobs, lopsided

FIRST_SEED = 100
_MANY = 50  # classes


@dataclass
class Case:
    """Some of a data set's classes, and the rows that are labelled, in the folder, and scored."""

    kind: str
    source: Job
    listed: np.ndarray
    labelled: np.ndarray
    folder: np.ndarray
    scored: np.ndarray
    among: np.ndarray | None = None  # the listed classes that compete, by their place
    strangers: Job | None = None  # another data set, if the folder and the scored rows are of that
    later: bool = False  # whether the strangers come only afterwards, so that the folder is the source's

    def columns(self, rows):
        """Return the place of each row's class among the listed ones, or -1."""
        places = np.full(len(self.source.classes), -1)
        places[self.listed] = np.arange(len(self.listed))
        return places[self.source.truth[rows]]

    @property
    def truth(self):
        return np.full(len(self.scored), -1) if self.strangers else self.columns(self.scored)

    def job(self, labelled, loose):
        """Return the listed classes' texts with these photos."""
        whole, columns = _whole(self.source, self.source.name)
        other, own = _whole(self.source, (self.strangers or self.source).name)[0], columns[self.listed]
        return replace(
            whole,
            readings=[replace(one, vectors=one.vectors[own], credence=one.credence[own]) for one in whole.readings],
            rows=np.r_[whole.rows[labelled], other.rows[loose]],
            labels=self.columns(labelled),
            rivals=np.r_[whole.rivals[labelled], other.rivals[loose]],
            views={name: View(view.rows[own]) for name, view in whole.views.items()},
        )

    @property
    def candidates(self):
        return np.arange(len(self.listed)) if self.among is None else self.among

    def fit(self, constants=DEFAULTS):
        """Return the job, the model that is fitted to it, and that model's evidence for the scored rows."""
        taught = replace(self, strangers=None) if self.later else self
        job = taught.job(*(np.random.default_rng(0).permutation(rows) for rows in (self.labelled, self.folder)))
        fitted = fitting.fit(job, constants, self.among)
        return job, fitted, fitted.evidence(job.readings, self.job(NO_ROWS, self.scored).rows)


@cache
def _whole(source, photos):
    """Return a job of all of a data set's texts and all of one's photos, and each class's column in that job."""
    model = _model(source)
    reader, rows = model.scorer.reader(model), Job(photos).photos(Job(photos).rows).read()
    taught = Shots(rows=rows[: len(model.classes)], labels=np.arange(len(model.classes)))
    whole = replace(job_of(reader, model, Shots(unlabelled=rows)), views=job_of(reader, model, taught).views)
    return whole, np.array([model.classes.index(name) if name in model.classes else -1 for name in source.classes])


@cache
def _model(source):
    return source.train()


def drawn(job, size, seed):
    """Return some classes with notes and photos, sorted; a list of up to five rows of each; and their other rows."""
    classes = np.random.default_rng(seed).permutation(np.intersect1d(job.noted, job.truth))[:size]
    own = [episode(job.truth, [label], 5, seed, scored=0)[0][: np.sum(job.truth == label) // 2] for label in classes]
    rest = np.setdiff1d(np.flatnonzero(np.isin(job.truth, classes)), np.concatenate(own))
    return np.sort(classes), own, np.random.default_rng(seed).permutation(rest)


def first(shots, count):
    """Return the first rows of each class's list."""
    return np.concatenate([rows[:count] for rows in shots])


@cache
def cases(name):
    """Return the jobs of one data set, from no photos to many labelled classes."""
    found = []
    for job in Job(name), Job(name, nameless=True):
        is_large, tag = len(job.noted) > _MANY, ", nameless" * job.nameless

        def case(kind, *parts, job=job, tag=tag):
            found.append(Case(kind + tag, job, *parts))

        case("texts alone", job.noted, NO_ROWS, NO_ROWS, job.rows)
        for some, rows in field_jobs(job, FIRST_SEED, (1 if is_large else 6) * (2 - job.nameless)):
            case("field", np.array(some.listed or some.noted), NO_ROWS, rows, rows)
        for seed in range(FIRST_SEED, FIRST_SEED + (1 if is_large else 2) * (2 - job.nameless)):
            classes, shots, rest = drawn(job, min(len(job.noted) * 4 // 5, 60), seed)
            rest = rest[:600] if not is_large else rest
            uneven = rest[lopsided(job.truth[rest], seed)]
            case("whole folder", classes, NO_ROWS, rest, rest)
            case("lopsided folder", classes, NO_ROWS, uneven, uneven)
            case("labels and a folder", classes, first(shots[: len(shots) * 2 // 3], 1), rest, rest)
            for count in 1, 4:
                case("labels of all classes", classes, first(shots, count), NO_ROWS, rest)
            classes, shots, rest = drawn(job, 12, seed)
            for some, count in (8, 1), (8, 5), (2, 2):
                case("labels of some classes", classes, first(shots[:some], count), NO_ROWS, rest)
            for rows in rest[:36], rest[job.truth[rest] == job.truth[shots[0][0]]][:40]:
                for labelled in NO_ROWS, first(shots[:8], 1):
                    case("little to learn", classes, labelled, rows, rows)
        if is_large:
            classes, shots, rest = drawn(job, 100, FIRST_SEED)
            batch, labelled = rest[np.isin(job.truth[rest], classes[::4])], first(shots, 5)
            for folder in NO_ROWS, batch:
                seen = labelled[~np.isin(job.truth[labelled], classes[::4])]
                case("unseen classes", classes, seen, folder, batch, np.arange(0, len(classes), 4))
    return found
