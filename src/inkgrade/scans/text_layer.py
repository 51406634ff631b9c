"""The visible text of a PDF page, as lines in reading order.

Lines keep the file's order, which follows columns and table cells. Positions give the order within a line.
"""

import re
import unicodedata
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import pypdfium2
import pypdfium2.raw as pdfium

from inkgrade.scans.files import Scan
from inkgrade.scans.pages import open_document

_MAX_CHARACTERS = 50_000  # on one page
_MIN_SPACE_GAP = 0.13  # in line heights
_MIN_TAB_GAP = 1.2
_MAX_LEVEL_OFFSET = 0.35
_MAX_MARGIN_TEXT_LENGTH = 12
_LEFT_TO_RIGHT_RUN = re.compile(r"[\dA-Za-z](?:[\dA-Za-z]|[.,:/٫](?=\d)| (?=[A-Za-z]))*")
_BRACKET_PAIRS = (("(", ")"), ("[", "]"))


class _Glyph(NamedTuple):
    text: str
    left: float
    bottom: float
    right: float
    top: float


# Runs of adjacent glyphs. A run keeps the file's order, which is the logical order of Telugu vowel signs.
_Row: TypeAlias = list[list[_Glyph]]


def read_text_layer(scan: Scan, page: int) -> list[str]:
    """Return the lines of page number `page` (from 1), with a tab for each wide gap. An image has none."""
    with open_document(scan) as document:
        if not isinstance(document, pypdfium2.PdfDocument):
            return []
        glyphs = _read_glyphs(document[page - 1].get_textpage())
    return [_join_row(row) for row in _attach_margin_text(_group_rows(glyphs))]


def _read_glyphs(text_page: Any) -> list[_Glyph]:
    glyphs = []
    for index in range(min(text_page.count_chars(), _MAX_CHARACTERS)):
        if pdfium.FPDFText_IsGenerated(text_page, index) == 1:
            continue
        # A scanner's invisible text is another program's guess at the image.
        render_mode = pdfium.FPDFTextObj_GetTextRenderMode(pdfium.FPDFText_GetTextObject(text_page, index))
        code_point = pdfium.FPDFText_GetUnicode(text_page, index)
        is_valid = code_point < 0xD800 or 0xDFFF < code_point <= 0x10FFFF
        if render_mode != pdfium.FPDF_TEXTRENDERMODE_INVISIBLE and is_valid:
            text = "-" if pdfium.FPDFText_IsHyphen(text_page, index) == 1 else chr(code_point)
            glyphs.append(_Glyph(text, *text_page.get_charbox(index, loose=True)))
    return glyphs


def _group_rows(glyphs: list[_Glyph]) -> list[_Row]:
    """Group consecutive glyphs into runs, and consecutive runs at one height into rows."""
    rows: list[_Row] = []
    for glyph in glyphs:
        previous = rows[-1][-1][-1] if rows else None
        height = max(glyph.top - glyph.bottom, previous.top - previous.bottom) if previous else 0
        if (
            previous
            and _get_gap(previous, glyph) < height
            and abs(glyph.bottom - previous.bottom) < 0.7 * height
        ):
            rows[-1][-1].append(glyph)
        elif previous and _is_level(rows[-1][0][0], glyph):
            rows[-1].append([glyph])
        elif not glyph.text.isspace():
            rows.append([[glyph]])
    return rows


def _attach_margin_text(rows: list[_Row]) -> list[_Row]:
    """Move a short row, such as a list label or marks in a text box, to the line beside it."""
    is_short = [sum(map(len, row)) <= _MAX_MARGIN_TEXT_LENGTH for row in rows]
    long_indices = [index for index in range(len(rows)) if not is_short[index]]
    kept = []
    for index, row in enumerate(rows):
        beside = (other for other in long_indices if _is_level(rows[other][0][0], row[0][0]))
        target = next(beside, None) if is_short[index] else None
        # A label directly before its text may be centred beside a table cell of several lines.
        is_in_order = target is not None and target > index and not any(is_short[index + 1 : target])
        is_in_order &= index == 0 or not is_short[index - 1] or rows[index - 1][0][0].left != row[0][0].left
        if target is None or is_in_order:
            kept.append(row)
        else:
            rows[target] += row
    return kept


def _is_level(first: _Glyph, second: _Glyph) -> bool:
    offset = abs(first.top + first.bottom - second.top - second.bottom) / 2
    return offset < _MAX_LEVEL_OFFSET * max(first.top - first.bottom, second.top - second.bottom)


def _get_gap(first: _Glyph, second: _Glyph) -> float:
    return max(second.left - first.right, first.left - second.right)


def _join_row(runs: _Row) -> str:
    glyphs = [glyph for run in sorted(runs, key=lambda run: run[0].left) for glyph in run]
    directions = [unicodedata.bidirectional(glyph.text) for glyph in glyphs]
    if directions.count("AL") + directions.count("AN") <= directions.count("L"):
        return _join_glyphs(glyphs)
    text = _join_glyphs(sorted(glyphs, key=lambda glyph: -glyph.left - glyph.right))
    text = _LEFT_TO_RIGHT_RUN.sub(lambda match: match[0][::-1], text)
    # Producers differ on whether a mirrored bracket has the code of its shape or of its meaning.
    for opening, closing in _BRACKET_PAIRS:
        is_reversed = text.count(opening) > text.count(closing) or (
            text.count(opening) == text.count(closing) and text.find(closing) < text.find(opening)
        )
        if is_reversed:
            text = text.translate(str.maketrans(opening + closing, closing + opening))
    return text


def _join_glyphs(glyphs: list[_Glyph]) -> str:
    parts = [glyphs[0].text]
    for previous, glyph in pairwise(glyphs):
        gap = _get_gap(previous, glyph) / max(glyph.top - glyph.bottom, 1)
        is_spaced = previous.text.isspace() or glyph.text.isspace()
        is_combining = "M" in (unicodedata.category(previous.text)[0], unicodedata.category(glyph.text)[0])
        if gap > _MIN_TAB_GAP:
            parts.append("\t")
        elif gap > _MIN_SPACE_GAP and not (is_spaced or is_combining):
            parts.append(" ")
        parts.append(glyph.text)
    return "".join(parts)
