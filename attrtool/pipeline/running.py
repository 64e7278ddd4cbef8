"""Carrying out a plan in this process."""

import shlex
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from attrtool import files
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.evaluation import Evaluation
from attrtool.encoders import devices
from attrtool.inputs.delimited import read_table_rows
from attrtool.model import Model
from attrtool.pipeline import work
from attrtool.pipeline.findings import findings
from attrtool.pipeline.recipe import Plan
from attrtool.prediction import views
from attrtool.stages import ownership
from attrtool.stages.execution import execute


@dataclass
class Outcome:
    """What a run made. It is read under the folder's lock, so no other run can have replaced it."""

    model: Model
    figures: dict[str, dict[str, Any]] = field(default_factory=dict)  # of each evaluation, by the name of its file
    answers: list[dict[str, str]] = field(default_factory=list)  # for the unlabelled photos, as in their spreadsheet


def carry_out(plan: Plan) -> Outcome:
    """Run the stages that are not current. A second run in the same folder waits for the first."""
    folder, figures, without_article = plan.request.work, {}, set[str]()
    # Trying a GPU takes the seconds of importing torch. Where there is one, that is left to the first network.
    if plan.request.device.startswith("cuda") and not devices.expects_gpu("auto"):
        devices.resolve(plan.request.device)
    with ownership.locked(folder / work.LOCK):
        _prepare(plan)
        for step in plan.steps:
            is_evaluation = step.stage.makes == "evaluation"
            if is_evaluation and plan.split.tested and without_article.issuperset(plan.split.tested):
                if ownership.is_own(step.output):
                    step.output.unlink()
                continue
            files.remove_abandoned(step.output)
            settings = step.stage.settings.of(plan.request.recipe, seed=plan.request.seed, **step.options)
            execute(step.stage, step.inputs | plan.listed.get(step.name, {}), settings, [step.output], for_run=True)
            if is_evaluation:
                figures[step.output.name] = Evaluation.load(step.output).figures
            if step.name == "fetch-articles":
                articles = Articles.load(step.output)
                without_article = set(articles.missing)
                plan.split.confirm(without_article | {entry.name for entry in articles.classes if entry.is_bare})
        rows = read_table_rows(folder / work.PREDICTIONS) if folder / work.PREDICTIONS in plan.makers else []
        answers = [dict(zip(views.COLUMNS, row.cells, strict=False)) for row in rows[1:]]
        return Outcome(Model.load(folder / work.MODEL), figures, answers)


def _prepare(plan: Plan) -> None:
    for path in filter(lambda path: path.exists(), plan.set_aside):
        (folder := plan.request.work / work.SET_ASIDE).mkdir(exist_ok=True)
        path.rename(folder / path.name)
    for path, text in plan.files.items():
        with files.writing(path) as stream:
            stream.write(text.encode())
    for path in filter(ownership.is_own, plan.outdated):
        path.unlink()


def summary(plan: Plan, outcome: Outcome) -> list[str]:
    """Return the accuracies, the verdicts and what to do next, as lines for people."""
    lines = [f"Forecast from the seen classes: {outcome.model.forecast}"] if outcome.model.forecast else []
    for name, label in ((work.ZERO_SHOT, "Zero-shot"), (work.WITH_SHOTS, "With the shots")):
        if figures := outcome.figures.get(name):
            alone = f"names alone: {figures['names_alone']['top1']:.1f}%; " if "names_alone" in figures else ""
            lines.append(
                f"{label}: {figures['top1']:.1f}% top-1 on {figures['images']:,} images of "
                f"{figures['classes']:,} unseen classes ({alone}chance: {figures['chance']:.1f}%)"
            )
    if verdicts := Counter(row.get("verdict", "") for row in outcome.answers):
        folder = plan.request.work
        lines += [f"{views.tally(verdicts)}.", *findings(outcome.answers, outcome.model.classes)]
        lines += [f"The answers are in {folder / work.PREDICTIONS}."]
        aim = "settle the others" if verdicts["doubtful"] + verdicts["unknown"] else "check some"
        lines.append(f"To {aim}, and to sort the photos into folders: attrtool review {shlex.quote(str(folder))}")
    return lines
