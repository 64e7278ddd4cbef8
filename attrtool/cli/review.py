"""attrtool review"""

import logging
import threading
from contextlib import suppress
from pathlib import Path

import click

from attrtool.cli.command import command
from attrtool.errors import AttrtoolError, Interrupted

log = logging.getLogger(__name__)


@command("review", example="attrtool review work/ --next 5")
@click.argument("work", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    show_default="any free one",
    help="Port to listen on.",
)
@click.option(
    "--next",
    "count",
    type=click.IntRange(1),
    metavar="N",
    help="In place of the page, print the N photos most worth labelling.",
)
def review(work: Path, port: int, count: int | None, device: str, seed: int) -> None:
    """Check and correct the sorting of your photos, on a page in your browser.

    WORK is the folder of a `run` that had unlabelled photos. The page asks about the photos that teach the model most,
    and keeps your answers in WORK/labels.csv. Only this machine can reach it. Stop it with Ctrl-C.
    """
    from attrtool.review.session import Session
    from attrtool.review.work_folder import WorkFolder
    from attrtool.settings.answers import Choices

    job = WorkFolder(work, Choices(device=device, seed=seed))
    if not any(photo.path.is_file() for photo in job.photos[: len(job.groups)]):
        raise AttrtoolError(
            f"{job.photos[0].path}: no such photo; repeat `attrtool run` with the photos where they are now"
        )
    session = Session(job, seed)
    if count:
        for path in dict.fromkeys(job.photos[photo].path for photo in session.worth_asking(count)):
            click.echo(path)
        return

    from attrtool.review.server import serving

    with suppress(Interrupted), serving(session, port) as address:
        log.info("Open this address in your browser, and press Ctrl-C here when you are done:")
        click.echo(address)
        threading.Event().wait()
    if (fit := session.caught_up()).labels:
        log.info("Your answers are in %s, and %s has them too.", session.journal.path, fit.opinion.save())
        log.info("%s takes them only when you repeat your `attrtool run` command.", work / "model.h5")
