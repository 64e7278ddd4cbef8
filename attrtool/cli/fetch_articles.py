"""attrtool fetch-articles"""

from pathlib import Path

import click

from attrtool.cli.options import InputPath, input_artifact
from attrtool.cli.stage import Output, stage
from attrtool.errors import AttrtoolError


@stage("fetch-articles", "attrtool fetch-articles classes.txt --source notes/ -o articles.json", json=True)
@input_artifact("classes", dash=True, required=False)
@click.option("--source", "sources", type=InputPath(folder=True), multiple=True, required=True)
@click.option("--allow-missing", is_flag=True, help="Succeed even if some classes have no article.")
def fetch_articles(classes: Path | None, sources: tuple[Path, ...], allow_missing: bool, output: Output) -> None:
    """Find the articles that describe each class."""
    from attrtool import names
    from attrtool.articles.sources import Findings, FolderSource, StoredSource
    from attrtool.artifacts.articles import Articles
    from attrtool.inputs.classes import read_classes

    opened = [FolderSource(path) if path.is_dir() else StoredSource(path) for path in sources]
    listed = read_classes(classes) if classes else [entry for source in opened for entry in source.classes()]
    findings = Findings()
    for source in opened:
        source.serve(listed, findings)
    missing = [entry.name for entry in listed if entry.name not in findings.classes]
    output.save(Articles(classes=list(findings.classes.values()), missing=missing))
    if missing and not allow_missing:
        raise AttrtoolError(f"no article for {names.listed(missing)}; add them, or pass --allow-missing")
