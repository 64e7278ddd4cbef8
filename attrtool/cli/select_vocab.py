"""attrtool select-vocab"""

from pathlib import Path
from typing import Any

import click

from attrtool.cli.options import InputPath, input_artifact, recipe_option
from attrtool.cli.stage import Output, stage
from attrtool.cli.text_options import budget_option
from attrtool.vocabulary import METHODS

_WEIGHT = click.FloatRange(0)


@stage("select-vocab", example="attrtool select-vocab tfidf.h5 topics.h5 -o vocab.json", json=True)
@input_artifact("tfidf")
@input_artifact("topics")
@budget_option
@click.option("--count", type=click.IntRange(1), metavar="N", help="Choose so many words, whatever they cost.")
@click.option(
    "--method", type=click.Choice(METHODS), default="submodular", help="Equation 6, an ablation of it, or a baseline."
)
@click.option("--include", type=InputPath(dash=True), help="List of words that must be attributes.")
@click.option("--exclude", type=InputPath(dash=True), help="List of words that must not be.")
@click.option("--diversity", type=_WEIGHT, default=1e-3, help="Weight of diversity over topics (lambda).")
@recipe_option("--gamma", type=_WEIGHT, default=2.0, paper=20.0, help="Extra cost of a word of junk topics.")
@recipe_option(
    "--abstract-cost", type=_WEIGHT, default=5.0, paper=0.0, help="Extra cost of a word that seems abstract."
)
@recipe_option(
    "--sharpness",
    type=click.FloatRange(0.1, 4),
    default=2.0,
    paper=1.0,
    help="Power of the tf-idf weights in the graph; above 1, it favours words that dominate an article.",
)
@recipe_option(
    "--readable/--any-word", default=True, paper=False, help="Leave out names, filler, fragments and near-duplicates."
)
@recipe_option(
    "--partners",
    type=click.IntRange(0),
    metavar="N",
    default=256,
    paper=0,
    help="Above 2N classes, compare each class with only N others; 0 compares all.",
)
@click.option("--both-passes", is_flag=True, help="Also pick by plain gain, and keep the better set.")
def select_vocab(
    tfidf: Path, topics: Path, include: Path | None, exclude: Path | None, seed: int, output: Output, **settings: Any
) -> None:
    """Choose the words that will serve as attributes."""
    from attrtool.artifacts.tfidf import TfIdf
    from attrtool.artifacts.topics import Topics
    from attrtool.inputs.wordlists import read_words
    from attrtool.vocabulary.selection import Settings, select

    included, excluded = (read_words(path) if path else [] for path in (include, exclude))
    output.save(select(TfIdf.load(tfidf), Topics.load(topics), Settings(seed=seed, **settings), included, excluded))
