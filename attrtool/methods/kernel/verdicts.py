"""From signs to probabilities, by logistic regressions that `python -m benchmarks.verdicts` fits on simulated jobs."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from attrtool.arrays import Indices, Matrix, Vector, sigmoid
from attrtool.methods.kernel.calibration import scales_for
from attrtool.methods.kernel.fitting import Evidence, Fit
from attrtool.methods.kernel.signs import Context, folder_trust

COEFFICIENTS = Path(__file__).with_name("verdicts.json")
# The first is fitted with a fixed share of unlisted photos in every job, so that where the signs say nothing, no photo
# is unknown. The second is fitted on folders as they are, some mostly unlisted, so that none is sure there either.
OUTCOMES = ("listed", "listed in any folder", "right if listed")
SITUATIONS = ("texts", "texts and folder", "labels", "labels and folder")  # by whether the best class has labels
_CAUTION = 1.0  # log-odds against a sure answer by an encoder that the regressions were not fitted on


@dataclass
class Regressions:
    """The coefficient of each sign, by outcome and situation."""

    sure: list[float]  # the least chance of being right for a sure answer: of a class without labels, and with
    coefficients: dict[str, dict[str, dict[str, float]]]


class Judgement(NamedTuple):
    """A number for each photo."""

    scale: Vector  # of its logits, by which their softmax is calibrated
    unknown: Vector
    sure_from: Vector  # the score that it needs to be sure; more than 1 if none will do


@cache
def shipped() -> Regressions:
    return msgspec.json.decode(COEFFICIENTS.read_bytes(), type=Regressions)


def design(
    fitted: Fit, context: Context, seen: Evidence, rivals: Vector, candidates: Indices
) -> tuple[dict[str, Vector], Matrix]:
    """Return some photos' signs with a constant, and how far each is in each of the SITUATIONS."""
    pictured = np.isin(candidates[seen.logits[:, candidates].argmax(axis=1)], context.labels)
    trust = folder_trust(fitted, seen)
    situations = np.repeat(np.c_[~pictured, pictured], 2, axis=1) * np.tile(np.c_[1 - trust, trust], 2)
    return context.signs(fitted, seen, rivals, candidates) | {"constant": np.ones(len(rivals))}, situations


def judge(
    logits: Matrix, signs: dict[str, Vector], situations: Matrix, regressions: Regressions, cautious: bool = False
) -> Judgement:
    """Judge photos with these logits of the candidates, and this `design`."""
    values, table = np.column_stack(list(signs.values())), regressions.coefficients
    weights = np.array(
        [[[table[outcome][where][sign] for where in SITUATIONS] for sign in signs] for outcome in OUTCOMES]
    )
    listed, in_any_folder, right = np.vecdot(values @ weights, situations)
    belongs = sigmoid(np.minimum(listed, in_any_folder) - _CAUTION * cautious)
    return Judgement(
        scales_for(logits, right), sigmoid(-listed), situations @ np.repeat(regressions.sure, 2) / (belongs + 1e-9)
    )
