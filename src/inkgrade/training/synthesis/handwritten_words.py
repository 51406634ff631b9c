"""Synthetic handwritten words in any script, from skeletonized fonts and real glyphs."""

import unicodedata
from collections.abc import Callable, Sequence
from random import Random
from typing import TypeAlias

import numpy as np

from inkgrade.common.pixels import ForegroundImage
from inkgrade.training.synthesis.fonts import StrokeFont
from inkgrade.training.synthesis.strokes import Strokes, join_strokes, make_polyline, render_strokes

# Returns a real handwritten glyph for a grapheme, or None if there is none.
RealGlyphSampler: TypeAlias = Callable[[str, Random], Strokes | None]

_VIRAMA_COMBINING_CLASS = 9
# By script with a headline (shirorekha), the probability that a writer draws all of it.
_FULL_HEADLINE_PROBABILITIES = {"Beng": 0.2, "Deva": 0.85, "Guru": 0.85}


def split_graphemes(word: str) -> list[str]:
    """Split `word` into the units that a font shapes independently. An Arabic word is one unit."""
    if unicodedata.bidirectional(word[0]) == "AL":
        return [word]
    graphemes: list[str] = []
    for character in word:
        is_mark = unicodedata.category(character) in ("Mn", "Mc", "Cf")
        if graphemes and (is_mark or unicodedata.combining(graphemes[-1][-1]) == _VIRAMA_COMBINING_CLASS):
            graphemes[-1] += character
        else:
            graphemes.append(character)
    return graphemes


def write_discrete_word(
    word: str, font: StrokeFont, sample_real_glyph: RealGlyphSampler, random: Random
) -> Strokes:
    """Write `word` in separate letters, replacing none, half or all of those in `font` by real glyphs."""
    real_glyph_probability = random.choice((0.0, 0.5, 1.0))
    glyphs = []
    for grapheme in split_graphemes(word):
        strokes, advance = font.get_glyph(grapheme)
        if random.random() < real_glyph_probability and (real_glyph := sample_real_glyph(grapheme, random)):
            _, top, _, bottom = strokes.box
            advance = min(real_glyph.aspect_ratio, 2.5) * (bottom - top) + 0.2
            strokes = real_glyph.fit_to_box(0.1, top, advance - 0.1, bottom)
        glyphs.append((strokes, advance))
    return lay_out_glyphs(glyphs, random)


def write_cursive_word(word: str, font: StrokeFont, script: str, random: Random) -> Strokes:
    """Write `word` with smoothed corners and ligatures. The headline is one last stroke, or is omitted."""
    parts, x, exit_point = [], 0.0, None
    jitter, spacing = random.uniform(0.05, 0.12), random.uniform(-0.2, 0.12)
    ligature_probability, smoothing_passes = random.choice((0.0, 0.3, 0.7)), random.randint(0, 3)
    has_headline = script in _FULL_HEADLINE_PROBABILITIES
    for grapheme in split_graphemes(word):
        strokes, advance = font.get_glyph(grapheme)
        strokes = _smooth_strokes(_remove_headline(strokes) if has_headline else strokes, smoothing_passes)
        # Warping at twice the size halves the wavelength of the distortion.
        strokes = strokes.translate(0, 0, 2).warp(random, jitter).translate(0, 0, 0.5)
        scale = random.gauss(1, jitter)
        glyph = strokes.warp(random, jitter / 2).translate(
            x, random.gauss((1 - scale) / 2, jitter / 2), scale
        )
        if exit_point is not None and random.random() < ligature_probability:
            parts.append(make_polyline(exit_point, tuple(glyph.points[glyph.points.sum(axis=1).argmin()])))
        parts.append(glyph)
        exit_point = tuple(glyph.points[glyph.points[:, 0].argmax()])
        x += advance * scale + spacing
    if has_headline:
        is_full = random.random() < _FULL_HEADLINE_PROBABILITIES[script]
        start = random.gauss(0, 0.3) if is_full else x - random.uniform(0.3, 1.5)
        if is_full or random.random() < 0.6:
            xs = (start, (start + x) / 2, x + random.uniform(0, 0.7))
            parts.append(make_polyline(*((vertex_x, random.gauss(0, 0.07)) for vertex_x in xs)))
    return join_strokes(parts).shear(random.gauss(0.15, 0.2), random.uniform(0.75, 1.4))


def lay_out_glyphs(glyphs: Sequence[tuple[Strokes, float]], random: Random) -> Strokes:
    """Place the (strokes, advance width) `glyphs` on a baseline, each with a random warp and offset."""
    jitter, spacing = random.uniform(0.03, 0.11), random.uniform(-0.08, 0.3)
    parts, x = [], 0.0
    for strokes, advance in glyphs:
        scale = random.gauss(1, jitter)
        parts.append(strokes.warp(random, jitter).translate(x, 1 - scale + random.gauss(0, jitter), scale))
        x += advance * scale + spacing + random.gauss(0, 0.05)
    return join_strokes(parts).shear(random.gauss(0.05, 0.13), random.uniform(0.8, 1.3))


def render_word(strokes: Strokes, random: Random) -> ForegroundImage:
    """Rasterize `strokes`. Stroke width is independent of the script, so it cannot identify one."""
    return render_strokes(strokes, random.uniform(20, 36), random.choice((1, 1, 2, 2, 2, 3)))


def _remove_headline(strokes: Strokes) -> Strokes:
    kept_polylines = []
    for polyline in strokes.split_polylines():
        on_headline = np.abs(polyline[:, 1]) < 0.07
        pieces = np.split(polyline, np.flatnonzero(on_headline[1:] & on_headline[:-1]) + 1)
        kept_polylines += [piece for piece in pieces if len(piece) > 1]
    if not kept_polylines:
        return strokes
    return Strokes(np.concatenate(kept_polylines), tuple(map(len, kept_polylines)))


def _smooth_strokes(strokes: Strokes, pass_count: int) -> Strokes:
    """Apply a three-point moving average `pass_count` times, keeping each polyline's end points."""
    points, ends = strokes.points.copy(), np.cumsum(strokes.lengths)
    interior = np.setdiff1d(np.arange(1, len(points)), [ends, ends - 1])
    for _ in range(pass_count):
        points[interior] = (points[interior - 1] + points[interior] + points[interior + 1]) / 3
    return Strokes(points, strokes.lengths)
