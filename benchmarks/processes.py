"""Running whole processes, and what they cost."""

import os
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

PEERS = Path(__file__).parent / "peers"
ATTRTOOL = Path(sys.executable).with_name("attrtool")

# A child's peak memory starts at that of its parent, so a small process stands between.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(status, time.perf_counter() - start, usage.ru_maxrss)
"""


@dataclass
class Cost:
    seconds: float = 0.0
    megabytes: float = 0.0  # peak resident memory

    def __add__(self, other):
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))


def measure(command, **variables):
    """Run a command once, with these further environment variables."""
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *map(str, command)],
        env=os.environ | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    status, seconds, kilobytes = map(float, done.stdout.split())
    if status:
        sys.exit(done.stderr)
    return Cost(seconds, kilobytes / 1024)


def ours(*arguments, repeats=1, **variables):
    """Return the median cost of an attrtool command."""
    return _median([measure([ATTRTOOL, *arguments], **variables) for _ in range(repeats)])


def peer(script, *arguments, repeats=1, **variables):
    """Return the median cost of a script in peers/."""
    return _median([measure([sys.executable, PEERS / script, *arguments], **variables) for _ in range(repeats)])


def _median(costs):
    return Cost(statistics.median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))
