"""The answers, which live in labels.csv and nowhere else."""

import os
from pathlib import Path

from filelock import FileLock

from attrtool import names
from attrtool.inputs.labels import NONE, Label, append_labels, read_labels
from attrtool.pages.photos import Photo
from attrtool.pipeline.work import LABELS
from attrtool.review.work_folder import Labels, WorkFolder


class Journal:
    """A labels.csv that other processes and a person may change at any time. Rows for other photos are left alone."""

    def __init__(self, job: WorkFolder, lock: FileLock) -> None:
        self.path, self._job, self._lock = job.folder / LABELS, job, lock
        classes = [*job.classes, NONE]
        self._spellings = {names.key(name): name for name in classes} | {name: name for name in classes}
        self._files = [Photo(path.resolve(), box) for path, box in job.photos]
        self._numbers: dict[Photo, list[int]] = {}  # a file may be listed twice, or linked to
        for number, file in enumerate(self._files):
            self._numbers.setdefault(file, []).append(number)
        self._known: tuple[object, Labels] = (None, {})

    def spelled(self, name: str) -> str:
        """Return a class's name as the model spells it, or for a new class, as it was first written."""
        return self._spellings.get(name) or self._spellings.setdefault(names.key(name), name)

    def read(self) -> Labels:
        """Return the labels as the file has them now, the latest last."""
        version = self._version()
        if version != self._known[0]:
            found = ((Photo(label.path, label.box), self.spelled(label.name)) for label in read_labels(self.path))
            self._known = (version, {n: name for file, name in found for n in self._numbers.get(file, ())})
        return self._known[1]

    def write(self, changes: Labels, expected: Labels | None = None) -> Labels:
        """Put labels on the disk, and return those that they replace. An empty name stands for no label.

        With `expected`, a photo whose label has become another in the meantime keeps it.
        """
        with self._lock:
            labels = self.read()
            before = {n: labels.get(n, "") for n in changes if not expected or labels.get(n, "") == expected.get(n)}
            if changed := [n for n in before if changes[n] != before[n]]:
                append_labels(self.path, [Label(self._cell(n), changes[n], self._files[n].box) for n in changed])
                new = {same: changes[n] for n in changed for same in self._numbers[self._files[n]]}
                kept = {n: name for n, name in labels.items() if n not in new}
                self._known = (self._version(), kept | {n: name for n, name in new.items() if name})
            return before

    def _cell(self, photo: int) -> Path:
        """Return a photo's path for the file: relative if it was given so, which lets the whole project be moved."""
        path, is_absolute = self._job.photos[photo].path, Path(self._job.names[photo]).is_absolute()
        return path if is_absolute else Path(os.path.relpath(path, self._job.folder.resolve()))

    def _version(self) -> object:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_size, status.st_mtime_ns)
