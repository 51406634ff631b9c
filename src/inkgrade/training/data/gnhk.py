"""GNHK's photographed pages, whose words have polygons, as labelled pages and as line crops."""

import json
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.preprocessing.binarization import compute_darkness
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL, normalize_text
from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.segmentation.strips import measure_line, sample_strip
from inkgrade.training.data.samplers import Sampler
from inkgrade.training.data.samples import TrainingSample, decode_grayscale
from inkgrade.training.synthesis.page.canvas import MAX_WORD_GAP, PageCanvas
from inkgrade.training.synthesis.texts import get_training_label

_SPECIAL_WORDS = {"%SC%": InkClass.STRUCK_OUT, "%math%": InkClass.FORMULA}
_WORD_HEIGHT = 48  # pages are resized so that their median word has this many rows
_MAX_ANGLE = 0.6  # radians; steeper lines get no center band


class GnhkLine(NamedTuple):
    center: Array  # (n, 2) of x and y, from left to right
    height: float
    words: list[tuple[float, float, str]]  # left, right and text


class GnhkPage(NamedTuple):
    canvas: PageCanvas
    lines: list[GnhkLine]


def load_gnhk_pages(data_directory: Path, split: str) -> list[GnhkPage]:
    files = sorted((data_directory / "gnhk" / "pages" / split).glob("*.json"))
    with ProcessPoolExecutor() as pool:
        return [page for page in pool.map(load_gnhk_page, files) if page.lines]


def load_gnhk_page(annotation_file: Path) -> GnhkPage:
    """`annotation_file` lists lines of words with `text`, `type` and `polygon`, beside a .jpg of its name."""
    lines = json.loads(annotation_file.read_bytes())
    grey = decode_grayscale(annotation_file.with_suffix(".jpg").read_bytes())
    heights = [
        min(cv2.minAreaRect(np.array(word["polygon"], np.float32))[1]) for line in lines for word in line
    ]
    scale = min(1.0, _WORD_HEIGHT / float(np.median(heights)))
    grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    darkness = compute_darkness(grey, 30)
    canvas = PageCanvas(darkness, np.zeros_like(darkness), np.zeros_like(darkness), is_partly_labelled=True)
    for word in (word for line in lines for word in line):
        word["polygon"] = np.array(word["polygon"]) * scale
    return GnhkPage(canvas, [line for words in lines for line in _label_line(canvas, words)])


def list_gnhk_lines(pages: Sequence[GnhkPage], alphabet: Sequence[str]) -> list[TrainingSample]:
    samples = (_crop_words(page, line, 0, len(line.words)) for page in pages for line in page.lines)
    return [sample for sample in samples if sample and set(sample.text) <= set(alphabet)]


def make_gnhk_sampler(pages: Sequence[GnhkPage], alphabet: Sequence[str]) -> Sampler:
    """Sample whole lines, and spans of words from them. Each word is about equally likely."""
    lines, labels = (
        [(page, line) for page in pages for line in page.lines for _ in line.words[::3]],
        set(alphabet),
    )

    def sample_line(random: Random) -> TrainingSample:
        while True:
            page, line = random.choice(lines)
            start, end = 0, len(line.words)
            if random.random() < 0.35:
                start, end = sorted(random.sample(range(end + 1), 2))
            if (sample := _crop_words(page, line, start, end)) and labels.issuperset(sample.text):
                return sample

    return sample_line


def _crop_words(page: GnhkPage, line: GnhkLine, start: int, end: int) -> TrainingSample | None:
    """Return the strip of the words `start` to `end`, or None if one is illegible or a formula."""
    words = line.words[start:end]
    text = normalize_text(" ".join(CROSSED_OUT_SYMBOL if word == "%SC%" else word for _, _, word in words))
    if "%math%" in text or "%NA%" in text or not text:
        return None
    # Polygons of adjacent words overlap, so a cut between words gets no margin.
    left = min(word[0] for word in words) - (0.3 * line.height if start == 0 else 0)
    right = max(word[1] for word in words) + (0.3 * line.height if end >= len(line.words) else 0)
    x = np.arange(int(left), int(right) + 1)
    strip = sample_strip(page.canvas.darkness, x, np.interp(x, *line.center.T) + 0.5, line.height)
    foreground = strip * ((x >= words[0][0]) & (x <= words[-1][1]))
    return TrainingSample(foreground, get_training_label(text), strip=strip)


def _label_line(canvas: PageCanvas, words: list[dict[str, Any]]) -> Iterator[GnhkLine]:
    """Draw the labels of one annotated line, and yield its parts between wide gaps."""
    polygons = np.array([word["polygon"] for word in words])
    left, top = polygons.min(axis=(0, 1)).clip(0).astype(int).tolist()
    right, bottom = (polygons.max(axis=(0, 1)).astype(int) + 1).tolist()
    window = np.s_[top:bottom, left:right]
    word_classes = np.zeros_like(canvas.classes[window])
    if not word_classes.size:
        return
    for word, polygon in zip(words, polygons, strict=True):
        default = InkClass.PRINT if word["type"] == "P" else InkClass.HANDWRITING
        ink_class = _SPECIAL_WORDS.get(word["text"], default)
        cv2.fillPoly(word_classes, [(polygon - (left, top)).round().astype(np.int32)], (int(ink_class),))
    darkness = canvas.darkness[window]
    threshold = (
        cv2.threshold(darkness[word_classes > 0], 0, 1, cv2.THRESH_OTSU)[0] if word_classes.any() else 255
    )
    word_classes *= darkness > 0.85 * threshold
    canvas.classes[window] = np.maximum(canvas.classes[window], word_classes)

    angle = _estimate_angle(polygons.reshape(-1, 2))
    if abs(angle) > _MAX_ANGLE or not word_classes.any():
        return
    center_y, height = _measure_sloping_line(darkness * (word_classes > 0), math.tan(angle))
    order = np.argsort(polygons[..., 0].mean(axis=1))
    starts, stops = polygons[order, :, 0].min(axis=1), polygons[order, :, 0].max(axis=1)
    for part in np.split(
        np.arange(len(order)), np.flatnonzero(starts[1:] - stops[:-1] > MAX_WORD_GAP * height) + 1
    ):
        xs = np.linspace(starts[part].min(), stops[part].max(), 2 + 2 * len(part))
        center = np.stack([xs, top + np.interp(xs - left, np.arange(len(center_y)), center_y)], 1)
        canvas.draw_center_band(center, height)
        yield GnhkLine(center, height, [(starts[i], stops[i], words[order[i]]["text"]) for i in part])


def _estimate_angle(corners: Array) -> float:
    """The direction of the long side of the corners' rectangle. A short word is taken to be about level."""
    first, second, third, _ = cv2.boxPoints(cv2.minAreaRect(corners.astype(np.float32)))
    short, long = sorted((second - first, third - second), key=np.linalg.norm)
    angles = [math.atan(dy / (dx or 1e-6)) for dx, dy in (long, short)]
    return angles[0] if np.linalg.norm(long) > 2.5 * np.linalg.norm(short) else min(angles, key=abs)


def _measure_sloping_line(foreground: ForegroundImage, slope: float) -> tuple[Array, float]:
    row_count, column_count = foreground.shape
    rise = slope * column_count
    shear = np.array([[1.0, 0, 0], [-slope, 1, max(0, rise)]])
    level = cv2.warpAffine(foreground, shear, (column_count, row_count + round(abs(rise)) + 1))
    _, top, _, height = cv2.boundingRect(level)
    center_y, line_height = measure_line(level[top : top + height])
    return center_y + top - max(0, rise) + slope * np.arange(column_count), max(8.0, line_height)
