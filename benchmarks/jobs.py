"""The jobs of the default recipe's benchmarks: their labelled, unlabelled and scored photos, and their texts."""

import logging
import re
from dataclasses import dataclass, replace
from functools import cache, cached_property

import click
import numpy as np

from attrtool import api, hub
from attrtool.arrays import unit
from attrtool.artifacts.features import FeatureMatrix, Features
from attrtool.encoders.backbones import choose
from attrtool.encoders.texts import embed_texts
from attrtool.inputs.classes import read_names
from attrtool.prediction.answers import verdicts
from attrtool.prediction.classifier import Classifier
from attrtool.settings.answers import Choices
from benchmarks import datasets
from benchmarks.tables import Figures

SUBJECTS = {
    "cub": "bird",
    "flowers": "flower",
    "plants": "leaf",
    "landuse": "aerial photo",
    "camtrap": "animal",
    "steel": "steel surface",
    "seedlings": "seedling",
    "plankton": "plankton",
    "fish": "fish",
}
TIDY = ("cub", "flowers", "plants", "landuse")  # each class has a note, and about as many photos as any other
_KINDS = {
    "cub": "a photo of a {}, a type of bird.",
    "flowers": "a photo of a {}, a type of flower.",
    "plants": "a photo of a leaf: {}.",
    "landuse": "an aerial photo of {}.",
}
_LOOKS = re.compile(
    r"\b(black|white|gr[ae]y|brown|rufous|chestnut|red|orange|yellow|gold|green|olive|blue|purple|violet|pink|buff|dark"
    r"|pale|bright|stripe|streak|spot|bar|glossy|round|long|narrow|broad|curved|shape|pattern|look|colo)\w{0,4}\b"
)
NO_ROWS = np.zeros(0, int)


@dataclass(frozen=True)
class Job:
    """A data set's photos, and some of its classes. If `nameless`, those have codes, and texts without their names."""

    name: str
    nameless: bool = False
    listed: tuple[int, ...] | None = None
    unseen: tuple[int, ...] = ()
    subject: str = ""  # in place of the data set's own

    @cached_property
    def _stored(self):
        return _stored(self.name)

    @property
    def truth(self):
        return self._stored.labels

    @property
    def rows(self):
        return np.arange(len(self.truth))

    @property
    def classes(self):
        every = self._stored.classes
        return [f"c{label:03}" for label in range(len(every))] if self.nameless else every

    @property
    def noted(self):
        """The classes that have a note."""
        return np.flatnonzero(list(map(len, _notes(self.name))))

    def texts(self):
        texts = _notes(self.name)
        return list(map(without_name, texts, self._stored.classes)) if self.nameless else texts

    def listing(self, classes):
        """Return the job in which only these classes have their notes."""
        return replace(self, listed=tuple(sorted(map(int, classes))))

    def folds(self):
        """Return the unseen classes of each published split."""
        paths = sorted((datasets.folder() / self.name).glob("unseen*.txt"))
        return [tuple(sorted(map(self._stored.classes.index, read_names(path)))) for path in paths]

    def photos(self, rows, labelled=False):
        labels = self.truth if labelled else np.full(len(self.truth), -1)
        return Features(matrices=self._stored.matrices, labels=labels, classes=self.classes).take(rows)

    def train(self, labelled=NO_ROWS, unlabelled=NO_ROWS):
        """Return the model of the default recipe, which is told only the subject."""
        photos, folder = self.photos(labelled, labelled=True), self.photos(unlabelled)
        return api.train(_associations(self), photos, unlabelled=folder, subject=self.subject or SUBJECTS[self.name])

    def untold(self):
        """Return the job with the subject that attrtool works out from its notes and photos."""
        model = api.train(_associations(self), self.photos(NO_ROWS), unlabelled=self.photos(self.rows))
        return replace(self, subject=model.scorer.subject)

    def answers(self, model, photos, among="all", **choices):
        """Return each photo's best class as a label of the data set, its score, its `unknown` and its verdict."""
        classifier = Classifier(model, among, Choices(**choices))
        scores, unknown, sure_from = classifier.scores(photos)
        labels = np.array([self.classes.index(model.classes[row]) for row in classifier.candidates])
        return (
            labels[scores.argmax(axis=1)],
            scores.max(axis=1),
            unknown,
            np.array(verdicts(scores.max(axis=1), unknown, sure_from)),
        )

    @property
    def siglip(self):
        """The peers' photos."""
        return unit(self._stored.matrices[0].values.astype(np.float32))

    def prompts(self):
        """Return the peers' text embeddings, a row a class, for each of four ways of asking."""
        return _prompts(Job(self.name, self.nameless))

    def readings(self):
        """Return the same for four readings of a note: its name, its sentences joined, their mean, and name and all."""
        return _readings(self.name)

    @property
    def matrices(self):
        """The peers' photos by both encoders."""
        return [unit(matrix.values.astype(np.float32)) for matrix in self._stored.matrices]


@cache
def _stored(name):
    files = [np.load(datasets.folder() / name / file) for file in ("siglip2-base.npz", "dinov2-small.npz")]
    matrices = [FeatureMatrix(file["X"], choose(encoder)) for file, encoder in zip(files, hub.BACKBONES, strict=True)]
    return Features(matrices=matrices, labels=files[0]["y"].astype(int), classes=list(map(str, files[0]["classes"])))


@cache
def _notes(name):
    paths = (datasets.folder() / name / "articles" / f"{own}.txt" for own in _stored(name).classes)
    return [path.read_text() if path.is_file() else "" for path in paths]


@cache
def _associations(job):
    texts = job.texts()
    listed = {job.classes[label]: texts[label] for label in job.listed or job.noted}
    return api.mine(api.articles(listed), [job.classes[label] for label in job.unseen], text_encoder=None)


def embed(texts):
    return embed_texts(choose(hub.BACKBONES[0]), texts)


@cache
def _readings(name):
    names = list(map(_plain, _stored(name).classes))
    notes = [
        [without_name(one, own) for one in _sentences_on_looks(text, own)] or [own]
        for own, text in zip(names, _notes(name), strict=True)
    ]
    embed([one for some in notes for one in some])  # in one call
    return [
        embed([f"{own} {SUBJECTS[name]}" for own in names]),
        embed([" ".join(some) for some in notes]),
        unit(np.stack([embed(some).mean(axis=0) for some in notes])),
        embed([f"{own}: {' '.join(some)}" for own, some in zip(names, notes, strict=True)]),
    ]


@cache
def _prompts(job):
    names = list(map(_plain, _stored(job.name).classes))
    sentences = list(map(_sentences_on_looks, job.texts(), names))
    openings = [SUBJECTS[job.name] if job.nameless else name for name in names]
    described = embed([f"{opening}: {one}" for opening, some in zip(openings, sentences, strict=True) for one in some])
    means = [some.mean(axis=0) for some in np.split(described, np.cumsum(list(map(len, sentences)))[:-1])]
    forms = {"name": "{}", "template": "this is a photo of a {}.", "kind": _KINDS[job.name]}
    named = {} if job.nameless else {way: embed(list(map(form.format, names))) for way, form in forms.items()}
    return named | {"described": unit(np.stack(means))}


def _plain(name):
    return re.sub(r"[_\s]+", " ", re.sub(r"^\d+\.", "", name)).strip().lower()


def without_name(text, name):
    """Return the text in lower case, with "this" for the class's name and for that name's last word."""
    words = [re.escape(word) for word in re.split(r"[ -]", _plain(name)) if len(word) > 2]
    text = re.sub(r"(the |a |an )?" + r"[- ']*s?\s*".join(words) + r"(e?s)?\b", "this", text.lower())
    return re.sub(rf"\b{words[-1]}(e?s)?\b", "this", text)


def _sentences_on_looks(text, name):
    """Return the four sentences that say most of looks, favouring early ones."""
    text = re.sub(r"\s+([,.;])", r"\1", re.sub(r"\([^)]*\)", "", text.lower()))
    parts = (" ".join(part.split()) for part in re.split(r"(?<=[.!?])\s+|\n+", text))
    sentences = list(dict.fromkeys(part for part in parts if " " in part))
    worth = [
        min(len(_LOOKS.findall(without_name(sentence, name))), 4)
        - 0.04 * place
        - 2 * (len(re.findall(r"\d", sentence)) > 3)
        - 3 * bool(re.search(r"\b(eggs?|nests?|song|subspecies|genus|similar)\b", sentence))
        for place, sentence in enumerate(sentences)
    ]
    return [sentences[place] for place in sorted(np.argsort(-np.array(worth), kind="stable")[:4])]


def episode(truth, classes, shots, seed, scored=10):
    """Return the rows of `shots` labelled photos of each class, and of `scored` others."""
    rng = np.random.default_rng(seed)
    drawn = [rng.permutation(np.flatnonzero(truth == label)) for label in classes]
    labelled = np.concatenate([rows[scored : scored + shots] for rows in drawn])
    return labelled, np.concatenate([rows[:scored] for rows in drawn])


def lopsided(truth, seed):
    """Return the rows of a folder that lacks a third of the classes, and has from all to a tenth of the others."""
    rng, classes = np.random.default_rng(seed), np.unique(truth)
    present = rng.permutation(classes)[: len(classes) * 2 // 3]
    drawn = [rng.permutation(np.flatnonzero(truth == label)) for label in present]
    shares = np.geomspace(1, 0.1, len(drawn))
    return np.concatenate([rows[: max(1, round(share * len(rows)))] for rows, share in zip(drawn, shares, strict=True)])


def small_job(name, shots, seed, pictured=8):
    """Return a job of 12 classes, the labelled rows of the first `pictured`, and ten rows of each to score."""
    truth = _stored(name).labels
    classes = np.random.default_rng(seed).permutation(np.unique(truth))[:12]
    labelled, scored = episode(truth, classes, shots, seed)
    return Job(name).listing(classes), labelled[: pictured * shots], scored


def field_jobs(job, first_seed=0, runs=None):
    """Yield jobs and their folders' rows: a sixth of the classes unlisted, a fifth absent, the rest tenfold apart.

    A data set whose notes are not just those of its photos is such a folder already, and is the only job.
    """
    noted = job.noted
    if not np.array_equal(noted, np.unique(job.truth)):
        yield job, job.rows
        return
    for seed in range(first_seed, first_seed + (runs or (2 if len(noted) > 150 else 5))):
        rng, rows = np.random.default_rng(seed), []
        cuts = np.cumsum([round(len(noted) / 6), round(len(noted) / 5)])
        unlisted, absent, present = np.split(rng.permutation(noted), cuts)
        for classes, most, least in (present, 1, 0.1), (unlisted, 0.7, 0.2):
            for label, share in zip(classes, np.geomspace(most, least, len(classes)), strict=True):
                own = rng.permutation(np.flatnonzero(job.truth == label))
                rows.append(own[: max(1, round(share * len(own)))])
        yield job.listing([*present, *absent]), np.concatenate(rows)


def wanted_jobs(job, first_seed=0, runs=3):
    """Yield jobs and their folders' rows, for someone who seeks two classes among up to 600 photos of up to 16."""
    for seed in range(first_seed, first_seed + runs):
        rng = np.random.default_rng(seed)
        classes = rng.permutation(np.intersect1d(job.noted, job.truth))[:16]
        yield job.listing(classes[:2]), np.sort(rng.permutation(np.flatnonzero(np.isin(job.truth, classes)))[:600])


def next_round(answered):
    """Return how many questions a person answers before the model is fitted again."""
    return max(5, answered // 6)


def command_of(help_text, *functions, usual=TIDY):
    """Return a command that prints a table for each function, which yields the rows of one data set's job."""
    by_name = {function.__name__: function for function in functions}

    @click.command(help=help_text)
    @click.argument("parts", nargs=-1, type=click.Choice(list(by_name)))
    @click.option("--set", "sets", multiple=True, type=click.Choice(list(SUBJECTS)), help="Use only this data set.")
    def main(parts, sets):
        logging.disable(logging.WARNING)
        for part in (by_name[name] for name in parts or by_name):
            figures = Figures()
            for name in sets or usual:
                figures.add(name, part(Job(name)))
            figures.show(part.__doc__)

    return main
