"""Fit the sequence model by maximizing the probability of the paths that the labels allow."""

import math
from collections.abc import Callable, Mapping
from random import Random
from typing import TypeAlias

import numpy as np
import torch

from inkgrade.common.pixels import Array
from inkgrade.extraction.sequence.crf import Lattice, Marginals
from inkgrade.extraction.sequence.network import LAYER_SHAPES, compute_scores
from inkgrade.extraction.sequence.states import LABEL_ROLES
from inkgrade.training.extraction.examples import Example

Weights: TypeAlias = dict[str, Array]

_BATCH_SIZE = 4
_WEIGHT_DECAY = 0.05
_MAX_GRADIENT_NORM = 1.0  # of one booklet's loss, divided by the square root of its segment count
_START_LOSS_WEIGHT = 0.3
_FEATURE_DROPOUT = 0.04


def create_weights(seed: int) -> Weights:
    generator = np.random.default_rng(seed)
    weights = {}
    for name, shape in LAYER_SHAPES.items():
        weights[name] = generator.normal(0, 0.7 / math.sqrt(shape[0]), shape).astype(np.float32)
        weights[f"{name}_bias"] = np.zeros(shape[1], np.float32)
    weights["start_bias"] -= 4  # few segments start a given question
    return weights


def fit_weights(
    initial: Mapping[str, Array],
    draw_example: Callable[[Random], Example],
    step_count: int,
    learning_rate: float,
    max_error: float = math.inf,
    seed: int = 0,
) -> Weights:
    """Run AdamW with a linear warm-up and decay.

    A booklet with more than `max_error` expected wrong labels counts as if it had that many, so that a few
    illegible or mislabelled booklets do not dominate.
    """
    random = Random(seed)
    torch.manual_seed(seed)
    parameters = {name: torch.tensor(array, requires_grad=True) for name, array in initial.items()}
    optimizer = torch.optim.AdamW(parameters.values(), learning_rate, weight_decay=_WEIGHT_DECAY, fused=True)
    for step in range(step_count):
        optimizer.param_groups[0]["lr"] = learning_rate * min((step + 1) / 20, 1 - step / step_count)
        optimizer.zero_grad()
        for _ in range(_BATCH_SIZE):
            _accumulate_gradient(parameters, draw_example(random), max_error)
        torch.nn.utils.clip_grad_norm_(parameters.values(), _MAX_GRADIENT_NORM * _BATCH_SIZE)
        optimizer.step()
    return {name: tensor.detach().numpy() for name, tensor in parameters.items()}


def _compute_both_marginals(scores: Array, example: Example) -> tuple[Marginals, Marginals]:
    """Return the marginals over all paths, and over the allowed paths."""
    labelled = Lattice(scores, example.orders, example.allowed_roles, example.allowed_transitions)
    return Lattice(scores, example.orders).compute_marginals(), labelled.compute_marginals()


def _accumulate_gradient(parameters: Mapping[str, torch.Tensor], example: Example, max_error: float) -> None:
    """The gradient of a CRF's loss with respect to its scores is the difference of the two marginals."""
    segment_features = torch.from_numpy(example.segment_features)
    # Dropping a feature from the whole booklet keeps the model from depending on any one of them.
    segment_features = segment_features * (torch.rand(segment_features.shape[1]) > _FEATURE_DROPOUT)
    scores, start_logits = compute_scores(
        parameters, segment_features, torch.from_numpy(example.state_features).float(), torch
    )
    free, labelled = _compute_both_marginals(scores.detach().numpy(), example)
    score_gradient = np.concatenate([free.roles - labelled.roles, free.orders - labelled.orders], axis=2)
    start_gradient = (
        torch.sigmoid(start_logits.detach())
        - torch.from_numpy(labelled.roles[..., LABEL_ROLES].sum(axis=2)).float()
    )
    error = np.abs(free.roles - labelled.roles).sum() / 2
    scale = min(1.0, max_error / (error + 1e-6)) / math.sqrt(len(scores) + 10)
    gradients = [
        torch.from_numpy(score_gradient * scale).float(),
        start_gradient * (scale * _START_LOSS_WEIGHT),
    ]
    torch.autograd.backward([scores, start_logits], gradients)


def compute_loss(weights: Mapping[str, Array], example: Example) -> float:
    """Return the negative log-probability of the allowed paths."""
    scores, _ = compute_scores(weights, example.segment_features, example.state_features.astype(np.float32))
    free, labelled = _compute_both_marginals(scores, example)
    return free.log_partition - labelled.log_partition


def apply_temperature(weights: Mapping[str, Array], temperature: float) -> Weights:
    """Return weights whose scores are divided by `temperature`."""
    return {name: array / temperature if "_output" in name else array for name, array in weights.items()}
