"""Images to features, through frozen backbones."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attrtool import names, stopping
from attrtool.arrays import Array, unit
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features, Shard, named
from attrtool.encoders import checkpoints, inference
from attrtool.encoders.backbones import Encoder, frame_of, load
from attrtool.encoders.batches import Batch, Pictures, Unreadable
from attrtool.encoders.row_file import Columns, RowFile
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)


def extract(
    images: Images,
    backbones: Sequence[Backbone],
    device: str = "auto",
    *,
    tolerant: bool = False,
    checkpoint: Path | None = None,
    shard: tuple[int, int] | None = None,
    float32: bool = False,
) -> Features:
    """Return the features of the images that can be read. Many unreadable ones are an error, unless `tolerant`.

    The rows stay in a file until they are read. With `checkpoint`, that file outlives a signal or a crash, and the
    same call goes on from it; remove it with `checkpoints.discard` once the features are saved. With `shard` (I, N),
    only piece I of N consecutive pieces is done.
    """
    listing = _listing_digest(images)
    if shard:
        index, count = shard
        images = images.take(np.arange(len(images.paths) * index // count, len(images.paths) * (index + 1) // count))
    encoders = [load(backbone, device, float32=float32) for backbone in backbones]
    stored = RowFile(checkpoint, f"{backbones} {float32} {listing} {shard}")
    try:
        _fill(stored, encoders, images, backbones, tolerant)
    except AttrtoolError:
        if checkpoint and not checkpoint.exists():
            checkpoints.discard(checkpoint)
        raise
    kept = images.take(np.setdiff1d(np.arange(len(images.paths)), list(stored.skipped)))
    if not (tolerant or shard) and (lost := [images.classes[at] for at in set(images.labels) - {-1, *kept.labels}]):
        raise AttrtoolError(f"no photo of {names.listed(sorted(lost))} can be read; repair them, or move them away")
    skipped = {"images": [images.names[row] for row in stored.skipped], "causes": list(stored.skipped.values())}
    widths = [encoder.width for encoder in encoders]
    return Features(
        matrices=[FeatureMatrix(Columns(stored, sum(widths[:at]), widths[at]), b) for at, b in enumerate(backbones)],
        labels=kept.labels,
        classes=kept.classes,
        images=kept.names,
        file_digests=stored.digests(),
        boxes=kept.boxes,
        groups=kept.groups,
        unseen=kept.unseen,
        held_out=kept.held_out,
        skipped=skipped if stored.skipped else {},
        shard=Shard(*shard, listing) if shard else None,
    )


def embed_patches(backbone: Backbone, picture: "Image", device: str = "auto") -> Array:
    """Return what each patch of a picture's frame shows, as (down, across, width) at unit length."""
    patches = load(backbone, device).embed_patches(frame_of(backbone).cut(picture)[None])[0]
    return unit(patches).reshape(round(len(patches) ** 0.5), -1, patches.shape[1])


def _fill(
    stored: RowFile, encoders: list[Encoder], images: Images, backbones: Sequence[Backbone], tolerant: bool
) -> None:
    total = len(images.paths)
    if stored.done:
        log.info("resuming after %s of %s images", f"{stored.done:,}", f"{total:,}")
    unreadable = Unreadable(images.names, total, tolerant=tolerant)
    unreadable.add(stored.skipped)
    timer = checkpoints.Timer()

    def store(batch: Batch) -> None:
        unreadable.add(batch.failures)
        values = np.hstack(batch.parts)[batch.readable]
        if not np.isfinite(values).all():
            name = images.names[batch.rows[batch.readable][np.isfinite(values).all(1).argmin()]]
            raise AttrtoolError(f"{named(backbones)} gave no finite features for {name}; try --float32")
        stored.append(images.take(batch.rows[batch.readable]).digests(), values, batch.failures)

    pictures = Pictures(images.paths, [frame_of(backbone) for backbone in backbones], images.boxes)
    networks = [encoder.embed_images for encoder in encoders]
    batches = inference.run(networks, pictures, np.arange(stored.done, total), encoders[0].device, "features")
    with stopping.deferred() as stop, closing(batches):
        for batch in batches:
            store(batch)
            if stop.is_set():
                break
            if timer.is_due():
                timer.run(stored.commit)
        stored.commit()


def _listing_digest(images: Images) -> str:
    boxes = b"" if images.boxes is None else images.boxes.tobytes()
    return hashlib.sha256(repr((images.names, images.classes)).encode() + images.labels.tobytes() + boxes).hexdigest()
