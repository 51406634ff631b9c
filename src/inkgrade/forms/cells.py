"""Extract each cell's handwriting from a grid, without the ruling lines, and reject unusable cells."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.forms.grids import CellGrid
from inkgrade.preprocessing.components import find_components
from inkgrade.reading.line.normalization import normalize_contrast

# The reasons for rejecting a cell.
EMPTY, CROSSED_OUT, BLOTTED, OVERFLOWING = "empty", "crossed out", "blotted", "runs into another cell"

# Lengths and areas are in pixels, of which a grid has about eight a millimeter.
_RULING_WIDTH = 7
_RULING_BAND_WIDTH = 15
_MIN_COMPONENT_AREA = 12
_MIN_FOREGROUND_AREA = 25
_MIN_BLOT_DIAMETER, _MIN_BLOT_STROKE_WIDTHS = 22, 4.5
_MAX_OVERHANG = 0.3  # of the cell's height: how far outside its cell a stroke is kept
_MIN_FRACTION_IN_CELL = 0.6  # a component with less of its area in any one cell overflows
_RULING_DARKNESS_MARGIN = 1.35
_MIN_CONTRAST = 9  # gray levels above the background
_MIN_RELATIVE_DARKNESS = 0.35  # of the cell's darkest component; lighter ones are show-through or smudges
_KERNEL_3X3, _KERNEL_7X7 = np.ones((3, 3), np.uint8), np.ones((7, 7), np.uint8)


class GridCell(NamedTuple):
    text: str
    image: ImageArray  # the cleaned handwriting, or the whole cell if it is rejected
    rejection_reason: str  # empty for a usable cell


def extract_cells(grid: CellGrid) -> Iterator[GridCell]:
    """Yield the cells of `grid.labels`, in that order."""
    cell_id_map, overflowing_ids = _assign_foreground_to_cells(grid)
    stroke_width = _estimate_stroke_width((cell_id_map > 0).view(np.uint8))
    for (row, column), text in grid.labels.items():
        cell_id = _get_cell_id(grid, row, column)
        left, top, width, height = cv2.boundingRect(_get_cell_quad(grid, row, column))
        margin = round(_MAX_OVERHANG * height)
        window = np.s_[
            max(0, top - margin) : top + height + margin, max(0, left - margin) : left + width + margin
        ]
        mask, darkness = (cell_id_map[window] == cell_id).view(np.uint8), grid.darkness[window]
        if cell_id in overflowing_ids:
            reason = OVERFLOWING
        else:
            reason = _find_rejection_reason(mask, text, width, height, stroke_width)
        yield GridCell(text, 255 - (darkness if reason else _crop_to_mask(darkness, mask)), reason)


def _get_cell_id(grid: CellGrid, row: int, column: int) -> int:
    """Ids start at 1, since 0 marks pixels outside every cell."""
    return 1 + row * int(grid.corners.shape[1] - 1) + column


def _get_cell_quad(grid: CellGrid, row: int, column: int) -> Array:
    corners = grid.corners[[row, row, row + 1, row + 1], [column, column + 1, column + 1, column]]
    return np.asarray(corners.round(), np.int32)


def _estimate_stroke_width(mask: Array) -> float:
    """Twice the area over the perimeter."""
    return float(2 * mask.sum() / max(1, (mask - cv2.erode(mask, _KERNEL_3X3)).sum()))


def _crop_to_mask(darkness: ForegroundImage, mask: Array) -> ForegroundImage:
    foreground = normalize_contrast(darkness * cv2.dilate(mask, _KERNEL_3X3))
    left, top, width, height = cv2.boundingRect(foreground)
    return np.pad(foreground[top : top + height, left : left + width], max(8, height // 4))


def _assign_foreground_to_cells(grid: CellGrid) -> tuple[Array, set[int]]:
    """Return for each pixel the id of the cell with most of its component, and the overflowing cells' ids."""
    row_count, column_count = (side - 1 for side in grid.corners.shape[:2])
    cell_areas = np.zeros(grid.darkness.shape, np.int32)
    for row, column in np.ndindex(row_count, column_count):
        cv2.fillConvexPoly(cell_areas, _get_cell_quad(grid, row, column), (_get_cell_id(grid, row, column),))
    handwriting_mask, ruling_band = _segment_handwriting(grid)
    components = find_components(handwriting_mask)
    pixels = components.y, components.x
    pixel_cells = cell_areas[pixels]
    (pair_components, pair_cells), pair_areas = np.unique(
        np.stack([components.labels, pixel_cells]), axis=1, return_counts=True
    )
    component_cells = np.zeros(len(components.area), np.int32)
    order = pair_areas.argsort()  # the largest overlap is assigned last
    component_cells[pair_components[order]] = pair_cells[order]

    is_ruling_remnant = components.compute_means(ruling_band[pixels]) > 0.9
    component_cells[(components.area < _MIN_COMPONENT_AREA) | is_ruling_remnant] = 0
    mean_darkness = components.compute_means(grid.darkness[pixels])
    max_darkness_by_cell = np.zeros(row_count * column_count + 1)
    np.maximum.at(max_darkness_by_cell, component_cells, mean_darkness)
    component_cells[mean_darkness < _MIN_RELATIVE_DARKNESS * max_darkness_by_cell[component_cells]] = 0

    fraction_in_cell = components.compute_means(pixel_cells == component_cells[components.labels])
    overflows = (fraction_in_cell < _MIN_FRACTION_IN_CELL) & (component_cells > 0)
    is_labelled = np.isin(pair_cells, [_get_cell_id(grid, row, column) for row, column in grid.labels])
    is_large_part = pair_areas > 0.2 * components.area[pair_components]
    cell_id_map = np.zeros_like(cell_areas)
    cell_id_map[pixels] = component_cells[components.labels]
    return cell_id_map, set(pair_cells[is_labelled & overflows[pair_components] & is_large_part].tolist())


def _segment_handwriting(grid: CellGrid) -> tuple[Array, Array]:
    """Return the foreground mask without the ruling lines, and the mask of a band around those lines."""
    smoothed = cv2.GaussianBlur(grid.darkness, (0, 0), 1)
    # Printed lines and prompts would put Otsu's threshold above pencil, so the background noise sets it.
    background, upper_background = np.quantile(smoothed[::4, ::4], (0.4, 0.65))
    threshold = background + max(_MIN_CONTRAST, 6 * (upper_background - background))
    mask = ((smoothed > threshold) & (smoothed > cv2.dilate(smoothed, _KERNEL_7X7) // 2)).view(np.uint8)
    ruling_band = np.zeros_like(mask)
    corners = grid.corners.round().astype(np.int32)
    for lines, kernel_shape in (
        (corners, (_RULING_BAND_WIDTH, 1)),
        (corners.swapaxes(0, 1), (1, _RULING_BAND_WIDTH)),
    ):
        polylines = [np.ascontiguousarray(line) for line in lines]
        ruling_mask = cv2.polylines(np.zeros_like(mask), polylines, False, (1,), _RULING_WIDTH)
        off_ruling: Array = cv2.subtract(mask, ruling_mask)
        # Foreground on both sides of a ruling line is a stroke that crosses it.
        dilated = cv2.dilate(off_ruling, _KERNEL_3X3)
        crossings = cv2.morphologyEx(dilated, cv2.MORPH_CLOSE, np.ones(kernel_shape, np.uint8)) - dilated
        mask = mask & (off_ruling | cv2.dilate(crossings, _KERNEL_3X3))
        cv2.polylines(ruling_band, polylines, False, (1,), _RULING_BAND_WIDTH)
    # A stroke along a ruling line remains when the line's own darkness is subtracted.
    residual = cv2.subtract(smoothed, _estimate_ruling_darkness(smoothed, grid.corners))
    along_ruling = ruling_band & (residual > np.maximum(threshold, cv2.dilate(residual, _KERNEL_7X7) // 2))
    return mask | along_ruling, ruling_band


def _estimate_ruling_darkness(darkness: ForegroundImage, corners: Array) -> ForegroundImage:
    """Return the median darkness at each distance from each cell edge, times _RULING_DARKNESS_MARGIN."""
    estimate = np.zeros_like(darkness)
    band_offsets = np.arange(-_RULING_BAND_WIDTH // 2 - 1, _RULING_BAND_WIDTH // 2 + 2)[:, None]
    for source, target, lines in (
        (darkness, estimate, corners),
        (darkness.T, estimate.T, corners.swapaxes(0, 1)[..., ::-1]),
    ):
        for (left, left_y), (right, right_y) in (edge for line in lines for edge in pairwise(line)):
            x = np.arange(max(0, int(left)), min(source.shape[1], int(right) + 1))
            if x.size:
                center_y = np.interp(x, (left, right), (left_y, right_y))
                y = (center_y.round().astype(int) + band_offsets).clip(0, len(source) - 1)
                distances = y - center_y
                profile = np.interp(distances, np.median(distances, axis=1), np.median(source[y, x], axis=1))
                target[y, x] = np.maximum(target[y, x], (_RULING_DARKNESS_MARGIN * profile).clip(0, 255))
    return estimate


def _find_rejection_reason(
    mask: Array, text: str, cell_width: int, cell_height: int, stroke_width: float
) -> str:
    if cv2.countNonZero(mask) < _MIN_FOREGROUND_AREA:
        return EMPTY
    # Closing fills the narrow gaps of a scribble, so that it counts as a blot.
    closed = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, _KERNEL_3X3)
    diameter = 2 * cv2.distanceTransform(closed, cv2.DIST_L2, 3).max()
    if diameter > max(_MIN_BLOT_DIAMETER, _MIN_BLOT_STROKE_WIDTHS * stroke_width):
        return BLOTTED
    left, top, width, height = cv2.boundingRect(mask)
    if width < 0.65 * cell_width or height < 0.65 * cell_height or text in ("x", "X", "×"):
        return ""
    distances = cv2.distanceTransform(1 - mask[top : top + height, left : left + width], cv2.DIST_L2, 3)
    x, y = (np.linspace(0, side - 1, 40).astype(int) for side in (width, height))
    on_diagonals = np.array([distances[y, x], distances[y[::-1], x]]) < 0.07 * min(cell_width, cell_height)
    return CROSSED_OUT if on_diagonals.mean(axis=1).min() > 0.9 else ""
