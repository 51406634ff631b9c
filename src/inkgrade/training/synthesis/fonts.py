"""Fonts whose glyphs are skeletonized into strokes."""

from functools import cache
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from inkgrade.common.pixels import ForegroundImage
from inkgrade.training.synthesis.strokes import Strokes, trace_skeleton

_TRACING_FONT_SIZE = 80  # pixels


class StrokeFont:
    def __init__(self, font_path: Path, x_height_letter: str) -> None:
        """`x_height_letter` has no ascender or descender, so its height is the font's x-height."""
        self._face = ImageFont.truetype(font_path, _TRACING_FONT_SIZE)
        with TTFont(font_path) as tables:
            self._characters = {chr(code) for code in tables.getBestCmap()}
        _, self._midline, _, baseline = self._trace_text(x_height_letter).box
        self._x_height = baseline - self._midline
        self.get_glyph = cache(self._trace_glyph)

    def has_glyphs(self, text: str) -> bool:
        return self._characters.issuperset(text)

    def render_text(self, text: str, font_size: int) -> ForegroundImage:
        return _rasterize_text(self._face.font_variant(size=font_size), text)[0]

    def _trace_glyph(self, grapheme: str) -> tuple[Strokes, float]:
        """Return the strokes and the advance width of `grapheme`, in x-heights."""
        strokes = self._trace_text(grapheme).translate(0, -self._midline / self._x_height, 1 / self._x_height)
        return strokes, self._face.getlength(grapheme) / self._x_height

    def _trace_text(self, text: str) -> Strokes:
        foreground, left, top = _rasterize_text(self._face, text)
        return trace_skeleton(foreground > 100).translate(left, top)


def _rasterize_text(face: ImageFont.FreeTypeFont, text: str) -> tuple[ForegroundImage, float, float]:
    """Return the image of `text`, and its left and top offsets from the text origin."""
    left, top, right, bottom = face.getbbox(text)
    image = Image.new("L", (int(right - left) + 2, int(bottom - top) + 2))
    ImageDraw.Draw(image).text((1 - left, 1 - top), text, 255, face)
    return np.asarray(image), left, top


def load_fonts(directory: Path, x_height_letter: str) -> list[StrokeFont]:
    return [StrokeFont(font_path, x_height_letter) for font_path in sorted(directory.iterdir())]
