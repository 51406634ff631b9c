"""Prepare a user's words and lines for training a line recognizer."""

import math
import string
from collections.abc import Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.errors import InkgradeError
from inkgrade.export.fonts import get_font_path
from inkgrade.preprocessing.binarization import extract_crop_foreground
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_LABEL, split_labels
from inkgrade.reading.decoding.ctc import decode_best_path
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.reading.line.recognizer import LineRecognizer
from inkgrade.reading.script.direction import is_right_to_left, reorder_line
from inkgrade.training.data.augmentation import OVERSAMPLING
from inkgrade.training.data.labelled.items import LabelledImage
from inkgrade.training.data.samplers import (
    Sampler,
    make_choice_sampler,
    make_concatenating_sampler,
    make_handwriting_sampler,
    make_rtl_text_generator,
    sample_noise,
)
from inkgrade.training.data.samples import TrainingSample
from inkgrade.training.evaluation.confusions import count_confusions
from inkgrade.training.networks.line import FRAME_STRIDE
from inkgrade.training.packaging.calibration import predict_probabilities
from inkgrade.training.synthesis.fonts import StrokeFont
from inkgrade.training.synthesis.texts import ExamTextGenerator
from inkgrade.training.synthesis.writer import GlyphResources
from inkgrade.training.tasks.job import EMPTY_SPLIT_ERROR, NO_FOREGROUND_FAULT, TrainingJob

_MAX_VALIDATION_LINES = 300  # they are recognized at every validation
_MAX_LINES_PER_NEW_LABEL = 10


class CompressedLines(Sequence[TrainingSample]):
    """Lines held as PNG. A foreground image is mostly zeros, so 100,000 words fit in memory."""

    def __init__(self) -> None:
        self.pngs: list[Array] = []
        self.texts: list[str] = []
        self.column_count = 0  # the total width at the network's input height

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: Any) -> Any:
        return TrainingSample(
            np.asarray(cv2.imdecode(self.pngs[index], cv2.IMREAD_GRAYSCALE)), self.texts[index]
        )


def prepare_lines(
    job: TrainingJob, items: Sequence[LabelledImage], height: int, zoom: float, script: str
) -> CompressedLines:
    """Normalize `items`, with text in visual order. Those that CTC cannot align are reported and skipped."""
    lines = CompressedLines()
    for item, image in job.load_images(items, "Preparing lines"):
        foreground = normalize_line(extract_crop_foreground(image), OVERSAMPLING * height, zoom).foreground
        labels = split_labels(item.text)
        # CTC needs a blank frame between two equal labels.
        min_frames = len(labels) + sum(left == right for left, right in pairwise(labels))
        frame_count = foreground.shape[1] // (OVERSAMPLING * FRAME_STRIDE)
        if not foreground.size:
            job.report_fault(item, NO_FOREGROUND_FAULT)
        elif min_frames > frame_count:
            counts = f"it needs {min_frames} frames, and has {frame_count}"
            job.report_fault(item, f"the label is too long for its image: {counts}.")
        else:
            lines.pngs.append(cv2.imencode(".png", foreground)[1])
            lines.column_count += foreground.shape[1] // OVERSAMPLING
            lines.texts.append(reorder_line(item.text) if is_right_to_left(script) else item.text)
    if not lines:
        raise InkgradeError(EMPTY_SPLIT_ERROR)
    return lines


def prepare_validation_lines(job: TrainingJob, height: int, zoom: float, script: str) -> list[TrainingSample]:
    items = job.validation[:: math.ceil(len(job.validation) / _MAX_VALIDATION_LINES)]
    return list(prepare_lines(job, items, height, zoom, script))


def infer_reading_unit(job: TrainingJob) -> str:
    return "line" if any(" " in item.text for item in job.validation) else "word"


def build_line_sources(lines: Sequence[TrainingSample]) -> list[tuple[Sampler, float]]:
    """Single words are also concatenated, or the network would never learn to output a space."""
    if any(" " in lines[index].text for index in range(0, len(lines), 1 + len(lines) // 50)):
        return [(make_choice_sampler(lines), 0.99), (sample_noise, 0.01)]
    return [
        (make_choice_sampler(lines), 0.79),
        (make_concatenating_sampler(lines, 3), 0.2),
        (sample_noise, 0.01),
    ]


def find_nearest_labels(
    recognizer: LineRecognizer, lines: CompressedLines, new_labels: Sequence[str]
) -> list[int]:
    """For each of `new_labels`, return the index of the label that `recognizer` most often outputs for it."""
    alphabet, pairs = recognizer.card.alphabet, []
    for label in new_labels:
        indices = (index for index, text in enumerate(lines.texts) if label in text)
        for index in islice(indices, _MAX_LINES_PER_NEW_LABEL):
            emissions = decode_best_path(predict_probabilities(recognizer, lines[index]))
            pairs.append((recognizer.spell_token(emissions), lines.texts[index]))
    counts, candidates = (
        count_confusions(pairs, whole_labels=False),
        range(CROSSED_OUT_LABEL + 1, len(alphabet)),
    )
    return [max(candidates, key=lambda index: counts[label, alphabet[index]]) for label in new_labels]


def make_numbering_sampler(script: str) -> Sampler:
    """Sample question numbers, choices and crossed-out words, which `grade` needs and most data sets lack."""
    generate_text = ExamTextGenerator((), string.ascii_lowercase).generate_short_answer
    resources = GlyphResources([StrokeFont(Path(get_font_path()), "x")])
    return make_handwriting_sampler(
        resources, make_rtl_text_generator(generate_text) if is_right_to_left(script) else generate_text
    )
