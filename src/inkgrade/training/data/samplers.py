"""Samplers: functions that return one random training line for each call."""

from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

import cv2
import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.reading.script.direction import is_latin, reorder_runs, reorder_word
from inkgrade.training.data.samples import TrainingSample
from inkgrade.training.synthesis.fonts import StrokeFont
from inkgrade.training.synthesis.strokes import render_strokes, trace_skeleton
from inkgrade.training.synthesis.texts import get_training_label
from inkgrade.training.synthesis.writer import GlyphResources, SyntheticWriter

Sampler: TypeAlias = Callable[[Random], TrainingSample]
TextGenerator: TypeAlias = Callable[[Random], str]


def make_choice_sampler(samples: Sequence[TrainingSample]) -> Sampler:
    """Sample uniformly from `samples`."""
    return lambda random: random.choice(samples)


def make_handwriting_sampler(resources: GlyphResources, generate_text: TextGenerator) -> Sampler:
    """Render the output of `generate_text` with a new synthetic writer for each line."""

    def sample_line(random: Random) -> TrainingSample:
        text = generate_text(random)
        strokes = SyntheticWriter(resources, random).write_line(text)
        foreground = render_strokes(strokes, random.uniform(22, 36), random.choice((1, 1, 2, 2, 2)))
        return TrainingSample(foreground, get_training_label(text))

    return sample_line


def make_print_sampler(
    fonts: Sequence[StrokeFont], generate_text: TextGenerator, to_label: Callable[[str], str] = str
) -> Sampler:
    """Typeset the output of `generate_text`. `to_label` converts right-to-left text to visual order."""

    def sample_line(random: Random) -> TrainingSample:
        while True:
            text, font = generate_text(random), random.choice(fonts)
            if font.has_glyphs(text):
                return TrainingSample(font.render_text(text, random.randint(24, 56)), to_label(text))

    return sample_line


def make_thinned_sampler(samples: Sequence[TrainingSample]) -> Sampler:
    """Skeletonize `samples` and render them 1 or 2 pixels wide, which turns a broad nib into a ballpoint."""

    def sample_line(random: Random) -> TrainingSample:
        sample = random.choice(samples)
        skeleton = trace_skeleton(normalize_line(sample.foreground, 100, 0.8).foreground > 110)
        return sample._replace(strip=None, foreground=render_strokes(skeleton, 1, random.choice((1, 2, 2))))

    return sample_line


def make_concatenating_sampler(samples: Sequence[TrainingSample], max_word_count: int) -> Sampler:
    """Build a line from 1 to `max_word_count` of the single-word `samples`."""

    def sample_line(random: Random) -> TrainingSample:
        words = random.choices(samples, k=random.randint(1, max_word_count))
        images = [
            np.pad(normalize_line(word.foreground, 96).foreground, ((0, 0), (0, random.randint(0, 25))))
            for word in words
        ]
        return TrainingSample(np.hstack(images), " ".join(word.text for word in words))

    return sample_line


def sample_noise(random: Random) -> TrainingSample:
    """Return thresholded, anisotropically blurred Gaussian noise with an empty label."""
    rng = np.random.default_rng(random.getrandbits(32))
    noise: Array = rng.standard_normal((64, random.randint(48, 300)))
    noise = cv2.GaussianBlur(noise, (0, 0), 2 ** random.uniform(-1, 3), sigmaY=2 ** random.uniform(-1, 3))
    threshold = np.quantile(noise, random.uniform(0.5, 0.97))
    intensity = (noise - threshold) / noise.std() * random.uniform(150, 900)
    return TrainingSample(intensity.clip(0, 255).astype(np.uint8), "")


def sample_blank(random: Random) -> TrainingSample:
    """Return bare paper with an empty label. Augmentation adds the ruling and clutter that say nothing."""
    strip = np.zeros((60, random.randint(30, 400)), np.uint8)
    return TrainingSample(np.full_like(strip, 255), "", strip=strip)


def make_rtl_text_generator(generate_text: TextGenerator) -> TextGenerator:
    """Convert the output of `generate_text` from logical to visual order. Crossed-out prefixes stay first."""

    def reorder_marked_word(word: str) -> str:
        prefix = CROSSED_OUT_SYMBOL if word.startswith(CROSSED_OUT_SYMBOL) else ""
        return prefix + reorder_word(word.removeprefix(prefix))

    def generate_visual_text(random: Random) -> str:
        words = generate_text(random).split()
        words = reorder_runs(words, lambda word: is_latin(word.removeprefix(CROSSED_OUT_SYMBOL)))
        return " ".join(map(reorder_marked_word, words))

    return generate_visual_text
