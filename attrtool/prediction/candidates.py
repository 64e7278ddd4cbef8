"""The classes that compete for an image."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from attrtool import names
from attrtool.arrays import Indices
from attrtool.errors import AttrtoolError
from attrtool.model import Model

log = logging.getLogger(__name__)

_MISSPELT = 0.9


def candidates_of(model: Model, among: str | Path | Sequence[str]) -> Indices | str:
    """Return `all`, `seen` or `unseen` as it is. For a file of names, or the names, return those classes' rows.

    A regional list may well have classes that the model lacks. One that looks like a misspelling is an error.
    """
    if among in ("all", "seen", "unseen"):
        return str(among)
    from attrtool.inputs.classes import read_names

    source = str(among) if isinstance(among, str | Path) else "among"
    wanted = read_names(Path(among)) if isinstance(among, str | Path) else list(among)
    rows = np.array(names.positions(wanted, model.classes), dtype=int)
    lacking = [name for name, row in zip(wanted, rows, strict=True) if row < 0]
    others = [model.classes[row] for row in np.setdiff1d(np.arange(len(model.classes)), rows)]
    names.require([name for name in lacking if names.nearest(name, others, _MISSPELT)], model.classes, source)
    if len(lacking) == len(wanted):
        raise AttrtoolError(f"{source}: names none of the model's classes, such as {names.listed(model.classes, 3)}")
    if lacking:
        log.warning("%s: the model lacks %s; --articles adds classes", source, names.listed(lacking))
    return np.unique(rows[rows >= 0])
