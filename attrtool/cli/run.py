"""attrtool run"""

import json
import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from attrtool.cli.command import chosen, command
from attrtool.cli.options import input_parameter, options_of
from attrtool.settings.run import NAMES, PASSED_ON
from attrtool.stages.declaration import Input
from attrtool.stages.text import SOURCES, TITLES, UNSEEN

log = logging.getLogger(__name__)

_SITE, _GPU = ("partition", "account", "time", "mem"), ("gpus", "gres")
_INPUTS = {
    "images": Input(metavar="[PHOTOS|FEATURES]", many=True, folder=True, required=False),
    "articles": replace(
        SOURCES,
        help="Notes, dumps, wikis or the word wikipedia. The first that has a class serves it.",
        flag="",
        metavar="SOURCE...",
    ),
    "unlabelled": Input(help="Photos or features to sort, and to learn from as a whole.", metavar="PATH", folder=True),
    "unseen": UNSEEN,
    "classes": Input(help="List of classes, with any terms to search for them by.", dash=True),
    "shots": Input(help="A few images of unseen classes, for augment.", folder=True),
    "titles": TITLES,
}


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # click's options take one value each, and --articles takes all up to the next option.
        spread: list[str] = []
        last = None
        for argument in args:
            follows_source = spread[-2:-1] == ["--articles"] or (spread and spread[-1].startswith("--articles="))
            if follows_source and not argument.startswith("-"):
                last = len(spread)
                spread.append("--articles")
            spread.append(argument)
        if last is not None and not isinstance(self.make_parser(ctx).parse_args(list(spread))[0].get("images"), tuple):
            del spread[last]  # the images come last, after the sources
        return super().parse_args(ctx, spread)


@command(
    "run",
    example="attrtool run --articles articles/ --unlabelled unsorted/ -o sorting/\n"
    "attrtool run images/ --articles articles/ --unseen unseen.txt -o work/\n"
    "attrtool run res101.mat att_splits.mat --articles notes/ dump.xml.bz2 -o work/\n"
    "attrtool run images/ --articles articles/ --script slurm --partition gpu --gpus 1 -o work/ > submit.sh",
    parameters=[
        *(input_parameter(name, declared) for name, declared in _INPUTS.items()),
        *(option for settings, names in PASSED_ON.items() for option in options_of(settings, *names)),
    ],
    cls=_Run,
    tries_gpu=False,  # a script is written on a login node, and with a full cache no stage needs one
)
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="Work folder.")
@click.option("--script", type=click.Choice(["bash", "slurm"]), help="Print the pipeline as a script, and run nothing.")
@click.option("--shards", type=click.IntRange(1, 1000), metavar="N", default=4, help="Tasks of Slurm's feature array.")
@click.option("--partition", help="Passed to sbatch.")
@click.option("--account", help="Passed to sbatch.")
@click.option("--time", help="Passed to sbatch. A stage that reaches it is requeued, and resumes.")
@click.option("--mem", help="Passed to sbatch.")
@click.option("--gpus", help="Passed to sbatch for the stages that run a network.")
@click.option("--gres", help="Passed to sbatch for the stages that run a network.")
@click.option("--sbatch", multiple=True, metavar="OPTION", help="Any other option of sbatch, as --sbatch=--qos=long.")
def run(
    output: Path, script: str | None, shards: int, sbatch: tuple[str, ...], threads: int | None, **values: Any
) -> None:
    """Take descriptions and photos to a model and its answers, skipping the stages that are current.

    PHOTOS is a folder with a subfolder a class, or a table of path and class. It may cover any of the classes, or be
    left out. FEATURES is a features artifact, an .npz, or a benchmark's res101.mat and att_splits.mat. Without
    --articles, classes are known by their names: those of --classes and of PHOTOS.

    The results are model.h5 and, for unlabelled photos, predictions.csv. The work folder's labels.csv is learned from.
    The photos of --unseen classes are not: they measure the zero-shot accuracy.
    """
    from attrtool.pipeline import recipe, running, scripts, work

    site, gpu = ([f"--{name}={values[name]}" for name in group if values[name]] for group in (_SITE, _GPU))
    if (site or gpu or sbatch) and script != "slurm":
        raise click.UsageError("the options for sbatch need --script slurm")
    _refuse_streams(
        [*values["images"], *values["articles"], values["shots"], values["unlabelled"], values["titles"]], script
    )
    given = chosen()
    plan = recipe.plan(
        recipe.Request(
            work=output,
            options={name: value for name, value in given.items() if name in NAMES},
            shards=shards if script == "slurm" else 0,
            **{name: value for name, value in given.items() if name in (*_INPUTS, "recipe", "seed", "device")},
        )
    )
    if script:
        common: dict[str, Any] = {name: given[name] for name in ("threads", "quiet", "verbose") if name in given}
        cpus = [f"--cpus-per-task={threads}"] if threads else []
        text = (
            scripts.bash(plan, common)
            if script == "bash"
            else scripts.slurm(plan, common, [*site, *cpus, *sbatch], gpu)
        )
        click.echo(os.fsencode(text), nl=False)
        return
    outcome = running.carry_out(plan)
    if figures := outcome.figures.get(work.ZERO_SHOT):
        click.echo(
            json.dumps({key: value for key, value in figures.items() if key != "confusions"}, ensure_ascii=False)
        )
    for line in running.summary(plan, outcome):
        log.info("%s", line)


def _refuse_streams(inputs: list[Path | str | None], script: str | None) -> None:
    """Refuse what the stages could not read again. Standard input is kept, but only within this process."""
    for path in inputs:
        if isinstance(path, Path) and not (path.is_file() or path.is_dir() or (str(path) == "-" and not script)):
            raise click.UsageError(f"{path} can be read only once, and the stages need it again; save it as a file")
