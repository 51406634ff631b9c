"""Binarize and normalize the image of one character, and segment a line into characters."""

from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import ForegroundImage, ImageArray
from inkgrade.preprocessing.components import find_components
from inkgrade.reading.line.normalization import normalize_contrast

GLYPH_SIZE = 32
_CONTENT_SIZE = 28  # the rest of GLYPH_SIZE is margin
_MIN_CONTRAST = 40
_MIN_COMPONENT_FRACTION = 0.01  # of the largest component's area; a letter's dots are larger


class GlyphSpan(NamedTuple):
    start: int
    end: int
    starts_word: bool


def extract_glyph_foreground(gray: ImageArray) -> ForegroundImage:
    """Apply Otsu's threshold. An image with a dark border is treated as light ink on dark paper."""
    threshold, _ = cv2.threshold(gray, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    is_ink = gray <= threshold
    if is_ink.all() or not is_ink.any() or gray[~is_ink].mean() - gray[is_ink].mean() < _MIN_CONTRAST:
        return np.zeros_like(gray)
    if np.concatenate([is_ink[0], is_ink[-1], is_ink[:, 0], is_ink[:, -1]]).mean() > 0.95:
        gray, is_ink = 255 - gray, ~is_ink
    _, labels, stats, _ = cv2.connectedComponentsWithStats(is_ink.view(np.uint8))
    areas = stats[1:, cv2.CC_STAT_AREA]
    is_kept = np.concatenate([[False], areas > _MIN_COMPONENT_FRACTION * areas.max()])
    mask = is_kept[np.asarray(labels, int)].view(np.uint8)
    # Dilation keeps the gray edges of strokes, which hold much of the shape in a small image.
    darkness = (np.median(gray[~is_ink]) - gray).clip(0).astype(np.uint8)
    return np.asarray(darkness * cv2.dilate(mask, np.ones((3, 3), np.uint8)))


def normalize_glyph(
    foreground: ForegroundImage, size: int = GLYPH_SIZE, width_scale: float = 1
) -> ForegroundImage:
    """Center the glyph in a square of `size` pixels. `width_scale` multiplies its aspect ratio."""
    glyph = np.zeros((size, size), np.uint8)
    left, top, width, height = cv2.boundingRect((foreground > foreground.max() // 4).view(np.uint8))
    if width:
        scale = _CONTENT_SIZE * size / GLYPH_SIZE / max(width * width_scale, height)
        new_width, new_height = max(1, round(width * width_scale * scale)), max(1, round(height * scale))
        content = cv2.resize(
            foreground[top : top + height, left : left + width],
            (new_width, new_height),
            interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
        )
        x, y = (size - new_width) // 2, (size - new_height) // 2
        glyph[y : y + new_height, x : x + new_width] = normalize_contrast(content)
    return glyph


def segment_glyphs(foreground: ForegroundImage) -> list[GlyphSpan]:
    """Return each character's columns, from the left. Vertically stacked components form one character."""
    components = find_components((foreground > foreground.max() // 4).view(np.uint8))
    if not components.area.size:
        return []
    is_kept = components.area > _MIN_COMPONENT_FRACTION * components.area.max()
    lefts, _, widths, heights = (values[is_kept] for values in components.compute_boxes())
    spans: list[list[int]] = []
    for left, width in sorted(zip(lefts.tolist(), widths.tolist(), strict=True)):
        if spans and spans[-1][1] - left > min(width, spans[-1][1] - spans[-1][0]) / 3:
            spans[-1][1] = max(spans[-1][1], left + width)
        else:
            spans.append([left, left + width])
    starts, ends = np.array(spans).T
    gaps, height = starts[1:] - ends[:-1], np.quantile(heights, 0.75)
    letter_gap = np.quantile(gaps, 0.4) if gaps.size else 0
    is_space = gaps > np.clip(1.8 * letter_gap, 0.5 * height, 2 * height)
    return list(map(GlyphSpan, starts.tolist(), ends.tolist(), [True, *is_space.tolist()]))
