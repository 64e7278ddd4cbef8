"""Whether the reasons of the default recipe made the answer, are true of the photo, and have the right place.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.reasons [--set NAME]... [PART...]

Every figure is in percent. A model has no photos unless its row says so.
"""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import roc_auc_score

from attrtool import api
from attrtool.inputs.pictures import open_image
from attrtool.methods.captions.scorer import CaptionScorer
from attrtool.methods.captions.tower import Embedder
from attrtool.prediction.classifier import Classifier
from attrtool.prediction.regions import RegionFinder
from benchmarks import datasets
from benchmarks.jobs import NO_ROWS, SUBJECTS, command_of, episode, small_job

_COLOUR = re.compile(r"\b(red|orange|yellow|green|blue)\b")
_NO_LOOKS = (
    "It was first described in {year}, and has been widely studied since. It has a large range and a long history, "
    "with {topic}. Little is known of its numbers."
)
_TOPICS = ["great economic importance", "several close relatives", "many local names", "strong seasonal changes"]


def paths_of(job):
    return sorted(path for path in (datasets.folder() / job.name / "images").rglob("*") if path.is_file())


def sample(job, count):
    return np.sort(np.random.default_rng(0).permutation(job.rows)[:count])


def best_entries(model, photos):
    return [answer["classes"][0] for answer in api.predict(model, photos, explain=True, top=1)]


def from_notes(job, notes):
    associations = api.mine(api.articles(notes), text_encoder=None)
    return api.train(associations, job.photos(NO_ROWS), subject=SUBJECTS[job.name])


def accuracy(job, model, labels):
    """Return the top-1 accuracy of a model whose classes stand for these labels, by name."""
    rows = job.rows[np.isin(job.truth, list(labels.values()))]
    named = [labels[answer["classes"][0]["name"]] for answer in api.predict(model, job.photos(rows), top=1)]
    return 100 * np.mean(named == job.truth[rows])


def phrases(job):
    """The best class's reasons"""
    entries = best_entries(job.train(), job.photos(sample(job, 400)))
    reasons = [reason for entry in entries for reason in entry["because"]]
    yield "Photos with a reason", 100 * np.mean([bool(entry["because"]) for entry in entries])
    yield "Reasons of several words", 100 * np.mean([" " in reason["attribute"] for reason in reasons])
    yield "Reasons that are whole sentences", 100 * np.mean([own["attribute"] == own["sentence"] for own in reasons])


def removal(job):
    """Fall of a logit when its first reason is struck from the description, as a share of that contribution"""
    for nameless in False, True:
        some, _, rows = small_job(job.name, 1, 0)
        some, shares = replace(some, nameless=nameless), []
        notes, photos = {some.classes[label]: some.texts()[label] for label in some.listed}, some.photos(rows[::10])
        for place, entry in enumerate(best_entries(from_notes(some, notes), photos)):
            name, text = entry["name"], notes[entry["name"]]
            found = (own for own in entry["because"] if text.lower().count(own["attribute"].lower()) == 1)
            if reason := next(found, None):
                struck = re.sub(re.escape(reason["attribute"]), "something", text, flags=re.IGNORECASE)
                model = from_notes(some, notes | {name: struck})
                (answer,) = api.predict(model, photos.take(np.array([place])), explain=True, top=len(notes))
                after = next(other["logit"] for other in answer["classes"] if other["name"] == name)
                shares.append(100 * (entry["logit"] - after) / reason["contribution"])
        for share in shares:
            yield "With codes for names" if nameless else "With names", share


def grey(job):
    """Reasons that name a colour, and whose presence falls in a grey copy"""
    rows, paths = sample(job, 50), paths_of(job)
    with tempfile.TemporaryDirectory() as folder:
        for row in rows:
            open_image(paths[row]).convert("L").save(Path(folder) / f"{row:06}.png")
        copies = api.extract(folder)
    labelled, _ = episode(job.truth, np.unique(job.truth), 5, 0)
    for case, model in ("No photos", job.train()), ("Five labelled a class", job.train(np.setdiff1d(labelled, rows))):
        presences = api.encode(model, copies)
        falls = [
            own[presences.columns.index(reason["attribute"])] < reason["presence"]
            for own, entry in zip(presences.read(), best_entries(model, job.photos(rows)), strict=True)
            for reason in entry["because"]
            if _COLOUR.search(reason["attribute"]) and reason["attribute"] in presences.columns
        ]
        if falls:
            yield case, 100 * np.mean(falls)


def mosaics(job):
    """Regions that are centred on their class's own tile, in 45 mosaics of four photos"""
    labelled, _ = episode(job.truth, np.unique(job.truth), 5, 0)
    paths, others = paths_of(job), np.setdiff1d(job.rows, labelled)
    cases = {"No photos": {}, "The folder": {"unlabelled": job.rows}, "Five labelled a class": {"labelled": labelled}}
    for case, given in cases.items():
        model = job.train(**given)
        finder, rng, hits, apart = RegionFinder.of(model), np.random.default_rng(0), [], []
        for _ in range(45):
            labels, mosaic = rng.permutation(len(job.classes))[:4], Image.new("RGB", (448, 448))
            rows = np.array([rng.choice(others[job.truth[others] == label]) for label in labels])
            for tile, row in enumerate(rows):
                mosaic.paste(open_image(paths[row]).resize((224, 224)), (tile % 2 * 224, tile // 2 * 224))
            entries = [{"name": job.classes[label]} for label in labels]
            finder.mark(entries, mosaic)
            scores = Classifier(model).scores(job.photos(rows))[0]
            for tile, entry in enumerate(entries):
                sides = np.sign(np.add(entry["region"][:2], entry["region"][2:]) - 1)
                hits.append(list(sides) == [tile % 2 * 2 - 1, tile // 2 * 2 - 1])
                apart.append(scores[:, model.classes.index(entry["name"])].argmax() == tile)
        yield case, 100 * np.mean(hits)
        yield f"{case}: the class scores best on its own photo, given the four apart", 100 * np.mean(apart)


def people(job):
    """Mean AUC of presences in CUB's unseen birds, against the table from people"""
    if job.name != "cub":
        return
    folder, unseen = datasets.folder() / "cub", job.folds()[0]
    table = np.loadtxt(folder / "class_attribute_labels_continuous.txt") >= 40
    found = [
        re.search(r"has_(\w+)_color::(\w+)", line) for line in (folder / "attributes.txt").read_text().splitlines()
    ]
    asked = {
        column: f"{match[2]} {match[1].replace('_', ' ')}"
        for column, match in enumerate(found)
        if match and match[1] not in ("eye", "primary") and table[list(unseen), column].sum() >= 2
    }
    hidden, split = np.isin(job.truth, unseen), replace(job, unseen=unseen)
    for case, model in ("No photos", job.train()), ("Trained on the seen birds", split.train(job.rows[~hidden])):
        scorer = model.scorer_of(CaptionScorer)
        presences = scorer.presence(list(asked.values()), Embedder(scorer.towers[0]))(job.siglip[hidden])
        yield f"{case}, {len(asked)} phrases", 100 * roc_auc_score(table[job.truth[hidden]][:, list(asked)], presences)


def no_looks(job):
    """Accuracy with descriptions that say nothing of looks"""
    labels = {name: label for label, name in enumerate(job.classes)}
    notes = {name: _NO_LOOKS.format(year=1750 + label, topic=_TOPICS[label % 4]) for name, label in labels.items()}
    model = from_notes(job, notes)
    yield "Names alone", accuracy(job, replace(model, scorer=model.scorer.names_alone(model)), labels)
    yield "With such descriptions", accuracy(job, model, labels)


def languages(job):
    """Accuracy on ten flowers, with model-written notes"""
    if job.name != "flowers":
        return
    lines = Path(__file__).with_name("flowers_de_zh.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines]
    for language, column in ("German", 1), ("Chinese", 3):
        for case, names in ("its names", [row[column] for row in rows]), ("codes", [f"sp. {n}" for n in range(10)]):
            notes = {name: row[column + 1].replace(row[column], name) for name, row in zip(names, rows, strict=True)}
            labels = {name: job.classes.index(row[0]) for name, row in zip(names, rows, strict=True)}
            yield f"{language}, with {case}", accuracy(job, from_notes(job, notes), labels)


if __name__ == "__main__":
    command_of(__doc__, phrases, removal, grey, mosaics, people, no_looks, languages)()
