"""Images to features, through a frozen backbone."""

import hashlib
import logging
from contextlib import closing
from pathlib import Path

import numpy as np
import torch

from attrtool import stopping
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features, Shard
from attrtool.encoders import backbones, checkpoints, devices, inference
from attrtool.encoders.batches import Batch, Pictures, Unreadable
from attrtool.encoders.spool import Spool
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images

log = logging.getLogger(__name__)


def extract(
    images: Images,
    backbone: Backbone,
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
    where = devices.resolve(device)
    with devices.fitting_in(where):
        model = backbones.frozen(backbone, where, float32=float32)
        spool = Spool(checkpoint, f"{backbone} {float32} {listing} {shard}")
        try:
            _fill(spool, model, images, backbone, where, tolerant)
        except AttrtoolError:
            if checkpoint and not checkpoint.exists():
                checkpoints.discard(checkpoint)
            raise
        width = spool.shape[1] or backbones.width_of(model, backbone, where)
    kept = images.take(np.setdiff1d(np.arange(len(images.paths)), list(spool.skipped)))
    skipped = {"images": [images.names[row] for row in spool.skipped], "causes": list(spool.skipped.values())}
    return Features(
        matrices=[FeatureMatrix(spool if len(spool) else np.empty((0, width), np.float32), backbone)],
        labels=kept.labels,
        classes=kept.classes,
        images=kept.names,
        file_digests=spool.digests(),
        unseen=kept.unseen,
        held_out=kept.held_out,
        skipped=skipped if spool.skipped else {},
        shard=Shard(*shard, listing) if shard else None,
    )


def _fill(
    spool: Spool, model: inference.Model, images: Images, backbone: Backbone, device: torch.device, tolerant: bool
) -> None:
    total = len(images.paths)
    if spool.done:
        log.info("resuming after %s of %s images", f"{spool.done:,}", f"{total:,}")
    unreadable = Unreadable(images.names, total, tolerant=tolerant)
    unreadable.add(spool.skipped)
    timer = checkpoints.Timer()

    def store(batch: Batch) -> None:
        assert batch.digests is not None
        unreadable.add(batch.failures)
        values = batch.values.numpy()[batch.readable]
        if not np.isfinite(values).all():
            name = images.names[batch.rows[batch.readable][np.isfinite(values).all(1).argmin()]]
            raise AttrtoolError(f"{backbone} gave no finite features for {name}; try extract-features --float32")
        spool.append(batch.digests[batch.readable], values, batch.failures)

    batches = inference.apply(
        model, Pictures(images.paths, backbone.size, digests=True), device, "features", spool.done
    )
    with stopping.deferred() as stop, closing(batches):
        for batch in batches:
            store(batch)
            if stop.is_set():
                break
            if timer.is_due():
                timer.run(spool.commit)
        spool.commit()


def _listing_digest(images: Images) -> str:
    return hashlib.sha256(repr((images.names, images.classes)).encode() + images.labels.tobytes()).hexdigest()
