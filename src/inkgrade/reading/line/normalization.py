"""Normalize a line image to the size and position on which recognizers are trained."""

from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.segmentation.strips import STRIP_HEIGHT, measure_line

# Both are fractions of the output height. Stored models depend on them.
_MAX_GAP = 0.9  # wider gaps are shortened, since they cost time and add no information
_MARGIN = 0.2
_MIN_STROKE_DARKNESS = 8


class NormalizedLine(NamedTuple):
    foreground: ForegroundImage
    source_x: Array  # for each column, its x in the input


def normalize_line(foreground: ForegroundImage, height: int, zoom: float = 1.0) -> NormalizedLine:
    """Straighten, center and scale `foreground` to `height` rows. An empty input gives zero columns."""
    left, top, width, row_count = cv2.boundingRect(foreground)
    if not width:
        return NormalizedLine(np.zeros((height, 0), np.uint8), np.zeros(0))
    foreground = foreground[top : top + row_count, left : left + width]
    center_line, line_height = measure_line(foreground)
    scale = zoom * height / line_height
    size = (max(1, round(width * scale)), max(1, round(row_count * scale)))
    scaled = cv2.resize(foreground, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)

    columns = _select_columns(scaled.max(axis=0), height)
    source_x = (columns + 0.5) * width / size[0]
    center_y = (np.interp(source_x, np.arange(width), center_line) + 0.5) * size[1] / row_count
    map_y = (np.arange(height)[:, None] - height / 2 + center_y).astype(np.float32)
    map_x = np.tile(columns.astype(np.float32), (height, 1))
    if not columns.size:
        return NormalizedLine(map_x.astype(np.uint8), source_x)
    return NormalizedLine(
        normalize_contrast(cv2.remap(scaled, map_x, map_y, cv2.INTER_LINEAR)), source_x + left
    )


def normalize_strip(
    strip: ForegroundImage, foreground: ForegroundImage, height: int, zoom: float = 1.0
) -> NormalizedLine:
    """Scale `strip` to `height` rows. `foreground`, its masked copy, gives the extent, gaps and contrast."""
    row_count, width = strip.shape
    scale = zoom * height * STRIP_HEIGHT / row_count
    size = (max(1, round(width * scale)), round(row_count * scale))
    has_ink = np.bincount(np.arange(width) * size[0] // width, foreground.any(axis=0), size[0]) > 0
    if not has_ink.any():
        return NormalizedLine(np.zeros((height, 0), np.uint8), np.zeros(0))
    first, last = np.flatnonzero(has_ink)[[0, -1]]
    columns = _select_columns(has_ink[first : last + 1].view(np.uint8), height) + first
    interpolation = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    scaled = cv2.resize(strip, size, interpolation=interpolation)
    padding = max(round(_MARGIN * height), height - size[1])
    top = padding + (size[1] - height) // 2
    line = np.pad(scaled, padding)[top : top + height, columns + padding]
    reference = cv2.resize(foreground, size, interpolation=interpolation)
    return NormalizedLine(normalize_contrast(line, reference), (columns + 0.5) * width / size[0])


def _select_columns(column_ink: Array, height: int) -> Array:
    """Return the indexes of the columns near ink, with a margin that extends beyond both ends."""
    margin = round(_MARGIN * height)
    is_near_ink = cv2.dilate(
        np.pad(column_ink, margin)[None], np.ones((1, int(_MAX_GAP * height) | 1), np.uint8)
    )
    return np.flatnonzero(is_near_ink[0]) - margin


def normalize_contrast(image: ForegroundImage, reference: ForegroundImage | None = None) -> ForegroundImage:
    """Scale `image` so that the 90th percentile of the strokes of `reference`, or its own, is 255."""
    reference = image if reference is None or reference.max() < _MIN_STROKE_DARKNESS else reference
    strokes = reference[reference > reference.max() // 4]
    if not strokes.size:
        return image
    percentile = np.partition(strokes, strokes.size * 9 // 10)[strokes.size * 9 // 10]
    return cv2.convertScaleAbs(image, alpha=255 / float(percentile))
