"""The evaluations that a report shows, each with the model that it belongs to, as far as that can be told."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from attrtool import names
from attrtool.report.folder import Folder
from attrtool.report.protocols import SCHEMAS
from attrtool.report.trial import Trial

log = logging.getLogger(__name__)

_COPYING_SECONDS = 2  # a plain copy of a folder gives its files new times, in any order


@dataclass(kw_only=True)
class Result:
    """The figures of one evaluation. `model` is known for those that the report measured itself."""

    figures: dict[str, Any]
    source: str
    model: Path | None = None
    doubt: str = ""  # why they may belong to another model

    @property
    def protocol(self) -> str:
        return str(self.figures["protocol"])


def gather(folder: Folder, trial: Trial | None) -> list[Result]:
    """Return what was measured for the report, then the saved evaluations that say something else."""
    results = []
    if trial:
        measured = [
            *trial.zero_shot.items(),
            *([(folder.paths["model"], trial.attributes)] if trial.attributes else []),
        ]
        for model, figures in measured:
            whole = trial.all_unseen if figures["protocol"] == "zero-shot" else len(trial.numbers) == trial.total
            source = f"{model.name} on {'' if whole else 'a sample of '}{trial.path.name}"
            results.append(Result(figures=figures, source=source, model=model))
    own = [result.figures for result in results]
    for path, figures in folder.evaluations.items():
        if not (schema := SCHEMAS.get(str(figures["protocol"]))):
            continue
        try:
            msgspec.convert(figures, schema)
        except msgspec.ValidationError as error:
            folder.warn(f"Left out: {path}: not as `attrtool evaluate` writes it ({error})")
            continue
        if any(_same(figures, other) for other in own):
            continue
        if doubt := _doubt(folder, trial, path, figures):
            log.warning("%s: %s", path, doubt)
        results.append(Result(figures=figures, source=path.name, doubt=doubt))
    return results


def _same(figures: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(figures.get(key) == other.get(key) for key in ("protocol", "candidates", "per_class", "per_attribute"))


def _doubt(folder: Folder, trial: Trial | None, path: Path, figures: dict[str, Any]) -> str:
    """Return why a saved evaluation may not be of the folder's model, or nothing."""
    if not (associations := folder.associations):
        return ""
    if figures["protocol"] == "vocabulary":
        totals = [table.sum() for table in (associations.present, associations.initial) if table is not None]
        alike = figures["attributes"] == len(associations.attributes) and figures["associations"] in totals
        return "" if alike else "Of other associations than those shown here."
    final = folder.paths.get("model") or folder.paths["associations"]
    first, name = next(iter(folder.models), final), final.name
    if "per_attribute" in figures and set(figures["per_attribute"]) != set(associations.attributes):
        return f"Of another model: its attributes are not those of {name}."
    if unknown := sorted(set(figures.get("per_class", ())) - set(associations.classes)):
        return f"Of another model, or with --articles: {name} lacks {names.listed(unknown, 2)}."
    # Shots change the answers, but neither the attributes nor what is measured from the articles alone.
    maker = final if "per_class" in figures else first
    if path.stat().st_mtime < maker.stat().st_mtime - _COPYING_SECONDS:
        return f"Older than {maker.name}, so it may be of an earlier model."
    if figures["protocol"] == "zero-shot" and trial and trial.all_unseen and trial.zero_shot:
        return f"Not what {name} scores here: made with other options, other images or another model."
    return "May be of another of the folder's models." if folder.other_models else ""
