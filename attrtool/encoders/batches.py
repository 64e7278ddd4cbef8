"""Batches for a network: squares cut from image files, or rows of features."""

import itertools
import logging
import os
import signal
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from PIL.Image import Image, Resampling, Transpose
from torch.utils.data import DataLoader, Dataset

from attrtool import names
from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Features
from attrtool.encoders import devices
from attrtool.errors import AttrtoolError
from attrtool.inputs.images import UnreadableImage, file_digests, open_image

log = logging.getLogger(__name__)

_CENTRE = (1, 0.5, 0.5, 0)
_WINDOW_VALUES = 2**25
_ALWAYS_TOLERATED, _TOLERATED_SHARE = 3, 0.1


class Job(NamedTuple):
    """The rows of one batch. `crops` has a row an image: the square's side, left and top from 0 to 1, and a flip."""

    rows: Indices
    crops: Matrix | None = None


@dataclass
class Batch:
    """What a job gave. An unreadable image keeps its place, as a black square."""

    rows: Indices
    values: torch.Tensor  # (rows, width) floats, or (rows, size, size, 3) bytes
    failures: dict[int, str] = field(default_factory=dict)  # the cause, by row
    digests: Indices | None = None

    @property
    def readable(self) -> Indices:
        """The places of the rows that could be read."""
        return np.flatnonzero([row not in self.failures for row in self.rows.tolist()])

    def pin_memory(self) -> Self:
        self.values = self.values.pin_memory()
        return self


def square(image: Image, size: int, crop: Iterable[float] = _CENTRE) -> Image:
    """Return a square of a picture, by default the largest in its centre, resized to `size` pixels a side."""
    share, across, down, flip = crop
    side = max(1, round(share * min(image.size)))
    left, top = int(across * (image.width - side)), int(down * (image.height - side))
    resized = image.crop((left, top, left + side, top + side)).resize((size, size), Resampling.BICUBIC)
    return resized.transpose(Transpose.FLIP_LEFT_RIGHT) if flip else resized


class Pictures(Dataset[Batch]):
    """Image files that answer a job with squares of one size and, if asked, with their digests."""

    def __init__(self, paths: list[Path], size: int, *, digests: bool = False) -> None:
        # One block of bytes: a forked worker would slowly copy millions of Python objects by counting references.
        self.paths = np.array([bytes(path) for path in paths], dtype=np.bytes_)
        self.size, self.digests = size, digests

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, job: Job) -> Batch:
        paths = [Path(os.fsdecode(path)) for path in self.paths[job.rows]]
        pixels = np.zeros((len(paths), self.size, self.size, 3), np.uint8)
        failures = {}
        for place, path in enumerate(paths):
            try:
                image = open_image(path, at_least=2 * self.size)
            except UnreadableImage as error:
                failures[int(job.rows[place])] = error.cause
                continue
            pixels[place] = np.asarray(square(image, self.size, _CENTRE if job.crops is None else job.crops[place]))
        return Batch(job.rows, torch.from_numpy(pixels), failures, file_digests(paths) if self.digests else None)

    def load(self, jobs: Iterable[Job], device: torch.device, *, ahead: bool = True) -> Generator[Batch, None, None]:
        """Yield the jobs' batches in order. With `ahead`, other processes decode them while the network runs."""
        loader: Any = DataLoader(
            self,
            batch_size=None,
            sampler=jobs,
            collate_fn=_unchanged,
            num_workers=devices.decoders(device) if ahead else 0,
            pin_memory=device.type == "cuda",
            worker_init_fn=_ignore_signals,
        )
        batches = iter(loader)
        try:
            yield from batches
        finally:
            if loader.num_workers:
                batches._shutdown_workers()  # the SIGTERM that Python sends them as it exits would go unheard


def _unchanged(batch: Any) -> Any:
    return batch


def _ignore_signals(worker: int) -> None:
    # Slurm and a terminal signal every process. A worker that died of it would end the stage before it has saved.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)


def feature_batches(features: Features, jobs: Iterator[Job], batch_size: int) -> Generator[Batch, None, None]:
    """Yield the jobs' rows. Many jobs are read together, which turns scattered reads into nearly sequential ones."""
    while window := list(itertools.islice(jobs, max(1, _WINDOW_VALUES // (batch_size * features.width)))):
        values = torch.from_numpy(features.read(np.concatenate([job.rows for job in window])))
        for job, block in zip(window, values.split([len(job.rows) for job in window]), strict=True):
            yield Batch(job.rows, block)


class Unreadable:
    """The images of a stage that gave no picture. Each is named once, and too many end the stage."""

    def __init__(self, images: list[str], total: int, *, tolerant: bool = False) -> None:
        self.images, self.total = images, total
        self.most = total if tolerant else min(total // 2, max(_ALWAYS_TOLERATED, _TOLERATED_SHARE * total))
        self.causes: dict[int, str] = {}

    def add(self, failures: dict[int, str]) -> None:
        for row, cause in failures.items():
            if row not in self.causes:
                log.warning("skipped %s: %s", self.images[row], cause)
                self.causes[row] = cause
            if len(self.causes) > self.most:
                raise AttrtoolError(
                    f"at least {len(self.causes):,} of {self.total:,} images can't be read "
                    f"({names.listed((self.images[row] for row in self.causes), 3)}); repair or remove them"
                )
