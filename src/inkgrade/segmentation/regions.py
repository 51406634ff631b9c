"""Group the page network's non-text ink into figures, tables with their cells, and examiner's marks."""

from collections.abc import Iterator

import cv2
import numpy as np

from inkgrade.common.geometry import Box
from inkgrade.common.pixels import Array
from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.segmentation.page_network import PageMaps

# Lengths are in line heights.
_MAX_STROKE_GAP = 1.0
_MIN_FIGURE_SIDE, _MIN_STROKE_LENGTH = 1.5, 6.0
_MIN_CELL_SIDE = 0.5
_MIN_CELL_COUNT = 2


def find_ink_groups(maps: PageMaps, ink_class: InkClass, line_height: float) -> list[Box]:
    """Return the box of each large cluster of `ink_class`, in pixels of the darkness image."""
    return [
        _scale_box(box, maps)
        for box in _cluster_cells(maps.classes == ink_class, line_height / maps.cell_size)
    ]


def find_tables(maps: PageMaps, line_height: float) -> list[tuple[Box, list[Box]]]:
    """Return each table's box and its cells' boxes, row by row."""
    unit = line_height / maps.cell_size
    tables = []
    for left, top, right, bottom in _cluster_cells(maps.classes == InkClass.TABLE, unit):
        borders = (maps.classes[top:bottom, left:right] == InkClass.TABLE).view(np.uint8)
        # Writing that crosses a border hides it, so gaps are closed along each direction.
        length = int(_MAX_STROKE_GAP * unit) | 1
        kernels = np.ones((1, length), np.uint8), np.ones((length, 1), np.uint8)
        thick = cv2.dilate(borders, np.ones((2, 2), np.uint8))
        closed = cv2.bitwise_or(*(cv2.morphologyEx(thick, cv2.MORPH_CLOSE, kernel) for kernel in kernels))
        faces = cv2.connectedComponentsWithStats(1 - closed, connectivity=4)[2][1:].tolist()
        cells = [
            (left + x, top + y, left + x + width, top + y + height)
            for x, y, width, height, area in faces
            if min(width, height) >= _MIN_CELL_SIDE * unit and area > 0.6 * width * height
        ]
        if len(cells) >= _MIN_CELL_COUNT:
            tables.append(
                (
                    _scale_box((left, top, right, bottom), maps),
                    [_scale_box(cell, maps) for cell in _sort_cells(cells, unit)],
                )
            )
    return tables


def _sort_cells(cells: list[Box], unit: float) -> list[Box]:
    cells = sorted(cells, key=lambda cell: cell[1])
    rows = np.cumsum(np.diff([cell[1] for cell in cells], prepend=0) > _MIN_CELL_SIDE * unit).tolist()
    return [cell for _, cell in sorted(zip(rows, cells, strict=True))]


def _cluster_cells(mask: Array, unit: float) -> Iterator[Box]:
    """`unit` is the line height in cells."""
    if np.count_nonzero(mask) < _MIN_STROKE_LENGTH * unit:
        return
    side = int(_MAX_STROKE_GAP * unit) | 1
    joined = cv2.dilate(mask.view(np.uint8), np.ones((side, side), np.uint8))
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(joined)[2][1:].tolist():
        window = mask[top : top + height, left : left + width]
        x, y, width, height = cv2.boundingRect(window.astype(np.uint8))
        if min(width, height) >= _MIN_FIGURE_SIDE * unit and window.sum() >= _MIN_STROKE_LENGTH * unit:
            yield left + x, top + y, left + x + width, top + y + height


def _scale_box(box: Box, maps: PageMaps) -> Box:
    left, top, right, bottom = (round(side * maps.cell_size) for side in box)
    return left, top, right, bottom
