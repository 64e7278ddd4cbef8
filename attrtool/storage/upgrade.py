"""Reading files of format version 1. No other module knows what they looked like."""

from typing import Any

Tree = dict[str, Any]  # an HDF5 file as nested dicts


def to_current(tree: Tree) -> Tree:
    """Return a file's content in the layout of the current format version."""
    if tree["format_version"] == 1 and tree["format"] == "attrtool/features":
        tree["matrices"] = {"0": {"values": tree["values"], "backbone": tree.get("backbone")}}
    return tree
