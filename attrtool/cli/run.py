"""attrtool run"""

import json
import logging
import os
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from attrtool.cli import main
from attrtool.cli.command import COMMON, command
from attrtool.cli.fetch_articles import ArticleSource, source_options
from attrtool.cli.options import InputPath, input_artifact, unseen_option
from attrtool.cli.running import carry_out, common_arguments, verdicts
from attrtool.cli.text_options import budget_option, text_encoder_option
from attrtool.cli.training_options import training_options

log = logging.getLogger(__name__)

_SITE, _GPU = ("partition", "account", "time", "mem"), ("gpus", "gres")
_TAKERS = (
    "fetch-articles",
    "tfidf",
    "select-vocab",
    "extract-features",
    "import-features",
    "optimize-assoc",
    "train-attributes",
)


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
    example="attrtool run images/ --articles articles/ --unseen unseen.txt -o work/\n"
    "attrtool run res101.mat att_splits.mat --articles notes/ dump.xml.bz2 -o work/\n"
    "attrtool run images/ --articles articles/ --script slurm --partition gpu --gpus 1 -o work/ > submit.sh",
    kind=_Run,
)
@input_artifact("images", folder=True, nargs=-1, required=True, metavar="IMAGES|FEATURES")
@click.option(
    "--articles",
    type=ArticleSource(),
    multiple=True,
    required=True,
    metavar="SOURCE...",
    help="Folders, dumps, wikis or the word wikipedia. The first that has a class serves it.",
)
@unseen_option
@click.option("--classes", type=InputPath(dash=True), help="List of classes with the terms to search for them by.")
@click.option("--shots", type=InputPath(folder=True), help="A few images of unseen classes, for augment.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), required=True, help="Work folder.")
@source_options
@text_encoder_option
@budget_option
@training_options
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
    images: tuple[Path, ...],
    articles: tuple[Path | str, ...],
    unseen: Path | None,
    classes: Path | None,
    shots: Path | None,
    output: Path,
    script: str | None,
    shards: int,
    sbatch: tuple[str, ...],
    recipe: str,
    device: str,
    threads: int | None,
    **passed: Any,
) -> None:
    """Take images and articles to a model, skipping the stages that are current.

    IMAGES is a folder with a subfolder a class, or a CSV of path and class. FEATURES is a features artifact, an .npz,
    or a benchmark's res101.mat and att_splits.mat.

    Classes that have an article and no images are unseen, as are those of --unseen. The result is model.h5 in the
    work folder. Where unseen classes have images, the zero-shot accuracy is printed.
    """
    from attrtool.pipeline import class_split, graph, scripts, work

    site, gpu = ([f"--{name}={passed[name]}" for name in group if passed[name]] for group in (_SITE, _GPU))
    if (site or gpu or sbatch) and script != "slurm":
        raise click.UsageError("the options for sbatch need --script slurm")
    on_pixels = bool(passed["network"] or passed["fine_tune"])
    if on_pixels and shots:
        raise click.UsageError("--shots needs a model on features, so it doesn't go with --network or --fine-tune")
    _refuse_streams([*images, *articles, shots, passed["titles"]], script)
    found = class_split.take(images, articles, classes, unseen, shots, output / work.FEATURES)
    if on_pixels and found.form != "photos":
        raise click.UsageError(f"{images[0]}: --network and --fine-tune train on pixels; give the folder of images")
    ctx = click.get_current_context()
    request = graph.Request(
        images=images,
        articles=articles,
        work=output,
        shots=shots,
        common=common_arguments(ctx),
        options={name: _passed_on(ctx, name) for name in _TAKERS},
        device=device,
        on_pixels=on_pixels,
        encodes_text=passed["text_encoder"] != "none",
        trains_network=on_pixels or recipe == "paper",
        shards=shards if script == "slurm" else 0,
    )
    plan = graph.plan(request, found)
    if script:
        cpus = [f"--cpus-per-task={threads}"] if threads else []
        text = scripts.bash(plan) if script == "bash" else scripts.slurm(plan, [*site, *cpus, *sbatch], gpu)
        click.echo(os.fsencode(text), nl=False)
        return
    results = carry_out(plan)
    if figures := results.get(work.ZERO_SHOT):
        click.echo(
            json.dumps({key: value for key, value in figures.items() if key != "confusions"}, ensure_ascii=False)
        )
    for line in verdicts(plan, results):
        log.info("%s", line)


def _refuse_streams(inputs: list[Path | str | None], script: str | None) -> None:
    """Refuse what the stages could not read again. Standard input is kept, but only within this process."""
    for path in inputs:
        if isinstance(path, Path) and not (path.is_file() or path.is_dir() or (str(path) == "-" and not script)):
            raise click.UsageError(f"{path} can be read only once, and the stages need it again; save it as a file")


def _passed_on(ctx: click.Context, stage: str) -> list[str]:
    """Return those of the user's options that a stage has too."""
    taker = main.get_command(ctx, stage)
    assert taker
    own = {"output", "unseen", "classes", "allow_missing", *COMMON}
    arguments = []
    for option in taker.params:
        name = option.name or ""
        if (
            isinstance(option, click.Option)
            and name not in own
            and ctx.get_parameter_source(name) is ParameterSource.COMMANDLINE
        ):
            value = ctx.params[name]
            flags = option.opts if value else option.secondary_opts
            arguments += flags[:1] if option.is_flag else [f"{option.opts[0]}={value}"]
    return arguments
