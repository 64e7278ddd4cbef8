"""The jobs that verdicts are fitted on, and those that they are scored on."""

from dataclasses import replace

import numpy as np

from attrtool.methods.kernel.questions import narrowness, worth_asking
from benchmarks.jobs import NO_ROWS, SUBJECTS, TIDY, Job, episode, field_jobs, wanted_jobs
from benchmarks.simulated import FIRST_SEED, Case, drawn, first

_SIZES = 60, 5, 12, 2, 30, 3, 8, 20, 1  # classes of the jobs that list all that occur


def reviewed(case):
    """Yield a folder after each of four rounds of questions, which come to two answers for each class in it."""
    source, count = case.source, -(-len(np.unique(case.source.truth[case.folder])) // 2)
    for _ in range(4):
        job, fitted, seen = case.fit()
        doubt, answered = narrowness(seen.logits), fitted.space.project(job.rows[: len(job.labels)])
        labelled = np.r_[case.labelled, case.folder[worth_asking(seen.points, answered, doubt, doubt >= 0, count)]]
        # An answer makes its class a listed one. Where that has no note, the answer is "none of them".
        listed, rest = (
            np.union1d(case.listed, np.intersect1d(source.truth[labelled], source.noted)),
            np.setdiff1d(case.folder, labelled),
        )
        yield (case := Case("Reviewed", source, listed, labelled, rest, rest))


def _folders(kind, job, jobs):
    return [Case(kind, job, np.array(some.listed or some.noted), NO_ROWS, rows, rows) for some, rows in jobs]


def published(name):
    """Yield the jobs whose figures are reported."""
    job = Job(name)
    yield from (folders := _folders("Field", job, field_jobs(job)))
    yield from _folders("Wanted", job, wanted_jobs(job))
    yield from (list(reviewed(case))[-1] for case in folders)
    if name in TIDY:
        yield Case("Tidy", job, job.noted, NO_ROWS, job.rows, job.rows)
    for other in (Job(other) for other in SUBJECTS if other != name):
        rows = other.rows[:: 1 + len(other.rows) // 450]
        yield Case("Foreign", job, job.noted, NO_ROWS, rows, rows, strangers=other)


def simulated(name):
    """Yield other draws, of every kind of job that a user may have, with and without labels or a subject."""
    untold = Job(name).untold()
    for job in Job(name), Job(name, nameless=True), *[untold] * (untold.subject != SUBJECTS[name]):
        runs = (1 if len(job.noted) > 50 else 4) * (2 - job.nameless)
        for run, case in enumerate(_folders("Field", job, field_jobs(job, FIRST_SEED, runs))):
            rounds = list(reviewed(case))
            yield from (case, replace(case, kind="Single", folder=NO_ROWS), rounds[-1])
            yield replace(rounds[run % 3], kind="Begun")
        for run, case in enumerate(_folders("Wanted", job, wanted_jobs(job, FIRST_SEED, 3 if job.nameless else 8))):
            yield case
            if run % 2 == 0:
                others = np.random.default_rng(run).choice(case.folder, 3 * run)
                labelled = np.union1d(episode(job.truth, case.listed, 1 + run % 3, run, scored=0)[0], others)
                rest = np.setdiff1d(case.folder, labelled)
                yield replace(case, kind="Single", folder=NO_ROWS)
                yield Case("Wanted, with labels", job, case.listed, labelled, rest if run % 4 else NO_ROWS, rest)
        for run in range(3 * (len(job.noted) > 50 and not job.nameless)):
            listed, _, rest = drawn(job, len(job.noted) * (run + 2) // 5, FIRST_SEED + run)
            yield Case("Tidy", job, listed, NO_ROWS, rest, rest)
        for run, size in enumerate(_SIZES[: 6 if job.nameless else None]):
            yield from _of_size(job, size, run)


def _of_size(job, size, run):
    """Yield jobs that list so many classes: tidy ones, and those whose photos are of one class, or of others."""
    listed, shots, rest = drawn(job, size, FIRST_SEED + run)
    rng, rest, labelled = np.random.default_rng(run), rest[:900], first(shots, (2, 1, 5)[run % 3])
    others, cut = rng.permutation(np.flatnonzero(~np.isin(job.truth, listed)))[:300], len(rest) * 2 // 3
    yield Case("Tidy", job, listed, NO_ROWS, rest, rest)
    yield Case("Tidy, with labels", job, listed, labelled, rest, rest)
    yield Case("Later", job, listed, NO_ROWS if run % 2 else first(shots[::2], 1), rest[:cut], rest[cut:])
    yield Case("Single", job, listed, NO_ROWS, NO_ROWS, rest)
    yield Case("Single", job, listed, labelled, NO_ROWS, np.r_[rest, others[: len(rest) // 5]])
    yield Case("Single", job, listed, first(shots[::2], (5, 2, 1)[run % 3]), NO_ROWS, rest)
    for kind, rows in ("One class", rest[job.truth[rest] == listed[0]]), ("Other classes", others):
        if len(rows) and run % 2 == 0:
            yield Case(kind, job, listed, NO_ROWS, rows, rows)
    if len(swapped := rng.permutation(np.setdiff1d(job.truth, listed))[:size]) == size:  # as tidy, but all unlisted
        rows = rng.permutation(np.flatnonzero(np.isin(job.truth, swapped)))[:900]
        yield Case("Other classes", job, listed, NO_ROWS, rows, rows)
    for step, given, is_folder in (0, NO_ROWS, True), (3, NO_ROWS if run % 3 else labelled, run % 2):
        other = Job([name for name in SUBJECTS if name != job.name][(run + step) % 8])
        rows = rng.permutation(other.rows)[:200]
        yield Case("Foreign", job, listed, given, rows if is_folder else NO_ROWS, rows, strangers=other)
    yield Case("Foreign, later", job, listed, NO_ROWS, rest, rows, strangers=other, later=True)
