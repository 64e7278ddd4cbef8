"""Carrying out a plan in this process."""

from typing import Any

from attrtool import files
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.evaluation import Evaluation
from attrtool.model import Model
from attrtool.pipeline import work
from attrtool.pipeline.recipe import Plan
from attrtool.stages.execution import execute

Results = dict[str, dict[str, Any]]  # the figures of each evaluation, by the name of its file


def carry_out(plan: Plan) -> Results:
    """Run the stages that are not current."""
    for path, text in plan.files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        with files.writing(path) as stream:
            stream.write(text.encode())
    for path in plan.outdated:
        path.unlink()
    results, without_article = {}, set[str]()
    for step in plan.steps:
        is_evaluation = step.stage.name.startswith("evaluate")
        if is_evaluation and without_article.issuperset(plan.split.tested):
            step.output.unlink(missing_ok=True)
            continue
        files.remove_abandoned(step.output)
        settings = step.stage.settings.of(plan.request.recipe, seed=plan.request.seed, **step.options)
        execute(step.stage, step.inputs, settings, [step.output], skip_current=True)
        if is_evaluation:
            results[step.output.name] = Evaluation.load(step.output).figures
        if step.name == "fetch-articles":
            without_article = set(Articles.load(step.output).missing)
            plan.split.confirm(without_article)
    return results


def summary(plan: Plan, results: Results) -> list[str]:
    """Return the forecast and the measured accuracies, as lines for people."""
    forecast = Model.load(plan.request.work / work.MODEL).forecast
    lines = [f"Forecast from the seen classes: {forecast}"] if forecast else []
    for name, label in ((work.ZERO_SHOT, "Zero-shot"), (work.WITH_SHOTS, "With the shots")):
        if figures := results.get(name):
            lines.append(
                f"{label}: {figures['top1']:.1f}% top-1 on {figures['images']:,} images of "
                f"{figures['classes']:,} unseen classes (chance: {figures['chance']:.1f}%)"
            )
    return lines
