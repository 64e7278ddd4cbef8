"""Where networks run, and what to do when they don't fit there."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from attrtool.encoders import ranks
from attrtool.errors import AttrtoolError

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

_MOST_DECODERS = 16


def resolve(name: str) -> "torch.device":
    """Return the device for auto, cpu, cuda or cuda:N. Under `torchrun`, each process of a node takes its own GPU."""
    import torch

    gpus = 0 if name == "cpu" else torch.cuda.device_count()
    if name == "cpu" or (name == "auto" and not (gpus and torch.cuda.is_available())):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or ranks.local_rank())
    if index >= gpus:
        found = f"only {gpus} CUDA device{'s' * (gpus > 1)}, counted from 0" if gpus else "no CUDA device"
        build = "" if torch.version.cuda else " (this build of torch has no CUDA)"
        raise AttrtoolError(f"cuda:{index} is missing: found {found}{build}; use --device cpu")
    return torch.device("cuda", index)


def threads() -> int:
    """Return how many threads may compute: those of --threads, or one for each CPU that the process may use."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(stated)) if stated.isdecimal() else _usable_cpus()


def _usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def decoders(device: "torch.device") -> int:
    """Return how many processes should decode images beside the one that runs the network."""
    # torchrun gives every process one thread, however many CPUs there are.
    cpus = _usable_cpus() // ranks.local_count() if ranks.count() > 1 else threads()
    return min(_MOST_DECODERS, max(1, cpus - 1) if device.type == "cuda" else cpus // 4)


def halved(piece: int, device: "torch.device") -> int:
    """Return how many rows to try at a time, now that `piece` rows have not fitted in a GPU's memory."""
    import torch

    if piece == 1:
        raise _too_large(device)
    log.warning("%s is out of memory; going on with %d images at a time", device, piece // 2)
    torch.cuda.empty_cache()
    return piece // 2


@contextmanager
def fitting_in(device: "torch.device") -> Iterator[None]:
    """Report a lack of GPU memory that no smaller batch can cure."""
    import torch

    try:
        yield
    except torch.OutOfMemoryError as error:
        raise _too_large(device) from error


def _too_large(device: "torch.device") -> AttrtoolError:
    return AttrtoolError(
        f"the network does not fit in the free memory of {device}; free the GPU, "
        "choose a smaller network or --size, or use --device cpu"
    )
