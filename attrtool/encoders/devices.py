"""Where networks run, and what to do when they don't fit there."""

import logging
import os
import re
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from attrtool import progress
from attrtool.encoders import ranks
from attrtool.errors import AttrtoolError

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)

Task = TypeVar("Task")
Result = TypeVar("Result")

_MOST_DECODERS = 16
_GPU_FILES = re.compile(r"nvidia.*|nvgpu|kfd|dxg")  # what drivers put in /dev: NVIDIA's, Jetson's, AMD's and WSL's


def expects_gpu(name: str) -> bool:
    """Return whether `resolve` may give a GPU, without the seconds that importing torch takes."""
    if name != "auto":
        return name != "cpu"
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and any(_GPU_FILES.fullmatch(path.name) for path in Path("/dev").iterdir())


def chosen(name: str) -> str:
    """Return the name of the device that `resolve` gives: `cpu`, or one such as `cuda:0`."""
    return str(resolve(name)) if expects_gpu(name) else "cpu"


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
    if not (cause := _why_unusable(index)):
        return torch.device("cuda", index)
    if name != "auto":
        raise AttrtoolError(f"{cause}; install a build of torch for it, or use --device cpu")
    progress.warn_once(f"{cause}, so the CPU is used")
    return torch.device("cpu")


@cache
def _why_unusable(index: int) -> str:
    """Try one kernel on a GPU, since a build of torch has them only for some generations."""
    import torch

    try:
        torch.ones(1, device=torch.device("cuda", index)).item()
    except RuntimeError as error:
        if "no kernel image" in str(error) or "invalid device function" in str(error):
            return f"torch {torch.__version__} has no kernels for cuda:{index}, {torch.cuda.get_device_name(index)}"
        raise AttrtoolError(f"cuda:{index}: {str(error).splitlines()[0]}; free the GPU, or use --device cpu") from error
    return ""


def threads() -> int:
    """Return how many threads may compute: those of --threads, or one for each CPU that the process may use."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, int(stated)) if stated.isdecimal() else _usable_cpus()


def in_threads(
    work: Callable[[Task], Result], tasks: Iterable[Task], device: str = "cpu"
) -> Generator[Result, None, None]:
    """Yield the tasks' results in order. Threads work a few tasks ahead: one for each CPU, or one to feed a GPU."""
    count = threads() if device == "cpu" else 1
    pool = ThreadPoolExecutor(count)
    pending: deque[Future[Result]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > 4 * count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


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
