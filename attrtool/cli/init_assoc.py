"""attrtool init-assoc"""

from pathlib import Path

import click

from attrtool.cli.options import InputPath, input_artifact, unseen_option
from attrtool.cli.stage import Output, stage


@stage(
    "init-assoc",
    example="attrtool init-assoc tfidf.h5 vocab.json -o assoc.h5\n"
    "attrtool init-assoc --table table.csv --unseen unseen.txt -o assoc.h5",
)
@input_artifact("tfidf", required=False)
@input_artifact("vocab", dash=True, required=False)
@click.option("--table", type=InputPath(dash=True), help="Attributes made by people: CSV, a bare matrix or .mat.")
@click.option("--classes", type=InputPath(dash=True), help="Names of a bare matrix's classes.")
@click.option("--attributes", type=InputPath(dash=True), help="Names of a bare matrix's attributes.")
@unseen_option
def init_assoc(
    tfidf: Path | None,
    vocab: Path | None,
    table: Path | None,
    classes: Path | None,
    attributes: Path | None,
    unseen: Path | None,
    output: Output,
) -> None:
    """Say which class has which attribute, from articles or a table."""
    if table and not tfidf:
        from attrtool.inputs.tables import read_table

        output.save(read_table(table, classes, attributes, unseen))
        return
    if table or not (tfidf and vocab):
        raise click.UsageError("give either TFIDF and VOCAB, or --table")
    if classes or attributes or unseen:
        raise click.UsageError(
            "--classes, --attributes and --unseen go with --table; for articles, give tfidf the split"
        )

    from attrtool.artifacts.tfidf import TfIdf
    from attrtool.artifacts.vocabulary import Vocabulary
    from attrtool.vocabulary.mining import initial_associations

    output.save(initial_associations(TfIdf.load(tfidf), Vocabulary.load(vocab)))
