"""Every command as a whole process, beside the script that a user would write instead.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.speed [--start N] [PART...]

Each row is printed as soon as it is measured. All parts together take about half an hour on two cores.
"""

import compileall
import os
import tempfile
from contextlib import chdir
from pathlib import Path

import click
import numpy as np

import attrtool
from attrtool import hub
from attrtool.artifacts.features import Features
from attrtool.artifacts.tfidf import TfIdf
from attrtool.artifacts.topics import Topics
from attrtool.artifacts.vocabulary import Vocabulary
from attrtool.settings.text import VocabularySettings
from attrtool.vocabulary import objective, readable, selection
from benchmarks import datasets, extraction, generated
from benchmarks.jobs import Job
from benchmarks.processes import Cost, ours, peer

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def text_stages(name, *options, encoder=(), repeats=1):
    """Return the cost of each text stage, from NAME.json to NAME-assoc.h5."""
    words, topics, vocabulary = f"{name}-tfidf.h5", f"{name}-topics.h5", f"{name}-vocab.json"
    commands = (
        ["tfidf", f"{name}.json", *(encoder or ["--text-encoder", "none"]), "-o", words],
        ["topics", words, "-o", topics],
        ["select-vocab", words, topics, "-o", vocabulary],
        ["init-assoc", words, vocabulary, "-o", f"{name}-assoc.h5"],
    )
    return {command[0]: ours(*command, *options, repeats=repeats) for command in commands}


def coherence(word_given_topic, present):
    """Return the mean NPMI of each topic's ten likeliest words, over the articles."""
    values = []
    for top in np.argsort(-word_given_topic, axis=1)[:, :10]:
        columns = present[:, top].toarray().astype(float)
        joint, (first, second) = columns.T @ columns / len(columns), np.triu_indices(10, 1)
        both = joint[first, second] + 1e-12
        values.append(np.mean(np.log(both / joint[first, first] / joint[second, second]) / -np.log(both)))
    return np.mean(values)


def text(start):
    generated.write_articles("paper.json", 1100, start)
    generated.write_articles("default.json", 1100, start)
    paper, default = text_stages("paper", "--recipe", "paper", repeats=3), text_stages("default", repeats=3)

    greedy = peer("plain_text.py", "select", "paper-tfidf.h5", "paper-topics.h5", "peer.npy", repeats=3)
    terms, chosen = TfIdf.load("paper-tfidf.h5").reader.terms, Vocabulary.load("paper-vocab.json").attributes
    same = {terms[word] for word in np.load("peer.npy")} & {attribute.term for attribute in chosen}
    yield "select-vocab, paper", paper["select-vocab"], greedy, f"{len(same)} of {len(chosen)} words the same"
    yield "select-vocab, default", default["select-vocab"], greedy, ""

    variational = peer("plain_text.py", "topics", "default-tfidf.h5", "peer.npy", repeats=3)
    present = TfIdf.load("default-tfidf.h5").counts.csr().tocsc() > 0
    present = present[:, present.sum(axis=0) >= 2]
    own, theirs = (
        coherence(t, present) for t in (Topics.load("default-topics.h5").word_given_topic, np.load("peer.npy"))
    )
    yield "topics", default["topics"], variational, f"NPMI {own:+.3f} against {theirs:+.3f}"

    script = peer("plain_text.py", "all", "paper.json", "peer.npy", repeats=3)
    for recipe, costs in (("default", default), ("paper", paper)):
        parts = ", ".join(f"{stage} {cost.seconds:.1f}" for stage, cost in costs.items())
        yield f"Four text stages, words only, {recipe}", sum(costs.values(), Cost()), script, parts


def training(_):
    awa = datasets.folder() / "awa"
    ours("import-features", awa / "surf.npz", "-o", "awa.h5")
    lists = [
        "--classes",
        awa / "classes.txt",
        "--attributes",
        awa / "predicates.txt",
        "--unseen",
        awa / "testclasses.txt",
    ]
    ours("init-assoc", "--table", awa / "predicate-matrix-binary.txt", *lists, "-o", "table.h5")
    regressions = peer("plain_attributes.py", awa, "peer.npy", **ONE_THREAD)
    for predictor in ("logistic", "prototype"):
        cost = ours("train-attributes", "table.h5", "awa.h5", "--predictor", predictor, "-o", "model.h5", repeats=3)
        yield f"train-attributes on AwA, {predictor}", cost, regressions, "the peer on one thread"
    features = Features.load("awa.h5")
    unseen = np.flatnonzero(np.isin(features.classes, (awa / "testclasses.txt").read_text().split()))
    features.take(np.concatenate([np.flatnonzero(features.labels == label)[:30] for label in unseen])).save("shots.h5")
    for recipe in ("default", "paper"):
        cost = ours("augment", "model.h5", "shots.h5", "--recipe", recipe, "-o", "hybrid.h5")
        yield f"augment, 300 shots of 2,000 features, {recipe}", cost, None, ""


def images(_):
    with tempfile.TemporaryDirectory() as work:
        for result in extraction.Bench(Path(work), datasets.folder()).centre():
            yield result.work, Cost(result.ours.seconds), Cost(result.peer.seconds), result.note


def rows(start):
    generated.write_articles("thousand.json", 1000, start)
    text_stages("thousand")
    generated.write_features("many.h5", "thousand-assoc.h5", 1_200_000, 1000)
    for command, output in (("optimize-assoc", "optimized.h5"), ("train-attributes", "model.h5")):
        yield f"{command}, 1.2 million rows", ours(command, "thousand-assoc.h5", "many.h5", "-o", output), None, ""
    generated.write_features("many.h5", "thousand-assoc.h5", 100_000, 1000)
    bare = peer("plain_prediction.py", "model.h5", "many.h5", "peer.npy", repeats=3)
    yield "predict, 100,000 rows, 1,000 classes", ours("predict", "model.h5", "many.h5", repeats=3), bare, ""


def folder(_, counts=(10_000, 100_000)):
    flowers, costs = Job("flowers"), []
    ours("fetch-articles", "--source", datasets.folder() / "flowers/articles", "-o", "flowers.json")
    text_stages("flowers")
    for count in (100, *counts):  # the first only fills the cache with the texts
        generated.write_folder("rows.h5", flowers.photos(flowers.rows, labelled=True), count)
        costs.append(ours("train-attributes", "flowers-assoc.h5", "--unlabelled", "rows.h5", "-o", "model.h5"))
        if costs[1:]:
            note = f"{costs[-1].seconds / costs[1].seconds:.1f} times the first"
            yield f"train-attributes, {count:,} unlabelled rows of 102 classes", costs[-1], None, note


def million(start):
    return folder(start, (10_000, 1_000_000))


def exact_share(name):
    """Return the exact entropy rate of the default's words, as a share of that of the exact graph's own choice."""
    words, topics = TfIdf.load(f"{name}-tfidf.h5"), Topics.load(f"{name}-topics.h5")
    candidates = readable.acceptable(words) & np.isin(words.reader.terms, topics.terms)
    weights = words.seen_weights(np.flatnonzero(candidates))
    weights.data = weights.data.astype(float) ** VocabularySettings().sharpness
    terms, values = np.array(words.reader.terms)[candidates], []
    for chosen in (
        Vocabulary.load(f"{name}-vocab.json"),
        selection.select(words, topics, VocabularySettings(partners=0)),
    ):
        exact, total = objective.Discrimination(weights), 0
        for word in np.searchsorted(terms, [one.term for one in chosen.attributes if one.kind == "word"]):
            total += exact.gain(word)
            exact.commit(word)
        values.append(total)
    return values[0] / values[1]


def scale(_, encoder=()):
    totals = {}
    for count in (1100, 11_000):
        generated.write_articles(f"w{count}.json", count)
        costs = text_stages(f"w{count}", encoder=encoder)
        totals[count] = sum(costs.values(), Cost())
        note = ", ".join(f"{stage} {cost.seconds:.1f}" for stage, cost in costs.items())
        growth = f"; {totals[count].seconds / totals[1100].seconds:.1f} times as long" * (count > 1100)
        yield f"Text stages{'' if encoder else ', words only'}, {count:,} articles", totals[count], None, note + growth
    generated.write_features("many.h5", "w11000-assoc.h5", 110_000, 11_000)
    for command in ("optimize-assoc", "train-attributes"):
        yield f"{command}, 11,000 classes", ours(command, "w11000-assoc.h5", "many.h5", "-o", "out.h5"), None, ""
    if not encoder:
        yield "Sampled graph, 11,000 classes", Cost(), None, f"{exact_share('w11000'):.2%} of the exact objective"


def encoder(start):
    return scale(start, ["--recipe", "default"])


def waiting(_):
    cub = datasets.folder() / "cub"
    yield "--help", ours("--help", repeats=15), None, ""
    completion = {"_ATTRTOOL_COMPLETE": "bash_complete", "COMP_WORDS": "attrtool predict --am", "COMP_CWORD": "2"}
    yield "Tab completion", ours(repeats=15, **completion), None, ""
    ours("import-features", cub / "dinov2-small.npz", "--backbone", hub.BACKBONE, "-o", "cub.h5")
    run = ["run", "cub.h5", "--articles", cub / "articles", "--unseen", cub / "unseen.txt", "-o", "work"]
    yield "run on CUB's features, with the text encoder", ours(*run), None, ""
    photo = min(cub.glob("images/*/*.jpg"))
    for label, arguments in {
        "run with nothing to do": run,
        "predict, one photo": ["predict", "work/model.h5", photo],
        "predict --explain, one photo": ["predict", "work/model.h5", photo, "--explain"],
        "predict --explain, 6,033 rows": ["predict", "work/model.h5", "cub.h5", "--explain"],
        "predict --transductive, 6,033 rows": ["predict", "work/model.h5", "cub.h5", "--transductive"],
        **{
            f"evaluate {p}": ["evaluate", p, "work/model.h5", "cub.h5"]
            for p in ("zero-shot", "few-shot", "attributes", "text-length")
        },
        "report": ["report", "work", "-o", "report.html"],
        "demo": ["demo"],
    }.items():
        yield label, ours(*arguments), None, ""


PARTS = {part.__name__: part for part in (text, training, images, rows, folder, million, scale, encoder, waiting)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--start", default=0, help="The first of the Wikipedia articles to use.")
def main(parts, start):
    os.environ["ATTRTOOL_DATA"] = str(datasets.folder())
    compileall.compile_dir(Path(attrtool.__file__).parent, quiet=1)  # as installing it does
    print("| Work | attrtool, s | Peer, s | Ratio | Peak MB | Note |\n| --- | --- | --- | --- | --- | --- |")
    for part in parts or PARTS:
        with tempfile.TemporaryDirectory() as work, chdir(Path(work)):
            for label, own, other, note in PARTS[part](start):
                against = (f"{other.seconds:.2f}", f"{other.seconds / own.seconds:.2f}") if other else ("", "")
                cells = label, f"{own.seconds:.2f}" if own.seconds else "", *against, round(own.megabytes) or "", note
                print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
