"""Carrying out a plan in this process, for `run` and `demo`."""

import json
from typing import TYPE_CHECKING, Any

import click

from attrtool.cli import main

if TYPE_CHECKING:
    from attrtool.pipeline.graph import Plan


def common_arguments(ctx: click.Context) -> list[str]:
    """Return the common options as every stage should get them."""
    given = ctx.params
    arguments = [
        part
        for name in ("recipe", "seed", "device", "threads")
        if given[name] is not None
        for part in (f"--{name}", str(given[name]))
    ]
    return arguments + ["-q"] * given["quiet"] + ["-v"] * given["verbose"]


def carry_out(plan: "Plan") -> dict[str, dict[str, Any]]:
    """Run the stages that are not current. Return the evaluations' figures by the names of their files."""
    from attrtool import files
    from attrtool.pipeline import work

    for path, text in plan.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.writing(path) as stream:
            stream.write(text.encode())
    outputs = [stage.output for stage in plan.stages]
    for name in (work.ZERO_SHOT, work.WITH_SHOTS, work.TEXT_ONLY_MODEL):
        if plan.work / name not in outputs and work.own_document(plan.work / name):
            (plan.work / name).unlink()  # of an earlier run, and no longer true of the model
    for stage in plan.stages:
        if status := main.main(stage.arguments, "attrtool", standalone_mode=False):
            raise click.exceptions.Exit(status)
    return {
        path.name: json.loads(path.read_bytes()) for path in outputs if path.name in (work.ZERO_SHOT, work.WITH_SHOTS)
    }


def verdicts(plan: "Plan", results: dict[str, dict[str, Any]]) -> list[str]:
    """Return the forecast and the measured accuracies, as lines for people."""
    from attrtool.artifacts.model import Model
    from attrtool.pipeline import work

    forecast = Model.load(plan.work / work.MODEL).forecast
    lines = (
        [f"Forecast from the seen classes: about {forecast.top1:.0f}% top-1 among {forecast.classes} unseen classes"]
        if forecast
        else []
    )
    for name, label in ((work.ZERO_SHOT, "Zero-shot"), (work.WITH_SHOTS, "With the shots")):
        if figures := results.get(name):
            lines.append(
                f"{label}: {figures['top1']:.1f}% top-1 on {figures['images']:,} images of "
                f"{figures['classes']:,} unseen classes (chance: {figures['chance']:.1f}%)"
            )
    return lines
