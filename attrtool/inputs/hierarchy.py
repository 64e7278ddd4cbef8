"""Class hierarchies, as pairs of parent and child."""

from pathlib import Path

from attrtool.errors import AttrtoolError
from attrtool.inputs.delimited import find_header, pick_columns, read_table_rows

_HEADINGS = (("parent", "hypernym", "superclass"), ("child", "hyponym", "subclass", "class"))


def read_hierarchy(path: Path) -> list[tuple[str, str]]:
    """Return the distinct (parent, child) pairs of a file that has one a line, in that order or under a header."""
    rows = read_table_rows(path, spaces=True)
    pairs = []
    headed = find_header(rows, *_HEADINGS) is not None
    for line, (parent, child) in pick_columns(path, rows, _HEADINGS):
        if not child or not (parent or headed):  # under a header, a root may have a row with no parent
            raise AttrtoolError(f"{path}, line {line}: expected a parent and a child")
        if parent:
            pairs.append((parent, child))
    if not pairs:
        raise AttrtoolError(f"{path}: no pairs of parent and child")
    return list(dict.fromkeys(pairs))
