"""Cut straightened line images out of a page's darkness."""

from dataclasses import dataclass

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.document import LineKind
from inkgrade.preprocessing.components import find_components
from inkgrade.segmentation.ink_classes import FIRST_TEXT_CLASS, InkClass
from inkgrade.segmentation.line_order import RunChain
from inkgrade.segmentation.lines import LineImage
from inkgrade.segmentation.page_network import PageMaps
from inkgrade.segmentation.strips import STRIP_HEIGHT, sample_strip

_KINDS: dict[InkClass, LineKind] = {
    InkClass.HANDWRITING: "handwritten",
    InkClass.PRINT: "printed",
    InkClass.FORMULA: "formula",
}
# In line heights.
_MARGIN = 0.5
_RUN_MARGIN = 0.25
_MAX_COMPONENT_OFFSET = 0.45  # ink whose centroid is further from the center belongs to an adjacent line


@dataclass(frozen=True)
class DetectedPage:
    """An upright page, and what the page network found on it."""

    darkness: ForegroundImage
    maps: PageMaps
    to_page: Array  # the 3x3 homography from the pixels of `darkness` to those of the input image
    page_size: tuple[int, int]


def extract_line_image(page: DetectedPage, chain: RunChain) -> LineImage:
    widths = [run.width for run in chain]
    height = float(np.average([run.height for run in chain], weights=widths))
    left = int(max(0, chain[0].limits[0], chain[0].left - _MARGIN * height))
    right = int(min(page.darkness.shape[1], chain[-1].limits[1], chain[-1].right + _MARGIN * height + 1))
    x = np.arange(min(left, right - 1), right)
    known_x = np.maximum.accumulate(np.concatenate([run.x for run in chain]))
    center_y = np.interp(x + 0.5, known_x, np.concatenate([run.y for run in chain]))
    darkness = sample_strip(page.darkness, x, center_y, height)
    row_count = len(darkness)
    top_y = center_y - row_count / 2

    is_covered, is_near, is_printed = np.zeros((3, len(x)), bool)
    for run in chain:
        is_printed[x >= run.left - _RUN_MARGIN * height] = run.ink_class == InkClass.PRINT
        is_covered |= (x >= run.left + 0.1 * height - 1) & (x <= run.right - 0.1 * height + 1)
        is_near |= (x >= run.left - _RUN_MARGIN * height) & (x <= run.right + _RUN_MARGIN * height)
    foreground = _mask_line(darkness, _sample_text_mask(page.maps, x, top_y, row_count) * is_near)
    # Faint writing that the mask misses must not be taken for a gap, which would be skipped.
    foreground[row_count // 2] |= is_covered
    offset = np.array([[1, 0, x[0]], [0, 1, 0], [0, 0, 1]])
    kind = _KINDS[
        max(_KINDS, key=lambda ink_class: sum(run.width for run in chain if run.ink_class == ink_class))
    ]
    return LineImage(foreground, page.to_page @ offset, page.page_size, darkness, top_y, kind, is_printed)


def _sample_text_mask(maps: PageMaps, x: Array, top_y: Array, row_count: int) -> Array:
    """Return 1 where a strip's pixels are on or beside text cells."""
    step = max(1, int(maps.cell_size / 2))
    rows = (top_y[::step] + np.arange(0, row_count, step)[:, None]) / maps.cell_size
    columns = (x[::step] / maps.cell_size).astype(int).clip(0, maps.classes.shape[1] - 1)
    classes = maps.classes[rows.astype(int).clip(0, len(maps.classes) - 1), columns]
    mask = cv2.dilate((classes >= FIRST_TEXT_CLASS).view(np.uint8), np.ones((3, 3), np.uint8))
    return cv2.resize(mask, (len(x), row_count), interpolation=cv2.INTER_NEAREST)


def _mask_line(darkness: ForegroundImage, text_mask: Array) -> ForegroundImage:
    """Keep the strokes of this line, without ruling, paper grain and the tails of adjacent lines."""
    masked: ForegroundImage = darkness * text_mask
    if not masked.any():
        return masked
    threshold = cv2.threshold(masked[masked > 0], 0, 1, cv2.THRESH_OTSU)[0]
    components = find_components((masked > 0.7 * threshold).view(np.uint8))
    offsets = np.abs(components.compute_means(components.y) / len(darkness) - 0.5) * STRIP_HEIGHT
    mask = np.zeros_like(darkness)
    mask[components.y, components.x] = (offsets < _MAX_COMPONENT_OFFSET)[components.labels]
    return masked * cv2.dilate(mask, np.ones((3, 3), np.uint8))
