"""What the processes of a `torchrun` job tell one another. For a process alone, each function does nothing."""

import atexit
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import distributed, nn

from attrtool.encoders import ranks


def join(device: torch.device) -> None:
    """Connect to the other processes, once."""
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if ranks.count() > 1 and not distributed.is_initialized():
        # Flags travel by gloo even between GPUs, so that reading them does not wait for a step to end.
        distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
        atexit.register(distributed.destroy_process_group)


def wrapped(module: nn.Module, device: torch.device, *, idle_parameters: bool) -> nn.Module:
    """Return a module whose gradients are averaged over the processes.

    A pretrained backbone may have `idle_parameters` that no image reaches, such as a mask token.
    """
    if ranks.count() == 1:
        return module
    return nn.parallel.DistributedDataParallel(
        module, [device] if device.type == "cuda" else None, find_unused_parameters=idle_parameters
    )


def accumulating(module: nn.Module) -> AbstractContextManager[None]:
    """Keep the gradients of a block to this process, to be averaged along with the next ones."""
    return module.no_sync() if isinstance(module, nn.parallel.DistributedDataParallel) else nullcontext()


def anywhere(*flags: bool) -> list[bool]:
    """Return, for each flag, whether any process has it set."""
    if ranks.count() == 1:
        return list(flags)
    votes = torch.tensor(flags, dtype=torch.int32)
    distributed.all_reduce(votes)
    return [count > 0 for count in votes.tolist()]


def united(own: dict[int, str]) -> dict[int, str]:
    """Return the items of every process's dictionary."""
    everyone: list[Any] = [own] * ranks.count()
    if ranks.count() > 1:
        distributed.all_gather_object(everyone, own)
    return {key: value for items in everyone for key, value in items.items()}
