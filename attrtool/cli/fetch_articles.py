"""attrtool fetch-articles"""

import os
import re
from pathlib import Path
from typing import Any

import click

from attrtool.cli.options import InputPath, OutputPath, bundle, input_artifact, recipe_option
from attrtool.cli.stage import Output, stage
from attrtool.errors import AttrtoolError

WIKIPEDIA = "wikipedia"


class ArticleSource(InputPath):
    """A Path for a folder or a file, and a str for a wiki's address or the word `wikipedia`."""

    def __init__(self) -> None:
        super().__init__(folder=True, dash=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        text = os.fspath(value)
        if text == WIKIPEDIA and not Path(text).exists():
            return text
        if not re.match(r"\w+://", text):
            return super().convert(value, param, ctx)
        # The address is stored with the articles, so it must hold no secret.
        if not re.fullmatch(r"(?i:https?)://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?(/[^?\s]*)?", text):
            self.fail("a wiki's address is http(s)://HOST/PATH/api.php, with no password and no query", param, ctx)
        return text


# The options about sources, which `run` passes on. `private_options` don't change the result, and are not stored.
private_options = ("contact", "rate", "timeout", "retries", "maxlag")
source_options = bundle(
    click.option("--titles", type=InputPath(dash=True), help="CSV of class,title that overrides the choice of page."),
    click.option("--language", default="en", metavar="CODE", help="Language of the articles, and so which Wikipedia."),
    click.option(
        "--contact",
        default="",
        envvar="ATTRTOOL_CONTACT",
        show_envvar=True,
        help="Your e-mail or web address, which Wikipedia requires. It is sent to the wiki, and not stored.",
    ),
    click.option("--allow-missing", is_flag=True, help="Succeed even if some classes have no article."),
    click.option("--refresh", is_flag=True, help="Ask the wiki or read the dump again, whatever the cache holds."),
    click.option(
        "--rate",
        type=click.FloatRange(0),
        metavar="N",
        show_default="200; no limit on loopback",
        help="Most requests a minute, or 0 for no limit.",
    ),
)


@stage(
    "fetch-articles",
    "attrtool fetch-articles classes.txt --contact me@example.org --review review.csv -o articles.json\n"
    "attrtool fetch-articles --source notes/ -o articles.json",
    json=True,
    incidental=private_options,
)
@input_artifact("classes", dash=True, required=False)
@click.option(
    "--source",
    "sources",
    type=ArticleSource(),
    multiple=True,
    metavar="URL|FOLDER|DUMP",
    show_default=WIKIPEDIA,
    help="A wiki, a folder of <class>.txt, a dump or an articles.json. The first that has a class serves it.",
)
@source_options
@click.option("--review", type=OutputPath(), help="Write the doubtful and missing classes as a file for --titles.")
@recipe_option(
    "--relatedness",
    type=click.FloatRange(0, 1),
    default=0.1,
    paper=0.0,
    help="Least cosine to a class's best page at which the page of another of its terms is kept too.",
)
@click.option("--timeout", type=click.FloatRange(0, 3600, min_open=True), default=30.0, help="Seconds for a reply.")
@click.option("--retries", type=click.IntRange(0, 100), default=4, help="Further attempts at a request that fails.")
@click.option("--maxlag", default=5, help="Give way while the wiki's database lags by more seconds than this.")
def fetch_articles(
    classes: Path | None,
    sources: tuple[Path | str, ...],
    titles: Path | None,
    language: str,
    allow_missing: bool,
    refresh: bool,
    review: Path | None,
    relatedness: float,
    output: Output,
    **rate_limits: Any,
) -> None:
    """Find the articles that describe each class.

    CLASSES is a list of names, or of synsets with their terms. Without it, every article in a folder is a class.
    """
    from attrtool.articles.fetch import fetch
    from attrtool.articles.rate_limits import RateLimits
    from attrtool.articles.sources import Settings, has_class_names
    from attrtool.inputs.classes import read_classes
    from attrtool.inputs.titles import write_titles

    if classes is None and not any(map(has_class_names, sources)):
        cause = f"{sources[0]} is neither a folder of articles nor the JSON of some; " if sources else ""
        raise click.UsageError(f"{cause}give a list of CLASSES, or a folder of articles as --source")
    listed = read_classes(classes) if classes else None
    if listed == []:
        raise AttrtoolError(f"{classes}: no class to find an article for; write one name a line")
    outcome = fetch(
        listed, sources or [WIKIPEDIA], titles, Settings(language, RateLimits(**rate_limits), refresh, relatedness)
    )
    outcome.warn()
    if review:
        write_titles(review, outcome.review())
    has_failed = bool(outcome.missing) and not allow_missing
    # --skip-current compares the options given with those stored. These never equal a call that must run again.
    output.provenance.options |= {"refresh": False} | ({"failed": True} if has_failed else {})
    output.save(outcome.artifact())
    if has_failed:
        raise AttrtoolError(f"{outcome.complaint()}, or pass --allow-missing")
