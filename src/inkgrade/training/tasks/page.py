"""The training task of the page network."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from random import Random
from typing import TypeAlias

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, smooth_l1_loss

from inkgrade.segmentation.ink_classes import FIRST_TEXT_CLASS, InkClass
from inkgrade.segmentation.page_network import TYPICAL_LINE_HEIGHT
from inkgrade.training.data.page_augmentation import PageCrop
from inkgrade.training.device import get_device
from inkgrade.training.loop import TrainingTask
from inkgrade.training.networks.page import PageLogits, PageNetwork

PageSampler: TypeAlias = Callable[[Random, Generator], PageCrop]
_Batch: TypeAlias = list[np.ndarray]  # the fields of PageCrop, stacked

_VALIDATION_SEED = 2**31
_VALIDATION_CROP_COUNT = 96
_PAPER_WEIGHT = 0.3


def build_page_task(
    samplers: Sequence[tuple[PageSampler, float]], validation: dict[str, PageSampler]
) -> TrainingTask[PageNetwork]:
    """Each of `samplers` comes with its fraction of the crops."""
    batch_size = 24 if get_device().type == "cuda" else 4
    validation_batches = {
        name: list(
            islice(_generate_batches([(sampler, 1)], 8, _VALIDATION_SEED), _VALIDATION_CROP_COUNT // 8)
        )
        for name, sampler in validation.items()
    }
    return TrainingTask(
        PageNetwork(),
        partial(_generate_batches, samplers, batch_size),
        lambda network, batch: _compute_loss(*_run_network(network, batch)),
        lambda network: {
            f"{measure} on {name}": rate
            for name, batches in validation_batches.items()
            for measure, rate in _compute_error_rates(network, batches).items()
        },
        peak_learning_rate=3e-3,
    )


def _generate_batches(
    samplers: Sequence[tuple[PageSampler, float]], batch_size: int, seed: int
) -> Iterator[_Batch]:
    random, rng = Random(seed), np.random.default_rng(seed)
    functions, weights = zip(*samplers, strict=True)
    while True:
        crops = [sampler(random, rng) for sampler in random.choices(functions, weights, k=batch_size)]
        yield [np.stack(values) for values in zip(*crops, strict=True)]


def _run_network(network: PageNetwork, batch: _Batch) -> tuple[PageLogits, list[Tensor]]:
    darkness, *labels = (torch.as_tensor(values).to(get_device()) for values in batch)
    # The square root lifts pencil towards pen.
    logits = network((darkness[:, None] / 255).sqrt())
    return PageLogits(*(tensor.float() for tensor in logits)), labels


def _compute_loss(logits: PageLogits, labels: list[Tensor]) -> Tensor:
    classes, heights, rotation, is_partly_labelled = labels
    is_level = (rotation % 2 == 0)[:, None, None]  # a sideways page is rotated and run again
    band, is_text = (heights > 0) * is_level, classes >= FIRST_TEXT_CLASS
    center = logits.center.sigmoid() * is_level
    cross_entropy = binary_cross_entropy_with_logits(logits.center, band.float(), reduction="none")
    center_loss = (
        6 * (cross_entropy * is_level).mean()
        + 1
        - 2 * (center * band).sum() / (center.sum() + band.sum() + 1)
    )
    log_height = (heights.clamp(min=1) / TYPICAL_LINE_HEIGHT).log()
    height_loss = _compute_mean(
        smooth_l1_loss(logits.log_height, log_height, reduction="none", beta=0.05), band
    )

    log_probabilities = logits.classes.log_softmax(1)
    likelihood = torch.where(
        is_partly_labelled[:, None, None] & ~is_text,
        log_probabilities[:, :FIRST_TEXT_CLASS].logsumexp(1),
        log_probabilities.gather(1, classes[:, None].long())[:, 0],
    )
    class_loss = -_compute_mean(likelihood, torch.where(classes == InkClass.PAPER, _PAPER_WEIGHT, 1.0))
    rotation_likelihood = logits.rotation.log_softmax(1)[torch.arange(len(rotation)), rotation]
    rotation_loss = -_compute_mean(rotation_likelihood, avg_pool2d(is_text.float(), 8))
    loss: Tensor = center_loss + 2 * height_loss + 2 * class_loss + 0.5 * rotation_loss
    return loss


def _compute_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum() / (weights.sum() + 1)


def _compute_error_rates(network: PageNetwork, batches: list[_Batch]) -> dict[str, float]:
    rates = []
    for batch in batches:
        logits, (classes, heights, rotation, _) = _run_network(network, batch)
        is_level, is_text = (rotation % 2 == 0)[:, None, None], classes >= FIRST_TEXT_CLASS
        expected, predicted = (heights > 0) * is_level, (logits.center > 0) * is_level
        votes = (logits.rotation.log_softmax(1) * avg_pool2d(is_text.float(), 8)[:, None]).sum((2, 3))
        rates.append(
            [
                float(_compute_mean(expected != predicted, expected | predicted)),
                float(_compute_mean(logits.classes.argmax(1) != classes, is_text)),
                float(((votes.argmax(1) != rotation) & is_text.any(2).any(1)).float().mean()),
            ]
        )
    names = ("1 - IoU of line centers", "text class error", "rotation error")
    return dict(zip(names, np.mean(rates, axis=0).tolist(), strict=True))
