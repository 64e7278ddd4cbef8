"""Printing figures as Markdown tables."""

from collections import defaultdict

import numpy as np


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
    print()


class Figures:
    """Measurements by row and column. A cell shows their mean, and their deviation where there are several."""

    def __init__(self):
        self.cells = defaultdict(lambda: defaultdict(list))

    def add(self, column, measured):
        for row, value in measured:
            self.cells[row][column].append(value)

    def show(self, title, deviations=True):
        columns = list(dict.fromkeys(column for row in self.cells.values() for column in row))
        rows = [[name, *(_cell(row[column], deviations) for column in columns)] for name, row in self.cells.items()]
        print_table([title, *columns], rows)


def _cell(values, deviations):
    if not values:
        return ""
    digits = 2 if max(map(abs, values)) < 6 else 1
    return f"{np.mean(values):.{digits}f}" + (
        f" ± {np.std(values):.{digits}f}" if deviations and len(values) > 1 else ""
    )
