"""Finding a work folder's artifacts by their kind, and telling which of them belong together."""

import logging
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from attrtool import files
from attrtool.artifacts.articles import Articles
from attrtool.artifacts.artifact import Artifact
from attrtool.artifacts.associations import Associations
from attrtool.artifacts.features import Features
from attrtool.artifacts.topics import Topics
from attrtool.artifacts.vocabulary import Vocabulary
from attrtool.errors import AttrtoolError
from attrtool.kinds import load_any
from attrtool.model import Model
from attrtool.pipeline import work
from attrtool.storage.headers import Provenance, is_hdf5, kind_in, read_document, read_kind

log = logging.getLogger(__name__)
A = TypeVar("A", bound=Artifact)

# Each kind is made from those after it.
_LINEAGE = ("model", "associations", "vocabulary", "topics", "tfidf", "articles")


@dataclass
class Found:
    """An artifact that has not been loaded."""

    path: Path
    provenance: Provenance

    @cached_property
    def digest(self) -> str:
        return files.digest(self.path)


@dataclass(kw_only=True)
class Folder:
    """What a report is made from. `paths` has the file chosen for each kind, and `strays` why one may not belong."""

    path: Path
    paths: dict[str, Path] = field(default_factory=dict)
    strays: dict[str, str] = field(default_factory=dict)
    models: dict[Path, Model] = field(default_factory=dict)  # the one before its shots, if it is there, then the final
    other_models: list[Found] = field(default_factory=list)
    associations: Associations | None = None
    vocabulary: Vocabulary | None = None
    topics: Topics | None = None
    articles: Articles | None = None
    features: list[Path] = field(default_factory=list)  # to choose from
    features_given: bool = False
    images: Path | None = None
    directory: Path | None = None  # from which the features' own paths count, unless the user says where the images are
    evaluations: dict[Path, dict[str, Any]] = field(default_factory=dict)
    lineage: set[str] = field(default_factory=set)  # digests of the final artifact, and of all that it was made from
    notes: list[str] = field(default_factory=list)

    @property
    def model(self) -> Model | None:
        return self.models[self.paths["model"]] if self.models else None

    def files_of(self, features: Features) -> list[Path]:
        """Return where each row's photo should be, or nothing if that is not known."""
        if self.directory and features.paths:
            return [self.directory / path for path in features.paths]
        if not (self.images and features.images):
            return []
        root = self.images if self.images.is_dir() else self.images.parent
        return [root / name for name in features.images]

    def warn(self, note: str) -> None:
        """Say something in the log, and on the page without the path of the folder."""
        log.warning("%s", note)
        self.notes.append(note.replace(f"{self.path}/", "") if self.path.parts else note)


def has_unseen_shots(model: Model) -> bool:
    """Return whether a model has had labelled photos of a class that it was not trained on."""
    return bool(model.unseen[model.shots.of_classes().labels].any())


def read_folder(path: Path, model: Path | None, features: Path | None, images: Path | None) -> Folder:
    """Return a folder's final model, and the artifacts that led to it. What isn't named is as `run` had it."""
    sources, folder = work.read_sources(path), Folder(path=path, images=images, features_given=features is not None)
    if not images:
        folder.images, folder.directory = (Path(one) if one else None for one in (sources.images, sources.directory))
    found = _survey(folder)
    if model:
        Model.require_kind(model, read_kind(model))
    last = _found(model, read_document(model) or {}) if model else _final(found, path / work.MODEL)
    if not (last or found["features"] or folder.evaluations):
        raise AttrtoolError(f"{path}: holds no artifact or evaluation; `attrtool run` and `attrtool demo` make some")
    if last:
        _choose(folder, found, last)
    folder.features = [features] if features else [entry.path for entry in found["features"]]
    if not features and sources.features and (usual := Path(sources.features)).is_file():
        folder.features += [] if any(map(usual.samefile, folder.features)) else [usual]

    folder.associations = folder.model.associations if folder.model else _load(folder, Associations)
    folder.vocabulary = None if folder.associations else _load(folder, Vocabulary)
    folder.topics, folder.articles = _load(folder, Topics), _load(folder, Articles)
    return folder


def _found(path: Path, document: dict[str, Any]) -> Found:
    return Found(path, msgspec.convert(document.get("provenance", {}), Provenance))


def _survey(folder: Folder) -> defaultdict[str, list[Found]]:
    """Return the artifacts of each kind, the newest first, and note the evaluations."""
    found = defaultdict(list)
    paths = [path for path in sorted(folder.path.iterdir()) if path.is_file() and not path.name.startswith(".")]
    for path in paths:
        try:
            document = read_document(path) if path.suffix == ".json" or is_hdf5(path) else None
            if not document:
                continue
            if (kind := kind_in(document, path)) == "evaluation":
                folder.evaluations[path] = document
            elif kind:
                found[kind].append(_found(path, document))
            else:
                with suppress(AttrtoolError):  # if it is not written by hand, it is none of ours
                    found[load_any(path).kind].append(Found(path, Provenance()))
        except AttrtoolError as error:
            folder.warn(f"Left out: {error}")
        except (OSError, msgspec.ValidationError) as error:
            folder.warn(f"Left out: {path}: {getattr(error, 'strerror', error)}")
    for entries in found.values():
        entries.sort(key=lambda entry: -entry.path.stat().st_mtime_ns)
    return found


def _inputs(provenance: Provenance) -> set[str]:
    return {digest for digests in provenance.inputs.values() for digest in digests}


def _final(found: defaultdict[str, list[Found]], usual: Path) -> Found | None:
    """Return an artifact of the latest stage, from which no other was made: the usual one, or else the newest."""
    entries = next((found[kind] for kind in _LINEAGE if found[kind]), [])
    used = {digest for entry in entries for digest in _inputs(entry.provenance)}
    return min(entries, key=lambda entry: (entry.digest in used, entry.path != usual), default=None)


def _choose(folder: Folder, found: defaultdict[str, list[Found]], last: Found) -> None:
    """Choose a file of each kind, by following the digests of the inputs back from the last artifact."""
    model = Model.load(last.path) if read_kind(last.path) == Model.kind else None
    wanted = {last.digest} | _inputs(last.provenance) | (_inputs(model.associations.provenance) if model else set())
    for kind in _LINEAGE:
        chain: list[Found] = []
        while link := next((entry for entry in found[kind] if entry.digest in wanted and entry not in chain), None):
            chain.append(link)
            wanted |= _inputs(link.provenance)
        if kind == Model.kind and model:
            _choose_models(folder, model, last, chain)
        elif chain or found[kind]:
            folder.paths[kind] = path = (chain or found[kind])[0].path
            if not chain:
                folder.strays[kind] = f"{path.name} can't be traced to {last.path.name}, and may be from another run."
    folder.lineage = wanted
    chosen = [path.resolve() for path in folder.models]
    folder.other_models = [entry for entry in found[Model.kind] if entry.path.resolve() not in chosen]


def _choose_models(folder: Folder, model: Model, last: Found, chain: list[Found]) -> None:
    first = chain[-1] if chain else last
    if model.shots and first.provenance.command != "augment":
        folder.models[first.path] = Model.load(first.path)
    folder.models[last.path], folder.paths[Model.kind] = model, last.path


def _load(folder: Folder, kind: type[A]) -> A | None:
    if kind.kind not in folder.paths:
        return None
    if kind.kind in folder.strays:
        log.warning("%s", folder.strays[kind.kind])
    try:
        return kind.load(folder.paths[kind.kind])
    except AttrtoolError as error:
        folder.warn(f"Left out: {error}")
        return None
