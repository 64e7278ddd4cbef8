"""attrtool tfidf"""

from pathlib import Path

import click

from attrtool.cli.options import input_artifact, recipe_option, unseen_option
from attrtool.cli.stage import Output, stage
from attrtool.cli.text_options import text_encoder_option


@stage("tfidf", example="attrtool tfidf articles.json --unseen unseen.txt -o tfidf.h5")
@input_artifact("articles", dash=True)
@unseen_option
@text_encoder_option
@recipe_option(
    "--weighting",
    type=click.Choice(["fading", "paper"]),
    default="fading",
    paper="paper",
    help="Let early words count for more and add views of colours and patterns, or take normalised tf x log idf.",
)
@recipe_option(
    "--max-words", type=click.IntRange(0), metavar="N", default=0, paper=500, help="Words read of an article; 0 is all."
)
@click.option("--language", default="en", help="Name or code of the stemmer's language, or none.")
def tfidf(
    articles: Path,
    unseen: Path | None,
    text_encoder: str,
    weighting: str,
    max_words: int,
    language: str,
    device: str,
    output: Output,
) -> None:
    """Turn each class's articles into weighted words.

    Terms and their idf come from the seen classes alone. The split travels on with the result.
    """
    from attrtool.artifacts.articles import Articles
    from attrtool.inputs.classes import read_names
    from attrtool.text.tfidf import fit

    encoder = None if text_encoder == "none" else text_encoder
    output.save(
        fit(
            Articles.load(articles),
            read_names(unseen),
            weighting=weighting,
            max_words=max_words,
            language=language,
            encoder=encoder,
            device=device,
        )
    )
