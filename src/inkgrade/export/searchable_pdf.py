"""Render scanned pages as a PDF with an invisible text layer for search and copy."""

import io
import statistics
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fpdf import FPDF
from fpdf.enums import TextMode

from inkgrade.common.geometry import rotate_box
from inkgrade.common.pixels import Array, ImageArray
from inkgrade.document import Line, Page, Word
from inkgrade.export.jpeg import encode_jpeg
from inkgrade.reading.script.direction import is_latin, is_right_to_left, reorder_runs, reorder_word
from inkgrade.reading.script.text_script import detect_text_script

_PAGE_LONG_SIDE = 842  # points, as A4. A scan's stated resolution is unreliable.
_UNITS_PER_EM, _GLYPH_WIDTH, _ASCENT = 1000, 500, 800
_MAX_BASELINE_DROP = 0.45  # in line heights; Poppler starts a new line at 0.5
_FONT_DATE = 3_000_000_000  # fixed, so that the same pages give the same file


def render_searchable_pdf(pages: Sequence[Page], images: Iterable[ImageArray]) -> bytes:
    """Rotate each page upright. `images` is consumed one at a time."""
    pdf = FPDF(unit="pt")
    pdf.set_creator("inkgrade")
    with tempfile.TemporaryDirectory() as directory:
        font_path = Path(directory) / "hidden.ttf"
        texts = (word.text for page in pages for line in page.lines for word in _get_visual_order(line))
        _write_blank_font(set(" ".join(texts)) | {" "}, font_path)
        pdf.add_font("hidden", fname=font_path)
        for page, image in zip(pages, images, strict=True):
            _add_page(pdf, page, np.rot90(image, -page.rotation))
        return bytes(pdf.output())


def _add_page(pdf: FPDF, page: Page, upright_image: ImageArray) -> None:
    height, width = upright_image.shape[:2]
    scale = _PAGE_LONG_SIDE / max(height, width)
    pdf.add_page(format=(width * scale, height * scale))
    pdf.image(io.BytesIO(encode_jpeg(upright_image)), 0, 0, width * scale, height * scale)
    pdf.text_mode = TextMode.INVISIBLE
    for line in page.lines:
        if words := _get_visual_order(line):
            boxes = [rotate_box(word.box, (page.width, page.height), page.rotation) for word in words]
            _add_invisible_line(pdf, [word.text for word in words], np.array(boxes) * scale)


def _get_visual_order(line: Line) -> list[Word]:
    """Viewers assume that a PDF's text is in visual order, and reverse right-to-left runs on extraction."""
    right_to_left = is_right_to_left(line.script)
    words = reorder_runs(line.words, lambda word: is_latin(word.text)) if right_to_left else line.words
    return [
        replace(word, text=reorder_word(word.text))
        if (right_to_left and not is_latin(word.text)) or is_right_to_left(detect_text_script([word.text]))
        else word
        for word in words
    ]


def _add_invisible_line(pdf: FPDF, texts: list[str], boxes: Array) -> None:
    """Viewers split a line unless it has one font size and one slope, and split a word that is rotated."""
    lefts, tops, rights, bottoms = boxes.T
    xs, ys = (lefts + rights) / 2, (tops + bottoms) / 2
    size = max(1.0, float(np.median(bottoms - tops)))
    slope = statistics.linear_regression(xs, ys).slope if np.ptp(xs) > 4 * size else 0.0
    slope /= max(1.0, abs(slope) * np.ptp(xs) / (_MAX_BASELINE_DROP * size))
    baselines = ys.mean() + slope * (xs - xs.mean()) + size * (_ASCENT / _UNITS_PER_EM - 0.5)
    # Where boxes touch, a gap is left for the space.
    widths = np.minimum(rights, [*(lefts[1:] - size / 4), np.inf]) - lefts
    pdf.set_font("hidden", size=size)
    for index, text in enumerate(texts):
        pdf.set_stretching(max(1.0, 100 * widths[index] / (len(text) * size * _GLYPH_WIDTH / _UNITS_PER_EM)))
        pdf.text(lefts[index], baselines[index], text + " " * (index + 1 < len(texts)))


def _write_blank_font(characters: set[str], path: Path) -> None:
    """Write a font with one unshaped glyph for each of `characters`, so that extracted text is exact."""
    glyph_names = {ord(character): f"u{ord(character):05X}" for character in sorted(characters)}
    glyphs = [".notdef", *glyph_names.values()]
    # A line from corner to corner has no area, yet gives viewers a box to select.
    pen = TTGlyphPen(None)
    pen.moveTo((0, _ASCENT - _UNITS_PER_EM))
    pen.lineTo((_GLYPH_WIDTH, _ASCENT))
    pen.closePath()
    builder = FontBuilder(_UNITS_PER_EM)
    builder.setupGlyphOrder(glyphs)
    builder.setupCharacterMap(glyph_names)
    builder.setupGlyf(dict.fromkeys(glyphs, pen.glyph()))
    builder.setupHorizontalMetrics(dict.fromkeys(glyphs, (_GLYPH_WIDTH, 0)))
    builder.setupHorizontalHeader(ascent=_ASCENT, descent=_ASCENT - _UNITS_PER_EM)
    builder.setupNameTable({"familyName": "Hidden", "styleName": "Regular"})
    builder.setupOS2(fsType=0, sCapHeight=_ASCENT)
    builder.setupPost()
    builder.updateHead(created=_FONT_DATE, modified=_FONT_DATE)
    builder.save(path)
