"""Running networks over image files, on all the CPUs or on a GPU."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from attrtool import progress
from attrtool.arrays import Array, Indices, spans
from attrtool.encoders import devices
from attrtool.encoders.batches import Batch, Job, Pictures

if TYPE_CHECKING:
    import torch


def batch_size(device: str, side: int = 224) -> int:
    """Return how many squares of a side go through a network together. On a CPU, few enough to stay in its cache."""
    usual = 4 if device == "cpu" else 128
    return min(4 * usual, max(1, usual * 224**2 // side**2))


class FixedBatches:
    """A torch network as a function of arrays.

    Kernels are chosen by the shape of a batch and round differently. Every batch is padded to one shape, so that a
    row's result never depends on the others.
    """

    def __init__(self, network: Callable[[Any], Any], device: str, size: int) -> None:
        import torch

        self.network, self.device, self.size, self.threads = network, device, size, torch.get_num_threads()

    def __call__(self, inputs: Array) -> Array:
        import torch

        torch.set_num_threads(1)  # the caller's threads each have a batch of their own
        try:
            while True:
                with torch.inference_mode():
                    try:
                        return np.concatenate([self._padded(part) for part in torch.as_tensor(inputs).split(self.size)])
                    except torch.OutOfMemoryError:
                        pass  # the memory is freed once this block is left
                self.size = devices.halved(self.size, torch.device(self.device))
        finally:
            torch.set_num_threads(self.threads)

    def _padded(self, part: "torch.Tensor") -> Array:
        whole = part.new_zeros(self.size, *part.shape[1:], device=self.device)
        whole[: len(part)].copy_(part, non_blocking=True)
        results: Array = self.network(whole)[: len(part)].float().cpu().numpy()
        return results


def apply(
    network: Callable[["torch.Tensor"], "torch.Tensor"], pictures: Pictures, device: "torch.device", label: str
) -> Generator[Batch, None, None]:
    """Yield one torch network's results for all the pictures."""
    fixed = FixedBatches(network, str(device), batch_size(str(device), pictures.frames[0].size))
    return run([fixed], pictures, np.arange(len(pictures)), fixed.size, fixed.device, label)


def run(
    networks: Sequence[Callable[[Array], Array]], pictures: Pictures, rows: Indices, size: int, device: str, label: str
) -> Generator[Batch, None, None]:
    """Yield the results for these rows of the pictures in order, `size` at a time. Each frame has its network."""
    jobs = (Job(rows[span]) for span in spans(len(rows), size))

    def work(task: Job | Batch) -> Batch:
        batch = pictures[task] if isinstance(task, Job) else task
        return replace(batch, parts=[network(part) for network, part in zip(networks, batch.parts, strict=True)])

    # On a CPU each thread takes a batch from file to result. A GPU needs other processes to decode for it.
    tasks: Any = jobs if device == "cpu" else pictures.load(jobs, device, ahead=len(rows) > size)
    batches = devices.in_threads(work, tasks, device)
    with closing(tasks), closing(batches):
        for image in progress.track(range(len(rows)), label, len(rows), "image"):
            if image % size == 0:
                yield next(batches)
