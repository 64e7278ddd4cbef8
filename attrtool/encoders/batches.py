"""Batches for a network: squares cut from image files, or rows of features."""

import itertools
import logging
import os
import signal
import traceback
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from attrtool import names
from attrtool.arrays import Indices, Matrix
from attrtool.artifacts.features import Features
from attrtool.encoders import devices
from attrtool.encoders.frames import Frame
from attrtool.errors import AttrtoolError
from attrtool.inputs.boxes import WHOLE
from attrtool.inputs.images import UnreadableImage, open_image

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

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
    parts: list[Any]  # an array or tensor a frame: (rows, size, size, 3) bytes, or (rows, width) floats
    failures: dict[int, str] = field(default_factory=dict)  # the cause, by row

    @property
    def values(self) -> "torch.Tensor":
        """The first part, which is all that a single network has."""
        import torch

        return torch.as_tensor(self.parts[0])

    @property
    def readable(self) -> Indices:
        """The places of the rows that could be read."""
        return np.flatnonzero([row not in self.failures for row in self.rows.tolist()])

    def pin_memory(self) -> Self:
        return replace(self, parts=[part.pin_memory() for part in self.parts])


class Pictures:
    """Image files that answer a job with a square for each frame. A bare size means the centre square."""

    def __init__(self, paths: list[Path], frames: Sequence[Frame] | int, boxes: Matrix | None = None) -> None:
        # One block of bytes: a forked worker would slowly copy millions of Python objects by counting references.
        self.paths = np.array([bytes(path) for path in paths], dtype=np.bytes_)
        self.frames = [Frame(frames)] if isinstance(frames, int) else frames
        self.boxes = boxes

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, job: Job) -> Batch:
        batch = Batch(job.rows, [np.zeros((len(job.rows), f.size, f.size, 3), np.uint8) for f in self.frames])
        for place, row in enumerate(job.rows.tolist()):
            path = Path(os.fsdecode(self.paths[row]))
            box = WHOLE if self.boxes is None else self.boxes[row].tolist()
            try:
                decoded = {side: open_image(path, side, box) for side in {frame.detail for frame in self.frames}}
            except UnreadableImage as error:
                batch.failures[row] = error.cause
                continue
            for frame, part in zip(self.frames, batch.parts, strict=True):
                part[place] = frame.cut(decoded[frame.detail], None if job.crops is None else job.crops[place])
        return batch

    def load(
        self, jobs: Iterable[Job], device: "torch.device | str", *, ahead: bool = True
    ) -> Generator[Batch, None, None]:
        """Yield the jobs' batches in order. With `ahead`, other processes decode them while the network runs."""
        import torch
        from torch.utils.data import DataLoader

        device = torch.device(device)
        loader: Any = DataLoader(
            self,  # type: ignore[arg-type]  # torch's base class would load torch for a CPU that needs none
            batch_size=None,
            sampler=jobs,
            collate_fn=_as_tensors,
            num_workers=devices.decoders(device) if ahead else 0,
            pin_memory=device.type == "cuda",
            worker_init_fn=_ignore_signals,
        )
        try:
            yield from loader
        except BaseException as error:
            # The workers ignore signals, and end when the loader's iterator is freed. A traceback must not keep it.
            traceback.clear_frames(error.__traceback__)
            raise


def _as_tensors(batch: Any) -> Any:
    import torch

    return replace(batch, parts=[torch.from_numpy(part) for part in batch.parts])  # these travel in shared memory


def _ignore_signals(worker: int) -> None:
    # Slurm and a terminal signal every process. A worker that died of it would end the stage before it has saved.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.SIG_IGN)


def feature_batches(features: Features, jobs: Iterator[Job], batch_size: int) -> Generator[Batch, None, None]:
    """Yield the jobs' rows. Many jobs are read together, which turns scattered reads into nearly sequential ones."""
    while window := list(itertools.islice(jobs, max(1, _WINDOW_VALUES // (batch_size * features.width)))):
        values = features.read(np.concatenate([job.rows for job in window]))
        for job, end in zip(window, np.cumsum([len(job.rows) for job in window]), strict=True):
            yield Batch(job.rows, [values[end - len(job.rows) : end]])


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
