"""Choosing the default recipe's constants, with each data set left out in turn.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.constants [GROUP...]

Each constant is moved up and down by itself. A move is taken, half way, if it lowers the loss on each of three data
sets, and all such moves are then scored together on the fourth. A move is worth making in the source if all four
choices take it. The jobs are other draws than those of `benchmarks.descriptions`. All groups take about an hour.
"""

import logging
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from types import ModuleType
from unittest import mock

import click
import numpy as np

from attrtool.methods.captions import captions, wording
from attrtool.methods.examples import held_out, space, weighing
from attrtool.methods.folders import graph, naming, shares, sorting
from benchmarks.constants_jobs import folders, labelled, texts_alone
from benchmarks.jobs import TIDY
from benchmarks.tables import print_table

# The modules of each group, and the jobs that they bear on.
GROUPS = {
    "texts": ((captions, wording), (texts_alone,)),
    "space": ((space,), (labelled, folders)),
    "labels": ((held_out, weighing), (labelled,)),
    "folder": ((sorting, graph, naming, shares), (folders,)),
}
_STEP, _ODDS_STEP = 1.5, 2.0
_LEAST_GAIN = 0.03  # percent of the loss


@dataclass(frozen=True)
class Constant:
    module: ModuleType
    name: str

    def __str__(self):
        return f"{self.module.__name__.rpartition('.')[2]}.{self.name}"

    def moved(self, steps):
        """Return the value after so many steps. A share is moved by its odds, so that it stays below 1."""
        value = getattr(self.module, self.name)
        if value < 1:
            return 1 / (1 + (1 / value - 1) / _ODDS_STEP**steps)
        return value * _STEP**steps


def constants_of(modules):
    """Return the constants that are floats. Those that are integers are sizes and limits."""
    return [Constant(module, name) for module in modules for name in vars(module) if _is_float(module, name)]


def _is_float(module, name):
    value = getattr(module, name)
    return name.isupper() and isinstance(value, float) and value > 0


def measure(name, kinds, moves):
    """Return a data set's loss, in percent, and its mean accuracy, with the constants moved by so many steps."""
    results = defaultdict(list)
    with ExitStack() as patches:
        for constant, steps in moves.items():
            patches.enter_context(mock.patch.object(constant.module, constant.name, constant.moved(steps)))
        for case, chances, truth in (result for kind in kinds for result in kind(name)):
            surprise = -np.log(chances[np.arange(len(truth)), truth] + 1e-3).mean()
            results[case].append((np.mean(chances.argmax(axis=1) == truth), surprise))
    right, surprise = np.array([np.mean(draws, axis=0) for draws in results.values()]).T
    # Errors and log loss count by their ratios, so that halving them is worth as much in an easy job as in a hard one.
    return np.array([50 * np.mean(np.log(1.02 - right) + np.log(surprise + 0.05)), 100 * right.mean()])


def chosen(gains, names):
    """Return the half steps that each of these data sets gains from."""
    least = {move: min(gain[name] for name in names) for move, gain in gains.items()}
    return {constant: way / 2 for constant, way in sorted(least, key=least.get) if least[constant, way] > _LEAST_GAIN}


def tune(group):
    modules, kinds = GROUPS[group]
    constants, start, gains = constants_of(modules), {name: measure(name, kinds, {}) for name in TIDY}, {}
    for constant, way in ((constant, way) for constant in constants for way in (-1, 1)):
        gains[constant, way] = {name: (start[name] - measure(name, kinds, {constant: way}))[0] for name in TIDY}
        click.echo(
            f"{constant} {way:+}: " + " ".join(f"{gain:+.2f}" for gain in gains[constant, way].values()), err=True
        )

    rng = np.random.default_rng(0)
    at_random = [dict(zip(constants, rng.uniform(-1, 1, len(constants)), strict=True)) for _ in range(3)]
    rows = {
        "As they are": start,
        "Chosen on the other sets": {name: measure(name, kinds, chosen(gains, TIDY.keys() - {name})) for name in start},
        "All moved at random": {name: np.mean([measure(name, kinds, one) for one in at_random], 0) for name in start},
    }
    print_table(
        [f"{group}, {len(constants)} constants: accuracy, and the change in loss", *TIDY],
        [
            [title, *(f"{row[name][1]:.1f} ({row[name][0] - start[name][0]:+.1f}%)" for name in TIDY)]
            for title, row in rows.items()
        ],
    )
    for constant, steps in chosen(gains, TIDY).items():
        click.echo(f"Every choice takes {constant} from {constant.moved(0):.3g} to {constant.moved(steps):.3g}")


@click.command(help=__doc__)
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
def main(groups):
    logging.disable(logging.WARNING)
    for group in groups or GROUPS:
        tune(group)


if __name__ == "__main__":
    main()
