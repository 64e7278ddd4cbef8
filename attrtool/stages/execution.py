"""Carrying out a stage on files: reading its inputs, skipping it when its result is current, and saving that result."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from attrtool.encoders import checkpoints, ranks
from attrtool.errors import Incomplete
from attrtool.settings import Settings
from attrtool.settings.photos import ExtractionSettings, ListingSettings
from attrtool.stages import ownership
from attrtool.stages.declaration import PHOTOS, Input, Stage
from attrtool.stages.provenance import each, is_current, provenance_of
from attrtool.stages.saving import save
from attrtool.storage.headers import Provenance

log = logging.getLogger(__name__)

Given = Mapping[str, Any]  # for each input: a path, a tuple of paths and addresses, listed photos, or None


def execute(
    stage: Stage,
    given: Given,
    settings: Settings,
    outputs: Sequence[Path],
    skip_current: bool = False,
    for_run: bool = False,
) -> Any:
    """Call a stage on these files, write its results and return them. A stage that is skipped returns None.

    `for_run`, it skips a current result, and replaces only a file that `run` wrote.
    """
    for_run, output = for_run and ranks.is_writer(), outputs[0]
    with ownership.locked(ownership.lock_of(output)) if for_run else nullcontext():
        is_traced = stage.makes != "answers" or for_run
        photos = {
            name: _photos(given[name], declared, settings, is_traced)
            for name, declared in stage.inputs.items()
            if declared.kind == PHOTOS and given.get(name) and isinstance(settings, ListingSettings)
        }
        provenance = provenance_of(stage, given, photos, settings) if is_traced else Provenance()
        may_skip = (skip_current or for_run) and not settings.redoes_current
        if may_skip and all(is_current(path, provenance, settings) for path in outputs):
            log.info("%s: up to date", output)
            return None
        # Only the same inputs and settings find this unfinished work again.
        key = hashlib.sha256(repr(provenance).encode()).hexdigest()[:16]
        settings = replace(settings, checkpoint=(checkpoint := output.with_name(f".{output.name}.{key}.resume")))
        with ownership.writing(output, provenance) if for_run else nullcontext():
            try:
                result = stage.function(**_artifacts(stage, given) | photos, settings=settings)
            except Incomplete as error:
                save(error.result, output, replace(provenance, options=provenance.options | {"failed": True}), settings)
                raise
            if ranks.is_writer():
                for one, path in zip(each(result), outputs, strict=True):
                    save(one, path, provenance, settings)
                checkpoints.discard(checkpoint)
    return result


def _photos(given: Any, declared: Input, settings: ListingSettings, is_traced: bool) -> Any:
    """Return an input as features or as a listing. The files' digests serve both the provenance and the stage."""
    import numpy as np

    from attrtool.encoders.digests import file_stamps
    from attrtool.inputs.images import Images
    from attrtool.photos import read_photos

    if not isinstance(photos := given, Images):
        photos = read_photos(*each(given), settings=settings, labelled=declared.labelled)
    if not (is_traced and isinstance(photos, Images)):
        return photos
    # A shard reads only its own files. The others keep a stamp of zeros.
    shard = settings.shard if isinstance(settings, ExtractionSettings) else None
    rows, stamps = photos.rows_of_shard(*(shard or (0, 1))), np.zeros((len(photos.paths), 2), np.uint64)
    stamps[rows] = file_stamps([photos.paths[row] for row in rows.tolist()])
    return replace(photos, stamps=stamps)


def _artifacts(stage: Stage, given: Given) -> dict[str, Any]:
    """Return each input as the artifact that it must be, or as it was given."""
    inputs = {name: given.get(name) for name in stage.inputs}
    for name, declared in stage.inputs.items():
        if inputs[name] and declared.kind not in ("", PHOTOS):
            from attrtool.kinds import KINDS

            inputs[name] = KINDS[declared.kind].load(given[name])
    return inputs
