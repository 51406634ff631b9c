"""The network that scores each role and order for each segment and state.

It uses only operations that NumPy arrays and torch tensors share, so training differentiates this same code.
"""

from collections.abc import Mapping
from types import ModuleType
from typing import Any, TypeAlias

import numpy as np

from inkgrade.extraction.sequence.segment_features import SEGMENT_FEATURE_COUNT, STYLE_FEATURE_COUNT
from inkgrade.extraction.sequence.state_features import STATE_FEATURE_COUNT
from inkgrade.extraction.sequence.states import Order, Role

Tensor: TypeAlias = Any  # a NumPy array or a torch tensor

_SEGMENT_WIDTH, _STATE_WIDTH = 48, 32
_FIRST_DILATIONS, _SECOND_DILATIONS = (1, 2), (1, 4)
_MAX_LOGIT = 20.0

# The (inputs, outputs) of each linear layer. The weights hold its matrix as NAME and its bias as NAME_bias.
LAYER_SHAPES = {
    "segment": (SEGMENT_FEATURE_COUNT, _SEGMENT_WIDTH),
    **{f"first_{dilation}": (3 * _SEGMENT_WIDTH, _SEGMENT_WIDTH) for dilation in _FIRST_DILATIONS},
    "first_context": (_SEGMENT_WIDTH, _STATE_WIDTH),
    "first_state": (STATE_FEATURE_COUNT, _STATE_WIDTH),
    "start": (_STATE_WIDTH, 1),
    "summary": (2 * STYLE_FEATURE_COUNT + 2 + _STATE_WIDTH, _SEGMENT_WIDTH),
    **{f"second_{dilation}": (3 * _SEGMENT_WIDTH, _SEGMENT_WIDTH) for dilation in _SECOND_DILATIONS},
    "second_context": (_SEGMENT_WIDTH, _STATE_WIDTH),
    "second_state": (_STATE_WIDTH + 4, _STATE_WIDTH),
    "state_output": (_STATE_WIDTH, len(Role) + len(Order)),
    "segment_output": (_SEGMENT_WIDTH, len(Role) + len(Order)),
}


def compute_scores(
    weights: Mapping[str, Tensor], segment_features: Tensor, state_features: Tensor, backend: ModuleType = np
) -> tuple[Tensor, Tensor]:
    """Return the scores for `Lattice`, and the first stage's logit that each segment starts each state.

    The first stage finds probable labels from local evidence. The second compares each candidate with the
    style of those labels, and with the other candidates for the same question.
    """

    def apply_layer(name: str, inputs: Tensor) -> Tensor:
        return inputs @ weights[name] + weights[f"{name}_bias"]

    def convolve(stage: str, dilations: tuple[int, ...], hidden: Tensor) -> Tensor:
        for dilation in dilations:
            padding = backend.zeros((dilation, _SEGMENT_WIDTH), dtype=hidden.dtype)
            padded = backend.concatenate([padding, hidden, padding])
            window = backend.concatenate([padded[: len(hidden)], hidden, padded[2 * dilation :]], -1)
            hidden = hidden + apply_layer(f"{stage}_{dilation}", window).clip(min=0)
        return hidden

    hidden = convolve("first", _FIRST_DILATIONS, apply_layer("segment", segment_features).clip(min=0))
    context = apply_layer("first_context", hidden)[:, None]
    state_hidden = (apply_layer("first_state", state_features) + context).clip(min=0)
    start_logits = apply_layer("start", state_hidden)

    odds = backend.exp(start_logits.clip(-_MAX_LOGIT, _MAX_LOGIT))
    probabilities = odds / (1 + odds.sum(1)[:, None])  # that the segment starts this state and no other
    label_probabilities = probabilities.sum(1)
    styles = segment_features[:, :STYLE_FEATURE_COUNT]
    other_count = (label_probabilities.sum() - label_probabilities).clip(min=0) + 0.2
    weighted_styles = label_probabilities * styles
    style_differences = styles - (weighted_styles.sum(0) - weighted_styles + 0.2 * styles) / other_count
    summary = [
        style_differences,
        abs(style_differences),
        label_probabilities,
        1 / (1 + other_count),
        (probabilities * state_hidden).sum(1),
    ]
    hidden = hidden + apply_layer("summary", backend.concatenate(summary, -1))
    hidden = convolve("second", _SECOND_DILATIONS, hidden)

    earlier_starts = probabilities.cumsum(0) - probabilities
    later_starts = probabilities.sum(0) - probabilities - earlier_starts
    competition = [
        probabilities,
        odds / (0.05 + odds.sum(0)),
        earlier_starts.clip(max=2),
        later_starts.clip(max=2),
    ]
    state_hidden = apply_layer("second_state", backend.concatenate([state_hidden, *competition], -1))
    state_hidden = (state_hidden + apply_layer("second_context", hidden)[:, None]).clip(min=0)
    scores = apply_layer("state_output", state_hidden) + apply_layer("segment_output", hidden)[:, None]
    return scores, start_logits[..., 0]
