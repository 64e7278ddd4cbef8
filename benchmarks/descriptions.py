"""The default recipe beside its peers, at every amount of data, in top-1 accuracy.

Usage: ATTRTOOL_DATA=FOLDER python -m benchmarks.descriptions [--set NAME]... [PART...]

Every model comes from the stages that the commands call, with their defaults, and is told only the subject. The peers
are flattered: each gets the prompt, and the weight, that score best on the test photos.
"""

from dataclasses import replace

import numpy as np
from sklearn.metrics import roc_auc_score

from attrtool.methods.augmenting import relabelled
from attrtool.prediction.answers import doubts
from benchmarks.jobs import NO_ROWS, TIDY, Job, command_of, episode, lopsided, small_job
from benchmarks.peers import captions

_SOLVERS = {"TransCLIP": captions.transclip, "StatA": captions.stata}


def per_class(named, truth):
    return 100 * np.mean([np.mean(named[truth == label] == label) for label in np.unique(truth)])


def per_photo(named, truth):
    return 100 * np.mean(named == truth)


def ours(job, model, rows, measure=per_class, **choices):
    return measure(job.answers(model, job.photos(rows), **choices)[0], job.truth[rows])


def best_prompt(job):
    return max(job.prompts().values(), key=lambda texts: per_class((job.siglip @ texts.T).argmax(axis=1), job.truth))


def by_texts(job, texts, rows, measure=per_class, solver=lambda photos, texts: photos @ texts.T, among=None):
    among = np.arange(len(texts)) if among is None else np.array(among)
    return measure(among[solver(job.siglip[rows], texts[among]).argmax(axis=1)], job.truth[rows])


def folder(job):
    """No labelled photos, all classes competing"""
    yield '"this is a photo of a NAME."', by_texts(job, job.prompts()["template"], job.rows)
    yield "The best of four prompts", by_texts(job, best_prompt(job), job.rows)
    yield "**attrtool, with no photos**", ours(job, job.train(), job.rows)
    for name, solver in _SOLVERS.items():
        yield name, max(by_texts(job, texts, job.rows, solver=solver) for texts in job.prompts().values())
    yield "**attrtool, on the whole folder**", ours(job, job.train(unlabelled=job.rows), job.rows)


def uneven(job):
    """A lopsided folder, as the share of its photos"""
    texts, bare = best_prompt(job), job.train()
    for rows in (lopsided(job.truth, seed) for seed in range(3)):
        yield "The best of four prompts", by_texts(job, texts, rows, per_photo)
        for name, solver in _SOLVERS.items():
            yield name, by_texts(job, texts, rows, per_photo, solver)
        yield "attrtool, with no photos", ours(job, bare, rows, per_photo)
        yield "**attrtool, on the folder**", ours(job, job.train(unlabelled=rows), rows, per_photo)


def shots(job):
    """Labelled photos of every class"""
    texts, photos = best_prompt(job), job.siglip
    for count in 1, 2, 5:
        episodes, peers = [episode(job.truth, np.unique(job.truth), count, seed) for seed in range(3)], []
        for labelled, rows in episodes:
            text, fitted = (
                100 * photos[rows] @ texts.T,
                captions.gda(photos[labelled], job.truth[labelled], photos[rows]),
            )
            mixes = (text + weight * fitted for weight in np.geomspace(1e-4, 1, 9))
            peers.append([per_class(mix.argmax(axis=1), job.truth[rows]) for mix in mixes])
        for (labelled, rows), peer in zip(episodes, np.array(peers)[:, np.mean(peers, axis=0).argmax()], strict=True):
            yield f"GDA, {count}", peer
            yield f"**attrtool, {count}**", ours(job, job.train(labelled), rows)


def small(job):
    """12 classes, 8 of them with photos"""
    for seed in range(5):
        some, _, rows = small_job(job.name, 1, seed)
        yield "The best prompt, ignoring the photos", by_texts(job, best_prompt(job), rows, among=some.listed)
        yield "attrtool, with no photos", ours(some, some.train(), rows)
        for count in 1, 5:
            yield f"**attrtool, {count}**", ours(some, some.train(small_job(job.name, count, seed)[1]), rows)


def seen(job):
    """Many seen classes, only the unseen competing"""
    for nameless, texts in (False, "Names"), (True, "Nameless"):
        for unseen in job.folds() if nameless or job.name == "cub" else ():
            split, hidden = replace(job, nameless=nameless, unseen=unseen), np.isin(job.truth, unseen)
            model, rows = split.train(job.rows[~hidden]), job.rows[hidden]
            alone = max(by_texts(split, prompt, rows, among=unseen) for prompt in split.prompts().values())
            yield f"{texts}: SigLIP 2 alone", alone
            yield f"{texts}: **attrtool**", ours(split, model, rows, among="unseen")
            yield f"{texts}: **attrtool, transductive**", ours(split, model, rows, among="unseen", transductive=True)


def questions(job):
    """Four rounds of answers, scored on the other photos"""
    photos, start, count = job.photos(job.rows), job.train(unlabelled=job.rows), -(-len(job.classes) // 2)
    for way in "**Chosen**", "At random":
        model, waiting, rng = start, np.ones(len(job.rows), bool), np.random.default_rng(0)
        for turn in range(5):
            named, score, unknown, _ = job.answers(model, photos)
            yield f"{way}, {turn / 2:g} a class", per_photo(named[waiting], job.truth[waiting])
            if turn == 4:
                break
            asked = rng.choice(job.rows[waiting], count, replace=False)
            if way != "At random":
                asked = model.scorer.worth_asking(model, photos, doubts(score, unknown), waiting, count)
            model = relabelled(model, photos, {row: job.classes[job.truth[row]] for row in asked.tolist()})
            waiting[asked] = False


def harm(job):
    """Points gained from photos, in jobs of 12 classes where there is little to learn"""
    for seed in range(20):
        some, labelled, scored = small_job(job.name, 5, seed, pictured=12)
        shots, bare, drawn = labelled.reshape(12, 5), some.train(), np.random.default_rng(seed).permutation(scored)
        for case, given, loose in (
            ("One labelled photo", labelled[:1], NO_ROWS),
            ("Five labelled photos of one class", shots[0], NO_ROWS),
            ("Two each of four classes", shots[:4, :2].ravel(), NO_ROWS),
            ("A folder of three photos", NO_ROWS, drawn[:3]),
        ):
            yield case, ours(some, some.train(given, loose), scored) - ours(some, bare, scored)
        rest = np.setdiff1d(job.rows[np.isin(job.truth, some.listed)], labelled)
        folders = {
            "three photos a class": drawn[:36],
            "one class": rest[job.truth[rest] == job.truth[labelled[0]]],
            "lopsided shares": rest[lopsided(job.truth[rest], seed)],
        }
        for beside, given in ("", NO_ROWS), (", beside 8 labels", shots[:8, 0]), (", beside 60 labels", labelled):
            before = some.train(given)
            for kind, rows in folders.items():
                gain = ours(some, some.train(given, rows), rows, per_photo) - ours(some, before, rows, per_photo)
                yield f"A folder of {kind}{beside}", gain


def scores(job):
    """Mean score less accuracy, in points"""
    for seed in range(3):
        uneven, sparse = lopsided(job.truth, seed), episode(job.truth, np.unique(job.truth), 0, seed, scored=5)[1]
        for case, loose, rows in (
            ("No photos", NO_ROWS, job.rows),
            ("Lopsided", uneven, uneven),
            ("Sparse", sparse, sparse),
        ):
            named, score, *_ = job.answers(job.train(unlabelled=loose), job.photos(rows))
            yield case, 100 * score.mean() - per_photo(named, job.truth[rows])


def trust(job):
    """Scores and verdicts, in percent"""
    labelled, _ = episode(job.truth, np.unique(job.truth), 2, 0)
    others = [Job(name) for name in TIDY if name != job.name]
    for start, model, rows in (
        ("Folder", job.train(unlabelled=job.rows), job.rows),
        ("Two shots", job.train(labelled), np.setdiff1d(job.rows, labelled)),
    ):
        named, score, _, verdict = job.answers(model, job.photos(rows))
        right = named == job.truth[rows]
        yield f"{start}: right", 100 * right.mean()
        yield f"{start}: mean score", 100 * score.mean()
        yield f"{start}: sure", 100 * np.mean(verdict == "sure")
        yield f"{start}: right among the sure", 100 * right[verdict == "sure"].mean()
        yield f"{start}: unknown", 100 * np.mean(verdict == "unknown")
        foreign = (job.answers(model, other.photos(other.rows[::5]))[3] for other in others)
        yield (
            f"{start}: unknown in the hardest other set",
            min(100 * np.mean(some == "unknown") for some in foreign),
        )


def unlisted(job):
    """AUC in percent for finding the photos of a quarter of the unseen birds, left off the list"""
    for seed in range(3) if job.name == "cub" else ():
        listed = np.sort(np.random.default_rng(seed).permutation(job.folds()[0])[:38])
        some, rows = job.listing(listed), job.rows[np.isin(job.truth, job.folds()[0])]
        labelled, _ = episode(job.truth, listed, 2, seed)
        for start, given, loose in (
            ("No photos", NO_ROWS, NO_ROWS),
            ("Folder", NO_ROWS, rows),
            ("Two shots", labelled, NO_ROWS),
        ):
            scored = np.setdiff1d(rows, given)
            unknown = some.answers(some.train(given, loose), job.photos(scored))[2]
            yield start, 100 * roc_auc_score(~np.isin(job.truth[scored], listed), unknown)


if __name__ == "__main__":
    command_of(__doc__, folder, uneven, shots, small, seen, questions, harm, scores, trust, unlisted)()
