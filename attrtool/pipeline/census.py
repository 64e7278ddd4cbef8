"""Which classes a run has, and which of them are unseen, from its inputs alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from attrtool import names
from attrtool.articles import sources
from attrtool.artifacts.features import Features
from attrtool.artifacts.headers import is_hdf5
from attrtool.attributes.pairing import refuse_near_misses
from attrtool.inputs.classes import ListedClass, read_classes
from attrtool.inputs.images import Images, list_images


@dataclass
class Census:
    """The classes to find articles for. `form` says whether the images are `photos`, `features` or a `foreign` file."""

    classes: list[ListedClass]
    unseen: list[str]
    testable: bool  # an unseen class has images
    form: str


def _open(path: Path) -> tuple[Features | Images, str]:
    if is_hdf5(path) and path.suffix != ".mat":
        return Features.load(path), "features"
    if path.suffix in (".npz", ".mat"):
        from attrtool.inputs.features import read_features

        return read_features([path]), "foreign"
    return list_images(path), "photos"


def take(
    images: Path, articles: Sequence[Path | str], classes: Path | None, unseen: Path | None, shots: Path | None
) -> Census:
    """Join the names of all inputs. A class is unseen if it is listed as such or has no images."""
    data, form = _open(images)
    pictured = [data.classes[label] for label in np.unique(data.labels[data.labels >= 0])]
    every = read_classes(classes) if classes else []

    def add(entries: Sequence[ListedClass]) -> None:
        found = names.positions([entry.name for entry in entries], [entry.name for entry in every])
        every.extend(entry for entry, place in zip(entries, found, strict=True) if place < 0)

    def add_names(more: Sequence[str]) -> None:
        add([ListedClass(name) for name in more])

    add_names(pictured)
    described: list[str] = []
    local = [source for source in articles if isinstance(source, Path) and sources.has_class_names(source)]
    for source in local:
        entries = sources.open_named(source).classes()
        described += [entry.name for entry in entries]
        add([] if classes else entries)
    add_names(_open(shots)[0].classes if shots else [])
    listed = read_classes(unseen) if unseen else []
    if len(local) < len(articles):  # a wiki may know a class that nothing else names
        add(listed)
    known = [entry.name for entry in every]

    has_images = np.isin(np.arange(len(known)), names.positions(pictured, known))
    has_article = np.isin(np.arange(len(known)), names.positions(dict.fromkeys(described), known))
    is_unseen = ~has_images
    is_unseen[names.require([entry.name for entry in listed], known, str(unseen))] = True
    is_unseen[[place for place in names.positions(data.unseen, known) if place >= 0]] = True
    if not classes:
        refuse_near_misses(
            *([known[i] for i in np.flatnonzero(side)] for side in (has_images & ~has_article, ~has_images))
        )
    scorable = has_images & is_unseen & (has_article | (len(local) < len(articles)))
    return Census(every, [known[place] for place in np.flatnonzero(is_unseen)], bool(scorable.any()), form)
