"""How fast the review answers, and how near its estimate comes to the truth.

    python -m benchmarks.review work/

The unlabelled photos of that `run` must lie in folders named after their true classes, which play the user. The work
folder is copied, and stays as it is.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np

from attrtool.review import views
from attrtool.review.session import Session
from attrtool.review.work_folder import WorkFolder
from attrtool.settings.answers import Choices

ANSWERS, JUDGE_EVERY, FIT_EVERY = 150, 50, 10


def fresh_session(job: WorkFolder, seed: int) -> Session:
    for name in ("labels.csv", ".attrtool/review.json"):
        (job.folder / name).unlink(missing_ok=True)
    return Session(job, seed)


def answer(session: Session, photo: int) -> None:
    session.journal.write({n: session.job.photos[n].path.parent.name for n in (photo, *session.shots(photo))})
    session.end_turn()


def timings(job: WorkFolder) -> str:
    """Time the server's work from an answer to the next question, and to a model that has followed."""
    session, seconds = fresh_session(job, 0), []
    photo, _ = session.next_question()
    for _ in range(10):
        start = time.perf_counter(), time.thread_time(), time.process_time()
        answer(session, photo)
        photo, is_random = session.next_question()
        views.question(session, photo, is_random)
        asked = time.perf_counter() - start[0], time.thread_time() - start[1]
        session.caught_up()
        seconds.append([*asked, time.perf_counter() - start[0], time.process_time() - start[2]])
    line = "next question {:.3f} s ({:.3f} of CPU), model {:.2f} s ({:.2f} of CPU)"
    return f"{session.count:,} photos: " + line.format(*np.median(seconds, axis=0))


def estimates(job: WorkFolder, runs: int) -> str:
    """Compare the estimate, and the plain share of right checks, with the true accuracy on the photos that are left."""
    truth, rows = [photo.path.parent.name for photo in job.photos], []
    for seed in range(runs):
        session = fresh_session(job, seed)
        session.labels = session.journal.read  # so that the model follows only when told to, and runs repeat exactly
        for turn in range(1, ANSWERS + 1):
            answer(session, session.next_question()[0])
            if turn % FIT_EVERY == 0:
                session.fit = session.fitted(session.labels())
            if turn % JUDGE_EVERY == 0:
                rest = [n for n in range(session.count) if n not in session.fit.labels]
                true, found = np.mean([session.fit.guesses[n] == truth[n] for n in rest]), session.accuracy()
                errors = abs(found.estimate.accuracy - true), abs(found.right / found.checks - true)
                rows.append([*errors, found.estimate.low <= true <= found.estimate.high])
    line = "the estimate is off by {:.1f} points, the share of right checks by {:.1f}; {:.0f}% of intervals hold"
    return line.format(*100 * np.mean(rows, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="reviews to simulate; 0 gives only the timings")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        job = WorkFolder(shutil.copytree(arguments.work, Path(scratch) / "work"), Choices())
        print(timings(job))
        if arguments.runs:
            print(estimates(job, arguments.runs))


if __name__ == "__main__":
    main()
