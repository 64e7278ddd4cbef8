"""The answers, which live in labels.csv and nowhere else."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from attrtool import names
from attrtool.inputs.labels import Label, append_labels, read_labels
from attrtool.pages.photos import Photo
from attrtool.review.job import Labels


class Journal:
    """A labels.csv that other processes and a person may change at any time. Rows for other photos are left alone."""

    def __init__(self, path: Path, lock: FileLock, photos: Sequence[Photo], classes: Sequence[str]) -> None:
        self.path, self._lock, self._photos = path, lock, photos
        self._spellings = {names.key(name): name for name in classes} | {name: name for name in classes}
        self._numbers: dict[Photo, list[int]] = {}  # a table may list a photo twice
        for number, photo in enumerate(photos):
            self._numbers.setdefault(photo, []).append(number)
        self._known: tuple[object, Labels] = (None, {})

    def spelled(self, name: str) -> str:
        """Return a class's name as the model spells it, or for a new class, as it was first written."""
        return self._spellings.get(name) or self._spellings.setdefault(names.key(name), name)

    def read(self) -> Labels:
        """Return the labels as the file has them now."""
        version = self._version()
        if version != self._known[0]:
            found = ((Photo(label.path, label.box), self.spelled(label.name)) for label in read_labels(self.path))
            self._known = (version, {n: name for photo, name in found for n in self._numbers.get(photo, ())})
        return self._known[1]

    def write(self, changes: Labels, expected: Labels | None = None) -> Labels:
        """Put labels on the disk, and return those that they replace. An empty name stands for no label.

        With `expected`, a photo whose label has become another in the meantime keeps it.
        """
        with self._lock:
            labels = self.read()
            before = {n: labels.get(n, "") for n in changes if not expected or labels.get(n, "") == expected.get(n)}
            rows = {self._photos[n]: changes[n] for n in before if changes[n] != before[n]}
            if rows:
                append_labels(self.path, [Label(photo.path, name, photo.box) for photo, name in rows.items()])
                after = {**labels, **{n: name for photo, name in rows.items() for n in self._numbers[photo]}}
                self._known = (self._version(), {n: name for n, name in after.items() if name})
            return before

    def _version(self) -> object:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)
