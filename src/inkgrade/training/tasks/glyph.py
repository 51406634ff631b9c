"""`--arch cnn`, `lenet` and `deep-cnn`: single-character classifiers, after Rehman et al. (2021)."""

import math
from collections.abc import Iterator
from functools import partial
from random import Random

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from inkgrade.common.pixels import Array
from inkgrade.errors import InkgradeError
from inkgrade.reading.glyph.images import normalize_glyph
from inkgrade.training.data.config import GlyphTrainingConfig
from inkgrade.training.data.glyph_augmentation import (
    SOURCE_SIZE,
    augment_glyph,
    generate_non_glyph,
    rotate_glyph,
)
from inkgrade.training.data.samplers import make_choice_sampler
from inkgrade.training.data.samples import TrainingSample
from inkgrade.training.device import get_device, set_thread_count, to_input_tensor
from inkgrade.training.loop import TrainingTask
from inkgrade.training.networks.glyph import GlyphNetwork
from inkgrade.training.packaging.glyph_model import write_glyph_model
from inkgrade.training.tasks.glyph_data import prepare_glyphs, validate_classes
from inkgrade.training.tasks.job import GLYPH_PRESETS, FitResult, TrainingJob, validate_choice
from inkgrade.training.tasks.runner import read_learning_curves, run_task

_MAX_IMAGES = 1_000_000
_BATCH_SIZE, _LEARNING_RATE = 128, 3e-3
_REJECT_CLASS_FRACTION = 0.015
_PAPER_BATCH_SIZE, _PAPER_LEARNING_RATE, _PAPER_EPOCHS = 32, 0.01, 20

_GlyphBatch = tuple[Array, list[int]]


def fit_glyph_network(
    job: TrainingJob, *, recipe: str = "better", minutes: float | None = None, threads: int | None = None
) -> FitResult:
    validate_choice(f"With --arch {job.architecture}, --recipe", recipe, GLYPH_PRESETS)
    if recipe == "paper" and minutes is not None:
        raise InkgradeError(f"--recipe paper trains for {_PAPER_EPOCHS} epochs, so it takes no --minutes.")
    validate_classes(job.training, job.architecture, _MAX_IMAGES)
    training, validation = (
        [TrainingSample(glyph, item.text) for item, glyph in prepare_glyphs(job, items, SOURCE_SIZE).items()]
        for items in (job.training, job.validation)
    )
    config = GlyphTrainingConfig(
        script=job.detect_script(),
        alphabet=sorted({sample.text for sample in training}),
        sources=[(make_choice_sampler(training), 1)],
        validation={"held out": validation},
        credits=[job.credit],
    )
    job.open_run(job.architecture, recipe)
    if recipe == "paper":
        task = _build_paper_task(config, job.architecture, len(training))
    else:
        task = build_glyph_task(config, job.architecture)
    set_thread_count(threads)
    network = run_task(task, job.run_directory, minutes or 5, job.progress)
    write_glyph_model(network, job.architecture, config, job.model_directory, job.command)
    return FitResult("glyph", read_learning_curves(job.run_directory, "Held-out error rate"))


def build_glyph_task(config: GlyphTrainingConfig, architecture: str) -> TrainingTask[GlyphNetwork]:
    """The network's last class is the reject class, for images that are not a character."""
    return TrainingTask(
        GlyphNetwork(architecture, len(config.alphabet) + 1, use_paper_input=False),
        partial(_generate_batches, config, follow_paper=False),
        partial(_compute_loss, label_smoothing=0.02),
        partial(_compute_error_rates, config=config),
        _LEARNING_RATE,
    )


def _build_paper_task(
    config: GlyphTrainingConfig, architecture: str, image_count: int
) -> TrainingTask[GlyphNetwork]:
    return TrainingTask(
        GlyphNetwork(architecture, len(config.alphabet) + 1, use_paper_input=True),
        partial(_generate_batches, config, follow_paper=True),
        partial(_compute_loss, label_smoothing=0),
        partial(_compute_error_rates, config=config),
        _PAPER_LEARNING_RATE,
        # Keras initializes Adagrad's accumulators to 0.1.
        lambda network: [torch.optim.Adagrad(network.parameters(), initial_accumulator_value=0.1)],
        fixed_steps=_PAPER_EPOCHS * math.ceil(image_count / _PAPER_BATCH_SIZE),
    )


def _generate_batches(config: GlyphTrainingConfig, seed: int, follow_paper: bool) -> Iterator[_GlyphBatch]:
    random, rng = Random(seed), np.random.default_rng(seed)
    index_by_label = {label: index for index, label in enumerate(config.alphabet)}
    samplers, weights = zip(*config.sources, strict=True)
    batch_size, augment = (_PAPER_BATCH_SIZE, rotate_glyph) if follow_paper else (_BATCH_SIZE, augment_glyph)
    while True:
        samples = [sampler(random) for sampler in random.choices(samplers, weights, k=batch_size)]
        glyphs = [sample.foreground for sample in samples]
        labels = [index_by_label[sample.text] for sample in samples]
        if not follow_paper:
            for index in np.flatnonzero(rng.random(batch_size) < _REJECT_CLASS_FRACTION):
                glyphs[index] = generate_non_glyph(glyphs[index], glyphs[index - 1], rng)
                labels[index] = len(config.alphabet)
        yield np.array([augment(glyph, rng) for glyph in glyphs])[:, None], labels


def _compute_loss(network: GlyphNetwork, batch: _GlyphBatch, label_smoothing: float) -> torch.Tensor:
    glyphs, labels = batch
    logits, targets = (
        network.compute_logits(to_input_tensor(glyphs)),
        torch.tensor(labels, device=get_device()),
    )
    return cross_entropy(logits, targets, label_smoothing=label_smoothing)


def _compute_error_rates(network: GlyphNetwork, config: GlyphTrainingConfig) -> dict[str, float]:
    error_rates = {}
    for name, samples in config.validation.items():
        glyphs = to_input_tensor(
            np.array([normalize_glyph(sample.foreground) for sample in samples])[:, None]
        )
        predicted = torch.cat(
            [network(batch)[:, :-1].argmax(1) for batch in torch.split(glyphs, _BATCH_SIZE)]
        )
        pairs = zip(predicted.tolist(), samples, strict=True)
        error_rates[name] = sum(config.alphabet[index] != sample.text for index, sample in pairs) / len(
            samples
        )
    return error_rates
