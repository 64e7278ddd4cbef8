"""The commands that would add what a folder lacks, with the folder's own file names but no path to it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from attrtool.photos import FrozenEncoders, extraction_options
from attrtool.report.folder import Folder, has_unseen_shots
from attrtool.report.results import Result
from attrtool.report.sampled_evaluation import SampledEvaluation

_FEWEST_TO_SPLIT = 4  # images of a class
_NAMES = {
    "articles": "articles.json",
    "tfidf": "tfidf.h5",
    "topics": "topics.h5",
    "vocabulary": "vocab.json",
    "associations": "assoc.h5",
    "features": "features.h5",
    "model": "model.h5",
}
# Each makes its key. Words in capitals stand for files that only the user knows.
_STAGES = {
    "articles": "fetch-articles CLASSES.txt --source ARTICLES -o {articles}",
    "tfidf": "tfidf {articles} -o {tfidf}",
    "topics": "topics {tfidf} -o {topics}",
    "vocabulary": "select-vocab {tfidf} {topics} -o {vocabulary}",
    "associations": "init-assoc {tfidf} {vocabulary} -o {associations}",
    "features": "extract-features {images}{backbone} -o {features}",
    "model": "train-attributes {associations} {features} -o {model}",
}


class Commands(NamedTuple):
    """Lines for a shell, and how to use them."""

    text: str
    note: str


def commands(folder: Folder, sampled: SampledEvaluation | None) -> dict[str, Commands]:
    """Return the lines to run for each part of the page. They start with the stages whose results they need."""
    model = folder.model
    on_pixels = bool(model and model.on_pixels)
    known = dict(folder.paths)
    if sampled or (folder.features and not model):
        known["features"] = sampled.path if sampled else folder.features[0]
    work = folder.path.resolve()
    home = work.parent
    paths = {
        kind: _word(known.get(kind) or _unused(work / name), home, name.upper().replace(".H5", ".h5"))
        for kind, name in _NAMES.items()
    }
    images = _word(folder.images if folder.images and folder.images.exists() else None, home, "IMAGES")
    backbones = model.encoders.backbones if model and isinstance(model.encoders, FrozenEncoders) else []
    backbones = [replace(each, name="BACKBONE") if Path(each.name).is_absolute() else each for each in backbones]
    words = paths | {
        "work": _word(work, home),
        "images": images,
        "backbone": f" {extraction_options(backbones)}" if backbones else "",
        "predictor": f" --predictor {model.detector.predictor}"
        if model and model.detector.predictor != "prototype"
        else "",
        "tested": images if on_pixels else paths["features"],
        "text_model": _word(next(iter(folder.models)), home, "MODEL.h5") if folder.models else paths["model"],
    }

    def lines(*templates: str, **outputs: str) -> Commands:
        new = {key: _word(_unused(work / name), home) for key, name in outputs.items()}
        needed = {kind for kind in _STAGES if any(f"{{{kind}}}" in template for template in templates)}
        needed |= {"model"} if any("{text_model}" in template for template in templates) else set()
        needed |= {"features"} if not on_pixels and any("{tested}" in template for template in templates) else set()
        first: list[str] = []
        for kind, stage in reversed(_STAGES.items()):
            if kind in needed and kind not in known:
                first.insert(0, stage)
                needed |= {earlier for earlier in _STAGES if f"{{{earlier}}}" in stage}
        text = "\n".join(f"attrtool {line.format(**words, **new)}" for line in dict.fromkeys([*first, *templates]))
        capitals = " Words in capitals stand for files of your own." if re.search(r" [A-Z_]{5,}\b", text) else ""
        return Commands(text, f"Run this in the folder that holds {work.name}/.{capitals}")

    def evaluation(protocol: str, arguments: str) -> Commands:
        return lines(f"evaluate {protocol} {arguments} -o {{out}}", out=f"{protocol}.json")

    again = "report {work} --images {images}"
    return {
        **{kind: lines(stage) for kind, stage in _STAGES.items()},
        "attributes": evaluation("attributes", "{model} {tested}"),
        **{protocol: evaluation(protocol, "{text_model} {tested}") for protocol in ("few-shot", "text-length")},
        "ndcg": evaluation("vocabulary", "{associations} --hierarchy HIERARCHY.txt"),
        "generalized": evaluation("generalized", "{model} HELD_OUT_IMAGES")
        if on_pixels
        else evaluation("generalized", "{model} {features}"),
        "holdout": lines(
            "split-features {features} -o {train} --rest {test}",
            "train-attributes {associations} {train}{predictor} -o {retrained}",
            "evaluate generalized {retrained} {test} -o {out}",
            "report {work} --model {retrained} -o report.html",
            out="generalized.json",
            train="train.h5",
            test="test.h5",
            retrained="held-out-model.h5",
        ),
        "review": lines("review {work}"),
        "images": lines(f"{again} -o report.html"),
        "photos": lines(
            "extract-features {images}{backbone} -o {out}",
            f"{again} --features {{out}} -o report.html",
            out="photos.h5",
        ),
    }


def experiments(folder: Folder, sampled: SampledEvaluation | None, results: Sequence[Result]) -> list[str]:
    """Return the names of the commands for the experiments that the folder lacks, and has the images for."""
    if not (model := folder.model):
        return []
    counts = np.bincount(sampled.truth[sampled.truth >= 0], minlength=len(model.classes)) if sampled else np.empty(0)
    unseen, seen = (counts[(counts > 0) & side] if sampled else counts for side in (model.unseen, ~model.unseen))
    can_test = (sampled and sampled.zero_shot) or (model.on_pixels and model.unseen.any())
    before_shots, text = next(iter(folder.models.values())), model.associations.text
    has_articles = text and len(text.descriptions.bare()) < len(model.classes)
    possible = {
        "few-shot": len(unseen) > 1 and unseen.min() > 1,
        "text-length": can_test and has_articles and not has_unseen_shots(before_shots),
        "ndcg": not model.unseen.all() and model.associations.attributes,
        "generalized": can_test and (not sampled or sampled.held_out),
        "holdout": can_test and sampled and not sampled.held_out and len(seen) > 1 and seen.min() >= _FEWEST_TO_SPLIT,
    }
    done = {"ndcg" if "ndcg" in result.figures else result.protocol for result in results}
    done |= {"holdout"} if "generalized" in done else set()
    return [name for name, is_possible in possible.items() if is_possible and name not in done]


def _word(path: Path | None, home: Path, placeholder: str = "") -> str:
    """Return a path as it is typed in the folder `home`. One that lies elsewhere is none of a reader's business."""
    place = path and path.parent.resolve() / path.name
    if not (place and place.is_relative_to(home)):
        return placeholder
    relative = str(place.relative_to(home))
    return shlex.quote(f"./{relative}" if relative.startswith("-") else relative)


def _unused(path: Path) -> Path:
    """Return a path that is free, so that a suggested command replaces nothing."""
    number, free = 1, path
    while free.exists():
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free
