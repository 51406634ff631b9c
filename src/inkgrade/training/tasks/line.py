"""`--arch line` and `quad-lstm`: line recognizers for any script, from scratch or fine-tuned."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from os import PathLike
from pathlib import Path

import torch
from safetensors.torch import load_file

from inkgrade.errors import InkgradeError
from inkgrade.models.card import (
    FULL_QUAD_LSTM,
    LARGE_WEIGHTS_FILE,
    LINE_CTC,
    QUAD_LSTM,
    WEIGHTS_FILE,
    LineCard,
)
from inkgrade.models.loader import load_card_as, verify_files
from inkgrade.reading.decoding.alphabet import LATIN, split_labels
from inkgrade.reading.decoding.language_model import MAX_ALPHABET_SIZE
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.training.data.batches import MAX_BATCH_COLUMNS, generate_batches
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.data.samples import TrainingSample
from inkgrade.training.device import get_device, set_thread_count, to_input_tensor
from inkgrade.training.evaluation.error_rates import compute_error_rate
from inkgrade.training.loop import TrainingTask
from inkgrade.training.networks.line import CascadeNetwork, CtcNetwork, LineNetwork
from inkgrade.training.networks.quad_lstm import QuadLstm
from inkgrade.training.optimizers import has_label_rows
from inkgrade.training.packaging.calibration import USER_CORPUS_DECODING_GRID
from inkgrade.training.packaging.line_model import write_fine_tuned_model, write_line_model
from inkgrade.training.tasks.job import FitResult, TrainingJob, resolve_base_directory, validate_choice
from inkgrade.training.tasks.line_data import (
    CompressedLines,
    build_line_sources,
    find_nearest_labels,
    infer_reading_unit,
    make_numbering_sampler,
    prepare_lines,
    prepare_validation_lines,
)
from inkgrade.training.tasks.runner import read_learning_curves, run_task

logger = logging.getLogger(__name__)

_RESERVED_LABELS = LATIN[:3]
_ARCHITECTURE_BY_BACKBONES = {"compact": QUAD_LSTM, "full": FULL_QUAD_LSTM}
_HEIGHT, _RECURRENT_LAYERS = 48, 1
_MIN_STEPS = 200
_FULL_SIZE_BATCH_COLUMNS, _GPU_BATCH_COLUMNS = 1000, 32_000
_FULL_SIZE_LEARNING_RATE_FACTOR = 0.25

# With a larger fraction of new labels, the base model's language model is for another language.
_MAX_NEW_LABEL_FRACTION = 0.05
_NUMBERING_SAMPLE_WEIGHT = 0.12
_MAX_FINE_TUNING_EPOCHS = 120  # more would overfit a small data set
_MIN_LINES_FOR_FULL_LEARNING_RATE = 20_000


def fit_line_network(
    job: TrainingJob,
    *,
    start: str | PathLike[str] | None = None,
    minutes: float | None = None,
    threads: int | None = None,
) -> FitResult:
    """With `start`, fine-tune that recognizer, which keeps its own architecture."""
    set_thread_count(threads)
    if start:
        return _fine_tune_recognizer(job, resolve_base_directory(start), minutes or 5)
    return _fit_new_recognizer(job, LINE_CTC, minutes)


def fit_quad_lstm(
    job: TrainingJob, *, backbones: str = "compact", minutes: float | None = None, threads: int | None = None
) -> FitResult:
    validate_choice("--backbones", backbones, list(_ARCHITECTURE_BY_BACKBONES))
    set_thread_count(threads)
    return _fit_new_recognizer(job, _ARCHITECTURE_BY_BACKBONES[backbones], minutes)


def build_line_task(config: TrainingConfig, base_directory: Path | None = None) -> TrainingTask[CtcNetwork]:
    """The network starts from the weights of the model in `base_directory`, if one is given."""
    is_full_size, label_count = config.architecture == FULL_QUAD_LSTM, len(config.alphabet)
    network: CtcNetwork
    if config.architecture == LINE_CTC:
        network = LineNetwork(config.height, label_count, config.recurrent_layers)
    else:
        network = QuadLstm(config.height, label_count, is_full_size, pretrained=not base_directory)
    if base_directory:
        _load_base_weights(network, base_directory, config.nearest_labels)
    if config.has_large_network and isinstance(network, LineNetwork):
        large = LineNetwork(config.height, label_count, config.recurrent_layers + 1, is_large=True)
        if base_directory and (base_directory / LARGE_WEIGHTS_FILE).exists():
            large.load_state_dict(load_file(base_directory / LARGE_WEIGHTS_FILE))
        network = CascadeNetwork(network, large)
    batch_columns = _FULL_SIZE_BATCH_COLUMNS if is_full_size else MAX_BATCH_COLUMNS
    if config.has_large_network and get_device().type == "cuda":
        batch_columns = _GPU_BATCH_COLUMNS
    return TrainingTask(
        network,
        lambda seed: generate_batches(config, seed, batch_columns),
        lambda network, batch: network.compute_loss(to_input_tensor(batch.images), batch.labels),
        partial(_compute_best_path_cers, config=config),
        config.peak_learning_rate * (_FULL_SIZE_LEARNING_RATE_FACTOR if is_full_size else 1),
        max_steps=max(_MIN_STEPS, config.max_columns / batch_columns),
    )


def _fit_new_recognizer(job: TrainingJob, architecture: str, minutes: float | None) -> FitResult:
    alphabet, script = _extend_alphabet(_RESERVED_LABELS, _count_labels(job)), job.detect_script()
    config, _ = _build_config(job, architecture, script, alphabet, _HEIGHT, _RECURRENT_LAYERS, zoom=1.0)
    job.open_run(architecture, None)
    network = run_task(build_line_task(config), job.run_directory, minutes or 60, job.progress)
    _write_with_new_language_model(job, network, config)
    return _build_fit_result(job)


def _fine_tune_recognizer(job: TrainingJob, base_directory: Path, minutes: float) -> FitResult:
    base = load_card_as(base_directory, LineCard)
    verify_files(base, base_directory, WEIGHTS_FILE)
    label_counts = _count_labels(job)
    alphabet = _extend_alphabet(base.alphabet, label_counts)
    if new_labels := alphabet[len(base.alphabet) :]:
        logger.info("New characters: %s", " ".join(new_labels))
    new_label_count = sum(label_counts[label] for label in new_labels)
    is_same_language = new_label_count < _MAX_NEW_LABEL_FRACTION * label_counts.total()
    script = base.script if is_same_language else job.detect_script()
    config, lines = _build_config(
        job, base.architecture, script, alphabet, base.height, base.recurrent_layers, base.zoom
    )
    # A small data set at the full learning rate would cause catastrophic forgetting.
    rate_factor = min(1.0, max(0.25, math.sqrt(len(lines) / _MIN_LINES_FOR_FULL_LEARNING_RATE)))
    sources = list(config.sources)
    if set(LATIN) <= set(alphabet):
        sources.append((make_numbering_sampler(script), _NUMBERING_SAMPLE_WEIGHT))
    config = replace(
        config,
        sources=sources,
        reads_strips=base.reads_strips,
        credits=[job.credit, *base.data],
        peak_learning_rate=rate_factor * config.peak_learning_rate,
        max_columns=_MAX_FINE_TUNING_EPOCHS * lines.column_count,
        nearest_labels=find_nearest_labels(LineRecognizer(base_directory), lines, new_labels),
    )
    job.open_run(base.architecture, base.sha256[WEIGHTS_FILE])
    network = run_task(build_line_task(config, base_directory), job.run_directory, minutes, job.progress)
    if is_same_language:
        write_fine_tuned_model(network, config, base_directory, job.model_directory, job.command)
    else:
        _write_with_new_language_model(job, network, config)
    return _build_fit_result(job, base_directory)


def _count_labels(job: TrainingJob) -> Counter[str]:
    return Counter(label for item in job.training for label in split_labels(item.text))


def _extend_alphabet(alphabet: Sequence[str], label_counts: Counter[str]) -> list[str]:
    new_labels = sorted(label_counts.keys() - set(alphabet))
    if len(alphabet) + len(new_labels) > MAX_ALPHABET_SIZE:
        rarest = " ".join(sorted(new_labels, key=label_counts.__getitem__)[:20])
        raise InkgradeError(
            f"The labels need {len(new_labels)} new characters, and there is room for "
            f"{MAX_ALPHABET_SIZE - len(alphabet)}: a line recognizer's alphabet holds at most "
            f"{MAX_ALPHABET_SIZE}. Replace or remove the rarest ({rarest})"
            + (", or train without --start." if len(alphabet) > len(_RESERVED_LABELS) else ".")
        )
    return [*alphabet, *new_labels]


def _build_config(
    job: TrainingJob,
    architecture: str,
    script: str,
    alphabet: list[str],
    height: int,
    recurrent_layers: int,
    zoom: float,
) -> tuple[TrainingConfig, CompressedLines]:
    """Return the configuration, and the training lines that it samples."""
    lines = prepare_lines(job, job.training, height, zoom, script)
    config = TrainingConfig(
        script=script,
        alphabet=alphabet,
        height=height,
        recurrent_layers=recurrent_layers,
        sources=build_line_sources(lines),
        validation={"held out": prepare_validation_lines(job, height, zoom, script)},
        corpus=lines.texts,
        credits=[job.credit],
        zoom=zoom,
        architecture=architecture,
    )
    return config, lines


def _write_with_new_language_model(job: TrainingJob, network: CtcNetwork, config: TrainingConfig) -> None:
    """Calibration samples the validation lines, because training lines would make it overconfident."""
    labels = set(config.alphabet)
    encodable = [line for line in config.validation["held out"] if labels.issuperset(split_labels(line.text))]
    if encodable:
        config = replace(config, sources=build_line_sources(encodable))
    write_line_model(network, config, job.model_directory, job.command, USER_CORPUS_DECODING_GRID)


def _build_fit_result(job: TrainingJob, base_directory: Path | None = None) -> FitResult:
    curves = read_learning_curves(job.run_directory, "Held-out CER without the language model")
    return FitResult(infer_reading_unit(job), curves, base_directory)


def _load_base_weights(network: CtcNetwork, base_directory: Path, nearest_labels: Sequence[int]) -> None:
    """The rows of each new label are initialized as copies of the rows of its nearest label."""
    weights = load_file(base_directory / WEIGHTS_FILE)
    extended = {
        name: torch.cat([tensor, tensor[list(nearest_labels)]])
        for name, tensor in weights.items()
        if has_label_rows(name)
    }
    network.load_state_dict(weights | extended)


def _compute_best_path_cers(network: CtcNetwork, config: TrainingConfig) -> dict[str, float]:
    """Greedy decoding measures the network alone, without a language model."""

    def recognize_text(sample: TrainingSample) -> str:
        foreground = sample.normalize_image(config.height, config.zoom)
        best_path = network(to_input_tensor(foreground[None, None]))[0][:, 0].argmax(-1).tolist()
        return "".join(config.alphabet[label] for label, _ in groupby(best_path)).strip()

    return {
        name: compute_error_rate((recognize_text(sample), sample.text) for sample in samples)
        for name, samples in config.validation.items()
    }
