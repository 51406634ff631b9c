"""Find the pages of which a scan or photo shows only a part."""

from collections.abc import Sequence
from statistics import median, median_high
from typing import NamedTuple

from inkgrade.common.geometry import rotate_box
from inkgrade.document import Page

_MAX_CROPPED_FRACTION = 0.8  # of the height of the booklet's usual page
_MAX_EDGE_DISTANCE = 1.5  # in line heights; the next line would lie beyond the edge
_MIN_LINE_COUNT = 3


class _PageShape(NamedTuple):
    aspect_ratio: float  # the upright height over the width
    height_in_lines: float
    has_text_at_edge: bool


def find_cropped_pages(pages: Sequence[Page]) -> set[int]:
    """Return the indices of the pages that are shorter than the others, with text at the top or bottom edge.

    A page must be shorter in line heights too, because a two-page spread also has a low aspect ratio.
    """
    shapes = {
        index: _measure_shape(page) for index, page in enumerate(pages) if len(page.lines) >= _MIN_LINE_COUNT
    }
    if not shapes:
        return set()
    usual_ratio = median_high(shape.aspect_ratio for shape in shapes.values())
    usual_height = median_high(shape.height_in_lines for shape in shapes.values())
    return {
        index
        for index, shape in shapes.items()
        if shape.has_text_at_edge
        and shape.aspect_ratio < _MAX_CROPPED_FRACTION * usual_ratio
        and shape.height_in_lines < _MAX_CROPPED_FRACTION * usual_height
    }


def _measure_shape(page: Page) -> _PageShape:
    width, height = (page.height, page.width) if page.rotation % 2 else (page.width, page.height)
    boxes = [rotate_box(line.box, (page.width, page.height), page.rotation) for line in page.lines]
    line_height = max(1, median(bottom - top for _, top, _, bottom in boxes))
    edge_distance = min(min(top, height - bottom) for _, top, _, bottom in boxes)
    return _PageShape(height / width, height / line_height, edge_distance < _MAX_EDGE_DISTANCE * line_height)
