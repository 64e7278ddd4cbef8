"""What a stage's result is made from: the digests of its inputs, and the settings that can change it."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from attrtool import files
from attrtool.artifacts.artifact import Artifact
from attrtool.inputs import bounds
from attrtool.settings import Settings
from attrtool.stages.declaration import Stage
from attrtool.storage.headers import Provenance


def each(value: Any) -> tuple[Any, ...]:
    """Return the parts of a value that may be one, a tuple of several, or None."""
    return value if isinstance(value, tuple) else (value,) if value else ()


def provenance_of(stage: Stage, given: Mapping[str, Any], photos: Mapping[str, Any], settings: Settings) -> Provenance:
    """Take the paths that were `given`, and the `photos` that were read from some of them."""
    inputs = {}
    for name in stage.inputs:
        if name in photos and not isinstance(photos[name], Artifact):
            inputs[name] = [_digest_of_images(photos[name])]
        else:
            inputs[name] = [one if isinstance(one, str) else _digest_of_file(one) for one in each(given.get(name))]
    options = {name: getattr(settings, name) for name, option in settings.options().items() if option.recorded}
    for name, option in settings.options().items():
        if option.pretrained:
            folders = [path for path in map(Path, each(options[name])) if path.is_absolute() and path.is_dir()]
            inputs[name] = list(map(files.digest, folders))
    return Provenance(
        command=stage.name,
        options=msgspec.json.decode(msgspec.json.encode(options, enc_hook=str, order="sorted")),
        inputs={name: digests for name, digests in sorted(inputs.items()) if digests},
    )


def _digest_of_file(path: Path) -> str:
    bounds.check_text(path)  # before the digest, which would read all of it
    return files.digest(path)


def _digest_of_images(images: Any) -> str:
    """Return a digest of a listing, and of its files' bytes. Other files in their folder don't count."""
    from attrtool.encoders.digests import file_digests

    listing = repr((images.photos(), images.unseen)).encode(errors="backslashreplace")
    return hashlib.sha256(listing + file_digests(images.paths).tobytes()).hexdigest()
