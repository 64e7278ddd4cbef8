"""Reading files of format versions 1 and 2. No other module knows what they looked like."""

import re
from collections.abc import Container
from pathlib import Path
from typing import Any

import numpy as np

Tree = dict[str, Any]  # a file as nested dicts, in which a list has the keys "0", "1" and so on

_PROTOCOLS = ("zero-shot", "generalized", "few-shot", "attributes", "text-length", "vocabulary")


def to_current(tree: Tree) -> Tree:
    """Return a file's content in the layout of the current format version."""
    if tree.get("protocol") in _PROTOCOLS and "format" not in tree:  # an evaluation had no header
        return tree | {"format": "attrtool/evaluation", "format_version": 1}
    if tree.get("format_version") == 1:
        upgrades = {"attrtool/features": _features, "attrtool/associations": _associations, "attrtool/model": _model}
        tree = upgrades.get(tree["format"], dict)(tree)
    return _with_one_scorer(tree) if tree.get("format") == "attrtool/model" and "scorers" in tree else tree


def _with_one_scorer(model: Tree) -> Tree:
    """Version 2 split the default method in two scorers. Of those, only what was given stays, to be fitted anew."""
    scorer = model["scorers"]["0"]
    if scorer["kind"] == "captions":
        given = {key: scorer[key] for key in ("kind", "subject", "subject_is_given")}
        scorer = given | {"towers": _listed(scorer["tower"])}
    return model | {"scorer": scorer}


def is_superseded(file: Container[str]) -> bool:
    """Return whether an open HDF5 file is a model that must be fitted anew whenever it is read."""
    return "scorers/0/tower" in file


def _listed(*parts: Tree | None) -> Tree:
    return {str(place): part for place, part in enumerate(filter(None, parts))}


def _features(old: Tree) -> Tree:
    return old | {"matrices": _listed({"values": old["values"], "backbone": old.get("backbone")})}


def _associations(old: Tree) -> Tree:
    return old | {"joint_backbones": _listed(old.get("joint_backbone"))}


def _model(old: Tree) -> Tree:
    new = old | {"associations": _associations(old["associations"])}
    attributes = "statistics" in old and old["statistics"] | {"kind": "attributes", "forecast": old.get("forecast")}
    if "space" not in old:
        pixels = {"kind": "pixel network", "network": old["network"]}
        return new | {
            "encoders": pixels,
            "detector": {"kind": "pixel detector"},
            "scorers": _listed(attributes or None),
        }

    space, evidence, learned = old["space"], old.get("evidence", {}), old.get("hybrid", {})
    prototypes = old["prototypes"] | {
        "kind": "prototypes",
        "space": space,
        "prior": old["prototypes"]["doubt"],
        "evidence": evidence or None,
        "dimensions": evidence.get("dimensions"),
        "forecast": None if attributes else old.get("forecast"),
    }
    hybrid = learned | {"kind": "hybrid", "scaling": space, "sample": old["sample"], "shot_codes": learned.get("codes")}
    answering = hybrid if learned else prototypes if evidence else attributes or prototypes
    kind = {"prototype": "discriminants"}.get(old["predictor"], old["predictor"])
    if shots := old.get("shots"):
        new["shots"] = shots | {"digests": np.zeros(len(shots["labels"]), np.uint64)}
    return new | {
        "encoders": {
            "kind": "frozen encoders",
            "backbones": _listed(old.get("backbone")),
            "widths": np.array(space["mean"].shape),
        },
        "detector": old.get("detectors", {}) | {"kind": kind, "scaling": space, "network": old.get("network")},
        "scorers": _listed(answering),
        "standby": _listed(*(part or None for part in (attributes, prototypes, hybrid) if part is not answering)),
    }


def without_receipts(work: Path) -> list[Path]:
    """Return the results in a work folder of version 1, which noted only their names, followed by that note."""
    note = work / ".attrtool/claimed.json"
    names = re.findall(r'"([\w.-]+)"', note.read_text()) if note.is_file() else []
    return [path for path in (*(work / name for name in names), note) if path.is_file()]
