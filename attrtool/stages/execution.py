"""Carrying out a stage on files: its provenance, skipping it when its result is current, and saving that result."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from attrtool import files
from attrtool.encoders import checkpoints, ranks
from attrtool.errors import Incomplete
from attrtool.settings import Settings
from attrtool.settings.photos import ListingSettings
from attrtool.stages.declaration import PHOTOS, Input, Stage
from attrtool.storage.headers import Provenance, read_provenance

log = logging.getLogger(__name__)

Given = Mapping[str, Any]  # for each input: a path, a tuple of paths and addresses, or None


def execute(stage: Stage, given: Given, settings: Settings, outputs: Sequence[Path], skip_current: bool = False) -> Any:
    """Call a stage on these files, write its results and return them. A stage that is skipped returns None."""
    provenance = provenance_of(stage, given, settings)
    is_current = skip_current and all(path.is_file() and read_provenance(path) == provenance for path in outputs)
    if is_current and not getattr(settings, "refresh", False):
        log.info("%s: up to date", outputs[0])
        return None
    # Only the same inputs and settings find this unfinished work again.
    key = hashlib.sha256(repr(provenance).encode()).hexdigest()[:16]
    checkpoint = outputs[0].with_name(f".{outputs[0].name}.{key}.resume")
    try:
        result = call(stage, given, replace(settings, checkpoint=checkpoint))
    except Incomplete as error:
        _save(error.result, outputs, replace(provenance, options=provenance.options | {"failed": True}))
        raise
    _save(result, outputs, provenance)
    if ranks.is_writer():
        checkpoints.discard(checkpoint)
    return result


def call(stage: Stage, given: Given, settings: Settings) -> Any:
    """Read a stage's inputs, and return what its function makes of them."""
    inputs = {name: _read(declared, given.get(name), settings) for name, declared in stage.inputs.items()}
    return stage.function(**inputs, settings=settings)


def _read(declared: Input, value: Any, settings: Settings) -> Any:
    if not (value and declared.kind):
        return value
    from attrtool import kinds, photos

    if declared.kind != PHOTOS:
        return kinds.KINDS[declared.kind].load(value)
    return photos.read_photos(*_each(value), settings=_listing(settings), labelled=declared.labelled)


def _listing(settings: Settings) -> ListingSettings:
    return settings if isinstance(settings, ListingSettings) else ListingSettings()


def _each(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,) if value else ()


def _save(result: Any, outputs: Sequence[Path], provenance: Provenance) -> None:
    for artifact, path in zip(_each(result), outputs, strict=True) if ranks.is_writer() else ():
        artifact.provenance = provenance
        artifact.save(path)
        log.info("%s: %s", path, artifact.summary())


def provenance_of(stage: Stage, given: Given, settings: Settings) -> Provenance:
    """Return the digests of the inputs, and the settings that can change the result."""
    inputs = {
        name: [_digest(declared, one, settings) for one in _each(given.get(name))]
        for name, declared in stage.inputs.items()
    }
    options = {name: getattr(settings, name) for name, option in settings.options().items() if option.recorded}
    for name, option in settings.options().items():
        if option.pretrained:
            folders = [path for path in map(Path, _each(options[name])) if path.is_absolute() and path.is_dir()]
            inputs[name] = list(map(files.digest, folders))
    if boxes := _listing(settings).boxes:
        inputs["boxes"] = [files.digest(boxes)]
    return Provenance(
        command=stage.name,
        options=msgspec.json.decode(msgspec.json.encode(options, enc_hook=str, order="sorted")),
        inputs={name: digests for name, digests in sorted(inputs.items()) if digests},
    )


def _digest(declared: Input, value: Path | str, settings: Settings) -> str:
    if isinstance(value, str):
        return value
    from attrtool.inputs import bounds
    from attrtool.inputs.images import list_images, names_images

    bounds.check_text(value)  # before the digest, which would read all of it
    if declared.kind == PHOTOS and value.is_file() and names_images(value):  # a table's images count too
        listed = list_images(value, settings=_listing(settings), labelled=False)
        return f"{files.digest(value)}+{files.digest_of_listed(listed.paths)}"
    return files.digest(value)
