"""Word images in each script, printed or handwritten, for training the script identifier."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path
from random import Random

import cv2
import numpy as np

from inkgrade.common.pixels import ForegroundImage
from inkgrade.reading.identifier import SCRIPT_NAMES
from inkgrade.reading.line.normalization import normalize_line
from inkgrade.training.data.corpora import load_telugu_lines
from inkgrade.training.data.parquet import read_parquet_rows
from inkgrade.training.data.samples import decode_grayscale
from inkgrade.training.synthesis.fonts import StrokeFont, load_fonts
from inkgrade.training.synthesis.glyphs import GlyphBank, trace_glyph_image
from inkgrade.training.synthesis.handwritten_words import (
    RealGlyphSampler,
    lay_out_glyphs,
    render_word,
    write_cursive_word,
    write_discrete_word,
)
from inkgrade.training.synthesis.strokes import Strokes, render_strokes, trace_skeleton
from inkgrade.training.synthesis.writer import GlyphResources, SyntheticWriter

_X_HEIGHT_LETTERS = dict(zip(SCRIPT_NAMES, "دবबબਬあಬxനବபబบ", strict=True))
# The recognizers' font directories, which are used besides scripts/SCRIPT. A repeated one has more weight.
_RECOGNIZER_FONT_DIRECTORIES = {
    "Arab": ["pashto"],
    "Latn": ["latin-hand", *["latin-print"] * 3],
    "Telu": ["telugu"],
}
# Letters with the same shape in both scripts. Without them, any real stroke would be evidence for Telugu.
_KANNADA_TO_TELUGU = dict(zip("ಅಆಇಐಒಓಖಜಣಬಲ", "అఆఇఐఒఓఖజణబల", strict=True))
_NUMBER_FORMATS = (
    "{}",
    "{}.",
    "{})",
    "({})",
    "{}.{}",
    "{}/{}",
    "{}{}",
    "{} = {}",
    "{}%",
    "{} - {}",
    "{} + {}",
)


class ScriptWordGenerator:
    """Each `generate_` method yields a fixed amount of word images. `word_height` is in pixels."""

    def __init__(self, data_directory: Path, assets_directory: Path, word_height: int) -> None:
        self._data_directory, self._assets_directory = data_directory, assets_directory
        self._word_height = word_height
        self._fonts_by_script: dict[str, list[StrokeFont]] = {}

    def generate_printed(self, script: str, random: Random) -> Iterator[ForegroundImage]:
        texts = self._sample_texts(script, random)
        for _ in range(250):
            font = random.choice(self._get_fonts(script))
            words = islice(filter(font.has_glyphs, islice(texts, 200)), 6)
            if line := "   ".join(
                word + random.choice(["", ".", ","] + [""] * 9) * font.has_glyphs(".,") for word in words
            ):
                foreground = _degrade_print(font.render_text(line, random.randint(22, 48)), random)
                yield from split_line_image(foreground, self._word_height)

    def generate_discrete(self, script: str, random: Random) -> Iterator[ForegroundImage]:
        sample_real_glyph = self._make_real_glyph_sampler(script)
        for word in islice(self._sample_texts(script, random), 1200 if script == "Arab" else 2400):
            if (font := random.choice(self._get_fonts(script))).has_glyphs(word):
                yield render_word(write_discrete_word(word, font, sample_real_glyph, random), random)

    def generate_cursive(self, script: str, word_count: int, random: Random) -> Iterator[ForegroundImage]:
        for word in islice(self._sample_texts(script, random), word_count):
            if (font := random.choice(self._get_fonts(script))).has_glyphs(word):
                yield render_word(write_cursive_word(word, font, script, random), random)

    def generate_glyph_sequences(self, script: str, random: Random) -> Iterator[ForegroundImage]:
        """Concatenate random real glyphs, for a script whose glyphs have no labels."""
        for _ in range(600):
            glyphs = []
            for glyph in random.choices(self._real_glyphs[script, ""], k=random.randint(2, 5)):
                width = min(glyph.aspect_ratio, 2.5)
                glyphs.append((glyph.fit_to_box(0, 0, width, 1), width + 0.12))
            yield render_word(lay_out_glyphs(glyphs, random), random)

    def generate_composed_telugu(self, random: Random) -> Iterator[ForegroundImage]:
        symbols = GlyphBank([self._data_directory / "te-symbols/train.parquet"], column="symbol")
        resources = GlyphResources(self._get_fonts("Latn"), self._get_fonts("Telu"), telugu_symbols=symbols)
        for word in islice(self._sample_texts("Telu", random), 2500):
            yield render_word(SyntheticWriter(resources, random).write_line(word), random)

    def generate_numbers(self, random: Random) -> Iterator[ForegroundImage]:
        fonts = self._get_fonts("Latn")
        resources = GlyphResources(
            fonts, glyphs=GlyphBank([self._data_directory / "en-digits/train.parquet"])
        )
        for _ in range(900):
            text = random.choice(_NUMBER_FORMATS).format(random.randint(1, 60), random.randint(0, 99))
            if random.random() < 0.2:
                yield random.choice(fonts).render_text(text, 40)
            else:
                yield render_word(SyntheticWriter(resources, random).write_line(text), random)

    def _get_fonts(self, script: str) -> list[StrokeFont]:
        if script not in self._fonts_by_script:
            names = (f"scripts/{script}", *_RECOGNIZER_FONT_DIRECTORIES.get(script, ()))
            self._fonts_by_script[script] = [
                font
                for name in names
                if (self._assets_directory / name).is_dir()
                for font in load_fonts(self._assets_directory / name, _X_HEIGHT_LETTERS[script])
            ]
        return self._fonts_by_script[script]

    def _sample_texts(self, script: str, random: Random) -> Iterator[str]:
        if script == "Telu":
            words = load_telugu_lines(self._data_directory, "words-by-script/Telu.txt")
        else:
            words = (self._data_directory / f"text/words-by-script/{script}.txt").read_text("utf-8").split()
        # The word lists also contain digits and other scripts.
        words = [word for word in words if all(_is_script_letter(script, character) for character in word)]
        while True:
            word = random.choice(words)
            yield random.choice((word, word, word, word.title(), word.upper()))

    def _make_real_glyph_sampler(self, script: str) -> RealGlyphSampler:
        if script == "Knda":
            bank = GlyphBank([self._data_directory / "te-symbols/train.parquet"])
            labels = {kannada: telugu for kannada, telugu in _KANNADA_TO_TELUGU.items() if telugu in bank}
            return lambda letter, random: (
                bank.sample_glyph(labels[letter], random) if letter in labels else None
            )
        return lambda letter, random: random.choice(self._real_glyphs.get((script, letter), [None]))

    @cached_property
    def _real_glyphs(self) -> dict[tuple[str, str], list[Strokes]]:
        """Indexed by script and label. An unlabelled glyph has the label ""."""
        glyphs = defaultdict(list)
        for row in read_parquet_rows(self._data_directory / "script-words/glyphs.parquet"):
            if not (label := row["text"] or "").isdigit():
                grayscale = cv2.resize(decode_grayscale(row["image"]["bytes"]), None, fx=1.5, fy=1.5)
                glyphs[row["script"], label].append(trace_glyph_image(grayscale))
        return glyphs


def split_line_image(line: ForegroundImage, height: int) -> list[ForegroundImage]:
    """Normalize `line` to `height` and split it at wide gaps, into pieces over 1.5 times `height` wide."""
    line = normalize_line(line, height).foreground
    foreground_columns = np.flatnonzero((line > 60).any(axis=0))
    boundaries = [0]
    for column in foreground_columns[1:][np.diff(foreground_columns) > height / 6].tolist():
        if min(column - boundaries[-1], line.shape[1] - column) > 1.5 * height:
            boundaries.append(column)
    return [line[:, start:end] for start, end in pairwise([*boundaries, line.shape[1]]) if end > start]


def add_redrawn_copies(
    words: Iterable[ForegroundImage], height: int, random: Random
) -> Iterator[ForegroundImage]:
    """Yield `words`, and 40% again with synthetic strokes, so that texture cannot identify a script."""
    for word in words:
        yield word
        if random.random() < 0.4 and (normalized := normalize_line(word, height).foreground).size:
            yield render_strokes(trace_skeleton(normalized > 110), 1, random.choice((1, 2, 2, 3)))


def _is_script_letter(script: str, character: str) -> bool:
    if script == "Jpan":
        return "\u3040" <= character <= "\u9fff"
    is_same_block = ord(character) // 128 == ord(_X_HEIGHT_LETTERS[script]) // 128
    return is_same_block and not character.isdigit()


def _degrade_print(foreground: ForegroundImage, random: Random) -> ForegroundImage:
    """Simulate printing and scanning: blur, multiplicative noise and a soft threshold."""
    rng = np.random.default_rng(random.getrandbits(32))
    blurred = cv2.GaussianBlur(np.pad(foreground, 3), (0, 0), random.uniform(0.3, 1.1)).astype(np.float32)
    blurred *= 1 + random.uniform(0, 0.25) * rng.standard_normal(blurred.shape, np.float32)
    threshold = random.uniform(0.2, 0.55) * float(np.quantile(blurred[blurred > 20], 0.9))
    degraded: ForegroundImage = (
        ((blurred - threshold) * random.uniform(1.5, 4) + 128).clip(0, 255).astype(np.uint8)
    )
    return degraded * (blurred > threshold / 2)
