"""The one training loop: features or pixels, one process or many, and resumable at any step.

Every random choice comes from the seed and the step, for the whole batch. So a run gives the same network however it
is cut up: over processes, into pieces that fit a GPU, or by interruptions.
"""

import itertools
import logging
import math
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext

import numpy as np
import torch
from torch import Tensor, nn

from attrtool import progress, stopping
from attrtool.arrays import Indices, Matrix, spans
from attrtool.artifacts.features import Features
from attrtool.artifacts.network import Network
from attrtool.encoders import checkpoints, devices, ranks
from attrtool.encoders.batches import Batch, Job, Pictures, Unreadable, feature_batches
from attrtool.errors import AttrtoolError, Interrupted
from attrtool.inputs.images import Images
from attrtool.methods.al_halah import parallel, snapshots
from attrtool.methods.al_halah.architectures import AttributeNet
from attrtool.settings.training import NetworkSettings

log = logging.getLogger(__name__)

_WARM_UP_STEPS = 100
_CPU_PIXELS = 16 * 224**2
_ORDER, _CROPS, _DROPOUT = range(3)  # streams of random numbers


class Objective(nn.Module):
    """A network with its loss. Subclasses say which, and may add parameters."""

    def __init__(self, net: AttributeNet) -> None:
        super().__init__()
        self.net = net

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Return each row's loss, given its attributes' logits and its class."""
        raise NotImplementedError

    def forward(self, inputs: Tensor, labels: Tensor, keep: Tensor) -> Tensor:
        # bfloat16 has float32's range, so gradients need no scaling. On features, it would gain nothing.
        mixed = inputs.is_cuda and self.net.kind.reads_pixels and torch.cuda.is_bf16_supported(False)
        with torch.autocast("cuda", torch.bfloat16, enabled=mixed):
            logits = self.net(inputs, keep)
        return self.loss(logits.float(), labels)


def train(objective: Objective, data: Features | Images, labels: Indices, settings: NetworkSettings) -> Network:
    """Minimise the mean loss of the images whose label is not -1, and return the objective's network."""
    device = devices.resolve(settings.device)
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True) if device.type == "cuda" else nullcontext()
    with devices.fitting_in(device), exact:
        parallel.join(device)
        run = _Run(objective, data, labels, settings, device)
        with stopping.deferred() as stop:
            run.finish(stop)
    skipped = parallel.united(run.unreadable.causes)
    return objective.net.stored([run.unreadable.images[row] for row in sorted(skipped)])


class _Schedule:
    """Which rows make each step, and this process's share of them."""

    def __init__(self, rows: Indices, settings: NetworkSettings) -> None:
        self.rows, self.settings = rows, settings
        self.steps_an_epoch = math.ceil(len(rows) / settings.batch_size)
        self.steps = self.steps_an_epoch * settings.epochs_for(len(rows))

    def batch(self, step: int) -> tuple[slice, slice]:
        """Return a step's place in its epoch's order, and this process's place in that batch."""
        # Batches of even size: a last one of two or three images would get a whole step's weight.
        whole = _share(len(self.rows), step % self.steps_an_epoch, self.steps_an_epoch)
        return whole, _share(whole.stop - whole.start, ranks.rank(), ranks.count())

    def warmth(self, step: int) -> float:
        """Return the share of the learning rate for a step. On pixels, it rises over the first ones."""
        warm_up = min(_WARM_UP_STEPS, self.steps // 5) if self.settings.on_pixels else 0
        return min(1, (step + 1) / (warm_up + 1))

    def draws(self, stream: int, step: int, *shape: int) -> Matrix:
        """Return uniform numbers for this process's rows of a step."""
        whole, own = self.batch(step)
        random = np.random.default_rng([self.settings.seed, stream, step])
        return random.random((whole.stop - whole.start, *shape), np.float32)[own]

    def jobs(self, first: int) -> Iterator[Job]:
        settings = self.settings
        for epoch, steps in itertools.groupby(range(first, self.steps), lambda step: step // self.steps_an_epoch):
            order = np.random.default_rng([settings.seed, _ORDER, epoch]).permutation(self.rows)
            for step in steps:
                whole, own = self.batch(step)
                crops = None
                if settings.on_pixels:
                    crops = self.draws(_CROPS, step, 4)
                    crops[:, 0] = settings.crop + (1 - settings.crop) * crops[:, 0]
                    crops[:, 3] = settings.flip & (crops[:, 3] < 0.5)
                yield Job(order[whole][own], crops)


def _share(count: int, part: int, parts: int) -> slice:
    return slice(count * part // parts, count * (part + 1) // parts)


class _Run:
    def __init__(
        self,
        objective: Objective,
        data: Features | Images,
        labels: Indices,
        settings: NetworkSettings,
        device: torch.device,
    ) -> None:
        self.data, self.labels, self.settings, self.device = data, labels, settings, device
        self.schedule = _Schedule(np.flatnonzero(labels >= 0), settings)
        if len(self.schedule.rows) // self.schedule.steps_an_epoch < ranks.count():
            raise AttrtoolError(f"a batch has fewer images than the {ranks.count()} processes; raise --batch-size")
        self.objective = objective.to(device)
        self.optimizer = _optimizer(objective, settings)
        self.unreadable = Unreadable(data.names if isinstance(data, Images) else [], len(self.schedule.rows))
        self.step, skipped = snapshots.restore(settings.checkpoint, objective, self.optimizer)
        if all(parallel.anywhere(self.step > 0, self.step == 0)):
            raise AttrtoolError(f"{settings.checkpoint}: only some nodes see it; write to a shared file system")
        self.unreadable.add(skipped)
        self.shared = parallel.wrapped(objective, device, idle_parameters=settings.fine_tune)
        self.piece = settings.batch_size
        if settings.on_pixels and device.type == "cpu":  # here, running out of memory would kill the process
            self.piece = max(1, _CPU_PIXELS // settings.side**2)

    def finish(self, stop: threading.Event) -> None:
        first, steps = self.step, self.schedule.steps
        if first and ranks.is_writer():
            log.info("resuming at step %s of %s", f"{first:,}", f"{steps:,}")
        timer, saved = checkpoints.Timer(), first
        total = torch.zeros((), device=self.device)
        with closing(self._batches()) as batches:
            for batch in progress.track(batches, "training", steps - first, "step") if ranks.is_writer() else batches:
                total += self._learn(batch)
                self.step += 1
                if self.step % self.schedule.steps_an_epoch == 0:
                    self._report(total.item())
                    total.zero_()
                stopped, due = parallel.anywhere(stop.is_set(), timer.is_due())
                # A run long enough to have a checkpoint ends with one, in case the rest of its stage is interrupted.
                if stopped or due or (saved and self.step == steps):
                    timer.run(self._save)
                    saved = self.step
                if stopped:
                    raise Interrupted

    def _batches(self) -> Generator[Batch, None, None]:
        jobs = self.schedule.jobs(self.step)
        if isinstance(self.data, Images):
            return Pictures(self.data.paths, self.objective.net.kind.size, self.data.boxes).load(jobs, self.device)
        return feature_batches(self.data, jobs, self.settings.batch_size)

    def _learn(self, batch: Batch) -> Tensor:
        self.unreadable.add(batch.failures)
        whole, _ = self.schedule.batch(self.step)
        weights = np.zeros(len(batch.rows), np.float32)
        weights[batch.readable] = ranks.count() / (whole.stop - whole.start)  # gradients are averaged over processes
        net, dropout = self.objective.net, self.settings.dropout
        kept = self.schedule.draws(_DROPOUT, self.step, len(net.hidden), net.attributes.in_features) >= dropout
        labels, keep, weight = (
            torch.from_numpy(array).to(self.device, non_blocking=True)
            for array in (self.labels[batch.rows].astype(np.int64), kept, weights)
        )
        while (loss := self._gradients(batch.values, labels, keep / (1 - dropout), weight)) is None:
            self.piece = devices.halved(min(self.piece, len(batch.rows)), self.device)
        rates = self.settings.learning_rate, self.settings.backbone_rate
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * self.schedule.warmth(self.step)
        self.optimizer.step()
        return loss

    def _gradients(self, inputs: Tensor, labels: Tensor, keep: Tensor, weights: Tensor) -> Tensor | None:
        """Sum the gradients of a batch's pieces and return its loss, or None if a piece did not fit in memory."""
        self.optimizer.zero_grad()
        total = torch.zeros((), device=self.device)
        try:
            for part in spans(len(inputs), self.piece):
                rows = inputs[part].to(self.device, non_blocking=True)
                with parallel.accumulating(self.shared) if part.stop < len(inputs) else nullcontext():
                    loss = self.shared(rows, labels[part], keep[part]) @ weights[part]
                    loss.backward()
                total += loss.detach()
        except torch.OutOfMemoryError as error:
            if ranks.count() > 1:  # the others are already waiting for this process's gradients
                raise AttrtoolError(f"{self.device} is out of memory; lower --batch-size, or use more GPUs") from error
            return None
        return total

    def _report(self, total: float) -> None:
        if not math.isfinite(total):
            raise AttrtoolError("training diverged (its loss is not finite); lower --learning-rate")
        each = self.schedule.steps_an_epoch
        log.debug("epoch %d of %d: loss %.4f", self.step // each, self.schedule.steps // each, total / each)

    def _save(self) -> None:
        skipped = parallel.united(self.unreadable.causes)
        if self.settings.checkpoint and ranks.is_writer():
            snapshots.save(self.settings.checkpoint, self.objective, self.optimizer, self.step, skipped)
        parallel.anywhere(False)  # wait for the writer: torchrun ends all processes once one has exited


def _optimizer(objective: Objective, settings: NetworkSettings) -> torch.optim.Optimizer:
    # Decay is decoupled. Added to the gradient of a mean loss, it would outweigh the data and leave only base rates.
    trunk = {id(parameter) for parameter in objective.net.trunk.parameters()} if settings.fine_tune else set()
    groups = [
        {"params": [p for p in objective.parameters() if id(p) not in trunk]},
        {"params": [p for p in objective.parameters() if id(p) in trunk]},
    ]
    return torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
