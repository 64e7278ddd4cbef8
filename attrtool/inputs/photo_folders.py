"""Folders of photos, and which of their subfolders are classes."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from attrtool import names
from attrtool.errors import AttrtoolError
from attrtool.inputs import kinds

log = logging.getLogger(__name__)


def _any_of(*patterns: str) -> re.Pattern[str]:
    """Compile names of folders, in which a space may also be `_`, `-` or nothing."""
    return re.compile("|".join(patterns).replace(" ", "[ _-]?"), re.IGNORECASE)


_SYSTEM = _any_of(
    r"\..*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|lost\+found|System Volume Information|Temporary Items",
    r"@eaDir|@__thumb|[@#]recycle|[@#]snapshot|@Recently Snapshot|\$RECYCLE\.BIN|RECYCLER|Network Trash Folder",
)
_THUMBNAILS = _any_of("_?thumbnails|_thumbs")
_SPLIT = _any_of(r"((?P<train>train(ing|val)?)|val(id(ation)?)?|dev|test(ing)?|eval|holdout)( (set|data|images|\d+))?")
# Never a class: what cameras, dates and --sort-into name.
_UNSORTED = _any_of(
    r"DCIM|(?-i:[1-9]\d\d(?=\d*[A-Z_])[A-Z\d_]{5})|(19|20)\d\d[-_.][01]\d([-_.][0-3]\d)?(\W.*)?|20\d\d[01]\d[0-3]\d",
    "_doubtful|_unknown|_?(unsorted|unlabell?ed|to sort)",
)
# No class if its neighbours are none either: `camera` and `train` are classes beside `bus`.
_PLAIN = _any_of(
    r"(images?|imgs?|photos?|pics|pictures|media|files|uploads?|data(set)?|originals?|raw|jpe?g|JPEGImages)( \d+)?",
    r"(site|station|cam(era)?|trap|card|batch|day|deployment)( \d+| [a-z]\d+|[\s_-][a-z]|(?-i:[A-Z]))|(19|20)\d\d",
)
_PART_OF_A_CLASS = _any_of(r"\d+|(adult|juvenile|immature|male|female)s?|front|back|side|top|bottom|old|new|extra")


@dataclass(eq=False)
class Folder:
    """A folder's photos, its other files, and its subfolders. `prefix` is its path below the folder that was given."""

    path: Path
    prefix: str = ""
    photos: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    folders: list["Folder"] = field(default_factory=list)

    @classmethod
    def scan(cls, path: Path, prefix: str = "", above: tuple[Path, ...] = ()) -> "Folder":
        """Read the names of everything below a folder, but for the system's own files."""
        folder, real = cls(path, prefix), path.resolve()
        if any(parent.is_relative_to(real) for parent in above):
            return folder  # a link that leads back up
        for entry in sorted(os.scandir(path), key=lambda entry: entry.name):
            if _SYSTEM.fullmatch(entry.name):
                continue
            if not entry.is_dir():
                (folder.photos if kinds.ending(entry.name) in kinds.PICTURES else folder.others).append(entry.name)
            elif _THUMBNAILS.fullmatch(entry.name) or (above and entry.name.lower() == "thumbs"):
                log.info("%s: passed over, as a folder of thumbnails", path / entry.name)
            else:
                folder.folders.append(cls.scan(path / entry.name, f"{prefix}{entry.name}/", (*above, real)))
        return folder

    def walk(self) -> Iterator["Folder"]:
        """Yield this folder and all below it."""
        yield self
        for inner in self.folders:
            yield from inner.walk()

    def listing(self) -> list[str]:
        """Return the paths of all photos below the folder that was given, sorted part by part."""
        found = (folder.prefix + name for folder in self.walk() for name in folder.photos)
        return sorted(found, key=lambda name: name.split("/"))

    def count(self) -> int:
        return sum(len(folder.photos) for folder in self.walk())

    def unread_footage(self) -> list[str]:
        """Return the names of the pictures and videos below that are in formats which aren't read."""
        return [name for folder in self.walk() for name in folder.others if kinds.is_unread_footage(name)]

    def pictured(self) -> list["Folder"]:
        """Return the subfolders that hold pictures, readable or not."""
        return [inner for inner in self.folders if inner.count() or inner.unread_footage()]


def labels_by_folder(root: Folder, depth: int | None = None) -> dict[str, str]:
    """Return the class of the photos in each folder, by its prefix. `depth` is the classes' level, if it is known."""
    classes = list(_at_depth(root, depth) if depth else _classes(root))
    counts: defaultdict[str, int] = defaultdict(int)
    for folder in classes:
        counts[folder.path.name] += folder.count()
    if lost := [folder for folder in classes if not counts[folder.path.name]]:
        raise AttrtoolError(
            f"{lost[0].path}: the class has no photo that is read, only {kinds.counted(lost[0].unread_footage())}; "
            "export them as JPEG, or move the folder away"
        )
    if deep := [folder.prefix for folder in classes if folder.prefix.count("/") > 1 and not depth]:
        log.info("%s: the classes are the inner folders, such as %s", root.path, names.listed(deep, 2))
    labels = {inner.prefix: folder.path.name for folder in classes for inner in folder.walk()}
    if loose := [
        folder.prefix for folder in root.walk() if folder.prefix and folder.photos and folder.prefix not in labels
    ]:
        log.info(
            "%s: the photos in %s get no class from their folders; see --class-depth", root.path, names.listed(loose, 3)
        )
    return labels


def _at_depth(folder: Folder, depth: int) -> Iterator[Folder]:
    for inner in folder.pictured():
        yield from [inner] if depth == 1 else _at_depth(inner, depth - 1)


def _classes(folder: Folder) -> Iterator[Folder]:
    """Yield the outermost folders that are named after a class."""
    inside = folder.pictured()
    named = [inner for inner in inside if not _UNSORTED.fullmatch(inner.path.name)]
    # `seg_train` is a split beside `seg_test`, but `steam_train` is a class.
    splits = (_SPLIT.fullmatch(name) or _SPLIT.fullmatch(re.split(r"[\s_-]", name)[-1]) for name in _names(named))
    is_split = len({bool(split["train"]) for split in splits if split}) == 2
    is_plain = all(_SPLIT.fullmatch(name) or _PLAIN.fullmatch(name) for name in _names(named))
    is_wrapper = len(named) == len(inside) == 1 and _holds_classes(named[0]) and len(named[0].pictured()) > 1
    if _names(inside) == [folder.path.name] and inside[0].pictured():  # as unpacking an archive leaves it
        is_wrapper = True
    chosen = set() if is_split or is_plain or is_wrapper else set(named)
    for inner in inside:
        if inner not in chosen:
            yield from _classes(inner)
        elif _holds_classes(inner):
            depth, subfolders = inner.prefix.count("/"), names.listed(_names(inner.pictured()), 3)
            raise AttrtoolError(
                f"{inner.path}: the class could be {inner.path.name!r}, or its subfolders {subfolders}. For the "
                f"subfolders give {inner.path} itself or --class-depth {depth + 1}, and otherwise --class-depth {depth}"
            )
        else:
            yield inner


def _holds_classes(folder: Folder) -> bool:
    """Return whether most of a folder's photos lie in subfolders whose names could be those of classes."""
    patterns = (_UNSORTED, _PLAIN, _SPLIT, _PART_OF_A_CLASS)
    named = [inner for inner in folder.pictured() if not any(one.fullmatch(inner.path.name) for one in patterns)]
    return 2 * sum(inner.count() for inner in named) > folder.count()


def _names(folders: list[Folder]) -> list[str]:
    return [folder.path.name for folder in folders]
