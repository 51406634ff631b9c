"""The data and hyperparameters from which a model is trained."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from inkgrade.models.card import LINE_CTC
from inkgrade.training.data.samplers import Sampler
from inkgrade.training.data.samples import TrainingSample


@dataclass(frozen=True)
class TrainingConfig:
    """The configuration of a line recognizer. All of its text is in visual order."""

    script: str
    alphabet: Sequence[str]
    height: int
    recurrent_layers: int
    sources: Sequence[tuple[Sampler, float]]  # each with its sampling weight
    validation: dict[str, list[TrainingSample]]
    corpus: Sequence[str]  # for the language model
    credits: Sequence[str]
    zoom: float = 1.0
    reads_strips: bool = False  # as in `LineCard`
    has_large_network: bool = False
    architecture: str = LINE_CTC
    peak_learning_rate: float = 2.5e-3
    max_columns: float = math.inf  # the total width in pixels to train on, counting repeats
    # For each label that the base model lacks, the index of the label that it predicts instead.
    nearest_labels: Sequence[int] = ()


@dataclass(frozen=True)
class GlyphTrainingConfig:
    """The configuration of a glyph classifier. Its samples are normalized to `SOURCE_SIZE` pixels a side."""

    script: str
    alphabet: list[str]
    sources: Sequence[tuple[Sampler, float]]  # each with its sampling weight
    validation: dict[str, list[TrainingSample]]
    credits: Sequence[str]
