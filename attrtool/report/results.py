"""The evaluations that a report shows, each with the model that it belongs to, as far as that can be told."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from attrtool.report.folder import Folder
from attrtool.report.protocols import SCHEMAS
from attrtool.report.sampled_evaluation import SampledEvaluation


@dataclass(kw_only=True)
class Result:
    """The figures of one evaluation. `model` is known for those that the report measured itself."""

    figures: dict[str, Any]
    source: str
    model: Path | None = None
    mismatch: str = ""  # why they may belong to another model

    @property
    def protocol(self) -> str:
        return str(self.figures["protocol"])


def gather(folder: Folder, sampled: SampledEvaluation | None) -> list[Result]:
    """Return what was measured for the report, then the saved evaluations that say something else."""
    results = []
    if sampled:
        measured = [
            *sampled.zero_shot.items(),
            *([(folder.paths["model"], sampled.attributes)] if sampled.attributes else []),
        ]
        for model, figures in measured:
            whole = sampled.all_unseen if figures["protocol"] == "zero-shot" else len(sampled.numbers) == sampled.total
            source = f"{model.name} on {'' if whole else 'a sample of '}{sampled.path.name}"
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
        results.append(Result(figures=figures, source=path.name, mismatch=_mismatch(folder, figures)))
    return results


def _same(figures: dict[str, Any], other: dict[str, Any]) -> bool:
    return all(figures.get(key) == other.get(key) for key in ("protocol", "candidates", "per_class", "per_attribute"))


def _mismatch(folder: Folder, figures: dict[str, Any]) -> str:
    """Return why a saved evaluation is not one of the folder's model or associations, or nothing."""
    inputs = figures.get("provenance", {}).get("inputs", {})
    if not (made_from := inputs.get("model") or inputs.get("assoc")):
        return "It doesn't say which model it is of."
    if other := next((found for found in folder.other_models if found.digest in made_from), None):
        return "" if other.digest in folder.lineage else f"Of another model: {other.path.name}."
    if folder.paths and folder.lineage.isdisjoint(made_from):
        return f"Of {'another model' if 'model' in inputs else 'other associations'} than the one shown here."
    return ""
