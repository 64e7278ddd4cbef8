"""Choosing the default model's constants, with each data set left out in turn.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.constants [CONSTANT...]

Each constant is moved up and down by itself. A move is taken, half way, if eight data sets gain from it by two standard
errors, and all such moves are then scored together on the ninth. A move belongs in the source if all nine choices take
it. With no CONSTANT it tries all, which takes about a quarter of an hour.
"""

import logging
from collections import defaultdict
from dataclasses import asdict, replace

import click
import numpy as np

from attrtool.methods.kernel.constants import DEFAULTS
from benchmarks.jobs import SUBJECTS
from benchmarks.simulated import cases
from benchmarks.tables import print_table

_OF_QUESTIONS = ("reach", "margin_temperature", "curiosity")  # these jobs ask none
# Integers are sizes and limits.
TUNED = [name for name, value in asdict(DEFAULTS).items() if isinstance(value, float) and name not in _OF_QUESTIONS]
_STEP, _LEAST_ERRORS = 1.5, 2.0
_FLOOR = 0.1  # added to a share of errors, so that nearly solved jobs don't decide everything


def moved(moves):
    """Return the constants, each moved by so many steps."""
    return replace(DEFAULTS, **{name: getattr(DEFAULTS, name) * _STEP**steps for name, steps in moves.items()})


def accuracies(name, constants):
    """Return a data set's share of right answers in each kind of job."""
    results = defaultdict(list)
    for case in cases(name):
        named = case.candidates[case.fit(constants)[2].logits[:, case.candidates].argmax(axis=1)]
        results[case.kind].append(np.mean((named == case.truth)[case.truth >= 0]))
    return {kind: np.mean(shares) for kind, shares in results.items()}


def measure(name, moves):
    """Return a data set's loss and its accuracy, in percent. Errors count by their ratio, and codes half as much."""
    right = accuracies(name, moved(moves))
    shares, weights = np.array(list(right.values())), [0.5 if "nameless" in kind else 1 for kind in right]
    return 100 * np.average([np.log(1 + _FLOOR - shares), shares], axis=1, weights=weights)


def chosen(gains, names):
    """Return the half steps that these data sets gain from, by enough standard errors."""
    samples = {move: np.array([gain[name] for name in names]) for move, gain in gains.items()}
    errors = {move: some.mean() * np.sqrt(len(some)) / (some.std(ddof=1) + 0.01) for move, some in samples.items()}
    return {
        constant: way / 2 for constant, way in sorted(errors, key=errors.get) if errors[constant, way] > _LEAST_ERRORS
    }


@click.command(help=__doc__)
@click.argument("constants", nargs=-1, type=click.Choice(TUNED), metavar="[CONSTANT]...")
def main(constants):
    logging.disable(logging.WARNING)
    constants, start, gains = constants or TUNED, {name: measure(name, {}) for name in SUBJECTS}, {}
    for constant, way in ((constant, way) for constant in constants for way in (-1, 1)):
        gains[constant, way] = {name: (start[name] - measure(name, {constant: way}))[0] for name in SUBJECTS}
        each = " ".join(f"{gain:+.2f}" for gain in gains[constant, way].values())
        click.echo(f"{constant} {way:+}: {each}", err=True)

    choices = {name: chosen(gains, SUBJECTS.keys() - {name}) for name in SUBJECTS}
    rng = np.random.default_rng(0)
    at_random = [dict(zip(constants, rng.uniform(-1, 1, len(constants)), strict=True)) for _ in range(3)]
    rows = {
        "As they are": start,
        "Chosen on the other sets": {name: measure(name, choices[name]) for name in SUBJECTS},
        "All moved at random": {name: np.mean([measure(name, one) for one in at_random], 0) for name in SUBJECTS},
    }
    cells = [[title, *(f"{row[name][1]:.1f}" for name in SUBJECTS)] for title, row in rows.items()]
    print_table([f"Accuracy, with {len(constants)} constants", *SUBJECTS], cells)
    for constant, steps in sorted(set.intersection(*(set(choice.items()) for choice in choices.values()))):
        click.echo(f"Every choice takes {constant} to {getattr(moved({constant: steps}), constant):.3g}")


if __name__ == "__main__":
    main()
