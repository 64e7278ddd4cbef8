"""Large inputs for timing: real articles, with generated features."""

import itertools
import json
import lzma
from dataclasses import replace

import numpy as np

from attrtool.arrays import class_sums
from attrtool.artifacts.articles import Article, Articles, ClassArticles
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.rows import Rows
from benchmarks import datasets

WIDTH = 384


def write_articles(path, count, start=0):
    """Write Wikipedia articles as a class each."""
    with lzma.open(datasets.folder() / "wikipedia-11k.jsonl.xz", "rt", encoding="utf-8") as lines:
        pages = [json.loads(line) for line in itertools.islice(lines, start, start + count)]
    classes = [
        ClassArticles(name=f"c{number:05}", terms=[page["title"]], articles=[Article(text=page["text"])])
        for number, page in enumerate(pages)
    ]
    Articles(classes=classes).save(path)


class _NoisyRows(Rows):
    def __init__(self, means, labels):
        self.means, self.labels = means, labels
        self.shape, self.dtype = (len(labels), WIDTH), np.dtype(np.float32)

    def __getitem__(self, rows):
        means = self.means[self.labels[rows]]
        return means + np.random.default_rng(rows.start).standard_normal(means.shape, np.float32)


class _BlendedRows(Rows):
    """Rows at their class's mean, which vary as a blend of three real photos' departures from their own means."""

    def __init__(self, real, truth, labels):
        self.means = class_sums(real, truth, truth.max() + 1) / np.bincount(truth)[:, None].astype(np.float32)
        self.departures, self.labels = (real - self.means[truth]) / np.float32(3**0.5), labels
        self.shape, self.dtype = (len(labels), real.shape[1]), np.dtype(np.float32)

    def __getitem__(self, rows):
        means, rng = self.means[self.labels[rows]], np.random.default_rng(rows.start)
        return means + sum(self.departures[rng.integers(len(self.departures), size=len(means))] for _ in range(3))


def write_folder(path, real, count):
    """Write unlabelled rows like the labelled features `real`. Their classes differ a hundredfold in size."""
    shares = np.geomspace(1, 0.01, len(real.classes))
    labels = np.random.default_rng(0).choice(len(shares), count, p=shares / shares.sum())
    matrices = [
        replace(part, values=_BlendedRows(part.values[:].astype(np.float32), real.labels, labels))
        for part in real.matrices
    ]
    Features(matrices=matrices, labels=np.full(count, -1), classes=[]).save(path)


def write_features(path, associations_path, images, classes):
    """Write features of the first `classes` classes, whose means follow from their associations in part."""
    associations, rng = Associations.load(associations_path), np.random.default_rng(0)
    means = associations.weights[:classes] @ rng.normal(size=(len(associations.attributes), WIDTH))
    means = (0.3 * means / means.std() + 0.2 * rng.normal(size=means.shape)).astype(np.float32)
    labels = np.arange(images) % classes
    Features(
        matrices=[FeatureMatrix(_NoisyRows(means, labels))], labels=labels, classes=associations.classes[:classes]
    ).save(path)
