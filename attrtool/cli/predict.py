"""attrtool predict"""

import logging
from pathlib import Path
from typing import Any

import click

from attrtool.cli.command import command
from attrtool.cli.model_options import articles_option, choice_options, choices_of, load_model
from attrtool.cli.options import OutputPath, input_artifact
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)


@command("predict", example="attrtool predict model.h5 photo.jpg --explain --format table")
@input_artifact("model")
@input_artifact("inputs", folder=True, nargs=-1, required=True, metavar="INPUT...")
@click.option("--among", type=click.Choice(["all", "seen", "unseen"]), default="all", help="Classes that compete.")
@articles_option
@click.option("--top", type=click.IntRange(1), metavar="N", default=5, help="Classes to list for each image.")
@click.option("--explain", is_flag=True, help="Give the attributes behind each score, with the article's sentences.")
@click.option("--reasons", type=click.IntRange(0), metavar="N", default=5, help="Attributes that --explain names.")
@click.option("--format", "layout", type=click.Choice(["jsonl", "table"]), default="jsonl", help="table is for people.")
@choice_options
@click.option("-o", "--output", type=OutputPath(dash=True), default="-", help="File to write.")
def predict(
    model: Path,
    inputs: tuple[Path, ...],
    among: str,
    articles: Path | None,
    top: int,
    explain: bool,
    reasons: int,
    layout: str,
    output: Path,
    device: str,
    seed: int,
    **choices: Any,
) -> None:
    """Name the class of each image, and say why.

    INPUT is image files and folders, or one features artifact. An unreadable image gets a line with `error`.
    """
    import msgspec

    from attrtool import files
    from attrtool.prediction.answers import answer, candidates_among, classifier_for
    from attrtool.prediction.intake import take_in
    from attrtool.prediction.table import as_table

    loaded = load_model(model, articles, device)
    classifier = classifier_for(
        loaded, candidates_among(loaded, among), choices_of(device=device, seed=seed, **choices)
    )
    intake = take_in(loaded, inputs, device)
    encoder, answered = msgspec.json.Encoder(), 0
    with files.writing(output) as stream:
        for records in answer(classifier, intake, top, reasons if explain else None):
            if layout == "table":
                stream.write("".join(as_table(record, bool(loaded.associations.text)) for record in records).encode())
            else:
                stream.write(encoder.encode_lines(records))
            answered += sum("classes" in record for record in records)
    if not answered:
        raise AttrtoolError("no image could be read")
    log.info("%s images ranked among %s classes", f"{answered:,}", f"{len(classifier.candidates):,}")
