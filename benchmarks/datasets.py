"""The real data sets in the folder that ATTRTOOL_DATA names, and the splits that figures are measured on."""

import os
import sys
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np

from attrtool import hub
from attrtool.articles.fetch import fetch
from attrtool.articles.sources import Settings
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.artifacts.tfidf import TfIdf
from attrtool.inputs.classes import read_classes, read_names
from attrtool.inputs.features import read_features
from attrtool.inputs.tables import read_table
from attrtool.settings.text import TopicSettings, VocabularySettings
from attrtool.text import tfidf, topics
from attrtool.vocabulary import selection
from attrtool.vocabulary.mining import initial_associations

_TABLES = {
    "cub": ("class_attribute_labels_continuous.txt", "attributes.txt"),
    "awa": ("predicate-matrix-binary.txt", "predicates.txt"),
}


def folder() -> Path:
    if not os.environ.get("ATTRTOOL_DATA"):
        sys.exit("Set ATTRTOOL_DATA to the folder of data sets (docs/benchmarks.md).")
    return Path(os.environ["ATTRTOOL_DATA"]).resolve()


@cache
def articles_of(name: str) -> Articles:
    listing = folder() / name / ("LOC_synset_mapping.txt" if name == "imagenet" else "classes.txt")
    return fetch(read_classes(listing), [folder() / name / "articles"], None, Settings()).artifact()


@cache
def features_of(name: str) -> Features:
    features = read_features([folder() / name / ("surf.npz" if name == "awa" else "dinov2-small.npz")])
    return replace(features, matrices=[FeatureMatrix(features.read())])


@cache
def _embeddings(name: str) -> dict[str, dict[str, np.ndarray]]:
    """They don't depend on the split, so each data set needs them once."""
    from attrtool.encoders.sentences import revision_of
    from attrtool.text.embeddings import embed_classes

    entries = articles_of(name).classes
    views = embed_classes(hub.TEXT_ENCODER, entries, "auto", revision_of(hub.TEXT_ENCODER))
    return {view: dict(zip((entry.name for entry in entries), rows, strict=True)) for view, rows in views.items()}


def mine(words: TfIdf, settings: VocabularySettings, min_articles: int) -> Associations:
    chosen = selection.select(words, topics.fit(words, TopicSettings(min_articles=min_articles)), settings)
    return initial_associations(words, chosen)


@dataclass
class Split:
    """Some of a data set's classes, of which some are unseen."""

    name: str
    classes: list[str]
    unseen: list[str]

    @cached_property
    def features(self) -> Features:
        every = features_of(self.name)
        return every.take(np.flatnonzero(np.isin(every.classes, self.classes)[every.labels]))

    @cached_property
    def articles(self) -> Articles:
        return Articles(classes=[entry for entry in articles_of(self.name).classes if entry.name in self.classes])

    @cached_property
    def words(self) -> TfIdf:
        return tfidf.fit(self.articles, self.unseen, encoder=None)

    @cached_property
    def words_only(self) -> Associations:
        return mine(self.words, VocabularySettings(), 2)

    @cached_property
    def default(self) -> Associations:
        return self._with_embeddings(self.words_only)

    @cached_property
    def three_attributes(self) -> Associations:
        return self._with_embeddings(mine(self.words, VocabularySettings(count=3), 2))

    def _with_embeddings(self, associations: Associations) -> Associations:
        text, classes = associations.text, associations.classes
        views = {view: np.stack([rows[name] for name in classes]) for view, rows in _embeddings(self.name).items()}
        return replace(associations, text=replace(text, descriptions=replace(text.descriptions, embeddings=views)))

    @cached_property
    def paper(self) -> Associations:
        words = tfidf.fit(self.articles, self.unseen, weighting="paper", max_words=500, encoder=None)
        return mine(words, VocabularySettings.of("paper"), 1)

    @cached_property
    def table(self) -> Associations:
        """People's attributes. Classes outside the split stay in it as unseen, and never compete."""
        matrix, attributes = (folder() / self.name / file for file in _TABLES[self.name])
        whole = read_table(matrix, folder() / self.name / "classes.txt", attributes, _folds(self.name)[0])
        return replace(whole, unseen=whole.unseen | np.isin(whole.classes, self.unseen))


def _folds(name: str) -> list[Path]:
    return sorted((folder() / name).glob("testclasses.txt" if name == "awa" else "unseen*.txt"))


def splits(name: str, final: bool) -> list[Split]:
    """Return the published folds or, for validation, four splits that hold out a quarter of the seen classes."""
    every, folds = features_of(name).classes, [read_names(path) for path in _folds(name)]
    if final:
        return [Split(name, every, unseen) for unseen in folds]
    found = []
    for part in range(4):
        seen = [other for other in every if other not in folds[part % len(folds)]]
        found.append(Split(name, seen, np.random.default_rng(0).permutation(seen)[part::4].tolist()))
    return found
