import pytest

from attrtool.inputs.labels import read_labels
from attrtool.review.session import Session
from tests.review.drawn import DrawnJob


@pytest.fixture
def job(tmp_path):
    return DrawnJob(tmp_path)


@pytest.fixture
def session(job):
    yield Session(job)
    job.may_learn.set()


@pytest.fixture
def saved(job):
    """Reads labels.csv as `run` would, and gives the classes by photo."""
    return lambda: {int(label.path.stem): label.name for label in read_labels(job.folder / "labels.csv")}
