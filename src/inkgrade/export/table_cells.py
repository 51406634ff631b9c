"""Assign a row, a column and the recognized text to each cell of a table."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from inkgrade.common.geometry import Box, rotate_box
from inkgrade.document import Page, PageRegion


class TableCell(NamedTuple):
    box: Box
    row: int  # from 0, on the upright page
    column: int  # from 0, counted from the left
    row_span: int
    column_span: int
    text: str


def list_table_cells(page: Page, table: PageRegion) -> list[TableCell]:
    if not table.cells:
        return []
    upright_boxes = [rotate_box(box, (page.width, page.height), page.rotation) for box in table.cells]
    rows = _index_intervals([(top, bottom) for _, top, _, bottom in upright_boxes])
    columns = _index_intervals([(left, right) for left, _, right, _ in upright_boxes])
    return [
        TableCell(box, row, column, row_span, column_span, " ".join(_find_words(page, box)))
        for box, (row, row_span), (column, column_span) in zip(table.cells, rows, columns, strict=True)
    ]


def _index_intervals(intervals: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the first grid index and the span of each (start, end). Borders are only roughly aligned."""
    tolerance = min(end - start for start, end in intervals) / 2
    starts = sorted(start for start, _ in intervals)
    borders = [
        start for index, start in enumerate(starts) if not index or start - starts[index - 1] > tolerance
    ]
    first_indices = [bisect_right(borders, start) - 1 for start, _ in intervals]
    return [
        (first, max(1, bisect_right(borders, end - tolerance) - first))
        for first, (_, end) in zip(first_indices, intervals, strict=True)
    ]


def _find_words(page: Page, box: Box) -> Iterable[str]:
    """Yield the words whose centers are in `box`, in reading order."""
    left, top, right, bottom = box
    for word in (word for line in page.lines for word in line.words):
        x, y = (word.box[0] + word.box[2]) / 2, (word.box[1] + word.box[3]) / 2
        if left <= x < right and top <= y < bottom:
            yield word.text
