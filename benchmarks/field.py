"""The default recipe beside its peers, on folders with a long tail, absent classes and unlisted ones.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.field [--set NAME]... [PART...]

Every model comes from the stages that the commands call, with their defaults, and is told only the subject.
"""

import warnings

import numpy as np

from attrtool.arrays import unit
from attrtool.methods.augmenting import relabelled
from attrtool.prediction.answers import doubts
from benchmarks.jobs import SUBJECTS, command_of, field_jobs, next_round, wanted_jobs
from benchmarks.peers import captions, kernels
from benchmarks.verdicts import verdict_figures

_MOST_CLASSES = 100  # of a data set whose answers are counted


def listed_right(job, rows, named):
    """Return the percentage of the listed classes' photos that are named rightly."""
    return 100 * np.mean((named == job.truth[rows])[np.isin(job.truth[rows], job.listed or job.noted)])


def _beside_peers(job, folders):
    plain = []
    for some, rows in folders:
        listed, photos = np.array(some.listed or some.noted), job.siglip[rows]
        texts = [reading[listed] for reading in job.readings()]
        plain.append([listed_right(some, rows, listed[(photos @ own.T).argmax(axis=1)]) for own in texts])
        yield "SigLIP 2, by name", plain[-1][0]
        for name, solver in ("TransCLIP", captions.transclip), ("StatA", captions.stata):
            yield name, listed_right(some, rows, listed[solver(photos, texts[0]).argmax(axis=1)])
        for name, model in ("attrtool, with no photos", some.train()), ("**attrtool**", some.train(unlabelled=rows)):
            yield name, listed_right(some, rows, some.answers(model, job.photos(rows))[0])
    for value in np.array(plain)[:, np.mean(plain, axis=0).argmax()]:
        yield "The best of four readings", value


def field(job):
    """Field folders with no labels: the listed classes' photos that are right"""
    return _beside_peers(job, field_jobs(job))


def untold(job):
    """The same where attrtool is not told the subject"""
    for some, rows in field_jobs(job.untold()):
        named, _, _, verdict = some.answers(some.train(unlabelled=rows), job.photos(rows))
        yield "Right", listed_right(some, rows, named)
        yield (
            "Listed photos that are unknown",
            100 * np.mean(verdict[np.isin(job.truth[rows], some.listed or job.noted)] == "unknown"),
        )


def wanted(job):
    """Two wanted classes among up to 16, with no labels: their photos that are right"""
    return _beside_peers(job, wanted_jobs(job))


def _verdicts(kind, job, rows, model):
    named, score, _, verdict = job.answers(model, job.photos(rows))
    listed = np.isin(np.array(job.classes)[job.truth[rows]], model.classes)
    return verdict_figures(kind, score, verdict, listed, named == job.truth[rows])


def trust(job):
    """Verdicts, in percent"""
    for some, rows in field_jobs(job):
        yield from _verdicts("Field", some, rows, some.train(unlabelled=rows))
    for some, rows in wanted_jobs(job):
        yield from _verdicts("Wanted", some, rows, some.train(unlabelled=rows))
    for some, rows in field_jobs(job):
        review = _Review(some, rows)
        for _ in range(4):
            review.ask(-(-len(np.unique(job.truth[rows])) // 2))
            review.learn(job.truth[rows[review.asked]])
        yield from _verdicts("Reviewed", some, np.delete(rows, review.asked), review.model)


class _Review:
    """attrtool as the review drives it. A photo of an unlisted class is answered with a new name."""

    def __init__(self, job, rows):
        self.job, self.photos, self.asked = job, job.photos(rows), []
        self.model = job.train(unlabelled=rows)
        self.doubt = doubts(*job.answers(self.model, self.photos)[1:3])

    def ask(self, count):
        waiting = ~np.isin(np.arange(len(self.doubt)), self.asked)
        self.new = self.model.scorer.worth_asking(self.model, self.photos, self.doubt, waiting, count).tolist()
        self.asked += self.new
        return self.new

    def learn(self, labels):
        names = {row: self.job.classes[label] for row, label in zip(self.new, labels[-len(self.new) :], strict=True)}
        self.model = relabelled(self.model, self.photos, names)
        named, score, unknown, _ = self.job.answers(self.model, self.photos)
        self.doubt = doubts(score, unknown)
        return named


def answers_needed(learner, truth, levels=(90, 95)):
    """Return the answers after which each percentage of all photos is right, the answered ones included."""
    asked, reached = [], {}
    while len(reached) < len(levels):
        asked += learner.ask(next_round(len(asked)))
        named = learner.learn(truth[asked])
        named[asked] = truth[asked]
        reached = {level: len(asked) for level in levels if 100 * np.mean(named == truth) >= level} | reached
    return reached


def answers(job):
    """Answers needed, on the whole set"""
    if len(job.classes) > _MOST_CLASSES:
        return
    rows = kernels.joined(job.matrices)
    for name, learner in (
        ("MaxHerding", kernels.Herding(unit(rows))),
        ("Kernel ridge", kernels.KernelRidge(kernels.whitened(rows))),
        ("**attrtool**", _Review(job, job.rows)),
    ):
        for level, count in sorted(answers_needed(learner, job.truth).items()):
            yield f"{name}, to {level}%", count


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The number of unique classes")  # the peer's first answers are all of new classes
    command_of(__doc__, field, untold, wanted, trust, answers, usual=SUBJECTS)()
