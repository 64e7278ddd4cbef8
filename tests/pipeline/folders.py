"""Looking at a work folder before and after a run."""

import h5py
import numpy as np


def stamps(folder):
    """Return what changes when a visible file below a folder is written."""
    paths = (path for path in folder.rglob("*") if path.is_file() and ".attrtool" not in path.parts)
    return {path.relative_to(folder).as_posix(): (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def written(folder, before):
    """Return the names of the files that were written or removed since `stamps`."""
    return {name for name, _ in stamps(folder).items() ^ before.items()}


def contents(path):
    """Return every dataset and attribute of an HDF5 artifact, but for the provenance."""
    found = {}

    def note(name, node):
        found.update({f"{name}/{key}": value for key, value in node.attrs.items() if key != "provenance"})
        if isinstance(node, h5py.Dataset):
            found[name] = node[...]

    with h5py.File(path) as file:
        note("", file)
        file.visititems(note)
    return found


def assert_same_model(one, other):
    np.testing.assert_equal(contents(one), contents(other))
