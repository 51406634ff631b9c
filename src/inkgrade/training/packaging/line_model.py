"""Export a line network as a model directory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from inkgrade.models.card import (
    DECODER_FILE,
    LANGUAGE_MODEL_FILE,
    LARGE_NETWORK_FILE,
    LARGE_WEIGHTS_FILE,
    NETWORK_FILE,
    WEIGHTS_FILE,
    LineCard,
    write_card,
)
from inkgrade.models.loader import load_card_as
from inkgrade.reading.decoding.ctc import DecodingWeights
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.networks.line import CascadeNetwork, CtcNetwork, LineNetwork
from inkgrade.training.networks.quad_lstm import BahdanauDecoder, QuadLstm
from inkgrade.training.packaging.calibration import (
    LARGE_CORPUS_DECODING_GRID,
    fit_confidence_weights,
    generate_calibration_lines,
    select_decoding_weights,
)
from inkgrade.training.packaging.network_files import write_onnx, write_weights
from inkgrade.training.packaging.ngrams import extend_language_model, write_language_model
from inkgrade.training.packaging.quantization import quantize_line_network

_REREAD_ERROR_RATE = 0.08


class _SingleLineNetwork(nn.Module):
    """The inference signature: one image in, and probabilities and features out with no batch axis."""

    def __init__(self, network: CtcNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        logits, features = self.network(image)
        return logits[:, 0].softmax(-1), features[:, 0]


def write_line_model(
    network: CtcNetwork,
    config: TrainingConfig,
    directory: Path,
    command: str,
    decoding_grid: Sequence[DecodingWeights] = LARGE_CORPUS_DECODING_GRID,
) -> None:
    """Write `network` and a language model of `config.corpus`, then fit decoding and confidence weights."""
    _write_network(network, config, directory)
    min_context_count = 2 + sum(map(len, config.corpus)) // 2_000_000
    write_language_model(config.corpus, config.alphabet, directory / LANGUAGE_MODEL_FILE, min_context_count)
    card = LineCard(
        script=config.script,
        alphabet=list(config.alphabet),
        height=config.height,
        recurrent_layers=config.recurrent_layers,
        language_weight=0.0,
        label_bonus=0.0,
        calibration=[0.0],
        training_command=command,
        data=list(config.credits),
        architecture=config.architecture,
        zoom=config.zoom,
        reads_strips=config.reads_strips,
        reread_error_rate=_REREAD_ERROR_RATE * config.has_large_network,
    )
    # Each fitting step loads the model as written by the step before it.
    write_card(card, directory)
    weights, accuracy = select_decoding_weights(LineRecognizer(directory), config.validation, decoding_grid)
    card = replace(
        card,
        language_weight=weights.language_weight,
        label_bonus=weights.label_bonus,
        word_penalty=weights.word_penalty,
        accuracy=accuracy,
    )
    write_card(card, directory)
    calibration = fit_confidence_weights(LineRecognizer(directory), config)
    write_card(replace(card, calibration=calibration), directory)


def write_fine_tuned_model(
    network: CtcNetwork, config: TrainingConfig, base_directory: Path, directory: Path, command: str
) -> None:
    """Keep the base model's language model and calibration, which were fitted to more data."""
    _write_network(network, config, directory)
    extend_language_model(
        base_directory / LANGUAGE_MODEL_FILE, config.nearest_labels, directory / LANGUAGE_MODEL_FILE
    )
    base_card = load_card_as(base_directory, LineCard)
    card = replace(
        base_card, alphabet=list(config.alphabet), training_command=command, data=list(config.credits)
    )
    write_card(card, directory)


def _write_network(network: CtcNetwork, config: TrainingConfig, directory: Path) -> None:
    if isinstance(network, CascadeNetwork):
        _write_ctc_network(
            network.large, config, directory / LARGE_WEIGHTS_FILE, directory / LARGE_NETWORK_FILE
        )
        network = network.fast
    _write_ctc_network(network, config, directory / WEIGHTS_FILE, directory / NETWORK_FILE)
    if isinstance(network, QuadLstm):
        _write_decoder(network.decoder, directory / DECODER_FILE)


def _write_ctc_network(
    network: CtcNetwork, config: TrainingConfig, weights_path: Path, onnx_path: Path
) -> None:
    write_weights(network, weights_path)
    inputs = {"line": (torch.zeros(1, 1, config.height, 64), {3: "width"})}
    outputs = {"probabilities": {0: "frames"}, "features": {0: "frames"}}
    quantize = None
    if isinstance(network, LineNetwork):
        quantize = partial(quantize_line_network, lines=list(generate_calibration_lines(config)))
    write_onnx(_SingleLineNetwork(network), inputs, outputs, onnx_path, quantize)


def _write_decoder(decoder: BahdanauDecoder, path: Path) -> None:
    batch_axis = {0: "hypotheses"}
    inputs = {
        "features": (torch.zeros(16, decoder.keys.in_features), {0: "frames"}),
        "previous": (torch.zeros(2, dtype=torch.long), batch_axis),
        "state": (torch.zeros(2, decoder.cell.hidden_size), batch_axis),
    }
    outputs = {"chances": batch_axis, "next_state": batch_axis, "attention": batch_axis | {1: "frames"}}
    write_onnx(decoder, inputs, outputs, path)
