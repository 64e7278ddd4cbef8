"""A job of drawn creatures, with a model so simple that a test knows what it will say."""

import random
import threading

import numpy as np

from attrtool.arrays import softmax, unit
from attrtool.artifacts.tfidf import Credit
from attrtool.inputs.labels import NONE
from attrtool.pages.classes import Description
from attrtool.pages.photos import Photo
from attrtool.pipeline import demo_data

CLASSES = ["001.Wilson_Warbler", "Grey heron", "</script><img src=x onerror=alert(1)>", "=1+1"]
EACH, BURST = 12, [0, 48, 49]  # photo n is of class n // EACH, and two more repeat the first


class DrawnJob:
    """Its model takes the class with the nearest mean of labelled photos. `may_learn` can hold a fit back."""

    def __init__(self, folder):
        self.folder, self.classes, self.may_learn = folder, CLASSES, threading.Event()
        self.may_learn.set()
        self.truth = [*np.repeat(range(4), EACH).tolist(), 0, 0]
        self.examples = {len(self.truth): CLASSES[0]}
        self.names = [f"unsorted/{number}.png" for number in range(len(self.truth) + 1)]
        self.photos = [Photo(folder / name) for name in self.names]
        self.groups = [""] * len(self.truth)
        rng = np.random.default_rng(0)
        self.centres = unit(rng.normal(size=(4, 32)))
        rows = unit(self.centres[self.truth] + 0.3 * rng.normal(size=(len(self.truth), 32)))
        rows[BURST] = rows[0]
        self.features = [rows]
        (folder / ".attrtool").mkdir(exist_ok=True)
        (folder / "unsorted").mkdir(exist_ok=True)
        creatures = demo_data.creatures(4, pen := random.Random(0))
        for photo, label in zip(self.photos, [*self.truth, 0], strict=True):
            demo_data.picture(creatures[label], pen).resize((96, 64)).save(photo.path)

    def describe(self, name):
        return Description(f"A <u>{name}</u> has a red crest.", [Credit("<s>Title</s>", "https://example.org/", "CC0")])

    def learn(self, labels):
        assert self.may_learn.wait(20)
        return NearestMean(self, labels)


class NearestMean:
    def __init__(self, job, labels):
        self.job, self.labels, (rows,) = job, labels, job.features
        sums = dict(zip(CLASSES, job.centres.copy(), strict=True))
        for photo, name in labels.items():
            if name != NONE:
                sums[name] = sums.get(name, 0) + rows[photo]
        self.classes = list(sums)
        self.chances = softmax(8 * rows @ unit(np.array(list(sums.values()))).T)
        self.best, self.scores, self.unknown = self.chances.argmax(1), self.chances.max(1), np.zeros(len(rows))
        self.verdicts = ["sure" if score > 0.8 else "doubtful" for score in self.scores]

    def worth_asking(self, count, eligible):
        order = np.argsort(self.scores)
        return order[eligible[order]][:count]

    def explain(self, photo, top, regions=False):
        reason = {
            "attribute": "red crest",
            "contribution": 1.0,
            "presence": 0.9,
            "sentence": "It has a <u>red</u> crest.",
        }
        why = {"because": [reason | ({"region": [0.5, 0.25, 1, 0.75]} if regions else {})], "other": {"name": 2.0}}
        ranked = np.argsort(-self.chances[photo])[:top]
        return {"classes": [{"name": self.classes[c], "score": float(self.chances[photo, c])} | why for c in ranked]}

    def write_spreadsheet(self, path):
        path.write_text(f"{len(self.labels)} labels")

    def save(self):
        self.write_spreadsheet(path := self.job.folder / "predictions.csv")
        return path

    def sort_into(self, folder):
        folder.mkdir()
