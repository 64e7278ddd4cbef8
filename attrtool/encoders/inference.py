"""Running a network over image files, so that an image's result never depends on the others.

Kernels are chosen by the shape of a batch and round differently, so every batch is padded to one shape.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from attrtool import progress
from attrtool.arrays import spans
from attrtool.encoders import devices
from attrtool.encoders.batches import Batch, Job, Pictures
from attrtool.encoders.transformer import Transformer

Model = Callable[[Tensor], Tensor]


def apply(
    model: Model, pictures: Pictures, device: torch.device, label: str, first: int = 0
) -> Generator[Batch, None, None]:
    """Yield the model's float32 results for the pictures from `first` on, in order, a batch at a time."""
    size = _batch_size(model, pictures.size, device)
    count = len(pictures) - first
    jobs = (Job(first + np.arange(span.start, span.stop)) for span in spans(count, size))
    if device.type == "cuda":
        batches = _on_gpu(model, pictures.load(jobs, device, ahead=count > size), size, device)
    else:
        batches = _on_cpu(model, pictures, jobs, size)
    with closing(batches):
        for image in progress.track(range(count), label, count, "image"):
            if image % size == 0:
                yield next(batches)


def _batch_size(model: Model, side: int, device: torch.device) -> int:
    if device.type == "cuda":
        usual, most = 128, 256
    else:  # few enough to stay in a core's cache; a model whose weights are laid out once needs no company
        usual, most = 1 if isinstance(model, Transformer) else 4, 16
    return min(most, max(1, usual * 224**2 // side**2))


@torch.inference_mode()
def _padded(model: Model, pixels: Tensor, size: int) -> Tensor:
    count = len(pixels)
    if count < size:
        pixels = torch.cat([pixels, pixels.new_zeros(size - count, *pixels.shape[1:])])
    return model(pixels)[:count].float()


def _on_cpu(model: Model, pictures: Pictures, jobs: Iterator[Job], size: int) -> Generator[Batch, None, None]:
    # Each thread takes its own batch from file to result, so none waits for another, and their number changes nothing.
    def work(job: Job) -> Batch:
        batch = pictures[job]
        return replace(batch, values=_padded(model, batch.values, size))

    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))
    pending: deque[Future[Batch]] = deque()
    try:
        for job in jobs:
            pending.append(pool.submit(work, job))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _on_gpu(
    model: Model, batches: Generator[Batch, None, None], size: int, device: torch.device
) -> Generator[Batch, None, None]:
    def run(pixels: Tensor) -> Tensor | None:
        try:
            parts = pixels.split(size)
            return torch.cat([_padded(model, part.to(device, non_blocking=True), size) for part in parts])
        except torch.OutOfMemoryError:
            return None

    running: deque[tuple[Batch, torch.cuda.Event]] = deque()

    def oldest() -> Batch:
        batch, done = running.popleft()
        done.synchronize()
        return batch

    with closing(batches):
        for batch in batches:
            while (values := run(batch.values)) is None:
                size = devices.halved(size, device)
            batch.values = values.to("cpu", non_blocking=True)
            running.append((batch, torch.cuda.current_stream(device).record_event()))
            if len(running) > 2:  # the GPU has the next batches to work on while the caller stores this one
                yield oldest()
    while running:
        yield oldest()
