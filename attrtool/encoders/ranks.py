"""This process's place among those that `torchrun` started. Alone, it is rank 0 of 1."""

import os


def _variable(name: str, alone: int) -> int:
    # Some clusters export RANK and WORLD_SIZE to every job. Only a launcher adds LOCAL_RANK.
    launched = {"RANK", "LOCAL_RANK", "WORLD_SIZE"} <= os.environ.keys()
    return int(os.environ.get(name, alone)) if launched else alone


def rank() -> int:
    """Return this process's number among all."""
    return _variable("RANK", 0)


def count() -> int:
    """Return the number of processes on all nodes."""
    return _variable("WORLD_SIZE", 1)


def local_rank() -> int:
    """Return this process's number on its node."""
    return _variable("LOCAL_RANK", 0)


def local_count() -> int:
    """Return the number of processes on this node."""
    return _variable("LOCAL_WORLD_SIZE", 1)


def is_writer() -> bool:
    """Return whether this is the one process that writes results."""
    return rank() == 0
