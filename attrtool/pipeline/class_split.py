"""Which classes a run has, and which of them are unseen, from its inputs alone."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrtool import files, names
from attrtool.articles import sources
from attrtool.artifacts.features import Features
from attrtool.errors import AttrtoolError
from attrtool.inputs.array_files import format_of
from attrtool.inputs.classes import ListedClass, read_classes
from attrtool.inputs.images import list_images, names_images
from attrtool.methods.pairing import digests_of, known_by, refuse_near_misses
from attrtool.photos import Photos
from attrtool.settings.photos import ListingSettings
from attrtool.shots import NONE
from attrtool.storage.headers import is_hdf5, read_provenance

log = logging.getLogger(__name__)

_MISSPELT = 0.8


@dataclass
class Given:
    """Photos that a run was given. Their form is `photos`, `features`, or `foreign` for what import-features reads."""

    paths: Sequence[Path]
    photos: Photos
    form: str

    @classmethod
    def open(
        cls, paths: Sequence[Path], listing: ListingSettings, imported: Path | None = None, labelled: bool = True
    ) -> "Given | None":
        """`imported` is where an earlier run may have left the features of foreign files, which are slow to read."""
        return cls(paths, *_open(paths, listing, imported, labelled)) if paths else None

    @property
    def classes(self) -> list[str]:
        """Those that have a photo."""
        used = (self.photos.classes[label] for label in np.unique(self.photos.labels[self.photos.labels >= 0]))
        return [name for name in used if name != NONE]

    @property
    def has_loose(self) -> bool:
        """Whether some photos have no class."""
        return bool((self.photos.labels < 0).any())


@dataclass
class ClassSplit:
    """The classes to find articles for, and which of them are unseen."""

    classes: list[ListedClass]
    unseen: list[str]
    tested: list[str]  # unseen classes that have images, and an article unless a wiki turns out to have none
    unconfirmed: list[str]  # those that only the list of unseen classes names
    has_tests_beside_shots: bool
    by_captions: bool  # an encoder reads text, so a name is enough to know a class by

    def confirm(self, without_article: Collection[str]) -> None:
        """Refuse an unseen name that no wiki knows either. If it is misspelt, the real class would be trained on."""
        known = [entry.name for entry in self.classes if entry.name not in self.unconfirmed]
        names.require([name for name in self.unconfirmed if name in without_article], known, "--unseen")


def find(
    labelled: Given | None,
    articles: Sequence[Path | str],
    classes: Path | None,
    unseen: Path | None,
    shots: Given | None,
    by_captions: bool,
) -> ClassSplit:
    """Join the names of all inputs. A class is unseen if it is listed as such or has no images."""
    pictured, own_unseen = (labelled.classes, labelled.photos.unseen) if labelled else ([], [])
    local = [source for source in articles if isinstance(source, Path) and sources.has_class_names(source)]
    has_wiki = len(local) < len(articles)
    every = read_classes(classes) if classes else []
    described: list[ListedClass] = []
    for source in local:
        described += _new(sources.open_named(source, [*pictured, *_names(every)]).classes(), described)

    every += _new([ListedClass(name) for name in pictured], every)
    unpictured = _new(described, every)
    listed = read_classes(unseen, _names(every + unpictured)) if unseen else []
    # With a wiki, both of two alike names may be meant: the user has then listed the one without images.
    refuse_near_misses(_absent(pictured, _names(described)), _names(_new(unpictured, listed if has_wiki else [])))
    unwanted = set(_absent(_names(unpictured), _names(listed)) if classes else [])
    every += [entry for entry in unpictured if entry.name not in unwanted]
    every += _new([ListedClass(name) for name in shots.classes] if shots else [], every)
    if not (every or (listed and has_wiki)):
        raise AttrtoolError("there is no class: give --articles, --classes, or photos in subfolders named after theirs")

    unconfirmed = _new(listed, every) if has_wiki else []  # a wiki may know a class that nothing else names
    _refuse_misspelt(_names(unconfirmed), _names(listed), pictured, unseen)
    every = sorted(every + unconfirmed, key=lambda entry: entry.name)  # so that no order of an input counts

    known = _names(every)
    apart = {*_absent(known, pictured), *(known[place] for place in names.positions(own_unseen, known) if place >= 0)}
    apart |= {known[place] for place in names.require(_names(listed), known, str(unseen))}
    untestable = {*_absent(known, pictured), *([] if has_wiki or by_captions else _absent(known, _names(described)))}
    in_order = [name for name in known if name in apart]
    tested = [name for name in in_order if name not in untestable]
    has_others = bool(tested and labelled and shots and _has_others(labelled.photos, tested, shots.photos))
    return ClassSplit(every, in_order, tested, _names(unconfirmed), has_others, by_captions)


def _open(paths: Sequence[Path], listing: ListingSettings, imported: Path | None, labelled: bool) -> tuple[Photos, str]:
    first = paths[0]
    if folders := [path for path in paths if path.is_dir() and paths[1:]]:
        raise AttrtoolError(f"{folders[0]}: give one folder of images, with a subfolder a class")
    if paths[1:] or format_of(first):
        from attrtool.inputs.features import read_features

        made = read_provenance(imported) if imported else None
        if imported and made and made.inputs == {"files": [files.digest(path) for path in paths]}:
            return Features.load(imported), "foreign"
        return read_features(paths), "foreign"
    if not first.is_dir() and (is_hdf5(first) or not names_images(first)):
        return Features.load(first), "features"
    return list_images(first, settings=listing, labelled=labelled), "photos"


def _has_others(data: Photos, tested: list[str], shots: Photos) -> bool:
    """Return whether the tested classes have an image that is not one of the shots."""
    tests = data.take(np.flatnonzero(np.isin(data.labels, names.positions(tested, data.classes))))
    if len(tests.labels) > len(shots.labels):
        return True
    return not known_by(digests_of(shots), tests).all()


def _names(entries: Sequence[ListedClass]) -> list[str]:
    return [entry.name for entry in entries]


def _absent(wanted: Sequence[str], among: Sequence[str]) -> list[str]:
    return [name for name, place in zip(wanted, names.positions(wanted, among), strict=True) if place < 0]


def _new(entries: Sequence[ListedClass], had: Sequence[ListedClass]) -> list[ListedClass]:
    absent = set(_absent(_names(entries), _names(had)))
    return [entry for entry in entries if entry.name in absent]


def _refuse_misspelt(unconfirmed: list[str], listed: list[str], pictured: list[str], source: Path | None) -> None:
    """Refuse names that look misspelt, unless they are a few in a list of classes that all lack images."""
    trained_on = _absent(pictured, listed)
    twins = {
        name: near
        for name in unconfirmed
        # Names such as n01440764 and n01440765 are alike by design.
        if not name[-1].isdigit() and (near := names.nearest(name, trained_on, _MISSPELT))
    }
    if twins and (len(trained_on) < len(pictured) or 2 * len(twins) >= len(unconfirmed)):
        name, near = next(iter(twins.items()))
        raise AttrtoolError(
            f"{source}: unknown name {name!r}; the nearest is {near!r}. If it is another class, name it in --classes"
        )
    for name, near in twins.items():
        log.warning("%s: %r has no images, and is taken as another class than %r", source, name, near)
