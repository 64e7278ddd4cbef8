"""A training run's state in a checkpoint: its weights, Adam's moments and its step."""

import json
import logging
from collections import defaultdict
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save as serialise
from torch import Tensor, nn
from torch.optim import Optimizer

from attrtool import files

log = logging.getLogger(__name__)


def save(path: Path, module: nn.Module, optimizer: Optimizer, step: int, skipped: dict[int, str]) -> None:
    """Write a checkpoint atomically."""
    tensors = {f"weight/{name}": weight for name, weight in module.state_dict().items()}
    for number, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": moment for name, moment in moments.items()}
    note = {"step": str(step), "skipped": json.dumps(list(skipped.items()))}
    with files.replacing(path) as partial:
        partial.write_bytes(serialise({name: tensor.cpu().contiguous() for name, tensor in tensors.items()}, note))


def restore(path: Path | None, module: nn.Module, optimizer: Optimizer) -> tuple[int, dict[int, str]]:
    """Load a checkpoint if there is one. Return its step, and the causes of the images found unreadable, by row."""
    if not path or not path.exists():
        return 0, {}
    groups: defaultdict[str, dict[str, Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            note = file.metadata()
            for key in file.keys():  # noqa: SIM118 (it is no dict)
                group, _, name = key.partition("/")
                groups[group][name] = file.get_tensor(key).clone()
    except SafetensorError:
        log.warning("%s is damaged, so training starts again", path)
        return 0, {}
    module.load_state_dict(groups.pop("weight"))
    state = {int(number): moments for number, moments in groups.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return int(note["step"]), dict(json.loads(note["skipped"]))
