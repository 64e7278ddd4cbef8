"""Carrying out a plan in this process, for `run` and `demo`."""

import json
import logging
from typing import TYPE_CHECKING, Any

import click

from attrtool.cli import main
from attrtool.cli.options import InputPath

if TYPE_CHECKING:
    from attrtool.pipeline.graph import Plan, Stage

log = logging.getLogger(__name__)


def common_arguments(ctx: click.Context) -> list[str]:
    """Return the common options that every stage gets alike, which is all but the device."""
    given = ctx.params
    arguments = [f"--{name}={given[name]}" for name in ("recipe", "seed", "threads") if given[name] is not None]
    return arguments + ["-q"] * given["quiet"] + ["-v"] * given["verbose"]


def carry_out(plan: "Plan") -> dict[str, dict[str, Any]]:
    """Run the stages that are not current. Return the evaluations' figures by the names of their files."""
    from attrtool import files
    from attrtool.artifacts.articles import Articles

    for path, text in plan.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.writing(path) as stream:
            stream.write(text.encode())
    for path in plan.outdated:
        path.unlink()
    results, without_article = {}, set[str]()
    for stage in plan.stages:
        if stage.arguments[0] != "evaluate":
            _call(plan, stage)
        elif without_article.issuperset(plan.census.tested):
            stage.output.unlink(missing_ok=True)
        else:
            results[stage.output.name] = _figures(plan, stage)
        if stage.name == "fetch-articles":
            without_article = set(Articles.load(stage.output).missing)
            plan.census.confirm(without_article)
    return results


def _call(plan: "Plan", stage: "Stage") -> None:
    if status := main.main([*stage.arguments, *plan.common], "attrtool", standalone_mode=False):
        raise click.exceptions.Exit(status)


def _figures(plan: "Plan", stage: "Stage") -> dict[str, Any]:
    """Evaluate, unless the figures are current. They carry no provenance, so a note keeps the digests."""
    from attrtool.pipeline import work

    def state() -> str:
        return " ".join(InputPath(folder=True).digest(path) for path in (*stage.inputs, stage.output))

    note = plan.work / work.NOTES / f"{stage.name}.digests"
    if note.is_file() and stage.output.is_file() and note.read_text(encoding="ascii") == state():
        log.info("%s: up to date", stage.output)
    else:
        _call(plan, stage)
        note.write_text(state(), encoding="ascii")
    figures: dict[str, Any] = json.loads(stage.output.read_bytes())
    return figures


def verdicts(plan: "Plan", results: dict[str, dict[str, Any]]) -> list[str]:
    """Return the forecast and the measured accuracies, as lines for people."""
    from attrtool.artifacts.model import Model
    from attrtool.pipeline import work

    forecast = Model.load(plan.work / work.MODEL).forecast
    lines = [f"Forecast from the seen classes: {forecast}"] if forecast else []
    for name, label in ((work.ZERO_SHOT, "Zero-shot"), (work.WITH_SHOTS, "With the shots")):
        if figures := results.get(name):
            lines.append(
                f"{label}: {figures['top1']:.1f}% top-1 on {figures['images']:,} images of "
                f"{figures['classes']:,} unseen classes (chance: {figures['chance']:.1f}%)"
            )
    return lines
