"""What the page is told: the progress, a question, a class's photos and one photo's reasons."""

from collections import Counter
from typing import Any

from attrtool.inputs.labels import NONE
from attrtool.pages.classes import shown_names
from attrtool.review.estimate import FEWEST_CHECKS
from attrtool.review.session import CHECK_EVERY, Fit, Session

View = dict[str, Any]

_CHOICES, _EXAMPLES = 4, 3


def status(session: Session) -> View:
    """Return the classes, how many photos each has under each verdict, and how accurate the sorting is."""
    fit = session.now()
    counts = fit.counts()
    classes = [name for name in dict.fromkeys([*fit.opinion.classes, *fit.labels.values()]) if name != NONE]
    shown = shown_names(classes) | {NONE: "None of my classes"}
    return {
        "classes": [{"name": name, "shown": shown[name], "counts": counts.get(name, {})} for name in shown],
        "counts": sum(counts.values(), Counter[str]()),
        "total": session.count,
        "skipped": session.skipped(),
        "upcoming": session.upcoming(),
        "accuracy": session.accuracy(),
        "fewestChecks": FEWEST_CHECKS,
        "checkEvery": CHECK_EVERY,
        "learning": session.is_learning(),
        "problem": session.problem,
    }


def question(session: Session, photo: int, is_random: bool) -> View:
    """Return a photo with its likeliest classes, each with its reasons, its description and photos to compare."""
    fit = session.now()
    view = explained(session, photo)
    for entry in view["classes"]:
        entry["examples"] = _examples(session, fit, entry["name"], {photo, *session.shots(photo)})
    return view | {"random": is_random}


def explained(session: Session, photo: int, regions: bool = False) -> View:
    """Return a photo with the model's reasons. One that came with its class has none."""
    fit, job = session.now(), session.job
    if photo >= session.count:
        return {
            "id": photo,
            "name": job.names[photo],
            "label": fit.labels.get(photo) or job.examples[photo],
            "classes": [],
        }
    record = fit.opinion.explain(photo, _CHOICES, regions)
    return _tile(session, fit, photo) | {
        "unknown": float(fit.opinion.unknown[photo]),
        "shots": [shot for shot in session.shots(photo) if fit.labels.get(shot) == fit.labels.get(photo)],
        "classes": [entry | {"description": job.describe(entry["name"])} for entry in record["classes"]],
    }


def gallery(session: Session, name: str) -> View:
    """Return a class's photos, a tile for each burst: the least certain first, and those with a label last."""
    fit = session.now()
    tiles: dict[tuple[int, bool], View] = {}
    for photo in range(session.count):
        if fit.place(photo) == name:
            key = (int(session.first_shots[photo]), photo in fit.labels)
            if key in tiles:
                tiles[key]["shots"].append(photo)
            else:
                tiles[key] = _tile(session, fit, photo) | {"shots": []}
    order = ("doubtful", "unknown", "sure", "labelled")
    return {
        "tiles": sorted(tiles.values(), key=lambda tile: (order.index(tile["verdict"]), tile["confidence"])),
        "description": session.job.describe(name),
        "examples": [photo for photo, own in session.job.examples.items() if fit.labels.get(photo, own) == name][:8],
    }


def _tile(session: Session, fit: Fit, photo: int) -> View:
    return {
        "id": photo,
        "name": session.job.names[photo],
        "verdict": fit.verdict(photo),
        "label": fit.labels.get(photo, ""),
        "confidence": float(fit.confidences[photo]),
    }


def _examples(session: Session, fit: Fit, name: str, asked: set[int]) -> list[View]:
    """Return a class's labelled photos, one of a burst, filled up with those that the model is surest of."""
    known = [photo for photo, own in {**session.job.examples, **fit.labels}.items() if own == name]
    guessed = [photo for photo, guess in enumerate(fit.guesses) if guess == name and photo not in fit.labels]
    guessed = [photo for photo in guessed if fit.opinion.verdicts[photo] == "sure"]
    bursts: dict[int, int] = {}
    for photo in [*known, *sorted(guessed, key=lambda photo: -fit.confidences[photo])]:
        if photo not in asked and len(bursts) < _EXAMPLES:
            bursts.setdefault(int(session.first_shots[photo]) if photo < session.count else photo, photo)
    return [{"id": photo, "guessed": photo not in known} for photo in bursts.values()]
