"""An infinite stream of augmented line batches, drawn from weighted samplers."""

from collections.abc import Iterable, Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.reading.decoding.alphabet import split_labels
from inkgrade.training.data.augmentation import OVERSAMPLING, augment_line, augment_strip
from inkgrade.training.data.config import TrainingConfig
from inkgrade.training.data.line_context import add_line_context

MAX_BATCH_COLUMNS = 6000  # line count times the width of the widest line
_POOL_LINE_COUNT = 320  # lines that are bucketed by width together; more for larger batches
_WIDTH_MULTIPLE = 16  # few distinct widths give more hits in the convolution library's kernel cache


class LineBatch(NamedTuple):
    images: Array  # (line count, 1, height, width), uint8
    labels: list[list[int]]


class _EncodedLine(NamedTuple):
    foreground: ForegroundImage
    labels: list[int]
    has_context: bool = False  # it is a real strip, which shows some clutter already

    @property
    def width(self) -> int:
        return int(self.foreground.shape[1])


def generate_batches(
    config: TrainingConfig, seed: int, max_columns: int = MAX_BATCH_COLUMNS
) -> Iterator[LineBatch]:
    """Yield batches of at most `max_columns` pixel columns. A wider line is a batch by itself."""
    random, rng = Random(seed), np.random.default_rng(seed)
    label_ids = {label: index for index, label in enumerate(config.alphabet)}
    samplers, weights = zip(*config.sources, strict=True)
    pool_size = max(_POOL_LINE_COUNT, int(_POOL_LINE_COUNT * (max_columns / MAX_BATCH_COLUMNS) ** 0.5))
    new_lines: list[_EncodedLine] = []
    while True:
        # Synthesizing a line costs more than training on it, so each is used twice, augmented anew.
        previous_lines, new_lines = new_lines, []
        for sample_line in random.choices(samplers, weights, k=pool_size // 2):
            sample = sample_line(random)
            foreground = sample.normalize_image(OVERSAMPLING * config.height, config.zoom)
            if foreground.size:
                labels = [label_ids[label] for label in split_labels(sample.text)]
                new_lines.append(_EncodedLine(foreground, labels, sample.strip is not None))
        pool = _augment_lines(previous_lines + new_lines, config, rng)
        buckets = _bucket_by_width(pool, max_columns)
        random.shuffle(buckets)
        yield from (_collate_lines(bucket, config.height) for bucket in buckets)


def _augment_lines(lines: list[_EncodedLine], config: TrainingConfig, rng: Generator) -> list[_EncodedLine]:
    if not config.reads_strips:
        return [line._replace(foreground=augment_line(line.foreground, rng)) for line in lines]
    images = [augment_strip(line.foreground, rng) for line in lines]
    # The previous image of the pool stands in for the adjacent lines and for the back of the sheet.
    return [
        line._replace(
            foreground=add_line_context(
                images[index], images[index - 1], config.zoom, rng, 0.55 if line.has_context else 1
            )
        )
        for index, line in enumerate(lines)
    ]


def _bucket_by_width(lines: Iterable[_EncodedLine], max_columns: int) -> list[list[_EncodedLine]]:
    """Group lines of similar width, which minimizes padding."""
    buckets: list[list[_EncodedLine]] = [[]]
    for line in sorted(lines, key=lambda line: line.width):
        if buckets[-1] and (len(buckets[-1]) + 1) * line.width > max_columns:
            buckets.append([])
        buckets[-1].append(line)
    return buckets


def _collate_lines(lines: Sequence[_EncodedLine], height: int) -> LineBatch:
    width = -(-max(line.width for line in lines) // _WIDTH_MULTIPLE) * _WIDTH_MULTIPLE
    images = np.zeros((len(lines), 1, height, width), np.uint8)
    for image, line in zip(images, lines, strict=True):
        image[0, :, : line.width] = line.foreground
    return LineBatch(images, [line.labels for line in lines])
