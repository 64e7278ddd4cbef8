"""Where networks run, and what to do when they don't fit there."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from attrtool.encoders import ranks
from attrtool.errors import AttrtoolError

log = logging.getLogger(__name__)

_MOST_DECODERS = 16


def resolve(name: str) -> torch.device:
    """Return the device for auto, cpu, cuda or cuda:N. Under `torchrun`, each process of a node takes its own GPU."""
    gpus = 0 if name == "cpu" else torch.cuda.device_count()
    if name == "cpu" or (name == "auto" and not (gpus and torch.cuda.is_available())):
        return torch.device("cpu")
    index = int(name.partition(":")[2] or ranks.local_rank())
    if index >= gpus:
        found = f"only {gpus} CUDA device{'s' * (gpus > 1)}, counted from 0" if gpus else "no CUDA device"
        build = "" if torch.version.cuda else " (this build of torch has no CUDA)"
        raise AttrtoolError(f"cuda:{index} is missing: found {found}{build}; use --device cpu")
    return torch.device("cuda", index)


def decoders(device: torch.device) -> int:
    """Return how many processes should decode images beside the one that runs the network."""
    cpus = torch.get_num_threads()
    if ranks.count() > 1:  # torchrun gives every process one thread, however many CPUs there are
        usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        cpus = usable // ranks.local_count()
    return min(_MOST_DECODERS, max(1, cpus - 1) if device.type == "cuda" else cpus // 4)


def halved(piece: int, device: torch.device) -> int:
    """Return how many rows to try at a time, now that `piece` rows have not fitted in a GPU's memory."""
    if piece == 1:
        raise _too_large(device)
    log.warning("%s is out of memory; going on with %d images at a time", device, piece // 2)
    torch.cuda.empty_cache()
    return piece // 2


@contextmanager
def fitting_in(device: torch.device) -> Iterator[None]:
    """Report a lack of GPU memory that no smaller batch can cure."""
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise _too_large(device) from error


def _too_large(device: torch.device) -> AttrtoolError:
    return AttrtoolError(
        f"the network does not fit in the free memory of {device}; free the GPU, "
        "choose a smaller network or --size, or use --device cpu"
    )
