"""Fitting the verdicts on simulated jobs, and scoring them on the published ones with each data set left out in turn.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.verdicts [--write]

With --write, the fit on all data sets replaces the one in the package. It takes about three minutes.
"""

import logging
from collections import defaultdict
from dataclasses import dataclass

import click
import msgspec
import numpy as np
from scipy import optimize

from attrtool.arrays import sigmoid, softmax
from attrtool.methods.kernel import verdicts
from attrtool.methods.kernel.signs import Context
from attrtool.prediction.answers import verdicts as verdicts_of
from benchmarks.jobs import NO_ROWS, SUBJECTS
from benchmarks.simulated import Case
from benchmarks.tables import Figures
from benchmarks.verdicts_jobs import published, simulated

_PHOTOS = 200  # of a simulated job
_UNLISTED_SHARE = 0.35
_NAMELESS = 0.3  # the weight of a job with codes for names
_OTHER_CLASSES = 2.2  # that of a folder of only unlisted classes, where the regression guards `sure`
_FEW = 10  # photos that are added to each kind, so that a handful doesn't weigh as much as a whole job
_PENALTY = 0.02
# Any other sign can only speak for the answer.
_FREE = ("blind contrast", "blind odds", "informed", "named", "classes with labels", "any labels", "constant")
_UNUSED = {
    # Which class a photo gets, how surely, and what else the folder holds must not make it unknown.
    "listed": (
        *("pooled odds", "odds", "odds where labels agree", "odds of texts that labels confirm", "neighbours agree"),
        *("cohesion", "few looks", "few clusters", "level of the job", "matched folder"),
    ),
    # The fit can even out a folder of unlisted classes too, so evenness must not make a photo sure.
    "listed in any folder": ("even folder", "foreign lead in an even folder"),
}
# On each data set, a kind of job may have this share of all its photos sure and wrong, or this share of the sure ones.
_WRONG_OF_ALL, _WRONG_OF_SURE = [(("Field", "Wanted", "Tidy"), 0.02), (("Reviewed",), 0.03)], 0.05


@dataclass
class Sample:
    """Some scored photos of one job."""

    case: Case
    logits: np.ndarray
    signs: dict
    situations: np.ndarray
    listed: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, case, most=None):
        job, fitted, _ = case.fit()
        some = np.random.default_rng(0).permutation(len(case.scored))[:most]
        photos, truth, among = case.job(NO_ROWS, case.scored[some]), case.truth[some], case.candidates
        seen = fitted.evidence(job.readings, photos.rows)
        signs, situations = verdicts.design(fitted, Context.of(job, fitted, among), seen, photos.rivals, among)
        logits = seen.logits[:, among]
        return cls(case, logits, signs, situations, truth >= 0, among[logits.argmax(axis=1)] == truth)

    def targets(self):
        """Return each outcome's values, and each photo's weight in its regression."""
        listed, weight = self.listed, _NAMELESS if self.case.source.nameless else 1
        stakes = _OTHER_CLASSES if self.case.kind == "Other classes" else 1
        shares = (
            np.where(listed, 1 - _UNLISTED_SHARE, _UNLISTED_SHARE)
            / (np.bincount(listed, minlength=2) + _FEW)[listed.astype(int)]
        )
        weights = shares, np.full(len(listed), stakes / (len(listed) + _FEW)), listed / (listed.sum() + _FEW)
        return np.array([listed, listed, self.right]), weight * np.array(weights)

    def judged(self, regressions):
        """Return each photo's score and verdict."""
        scale, unknown, sure_from = verdicts.judge(self.logits, self.signs, self.situations, regressions)
        scores = softmax(scale[:, None] * self.logits).max(axis=1)
        return scores, np.array(verdicts_of(scores, unknown, sure_from))


def logistic(values, shares, targets, weights, names, unused):
    """Return the coefficients, of (2, signs), of a logistic regression that blends two situations by their `shares`."""
    scales = np.where(np.equal(names, "constant"), 1, values.std(axis=0).clip(0.5))
    means = np.where(np.equal(names, "constant"), 0, values.mean(axis=0))
    columns = (shares[:, :, None] * ((values - means) / scales)[:, None]).reshape(len(values), -1)

    def loss(steps):
        odds = columns @ steps
        total = weights @ (np.logaddexp(0, odds) - targets * odds) + _PENALTY * steps @ steps
        return total, (weights * (sigmoid(odds) - targets)) @ columns + 2 * _PENALTY * steps

    bounds = 2 * [(None if name in _FREE else 0, 0 if name in unused else None) for name in names]
    found = (
        optimize.minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x.reshape(2, -1)
        / scales
    )
    found[:, names.index("constant")] -= found @ means
    return found


def fit(samples):
    """Return the regressions, and their cuts for classes without labels and with."""
    names, situations = list(samples[0].signs), np.concatenate([sample.situations for sample in samples])
    values = np.concatenate([np.column_stack(list(sample.signs.values())) for sample in samples])
    targets, weights = (np.hstack(parts) for parts in zip(*(sample.targets() for sample in samples), strict=True))
    table = {outcome: {} for outcome in verdicts.OUTCOMES}
    for outcome, own, worth in zip(verdicts.OUTCOMES, targets, weights, strict=True):
        for pair in slice(0, 2), slice(2, 4):
            rows = situations[:, pair].any(axis=1) & (worth > 0)
            found = (
                logistic(values[rows], situations[rows, pair], own[rows], worth[rows], names, _UNUSED.get(outcome, ()))
                .round(3)
                .tolist()
            )
            table[outcome] |= {
                where: dict(zip(names, row, strict=True))
                for where, row in zip(verdicts.SITUATIONS[pair], found, strict=True)
            }
    return verdicts.Regressions([least_safe_cut(samples, table, *limit) for limit in _WRONG_OF_ALL], table)


def least_safe_cut(samples, table, kinds, allowed):
    """Return the least cut at which these kinds of job have few wrong sure answers, on each data set."""
    groups, cuts, uncut = defaultdict(list), np.arange(80, 100) / 100, verdicts.Regressions([1.0, 1.0], table)
    for one in samples:
        if one.case.kind in kinds and not one.case.source.nameless:
            bar = verdicts.judge(one.logits, one.signs, one.situations, uncut).sure_from
            sure = one.judged(uncut)[0] >= cuts[:, None] * bar
            groups[one.case.source, one.case.kind].append([sure.mean(axis=1), (sure & ~one.right).mean(axis=1)])
    sure, wrong = np.array([np.mean(group, axis=0) for group in groups.values()]).swapaxes(0, 1)
    is_safe = (wrong <= np.maximum(allowed, _WRONG_OF_SURE * sure)).all(axis=0)
    return float(cuts[is_safe].min(initial=1))


def verdict_figures(kind, scores, verdict, listed, right):
    """Yield one job's rows of a table, in percent."""
    for row, values in {
        "sure": verdict == "sure",
        "sure and wrong": (verdict == "sure") & ~right,
        "unlisted photos that are unknown": verdict[~listed] == "unknown",
        "listed photos that are unknown": verdict[listed] == "unknown",
        "listed photos that are sure and right": ((verdict == "sure") & right)[listed & (kind == "Wanted")],
        "mean score less accuracy": (scores - right)[listed],
    }.items():
        if len(values):
            yield f"{kind}: {row}", 100 * values.mean()


@click.command(help=__doc__)
@click.option("--write", is_flag=True)
def main(write):
    logging.disable(logging.WARNING)
    samples = [Sample.of(case, _PHOTOS) for name in SUBJECTS for case in simulated(name)]
    whole, tables = fit(samples), (Figures(), Figures())
    if write:
        verdicts.COEFFICIENTS.write_bytes(msgspec.json.format(msgspec.json.encode(whole), indent=1) + b"\n")
    for name in SUBJECTS:
        others = [
            one for one in samples if name not in (one.case.source.name, (one.case.strangers or one.case.source).name)
        ]
        tested = list(map(Sample.of, published(name)))
        for table, regressions in zip(tables, (whole, fit(others)), strict=True):
            for one in tested:
                table.add(name, verdict_figures(one.case.kind, *one.judged(regressions), one.listed, one.right))
    for table, title in zip(tables, ("Fitted on all data sets", "Fitted on the other eight"), strict=True):
        table.show(title, deviations=False)


if __name__ == "__main__":
    main()
