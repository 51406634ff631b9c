"""Fit a `FeedForwardNetwork` to soft targets from several sources whose graders differ in leniency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from inkgrade.marking.features.lexicon import FloatArray
from inkgrade.marking.text.model import FeedForwardNetwork

_BATCH_SIZE, _STEP_COUNT = 512, 1_000
_LEARNING_RATE = 0.02
_SOURCE_SCALE_PENALTY = 0.01  # L2, on the distance of each source's scale from 1


@dataclass(frozen=True)
class SourceCalibration:
    """Each source has its own scale and offset on the logit. The exported network has their mean."""

    row_sources: NDArray[np.intp]  # the source index of each row
    reference_sources: list[int]  # the sources in that mean
    tied_source: int  # a source that uses the mean during training too


class _CalibratedPerceptron(nn.Module):
    def __init__(self, input_count: int, hidden_size: int, calibration: SourceCalibration) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(0)
        source_count = int(calibration.row_sources.max()) + 1
        self.hidden = nn.Parameter(0.1 * torch.randn(input_count, hidden_size, generator=generator))
        self.hidden_bias = nn.Parameter(torch.zeros(hidden_size))
        self.output = nn.Parameter(0.1 * torch.randn(hidden_size, generator=generator))
        self.direct = nn.Parameter(torch.zeros(input_count))
        self.source_offsets = nn.Parameter(torch.zeros(source_count))
        self.source_scales = nn.Parameter(torch.ones(source_count))
        self._calibration = calibration

    def forward(self, inputs: torch.Tensor, sources: torch.Tensor) -> torch.Tensor:
        logits = torch.tanh(inputs @ self.hidden + self.hidden_bias) @ self.output + inputs @ self.direct
        is_tied = sources == self._calibration.tied_source
        mean_scale, mean_offset = self.get_mean_calibration()
        scales = torch.where(is_tied, mean_scale, self.source_scales[sources])
        return logits * scales + torch.where(is_tied, mean_offset, self.source_offsets[sources])

    def get_mean_calibration(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Return the mean scale and offset of the reference sources, without a gradient."""
        sources = self._calibration.reference_sources
        return self.source_scales[sources].mean().detach(), self.source_offsets[sources].mean().detach()

    def compute_penalty(self, weight_decay: float) -> torch.Tensor:
        weights = torch.cat([self.hidden.flatten(), self.output, self.direct])
        scale_penalty = _SOURCE_SCALE_PENALTY * (self.source_scales - 1).square().sum()
        return (weight_decay * weights.square().sum() + scale_penalty) / 2


def fit_network(
    feature_blocks: Sequence[Mapping[str, FloatArray]],
    targets: FloatArray,
    sample_weights: NDArray[np.float64],
    hidden_size: int,
    weight_decay: float,
    calibration: SourceCalibration | None = None,
) -> FeedForwardNetwork:
    """Minimize binary cross-entropy with Adam. `targets` are in [0, 1], one for each row of all blocks.

    Each block maps the same feature names to columns. Rows are drawn in proportion to `sample_weights`.
    """
    calibration = calibration or SourceCalibration(np.zeros(len(targets), np.intp), [0], tied_source=-1)
    names = list(feature_blocks[0])
    features = np.column_stack([np.concatenate([block[name] for block in feature_blocks]) for name in names])
    mean, deviation = features.mean(axis=0), features.std(axis=0) + 1e-3
    inputs = torch.tensor((features - mean) / deviation, dtype=torch.float32)
    labels, sources = torch.tensor(targets, dtype=torch.float32), torch.tensor(calibration.row_sources)

    model = _CalibratedPerceptron(len(names), hidden_size, calibration)
    optimizer = torch.optim.Adam(model.parameters(), _LEARNING_RATE, betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _STEP_COUNT)
    probabilities = sample_weights / sample_weights.sum()
    batches = np.random.default_rng(0).choice(len(targets), (_STEP_COUNT, _BATCH_SIZE), p=probabilities)
    for rows in torch.from_numpy(batches):
        loss = nn.functional.binary_cross_entropy_with_logits(
            model(inputs[rows], sources[rows]), labels[rows]
        )
        optimizer.zero_grad()
        torch.autograd.backward(loss + model.compute_penalty(weight_decay))
        optimizer.step()
        schedule.step()
    return _export_network(model, names, mean, deviation)


def _export_network(
    model: _CalibratedPerceptron, names: list[str], mean: FloatArray, deviation: FloatArray
) -> FeedForwardNetwork:
    """Fold the input standardization and the mean calibration into the weights."""
    scale, offset = map(float, model.get_mean_calibration())
    hidden, hidden_bias, output, direct = (
        parameter.detach().numpy()
        for parameter in (model.hidden, model.hidden_bias, model.output, model.direct)
    )
    input_shift = -mean / deviation
    arrays = (
        hidden / deviation[:, None],
        hidden_bias + input_shift @ hidden,
        output * scale,
        direct / deviation * scale,
        offset + scale * input_shift @ direct,
    )
    return FeedForwardNetwork(names, *(np.asarray(array, np.float32) for array in arrays))
