"""The recipes of the shipped glyph classifiers."""

import string
from collections.abc import Callable, Sequence
from itertools import permutations
from pathlib import Path
from random import Random

import torch

from inkgrade.models.card import record_accuracy
from inkgrade.reading.glyph.images import extract_glyph_foreground, normalize_glyph
from inkgrade.training.data.config import GlyphTrainingConfig
from inkgrade.training.data.glyph_augmentation import SOURCE_SIZE
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samplers import Sampler, make_choice_sampler
from inkgrade.training.data.samples import TrainingSample, decode_grayscale
from inkgrade.training.device import get_device
from inkgrade.training.packaging.glyph_model import write_glyph_model
from inkgrade.training.recipes import credits
from inkgrade.training.recipes.run import RecipeRun
from inkgrade.training.synthesis.allographs import ALLOGRAPHS
from inkgrade.training.synthesis.fonts import StrokeFont, load_fonts
from inkgrade.training.synthesis.strokes import render_strokes
from inkgrade.training.tasks.glyph import build_glyph_task
from inkgrade.training.tasks.runner import run_task

_ARCHITECTURE = "deep-cnn"
_PASHTO_LETTERS, _PASHTO_DIGITS = "ابپتټثجچحخڅځدډذرړزژږسشښصضطظعغفقکګلمنڼوهءيېیۍئ", "۰۱۲۳۴۵۶۷۸۹"
# A letter and a digit that can have the same shape. They come from different data sets, whose style the
# network could use to separate them. Swapping their labels at random makes it output both instead.
_HOMOGLYPH_PAIRS = ("ا۱", "و۹", "ه۵", "ع۴", "ం౦", "O0", "l1")
_LABEL_SWAP_PROBABILITY = 0.12
_VALIDATION_WRITER_STEP = 20
_MIN_VALIDATION_SAMPLE_STEP, _MAX_VALIDATION_SAMPLES = 10, 1500


def train_glyph_classifier(
    build_config: Callable[[Path, Path], GlyphTrainingConfig], run: RecipeRun, *, minutes: float = 10
) -> None:
    config = build_config(run.data_directory, run.assets_directory)
    task = build_glyph_task(config, _ARCHITECTURE)
    network = run_task(task, run.run_directory, minutes, run.progress)
    write_glyph_model(network, _ARCHITECTURE, config, run.model_directory, run.command)
    with torch.no_grad():
        error_rates = task.compute_error_rates(network.to(get_device()))
    accuracy = {f"accuracy on held-out {name}": 1 - rate for name, rate in error_rates.items()}
    record_accuracy(run.model_directory, accuracy)


def build_pashto_glyph_config(data_directory: Path, assets_directory: Path) -> GlyphTrainingConfig:
    letters, validation_letters = _load_glyph_splits(data_directory / "ps-letters")
    digits, validation_digits = _load_glyph_splits(data_directory / "fa-digits")
    fonts = load_fonts(assets_directory / "pashto", "د")
    sources = [
        (make_choice_sampler(letters), 0.42),
        (_make_synthetic_sampler(fonts, _PASHTO_LETTERS + "ذۍ" * 2), 0.18),
        (make_choice_sampler(digits), 0.33),
        (_make_synthetic_sampler(fonts, _PASHTO_DIGITS[1:]), 0.07),
    ]
    alphabet = [*_PASHTO_LETTERS, *_PASHTO_DIGITS]
    return GlyphTrainingConfig(
        script="Arab",
        alphabet=alphabet,
        sources=_add_label_noise(sources, alphabet),
        validation={"letters": validation_letters, "digits": validation_digits},
        credits=[credits.PASHTO_LETTERS, credits.HODA, credits.FONTS],
    )


def build_telugu_glyph_config(data_directory: Path, assets_directory: Path) -> GlyphTrainingConfig:
    symbols, validation_symbols = _load_glyph_splits(data_directory / "te-symbols")
    digits, validation_digits = _load_glyph_splits(data_directory / "te-digits")
    sources = [(make_choice_sampler(symbols), 0.95), (make_choice_sampler(digits), 0.05)]
    alphabet = sorted({sample.text for sample in symbols + digits})
    return GlyphTrainingConfig(
        script="Telu",
        alphabet=alphabet,
        sources=_add_label_noise(sources, alphabet),
        validation={"symbols": validation_symbols, "digits": validation_digits},
        credits=[credits.HP_SYMBOLS, credits.CMATER],
    )


def build_english_glyph_config(data_directory: Path, assets_directory: Path) -> GlyphTrainingConfig:
    glyphs, validation_glyphs = _load_glyph_splits(data_directory / "en-glyphs")
    digits, validation_digits = _load_glyph_splits(data_directory / "en-digits")
    alphabet = [*string.ascii_letters, *string.digits]
    sources = [
        (make_choice_sampler(glyphs), 0.48),
        (make_choice_sampler(digits), 0.27),
        (_make_synthetic_sampler(load_fonts(assets_directory / "latin-hand", "x"), alphabet), 0.25),
    ]
    return GlyphTrainingConfig(
        script="Latn",
        alphabet=alphabet,
        sources=_add_label_noise(sources, alphabet),
        validation={"glyphs": validation_glyphs, "digits": validation_digits},
        credits=[credits.PHOTOGRAPHED_GLYPHS, credits.MNIST, credits.FONTS],
    )


def _add_label_noise(
    sources: list[tuple[Sampler, float]], alphabet: list[str]
) -> list[tuple[Sampler, float]]:
    """Wrap each sampler so that it swaps the labels of the homoglyphs in `alphabet` at random."""
    homoglyphs = dict(
        swap for pair in _HOMOGLYPH_PAIRS if set(pair) <= set(alphabet) for swap in permutations(pair, 2)
    )

    def wrap_sampler(sampler: Sampler) -> Sampler:
        def sample_glyph(random: Random) -> TrainingSample:
            sample = sampler(random)
            is_swapped = sample.text in homoglyphs and random.random() < _LABEL_SWAP_PROBABILITY
            return sample._replace(text=homoglyphs[sample.text]) if is_swapped else sample

        return sample_glyph

    return [(wrap_sampler(sampler), weight) for sampler, weight in sources]


def _load_glyph_splits(dataset_directory: Path) -> tuple[list[TrainingSample], list[TrainingSample]]:
    """Split the training file into training and validation samples, by writer if it names several."""
    samples = []
    for row in read_parquet_rows(dataset_directory / "train.parquet"):
        foreground = extract_glyph_foreground(decode_grayscale(row["image"]["bytes"]))
        samples.append(TrainingSample(normalize_glyph(foreground, SOURCE_SIZE), row["text"], row["writer"]))
    writers = sorted({sample.writer for sample in samples})
    validation_writers = set(writers[::_VALIDATION_WRITER_STEP]) if len(writers) > 1 else set()
    step = max(_MIN_VALIDATION_SAMPLE_STEP, len(samples) // _MAX_VALIDATION_SAMPLES)
    training, validation = list[TrainingSample](), list[TrainingSample]()
    for index, sample in enumerate(samples):
        is_validation = sample.writer in validation_writers if validation_writers else index % step == 0
        (validation if is_validation else training).append(sample)
    return training, validation


def _make_synthetic_sampler(fonts: Sequence[StrokeFont], letters: Sequence[str]) -> Sampler:
    """Render `letters` from the skeletons of `fonts`, and from their handwritten allographs."""

    def sample_glyph(random: Random) -> TrainingSample:
        letter = random.choice(letters)
        if letter in ALLOGRAPHS and random.random() < 0.5:
            strokes = random.choice(ALLOGRAPHS[letter]).shear(0, random.uniform(0.5, 0.95))
        else:
            strokes = random.choice([font for font in fonts if font.has_glyphs(letter)]).get_glyph(letter)[0]
        left, top, right, bottom = strokes.box
        scale = 56 / max(right - left, bottom - top)
        foreground = render_strokes(strokes.warp(random, 0.05), scale, random.randint(2, 5))
        return TrainingSample(normalize_glyph(foreground, SOURCE_SIZE), letter)

    return sample_glyph
