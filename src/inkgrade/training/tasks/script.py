"""Script identification of words. `--arch yafnet` trains it on a user's words, labelled by script."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch.nn.functional import cross_entropy

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.document import COMMON_SCRIPT
from inkgrade.errors import InkgradeError
from inkgrade.models.card import YAFNET
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.identifier import NOT_UPRIGHT
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.training.data.augmentation import OVERSAMPLING, augment_line
from inkgrade.training.data.labelled.items import LabelledImage
from inkgrade.training.data.script_names import resolve_script_code
from inkgrade.training.device import get_device, set_thread_count, to_input_tensor
from inkgrade.training.loop import TrainingTask
from inkgrade.training.networks.script import YAFNET_INPUT_SIZE, ScriptNetwork, YafNet, pool_frames
from inkgrade.training.packaging.script_model import write_script_model
from inkgrade.training.tasks.glyph_data import validate_classes
from inkgrade.training.tasks.job import EMPTY_SPLIT_ERROR, NO_FOREGROUND_FAULT, FitResult, TrainingJob
from inkgrade.training.tasks.runner import read_learning_curves, run_task

PEAK_LEARNING_RATE, FINE_TUNING_LEARNING_RATE = 4e-3, 1.5e-3
_MAX_IMAGES = 200_000
_MAX_VALIDATION_WORDS_PER_SCRIPT = 50
_BATCH_SIZE = 96
_UPSIDE_DOWN_FRACTION, _SIDEWAYS_FRACTION = 0.05, 0.015

_WordBatch = tuple[Array, list[int]]


class ScriptSource(NamedTuple):
    script: str
    name: str
    weight: float  # relative to the other sources of `script`
    words: list[ForegroundImage]  # normalized to OVERSAMPLING times the network's height


def fit_yafnet(job: TrainingJob, *, minutes: float | None = None, threads: int | None = None) -> FitResult:
    validate_classes(job.training, YAFNET, _MAX_IMAGES, "scripts")
    training, validation = _prepare_words(job, job.training), _prepare_words(job, job.validation)
    classes = [*sorted(training.keys() - {NOT_UPRIGHT}), NOT_UPRIGHT]
    sources = [ScriptSource(script, "user", 1, words) for script, words in training.items()]
    job.open_run(YAFNET)
    task = build_script_task(YafNet(len(classes)), classes, sources, validation)
    set_thread_count(threads)
    network = run_task(task, job.run_directory, minutes or 15, job.progress)
    write_script_model(network, classes, job.model_directory, job.command, [job.credit])
    return FitResult("word", read_learning_curves(job.run_directory, "Held-out error rate"))


def build_script_task(
    network: ScriptNetwork,
    classes: Sequence[str],
    sources: Sequence[ScriptSource],
    validation: Mapping[str, Sequence[ForegroundImage]],
    script_weights: Mapping[str, float] | None = None,
    peak_learning_rate: float = PEAK_LEARNING_RATE,
) -> TrainingTask[ScriptNetwork]:
    """Each script is sampled with its weight in `script_weights`, which defaults to 1."""
    totals: dict[str, float] = defaultdict(float)
    for source in sources:
        totals[source.script] += source.weight
    weights = [
        source.weight / totals[source.script] * (script_weights or {}).get(source.script, 1)
        for source in sources
    ]

    def generate_batches(seed: int) -> Iterator[_WordBatch]:
        random, rng = Random(seed), np.random.default_rng(seed)
        while True:
            selected = random.choices(sources, weights, k=_BATCH_SIZE)
            words, labels = zip(
                *(_sample_word(source, network, random, rng) for source in selected), strict=True
            )
            yield np.stack(words)[:, None], [classes.index(label) for label in labels]

    def compute_error_rates(network: ScriptNetwork) -> dict[str, float]:
        errors = [
            classes[int(compute_word_logits(network, word)[:-1].argmax())] != script
            for script, words in validation.items()
            for word in words[:: 1 + len(words) // _MAX_VALIDATION_WORDS_PER_SCRIPT]
        ]
        return {"held out": sum(errors) / len(errors)} if errors else {}

    return TrainingTask(network, generate_batches, _compute_loss, compute_error_rates, peak_learning_rate)


def compute_word_logits(network: ScriptNetwork, word: ForegroundImage) -> torch.Tensor:
    image = to_input_tensor(normalize_line(word, network.height).foreground[None, None])
    return pool_frames(*network(image))[0]


def _compute_loss(network: ScriptNetwork, batch: _WordBatch) -> torch.Tensor:
    images, labels = batch
    logits = pool_frames(*network(to_input_tensor(images)))
    return cross_entropy(logits, torch.tensor(labels, device=get_device()), label_smoothing=0.02)


def _prepare_words(job: TrainingJob, items: Sequence[LabelledImage]) -> dict[str, list[ForegroundImage]]:
    """Return the normalized words by script code. Blank images are reported and skipped."""
    words = defaultdict(list)
    for item, image in job.load_images(items, "Preparing words"):
        foreground = normalize_line(extract_crop_foreground(image), OVERSAMPLING * YafNet.height).foreground
        if foreground.size:
            words[resolve_script_code(item.text)].append(foreground)
        else:
            job.report_fault(item, NO_FOREGROUND_FAULT)
    if not words:
        raise InkgradeError(EMPTY_SPLIT_ERROR)
    return words


def _sample_word(
    source: ScriptSource, network: ScriptNetwork, random: Random, rng: Generator
) -> tuple[ForegroundImage, str]:
    """Return an augmented input for `network` and its class."""
    word, label, orientation_draw = random.choice(source.words), source.script, random.random()
    crop_width = network.crop_width
    if crop_width and random.random() < 0.5:  # concatenate words to imitate a line
        while word.shape[1] < OVERSAMPLING * crop_width:
            word = np.hstack([word, random.choice(source.words)[:, random.randint(0, 10) :]])
    if label != COMMON_SCRIPT and orientation_draw < _UPSIDE_DOWN_FRACTION:
        word, label = word[::-1, ::-1], NOT_UPRIGHT
    elif label != COMMON_SCRIPT and orientation_draw > 1 - _SIDEWAYS_FRACTION:
        word, label = _sample_sideways_line(source.words, OVERSAMPLING * network.height, random), NOT_UPRIGHT
    if not crop_width:
        return cv2.resize(augment_line(np.ascontiguousarray(word), rng), (YAFNET_INPUT_SIZE,) * 2), label
    source_width = OVERSAMPLING * crop_width + 8
    start = random.randint(0, max(0, word.shape[1] - source_width))
    augmented = augment_line(np.ascontiguousarray(word[:, start : start + source_width]), rng)[:, :crop_width]
    crop = np.zeros((network.height, crop_width), np.uint8)
    left = random.randint(0, crop_width - augmented.shape[1])
    crop[:, left : left + augmented.shape[1]] = augmented
    return crop, label


def _sample_sideways_line(words: Sequence[ForegroundImage], height: int, random: Random) -> ForegroundImage:
    """Imitate a line segmented from a page that is rotated by 90 degrees: a slice across several lines."""
    quarter_turns = random.choice((1, 3))
    slices = []
    for word in random.choices(words, k=random.randint(1, 4)):
        width = min(word.shape[1], random.randint(height // 2, 2 * height))
        start = random.randint(0, word.shape[1] - width)
        slices.append(np.rot90(word[:, start : start + width], quarter_turns))
    max_height = max(map(len, slices))
    line = np.hstack([np.pad(piece, ((0, max_height - len(piece)), (0, 0))) for piece in slices])
    normalized = normalize_line(line, height).foreground
    return normalized if normalized.size else np.zeros((height, height), np.uint8)
