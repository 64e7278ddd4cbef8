"""attrtool report"""

import logging
from pathlib import Path

import click

from attrtool.cli import replacing
from attrtool.cli.command import command
from attrtool.cli.options import InputPath, OutputPath
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)


_is_report = replacing.starting(rb"<!doctype html>.{0,2000}attrtool report</title>")


@command("report", example="attrtool report work/ -o report.html")
@click.argument("work", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o", "--output", type=OutputPath(_is_report, suffixes=(".html", ".htm")), required=True, help="File to write."
)
@click.option("--model", type=InputPath(), show_default="the folder's final one", help="Model to report on.")
@click.option("--features", type=InputPath(), show_default="those of the folder", help="Features to try the model on.")
@click.option(
    "--images", type=InputPath(folder=True), show_default="those that run had", help="Photos behind the features."
)
def report(
    work: Path, output: Path, model: Path | None, features: Path | None, images: Path | None, device: str, seed: int
) -> None:
    """Write one web page for a colleague: how well the model does, where it fails, and why.

    WORK is the folder of `run`, or any folder of artifacts and saved evaluations. The page needs no network and no
    other file. It names the command for whatever the folder lacks.
    """
    from attrtool import files
    from attrtool.pipeline import work as own
    from attrtool.report.folder import read_folder
    from attrtool.report.page import render
    from attrtool.review.session import Session
    from attrtool.review.work_folder import WorkFolder
    from attrtool.settings.answers import Choices

    folder = read_folder(work, model, features, images)
    choices, review = Choices(device=device, seed=seed), None
    is_own_model = folder.model and folder.paths["model"].resolve() == (work / own.MODEL).resolve()
    if is_own_model and own.read_sources(work).unlabelled:
        try:
            review = Session(WorkFolder(work, choices), seed)
        except (AttrtoolError, OSError) as error:
            log.warning("%s", error)
            folder.warn("The new photos are left out, since their features or labels.csv could not be read.")
    page = render(folder, choices, review).encode(errors="replace")
    with files.writing(output) as stream:
        stream.write(page)
    log.info("%s: %.1f MB", output, len(page) / 1e6)
