"""A synthetic writer, which converts a line of text to strokes in one randomly drawn style."""

import re
from dataclasses import dataclass, field
from random import Random

import numpy as np

from inkgrade.reading.decoding.alphabet import CROSSED_OUT_SYMBOL
from inkgrade.training.synthesis.allographs import ALLOGRAPHS
from inkgrade.training.synthesis.fonts import StrokeFont
from inkgrade.training.synthesis.glyphs import GlyphBank
from inkgrade.training.synthesis.strokes import Strokes, join_strokes, make_arc, make_polyline
from inkgrade.training.synthesis.telugu import AKSHARA_PATTERN, AksharaComposer

# In visual order, a run of joined Arabic letters starts with a right-joining or word-final letter.
_ARABIC_RUN_PATTERN = re.compile("[اآدډذرړزژږوؤۀۍے]?[بپتټثجځچڅحخسشښصضطظعغفقکګلمنڼهيېیئ]+|[ء-ے]")
_GRAPHEME_PATTERN = re.compile(f"{AKSHARA_PATTERN.pattern}|(?![۰-۹٠-٩])(?:{_ARABIC_RUN_PATTERN.pattern})|.")
_PARENTHESIZED_PATTERN = re.compile(r"\((\w{1,2})\)")
_ARROW = join_strokes(
    [make_polyline((0, 0.5), (1.9, 0.5)), make_polyline((1.45, 0.1), (1.9, 0.5), (1.45, 0.9))]
)
# The strokes and advance widths of symbols that most fonts lack.
_BUILT_IN_GLYPHS = {"→": (_ARROW, 2.1), "°": (make_arc(0, 1).fit_to_box(0.1, -0.6, 0.5, -0.2), 0.6)}


@dataclass(frozen=True)
class GlyphResources:
    """The glyph sources of synthetic writers. Without glyph banks, only fonts are used."""

    latin_fonts: list[StrokeFont]
    native_fonts: list[StrokeFont] = field(default_factory=list)  # Telugu or Pashto
    glyphs: GlyphBank | None = None
    telugu_symbols: GlyphBank | None = None


class SyntheticWriter:
    """The constructor draws the style from `random`. All lengths are in x-heights."""

    def __init__(self, resources: GlyphResources, random: Random) -> None:
        self._resources, self._random = resources, random
        self._latin_font = random.choice(resources.latin_fonts)
        self._native_font = random.choice(resources.native_fonts or [self._latin_font])
        symbols = resources.telugu_symbols
        self._composer = AksharaComposer(symbols, random) if symbols and random.random() < 0.75 else None
        self._real_glyph_probability = random.choice((0.0, 0.0, 0.3, 0.9))
        self._font_switch_probability = random.choice((0.0, 0.0, 0.5))
        self._allograph_probability = random.choice((0.0, 0.4, 0.8))
        self._jitter = random.uniform(0.025, 0.075)
        self._letter_spacing = random.uniform(-0.08, 0.2)
        self._akshara_gap_probability = random.choice((0.0, 0.0, 0.1, 0.3))
        self._word_spacing = random.uniform(0.75, 1.7)
        self._slant = random.gauss(0.05, 0.15)
        self._scale_x = random.uniform(0.8, 1.25)

    def write_line(self, text: str) -> Strokes:
        """`text` is in visual order. A word with the prefix CROSSED_OUT_SYMBOL is written and crossed out."""
        words, x = [], 0.0
        for word in text.split():
            strokes = self._write_word(word.removeprefix(CROSSED_OUT_SYMBOL))
            if word.startswith(CROSSED_OUT_SYMBOL):
                strokes = join_strokes([strokes, self._make_strikethrough(strokes)])
            left, _, right, _ = strokes.box
            words.append(strokes.translate(x - left, self._random.gauss(0, 0.08)))
            x += right - left + self._word_spacing * self._random.uniform(0.7, 1.4)
        return join_strokes(words).shear(self._slant, self._scale_x)

    def _write_word(self, word: str) -> Strokes:
        random = self._random
        if (parenthesized := _PARENTHESIZED_PATTERN.fullmatch(word)) and random.random() < 0.6:
            return self._add_enclosure(self._write_word(parenthesized[1]))
        glyphs, x = [], 0.0
        for match in _GRAPHEME_PATTERN.finditer(word):
            strokes, advance = self._sample_glyph(match[0])
            scale = random.gauss(1, self._jitter)
            strokes = strokes.warp(random, self._jitter)
            glyphs.append(strokes.translate(x, 1 - scale + random.gauss(0, self._jitter), scale))
            x += advance * scale + self._letter_spacing + random.gauss(0, 0.05)
            is_akshara = bool(match[1])
            if is_akshara and random.random() < self._akshara_gap_probability:
                x += random.uniform(0.1, 0.55)
        return join_strokes(glyphs)

    def _sample_glyph(self, grapheme: str) -> tuple[Strokes, float]:
        """Return the strokes and the advance width of `grapheme`."""
        random, bank = self._random, self._resources.glyphs
        if grapheme in _BUILT_IN_GLYPHS:
            return _BUILT_IN_GLYPHS[grapheme]
        if AKSHARA_PATTERN.fullmatch(grapheme) and self._composer:
            return self._composer.compose_akshara(grapheme)
        if _ARABIC_RUN_PATTERN.fullmatch(grapheme):
            grapheme = grapheme[::-1]  # text shaping takes logical order
        font_strokes, font_advance = self._select_font(grapheme).get_glyph(grapheme)
        min_probability = 0.6 if grapheme.isdigit() or grapheme.isupper() else 0.0
        if grapheme in ALLOGRAPHS and random.random() < self._allograph_probability:
            strokes = random.choice(ALLOGRAPHS[grapheme]).warp(random, 0.07)
            strokes = strokes.shear(0, random.uniform(0.5, 0.75 if grapheme.isdigit() else 0.95))
        elif (
            bank and grapheme in bank and random.random() < max(self._real_glyph_probability, min_probability)
        ):
            strokes = bank.sample_glyph(grapheme, random)
        else:
            return font_strokes, font_advance
        _, top, _, bottom = font_strokes.box
        width = min(strokes.aspect_ratio, 1.6) * (bottom - top)
        return strokes.fit_to_box(0.12, top, 0.12 + width, bottom), width + 0.3

    def _select_font(self, grapheme: str) -> StrokeFont:
        font = self._latin_font if grapheme.isascii() else self._native_font
        if font is self._latin_font and self._random.random() < self._font_switch_probability:
            font = self._random.choice(self._resources.latin_fonts)
        if font.has_glyphs(grapheme):
            return font
        fallbacks = self._resources.latin_fonts + self._resources.native_fonts
        return next(fallback for fallback in fallbacks if fallback.has_glyphs(grapheme))

    def _add_enclosure(self, content: Strokes) -> Strokes:
        """Draw a circle or a rectangle around `content`."""
        random = self._random
        left, top, right, bottom = content.box
        margin_x, margin_y = random.uniform(0.3, 0.7), random.uniform(0.25, 0.55)
        start_angle = random.random()
        outline = make_arc(start_angle, start_angle + random.uniform(0.92, 1.1))
        if random.random() < 0.2:
            outline = make_polyline((0, 0), (1, 0), (1, 1), (0, 1), (0, 0))
        outline = outline.fit_to_box(left - margin_x, top - margin_y, right + margin_x, bottom + margin_y)
        return join_strokes([content, outline.warp(random, 0.04)])

    def _make_strikethrough(self, word: Strokes) -> Strokes:
        """Return a zigzag, a cross, or one to three lines over `word`."""
        random = self._random
        left, top, right, bottom = word.box
        if random.random() < 0.25:
            xs = np.linspace(left, right, max(4, int((right - left) * random.uniform(2, 5))))
            return make_polyline(
                *((x + random.gauss(0, 0.15), index % 2 + random.gauss(0, 0.2)) for index, x in enumerate(xs))
            )
        if right - left < 2.5 and random.random() < 0.4:
            return join_strokes(
                [make_polyline((left, bottom), (right, top)), make_polyline((left, top), (right, bottom))]
            )
        lines = [
            make_polyline(
                (left - random.uniform(0, 0.4), random.gauss(0.5, 0.2)), (right + 0.2, random.gauss(0.4, 0.2))
            )
            for _ in range(random.choice((1, 1, 1, 2, 2, 3)))
        ]
        return join_strokes(lines).warp(random, 0.02)
