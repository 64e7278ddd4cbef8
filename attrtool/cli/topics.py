"""attrtool topics"""

from pathlib import Path

import click

from attrtool.cli.options import input_artifact, recipe_option
from attrtool.cli.stage import Output, stage

_COUNT = click.IntRange(1)


@stage("topics", example="attrtool topics tfidf.h5 -o topics.h5")
@input_artifact("tfidf")
@click.option(
    "--engine", type=click.Choice(["gibbs", "gensim"]), default="gibbs", help="Gibbs sampling, or variational Bayes."
)
@click.option("--topics", "count", type=click.IntRange(1, 10_000), metavar="N", default=200, help="Number of topics.")
@click.option(
    "--passes", type=_COUNT, metavar="N", show_default="40 to 100; gensim: 10", help="Passes over the articles."
)
@recipe_option("--min-articles", type=_COUNT, metavar="N", default=2, paper=1, help="Articles that must use a word.")
@click.option("--junk-share", type=click.FloatRange(0, 1), default=0.1, help="Share of topics marked as junk (rho).")
def topics(
    tfidf: Path,
    engine: str,
    count: int,
    passes: int | None,
    min_articles: int,
    junk_share: float,
    seed: int,
    output: Output,
) -> None:
    """Find the articles' topics, and rank them by significance."""
    from attrtool.artifacts.tfidf import TfIdf
    from attrtool.text.topics import fit

    output.save(
        fit(
            TfIdf.load(tfidf),
            count,
            engine=engine,
            passes=passes,
            min_articles=min_articles,
            junk_share=junk_share,
            seed=seed,
        )
    )
