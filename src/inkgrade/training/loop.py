"""The training loop for every network. An interrupted run resumes from its checkpoint."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from time import monotonic, process_time
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from inkgrade.training.data.prefetch import prefetch_batches
from inkgrade.training.device import create_autocast_context, get_device
from inkgrade.training.optimizers import build_optimizers

logger = logging.getLogger(__name__)

Network = TypeVar("Network", bound=nn.Module)

_WARMUP_STEPS = 100
_DECAY_FRACTION = 0.6  # the learning rate falls linearly to zero over this final fraction of a run
_CHECKPOINT_INTERVAL_SECONDS = 60
_VALIDATION_INTERVAL_SECONDS = 300
_MIN_VALIDATION_COUNT = 10
_MAX_EMA_DECAY = 0.995
_MAX_GRADIENT_NORM = 2.0


@dataclass(frozen=True)
class TrainingTask(Generic[Network]):
    """A network with its data, loss and validation. `compute_loss` moves each batch to the device."""

    network: Network
    generate_batches: Callable[[int], Iterator[Any]]  # maps a seed to an infinite iterator
    compute_loss: Callable[[Network, Any], Tensor]
    compute_error_rates: Callable[[Network], dict[str, float]]  # by validation set
    peak_learning_rate: float
    build_optimizers: Callable[[nn.Module], list[Optimizer]] = build_optimizers
    # Run exactly this many steps at a constant learning rate, with no gradient clipping or weight averaging.
    fixed_steps: int | None = None
    max_steps: float = math.inf  # compresses the schedule if it is reached before the time limit


def train_network(
    task: TrainingTask[Network],
    run_directory: Path,
    minutes: float,
    on_step: Callable[[float], None] = lambda completed_fraction: None,
    on_validation: Callable[[float, float, dict[str, float]], None] = lambda minutes, loss, error_rates: None,
) -> Network:
    """Train until the run in `run_directory` totals `minutes`, including its earlier invocations.

    Returns `task.network` on the CPU, with the exponential moving average (EMA) of its weights.
    """
    device, network = get_device(), task.network
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    ema = AveragedModel(network, multi_avg_fn=_update_ema, use_buffers=True).eval()
    final_network: Any = network if task.fixed_steps else ema.module
    optimizers = task.build_optimizers(network)
    components: list[nn.Module | Optimizer] = [network, ema, *optimizers]
    run_directory.mkdir(parents=True, exist_ok=True)
    checkpoint_path, step, seconds = run_directory / "checkpoint.pt", 0, 0.0
    if checkpoint_path.exists():
        states, step, seconds = torch.load(checkpoint_path, device, weights_only=True)
        for component, state in zip(components, states, strict=True):
            component.load_state_dict(state)

    def get_progress() -> float:
        if task.fixed_steps:
            return step / task.fixed_steps
        return max(seconds / (60 * minutes), step / task.max_steps) if minutes else 1

    def count_due_validations() -> int:
        return max(int(get_progress() * _MIN_VALIDATION_COUNT), int(seconds / _VALIDATION_INTERVAL_SECONDS))

    is_on_gpu = device.type == "cuda"
    batches = prefetch_batches(task.generate_batches, step) if is_on_gpu else task.generate_batches(step)
    losses: list[float] = []
    while get_progress() < 1:
        next_checkpoint, validation_count = seconds + _CHECKPOINT_INTERVAL_SECONDS, count_due_validations()
        while (
            get_progress() < 1 and count_due_validations() == validation_count and seconds < next_checkpoint
        ):
            step += 1
            wall_start, cpu_start = monotonic(), process_time()
            learning_rate = _compute_learning_rate(task, step, get_progress())
            losses.append(_run_step(task, optimizers, next(batches), learning_rate))
            ema.update_parameters(network)
            # Count min(wall time, CPU time) against `minutes`, which excludes suspension and CPU contention.
            # On a GPU the work is done outside this process.
            seconds += min(monotonic() - wall_start, math.inf if is_on_gpu else process_time() - cpu_start)
            on_step(min(get_progress(), 1))
        partial_path = checkpoint_path.with_suffix(".part")
        torch.save([[component.state_dict() for component in components], step, seconds], partial_path)
        partial_path.replace(checkpoint_path)
        if count_due_validations() > validation_count or get_progress() >= 1:
            with torch.no_grad():
                error_rates = task.compute_error_rates(final_network.eval())
            network.train()
            error_rates, loss = {name: round(rate, 4) for name, rate in error_rates.items()}, fmean(losses)
            logger.info("%.1f min, step %d, loss %.3f, errors %s", seconds / 60, step, loss, error_rates)
            on_validation(seconds / 60, loss, error_rates)
            losses.clear()
    network.load_state_dict(final_network.state_dict())
    network.to("cpu", memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    return network.eval()


def _compute_learning_rate(task: TrainingTask[Network], step: int, progress: float) -> float:
    """Linear warmup, a constant phase, and linear decay to zero at `progress` 1."""
    factor = 1 if task.fixed_steps else min(1, step / _WARMUP_STEPS, (1 - progress) / _DECAY_FRACTION)
    return factor * task.peak_learning_rate


def _update_ema(averages: Sequence[Tensor], weights: Sequence[Tensor], step_count: Tensor | int) -> None:
    """The decay starts low, or a short run's average would stay near the initial weights."""
    decay = min(_MAX_EMA_DECAY, (1 + int(step_count)) / (10 + int(step_count)))
    get_ema_multi_avg_fn(decay)(averages, weights, step_count)  # type: ignore[no-untyped-call]


def _run_step(
    task: TrainingTask[Network], optimizers: list[Optimizer], batch: Any, learning_rate: float
) -> float:
    with create_autocast_context(get_device()):
        loss = task.compute_loss(task.network, batch)
    task.network.zero_grad()
    torch.autograd.backward(loss)
    if not task.fixed_steps:
        nn.utils.clip_grad_norm_(task.network.parameters(), _MAX_GRADIENT_NORM)
    for optimizer in optimizers:
        for group in optimizer.param_groups:
            group["lr"] = learning_rate
        optimizer.step()
    return loss.item()
