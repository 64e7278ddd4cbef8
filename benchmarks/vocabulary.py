"""Vocabularies of equal size for the ImageNet classes, by nDCG against the hierarchy and by concreteness.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.vocabulary [--count N]
"""

import logging
import time
from dataclasses import replace
from typing import get_args

import click

from attrtool.evaluation import vocabulary
from attrtool.inputs.hierarchy import read_hierarchy
from attrtool.inputs.wordlists import read_ratings
from attrtool.settings.text import Selector, TopicSettings, VocabularySettings
from attrtool.text import tfidf, topics
from attrtool.vocabulary import selection
from attrtool.vocabulary.mining import initial_associations
from benchmarks import datasets
from benchmarks.tables import print_table


def measured(label, words, themes, settings):
    start = time.perf_counter()
    chosen = selection.select(words, themes, settings)
    seconds, associations = time.perf_counter() - start, initial_associations(words, chosen)
    ndcg = vocabulary.against_hierarchy(associations, read_hierarchy(datasets.folder() / "imagenet/wordnet.is_a.txt"))[
        "ndcg"
    ]
    rated = vocabulary.against_ratings(associations, read_ratings(datasets.folder() / "concreteness.csv"))
    return (
        label,
        *(f"{ndcg[k - 1]:.3f}" for k in (1, 5, 10)),
        f"{rated['rating']:.2f}",
        rated["rated"],
        f"{seconds:.1f}",
    )


@click.command(help=__doc__)
@click.option("--count", default=1000, show_default=True, help="Words that each method chooses.")
def main(count):
    logging.disable(logging.WARNING)
    articles = datasets.articles_of("imagenet")
    words = tfidf.fit(articles, encoder=None)
    rows = [
        measured(
            "Default recipe", words, topics.fit(words, TopicSettings()), VocabularySettings(count=count, phrases=False)
        )
    ]
    words = tfidf.fit(articles, weighting="paper", max_words=500, encoder=None)
    themes = topics.fit(words, TopicSettings(min_articles=1))
    rows += [
        measured(f"Paper, {m}", words, themes, replace(VocabularySettings.of("paper"), method=m, count=count))
        for m in get_args(Selector)
    ]
    header = ["Method", "nDCG@1", "nDCG@5", "nDCG@10", "Concreteness", "Words with a rating", "Seconds"]
    print_table(header, sorted(rows, key=lambda row: row[3], reverse=True))


if __name__ == "__main__":
    main()
