"""Images to features, through frozen backbones. Each distinct photo is encoded once, and then found in the cache."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from attrtool import names, stopping
from attrtool.arrays import Array, Indices, Matrix, spans, unit
from attrtool.artifacts.features import Backbone, FeatureMatrix, Features, Shard
from attrtool.encoders import cache, devices, inference
from attrtool.encoders.backbones import cache_key, frame_of, load
from attrtool.encoders.batches import Batch, Job, Pictures, Unreadable
from attrtool.encoders.digests import file_stamps, file_states
from attrtool.encoders.frames import Frame
from attrtool.encoders.row_file import RowFile
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import Images
from attrtool.inputs.pictures import with_boxes
from attrtool.rows import ChosenRows, Rows

if TYPE_CHECKING:
    from PIL.Image import Image

log = logging.getLogger(__name__)


def extract(
    images: Images,
    backbones: Sequence[Backbone],
    device: str = "auto",
    *,
    tolerant: bool = False,
    scratch: Path | None = None,
    shard: tuple[int, int] | None = None,
    float32: bool = False,
) -> Features:
    """Return a matrix a backbone, for the images that can be read. Many unreadable ones are an error unless `tolerant`.

    The rows stay in a temporary file, in the folder `scratch`, until they are read. After a signal or a crash, the same
    call goes on from the cache. With `shard` (I, N), only piece I of N consecutive pieces is done.
    """
    piece = Shard(*shard, _listing_digest(images)) if shard else None
    images = images.take(images.rows_of_shard(*shard)) if shard else images
    work = _Extraction(images, backbones, tolerant, scratch, float32)
    work.look_up(device)
    work.pass_over_unreadable()
    if work.missing().any():
        if devices.expects_gpu(device) and devices.chosen(device) == "cpu":
            work.look_up(device := "cpu")
        work.encode(device)
    causes = dict(sorted(work.unreadable.causes.items()))
    readable = np.setdiff1d(np.arange(len(images.paths)), list(causes)).astype(int)
    kept = images.take(readable)
    if not (tolerant or shard) and (lost := [images.classes[at] for at in set(images.labels) - {-1, *kept.labels}]):
        raise AttrtoolError(f"no photo of {names.listed(sorted(lost))} can be read; repair them, or move them away")

    def values(backbone: Backbone, file: RowFile) -> Matrix | Rows:
        if len(readable):
            return ChosenRows(file, work.first_copy[readable])
        return np.empty((0, load(backbone, device, float32=float32).width), np.float32)

    return Features(
        matrices=[FeatureMatrix(values(one, file), one) for one, file in zip(backbones, work.files, strict=True)],
        labels=kept.labels,
        classes=kept.classes,
        images=kept.names,
        file_digests=work.digests[readable],
        boxes=kept.boxes,
        groups=kept.groups,
        unseen=kept.unseen,
        held_out=kept.held_out,
        skipped={"images": [images.names[row] for row in causes], "causes": list(causes.values())} if causes else {},
        shard=piece,
    )


def embed_pictures(backbone: Backbone, pictures: Sequence["Image"], device: str = "auto") -> Matrix:
    """Return a row for each of a few pictures that are no files. They are not kept in the cache."""
    encoder, squares = load(backbone, device), np.stack(list(map(frame_of(backbone).cut, pictures)))
    batches = (squares[span] for span in spans(len(squares), encoder.batch))
    return np.concatenate(list(devices.in_threads(encoder.embed_images, batches, encoder.device)))


def embed_patches(backbone: Backbone, picture: "Image", device: str = "auto") -> Array:
    """Return what each patch of a picture's frame shows, as (down, across, width) at unit length."""
    patches = load(backbone, device).embed_patches(frame_of(backbone).cut(picture)[None])[0]
    return unit(patches).reshape(round(len(patches) ** 0.5), -1, patches.shape[1])


class _Extraction:
    """The rows of some images as they are found or made. Of several copies of a photo, only the first gets one."""

    def __init__(
        self, images: Images, backbones: Sequence[Backbone], tolerant: bool, scratch: Path | None, float32: bool
    ) -> None:
        count = len(images.paths)
        self.images, self.backbones, self.float32 = images, backbones, float32
        self.files = [RowFile(count, scratch) for _ in backbones]
        self.tables: list[cache.Table] = []
        self.unreadable = Unreadable(images.names, count, tolerant=tolerant)
        digests, self.states = (file_stamps(images.paths) if images.stamps is None else images.stamps).T
        self.digests = with_boxes(digests, images.boxes)
        _, firsts, places = np.unique(self.digests, return_index=True, return_inverse=True)
        self.first_copy: Indices = np.where(self.digests > 0, firsts[places], np.arange(count))
        self.wanted = self.first_copy == np.arange(count)
        self.later_copies: defaultdict[int, list[int]] = defaultdict(list)
        for row in np.flatnonzero(~self.wanted).tolist():
            self.later_copies[int(self.first_copy[row])].append(row)

    def missing(self) -> Array:
        """Return which rows are still to be made, of (images, backbones)."""
        return np.stack([self.wanted & ~file.written for file in self.files], axis=1)

    def look_up(self, device: str) -> None:
        """Take from the cache what it has at this device's precision."""
        self.tables = [cache.Table("image", *cache_key(one, device, self.float32)) for one in self.backbones]
        rows = np.flatnonzero(self.wanted)
        for table, file in zip(self.tables, self.files, strict=True):
            for places, values in table.find(self.digests[rows]):
                file.write(rows[places], values)

    def pass_over_unreadable(self) -> None:
        """Note the unreadable files before the first readable one that is missing. They alone need no network."""
        for row in np.flatnonzero(self.missing().any(axis=1)).tolist():
            one = self.images.take(np.array([row]))
            if not (failures := Pictures(one.paths, [Frame(1)], one.boxes)[Job(np.array([0]))].failures):
                return
            self._skip({row: failures[0]})

    def encode(self, device: str) -> None:
        """Make the missing rows. A photo is decoded once, for just the backbones that lack it."""
        missing = self.missing()
        if (left := missing.any(axis=1).sum()) < self.wanted.sum():
            log.info("%s of %s images are in the cache", f"{self.wanted.sum() - left:,}", f"{self.wanted.sum():,}")
        for lacking in np.unique(missing[missing.any(axis=1)], axis=0):
            self._encode(np.flatnonzero((missing == lacking).all(axis=1)), np.flatnonzero(lacking).tolist(), device)

    def _encode(self, rows: Indices, which: list[int], device: str) -> None:
        encoders = [load(self.backbones[at], device, float32=self.float32) for at in which]
        pictures = Pictures(self.images.paths, [frame_of(self.backbones[at]) for at in which], self.images.boxes)
        networks, size = [encoder.embed_images for encoder in encoders], max(encoder.batch for encoder in encoders)
        batches = inference.run(networks, pictures, rows, size, encoders[0].device, "features")
        with ExitStack() as writing, stopping.deferred() as stop, closing(batches):
            for at in which:
                writing.enter_context(self.tables[at])
            for batch in batches:
                self._skip(batch.failures)
                if len(batch.readable):
                    self._store(batch, which)
                if stop.is_set():
                    break

    def _store(self, batch: Batch, which: list[int]) -> None:
        readable = batch.readable
        rows = batch.rows[readable]
        # A file that has changed since its digest was taken must not be remembered under that digest.
        unchanged = file_states([self.images.paths[row] for row in rows]) == self.states[rows]
        for at, part in zip(which, batch.parts, strict=True):
            values = part[readable]
            if not (finite := np.isfinite(values).all(axis=1)).all():
                name = self.images.names[rows[finite.argmin()]]
                raise AttrtoolError(f"{self.backbones[at]} gave no finite features for {name}; try --float32")
            self.files[at].write(rows, values)
            self.tables[at].add(self.digests[rows[unchanged]], values[unchanged])

    def _skip(self, failures: dict[int, str]) -> None:
        for row, cause in failures.items():
            self.wanted[row] = False
            self.unreadable.add(dict.fromkeys([row, *self.later_copies.get(row, [])], cause))


def _listing_digest(images: Images) -> str:
    boxes = b"" if images.boxes is None else images.boxes.tobytes()
    return hashlib.sha256(repr((images.names, images.classes)).encode() + images.labels.tobytes() + boxes).hexdigest()
