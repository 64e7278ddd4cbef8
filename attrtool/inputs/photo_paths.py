"""Finding the photos that a table names by a path from another machine, an address or an id."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import unquote

from attrtool.inputs import kinds

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # what Label Studio puts before a file's name


def as_written(folder: Path, cell: str) -> Path:
    """Return the path that a cell spells, counted from `folder`."""
    return folder / cell.replace("\\", "/")


def without_query(cell: str) -> str:
    """Return an address without what follows the file's name."""
    return cell.partition("?")[0] if "://" in cell and "?d=" not in cell else cell


class PhotoIndex:
    """Photos by the ends of their paths. `names` are their paths below `folder`."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self.folder = folder
        self._by_name: defaultdict[str, list[str]] = defaultdict(list)
        for name in names:
            last = _parts(name)[-1]
            self._by_name[last].append(name)
            self._by_name[last.rpartition(".")[0]].append(name)

    def find(self, cells: Sequence[str]) -> dict[str, Path]:
        """Return the photo of each cell that can mean only one, and which no other cell means as well.

        Cameras reuse names. So once some photo is in the folder that its cell names, all must be.
        """
        best = {cell: found for cell in set(cells) if cell and (found := self._best(cell))}
        if any(shared for shared, _ in best.values()):
            best = {cell: found for cell, found in best.items() if found[0] or len(_parts(cell)) == 1}
        closest: defaultdict[str, int] = defaultdict(int)
        for shared, name in best.values():
            closest[name] = max(closest[name], shared)
        claims = Counter(best.values())
        return {
            cell: self.folder / name
            for cell, (shared, name) in best.items()
            if shared == closest[name] and claims[shared, name] == 1
        }

    def _best(self, cell: str) -> tuple[int, str] | None:
        """Return the photo whose path ends most like the cell, after the number of folders that they share."""
        *folders, last = _parts(without_query(cell))
        spellings = (last, unquote(last), _UPLOAD_PREFIX.sub("", unquote(last)))
        namesakes = next(filter(None, map(self._by_name.get, spellings)), [])
        ranked = sorted(((_shared(folders, _parts(name)[:-1]), name) for name in namesakes), reverse=True)
        return ranked[0] if ranked and not (ranked[1:] and ranked[1][0] == ranked[0][0]) else None


def in_other_folders(first: str, second: str) -> bool:
    """Return whether two paths both name the folder that their file is in, and not the same one."""
    folders = [[part for part in _parts(path)[:-1] if part != "."] for path in (first, second)]
    return all(folders) and not _shared(*folders)


def names_picture(cell: str) -> bool:
    """Return whether a cell ends as the name of a photo does, whether or not that kind is read."""
    name = without_query(cell)
    return kinds.ending(name) in kinds.PICTURES or kinds.is_unread_footage(name)


def _parts(path: str) -> list[str]:
    return re.split(r"[/\\]|\?d=", unicodedata.normalize("NFC", path).lower())


def _shared(first: list[str], second: list[str]) -> int:
    pairs = list(zip(reversed(first), reversed(second), strict=False))
    return next((at for at, (one, other) in enumerate(pairs) if unquote(one) != other), len(pairs))
