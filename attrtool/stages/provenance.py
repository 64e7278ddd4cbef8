"""What a stage's result is made from: the digests of its inputs, and the settings that can change it."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from attrtool import files
from attrtool.artifacts.artifact import Artifact
from attrtool.inputs import bounds
from attrtool.settings import Settings
from attrtool.stages import ownership
from attrtool.stages.declaration import Stage
from attrtool.storage.headers import Provenance, is_hdf5, is_outdated, read_provenance


def each(value: Any) -> tuple[Any, ...]:
    """Return the parts of a value that may be one, a tuple of several, or None."""
    return value if isinstance(value, tuple) else (value,) if value else ()


def provenance_of(stage: Stage, given: Mapping[str, Any], photos: Mapping[str, Any], settings: Settings) -> Provenance:
    """Take the paths that were `given`, and the `photos` that were read from some of them, with their `stamps`."""
    inputs = {}
    for name in stage.inputs:
        if name in photos and not isinstance(photos[name], Artifact):
            inputs[name] = [_digest_of_images(photos[name])]
        else:
            inputs[name] = [one if isinstance(one, str) else _digest_of_file(one) for one in each(given.get(name))]
    options = {name: getattr(settings, name) for name, option in settings.options().items() if option.recorded}
    if folders := _weights(settings):
        from attrtool.encoders.model_files import revision_of

        inputs |= {name: list(map(revision_of, own)) for name, own in folders.items()}
    return Provenance(
        command=stage.name,
        options=msgspec.json.decode(msgspec.json.encode(options, enc_hook=str, order="sorted")),
        inputs={name: digests for name, digests in sorted(inputs.items()) if digests},
    )


def is_current(path: Path, provenance: Provenance, settings: Settings) -> bool:
    """Return whether a file is the result of the same inputs and settings."""
    made = ownership.receipt_of(path).provenance if path.suffix == ".csv" else read_provenance(path)
    if not (made and path.is_file()) or (is_hdf5(path) and is_outdated(path)):
        return False
    # Release 0.2.0 knew a folder of weights as it knows any other folder, and not by its revision.
    earlier = {name: list(map(files.digest, own)) for name, own in _weights(settings).items() if made != provenance}
    return made == replace(provenance, inputs=provenance.inputs | earlier)


def _weights(settings: Settings) -> dict[str, list[Path]]:
    """Return the folders of pretrained models that each setting names."""
    named = {name: each(getattr(settings, name)) for name, option in settings.options().items() if option.pretrained}
    folders = {
        name: [one for one in map(Path, own) if one.is_absolute() and one.is_dir()] for name, own in named.items()
    }
    return {name: own for name, own in folders.items() if own}


def _digest_of_file(path: Path) -> str:
    bounds.check_text(path)  # before the digest, which would read all of it
    return files.digest(path)


def _digest_of_images(images: Any) -> str:
    """Return a digest of a listing, and of its files' bytes. Other files in their folder don't count."""
    listing = repr((images.photos(), images.unseen)).encode(errors="backslashreplace")
    return hashlib.sha256(listing + images.stamps[:, 0].tobytes()).hexdigest()
