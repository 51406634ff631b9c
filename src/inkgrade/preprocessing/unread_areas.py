"""Find the writing, blur and glare that a page's reading does not account for.

The measure is local contrast against the paper. It shares no decision with line detection, so it still sees
what a segmenter has missed.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np

from inkgrade.common.geometry import Box, Polygon
from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.document import Page, UnreadArea, UnreadAreaKind
from inkgrade.preprocessing.binarization import compute_darkness

# Lengths are pixels of the working image, whose long side is at most that of A4 at 100 dpi.
_LONG_SIDE = 1170
_PAPER_RADIUS = 30
_CELL_SIZE = 6
_MIN_RULING_LENGTH = 31
_RULING_VARIATION = 2
_MIN_RULING_SKEW = 1.5  # degrees
_MAX_STROKE_WIDTH = 5
_NEIGHBORHOOD = np.ones((3, 3), np.uint8)
_EDGE_CELLS = 4  # the paper's edge, punched holes and staples lie here
# An area centered this near the border is a page number, a scanner's logo, the binding or a finger.
_BORDER_FRACTIONS = {"writing": 0.05, "blur": 0.1, "glare": 0.1}
# Of 255. On scans, show-through peaks at about 12, and pale but legible pencil at about 30.
_MIN_STROKE_CONTRAST, _MIN_BLUR_CONTRAST = 17, 20
# Where even the darker strokes are this pale, thin ones fall below `_MIN_STROKE_CONTRAST`. A pen gives 200.
_MAX_FAINT_CONTRAST, _MIN_FAINT_CELLS = 3 * _MIN_STROKE_CONTRAST, 100
_MIN_NOISE_RATIO = 2.5  # a stroke's contrast over that of a cell of bare paper
_MIN_STROKE_CELLS, _MIN_BLUR_CELLS = 16, 40  # about three letters, and two words
_MIN_READ_CONFIDENCE = 0.6
_MAX_FRAGMENT_LENGTH = 12  # characters, as of a label or a page number
_MIN_GLARE_BRIGHTNESS, _MIN_GLARE_CONTRAST = 250, 15
_MIN_GLARE_FRACTION, _MAX_GLARE_FRACTION = 0.004, 0.35  # of the page


def add_unread_areas(page: Page, image: ImageArray) -> Page:
    """Return `page` with `unread_areas`, `blurred` and `is_faint` as measured on its RGB `image`."""
    gray = _downscale_to_gray(image)
    areas: tuple[UnreadArea, ...] = ()
    is_faint = False
    if min(gray.shape) >= 4 * _EDGE_CELLS * _CELL_SIZE:
        darkness = compute_darkness(gray, _PAPER_RADIUS)
        strokes, blur = _classify_cells(darkness)
        areas, is_faint = _find_unread_areas(page, gray, strokes, blur), _is_faint(darkness, strokes)
    has_writing = bool(areas) or len(page.text) > _MAX_FRAGMENT_LENGTH
    is_blurred = (page.blurred and has_writing) or any(area.kind == "blur" for area in areas)
    return replace(page, unread_areas=areas, blurred=is_blurred, is_faint=is_faint and has_writing)


def _is_faint(darkness: ForegroundImage, strokes: Array) -> bool:
    contrasts = _pool_maximum(darkness)[strokes]
    return len(contrasts) >= _MIN_FAINT_CELLS and bool(np.quantile(contrasts, 0.75) < _MAX_FAINT_CONTRAST)


def _find_unread_areas(page: Page, gray: ImageArray, strokes: Array, blur: Array) -> tuple[UnreadArea, ...]:
    """Return the areas of `gray` that may hold writing which its reading, `page`, lacks."""
    cell_size = _CELL_SIZE * max(page.width, page.height) / max(gray.shape)
    is_covered = _mask_cells(_list_covering_polygons(page), strokes.shape, cell_size)
    # A segmenter may take blur for a figure or a line. Only confident text shows that ink is in focus.
    confident_polygons = (line.polygon for line in page.lines if line.confidence >= _MIN_READ_CONFIDENCE)
    is_read = _mask_cells(confident_polygons, strokes.shape, cell_size)
    boxes_by_kind: dict[UnreadAreaKind, Iterator[Box]] = {
        "writing": _group_cells(strokes & ~is_covered, _MIN_STROKE_CELLS),
        "blur": _group_cells(blur & ~is_read, _MIN_BLUR_CELLS),
        "glare": _find_glare(gray, strokes),
    }
    areas = []
    for kind, boxes in boxes_by_kind.items():
        for box in boxes:
            left, top, right, bottom = (int(edge * cell_size) for edge in box)
            x, y = (left + right) / 2 / page.width, (top + bottom) / 2 / page.height
            if min(x, y, 1 - x, 1 - y) > _BORDER_FRACTIONS[kind]:
                areas.append(UnreadArea(kind, (left, top, min(right, page.width), min(bottom, page.height))))
    return tuple(areas)


def _downscale_to_gray(image: ImageArray) -> ImageArray:
    scale = _LONG_SIDE / max(image.shape[:2])
    if scale >= 1:
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    # Halving is much the fastest way to average, so the image is first sampled at twice the size.
    width, height = (max(1, round(side * scale)) for side in image.shape[1::-1])
    if abs(scale - 0.5) > 0.01:
        image = cv2.resize(image, (2 * width, 2 * height))
    return cv2.resize(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (width, height))


def _classify_cells(darkness: ForegroundImage) -> tuple[Array, Array]:
    """Return which cells hold sharp strokes, and which hold ink that is out of focus."""
    wide = _open_image(darkness, _MAX_STROKE_WIDTH, _MAX_STROKE_WIDTH)
    thin = cv2.subtract(darkness, wide)
    # A ruled line varies along its length, by a fraction of its contrast.
    residual = cv2.addWeighted(thin, 1, _find_ruling(thin), -_RULING_VARIATION, 0)
    # Ruling at any angle, and its fragments, vary in one direction only. Writing varies in all of them.
    contrast = np.minimum(_pool_maximum(residual), _measure_isotropic_contrast(thin))
    noise = float(np.quantile(contrast[::3, ::3], 0.3))
    strokes = contrast > max(_MIN_STROKE_CONTRAST, _MIN_NOISE_RATIO * noise)
    wide_contrast, thin_contrast = _pool_maximum(wide), _pool_maximum(thin)
    blur = (
        (wide_contrast > _MIN_BLUR_CONTRAST)
        & ~strokes
        & (cv2.dilate(thin_contrast, _NEIGHBORHOOD) < np.maximum(wide_contrast, 2 * noise))
    )
    is_inside = np.zeros_like(strokes)
    is_inside[_EDGE_CELLS:-_EDGE_CELLS, _EDGE_CELLS:-_EDGE_CELLS] = True
    return strokes & is_inside, blur & is_inside


def _find_ruling(image: ForegroundImage) -> ForegroundImage:
    """Return the contrast of long straight lines in `image`, along its axes and its dominant direction."""
    ruling = _find_axis_lines(image)
    if abs(skew := _estimate_skew(image)) < _MIN_RULING_SKEW:
        return ruling
    size = image.shape[::-1]
    rotation = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), skew, 1)
    level = _find_axis_lines(cv2.warpAffine(image, rotation, size))
    # The corners that the rotation cuts off count as ruled.
    flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
    return cv2.max(ruling, cv2.warpAffine(level, rotation, size, flags=flags, borderValue=(255,)))


def _find_axis_lines(image: ForegroundImage) -> ForegroundImage:
    # The dilation across a line keeps a slightly skewed one unbroken.
    return cv2.max(
        _open_image(cv2.dilate(image, np.ones((3, 1), np.uint8)), 1, _MIN_RULING_LENGTH),
        _open_image(cv2.dilate(image, np.ones((1, 3), np.uint8)), _MIN_RULING_LENGTH, 1),
    )


def _estimate_skew(image: ForegroundImage) -> float:
    """Return the angle of a grid that most edges follow, -45 to 45 degrees, or 0 if they follow none."""
    sample = cv2.GaussianBlur(image[len(image) // 3 : 2 * len(image) // 3], (5, 5), 0)
    gradient_x, gradient_y = (
        gradient[::3, ::3].astype(np.float32) for gradient in cv2.spatialGradient(sample)
    )
    # The fourth power makes the directions of both axes equal.
    is_edge = np.abs(gradient_x) + np.abs(gradient_y) > _MIN_STROKE_CONTRAST
    directions = np.exp(4j * np.arctan2(gradient_y[is_edge], gradient_x[is_edge]))
    mean = directions.sum() / max(1, len(directions))
    return float(np.degrees(np.angle(mean)) / 4) if abs(mean) > 0.3 else 0.0


def _open_image(image: ForegroundImage, height: int, width: int) -> ForegroundImage:
    return cv2.morphologyEx(image, cv2.MORPH_OPEN, np.ones((height, width), np.uint8))


def _pool_maximum(image: ForegroundImage) -> Array:
    row_count, column_count = (side // _CELL_SIZE for side in image.shape)
    rows = image[: row_count * _CELL_SIZE].reshape(row_count, _CELL_SIZE, -1).max(axis=1)
    return cv2.dilate(rows, np.ones((1, _CELL_SIZE), np.uint8), anchor=(0, 0))[
        :, : column_count * _CELL_SIZE : _CELL_SIZE
    ]


def _measure_isotropic_contrast(image: ForegroundImage) -> Array:
    """Return each cell's largest step in the one of four directions in which that step is smallest."""
    center = image[2:-2, 2:-2]
    neighbors = image[2:-2, 4:], image[4:, 2:-2], image[4:, 4:], image[4:, :-4]
    steps = [
        _pool_maximum(cv2.copyMakeBorder(cv2.absdiff(center, item), 2, 2, 2, 2, cv2.BORDER_CONSTANT))
        for item in neighbors
    ]
    return reduce(cv2.min, (cv2.dilate(step, _NEIGHBORHOOD) for step in steps))


def _list_covering_polygons(page: Page) -> Iterator[Polygon]:
    """Yield the outlines of the ink that `page` accounts for."""
    yield from (line.polygon for line in (*page.lines, *page.red_ink))
    yield from (_convert_to_polygon(box) for line in page.lines for box in line.crossed_out)
    yield from map(_convert_to_polygon, page.figures)
    yield from (_convert_to_polygon(region.box) for region in page.regions if region.kind == "examiner_mark")


def _convert_to_polygon(box: Box) -> Polygon:
    left, top, right, bottom = box
    return (left, top), (right, top), (right, bottom), (left, bottom)


def _mask_cells(polygons: Iterable[Polygon], shape: tuple[int, ...], cell_size: float) -> Array:
    mask = np.zeros(shape, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(mask, [(np.array(polygon) / cell_size).astype(np.int32)], (1,))
    # Ascenders, descenders and underlines extend beyond a line's polygon.
    return cv2.dilate(mask, np.ones((3, 5), np.uint8)) > 0


def _group_cells(cells: Array, min_cell_count: int) -> Iterator[Box]:
    """Yield the box of each compact group of cells, joined across the spaces between letters."""
    joined = cv2.morphologyEx(cells.view(np.uint8), cv2.MORPH_CLOSE, _NEIGHBORHOOD)
    group_count, labels, statistics, _ = cv2.connectedComponentsWithStats(joined)
    cell_counts = np.bincount(labels[cells], minlength=group_count)
    # A fold, a shadow's edge or a stroke through unused space is nowhere three cells thick.
    core_counts = np.bincount(labels[cv2.erode(joined, _NEIGHBORHOOD) > 0], minlength=group_count)
    is_kept = (cell_counts >= min_cell_count) & (core_counts >= 0.06 * cell_counts)
    is_kept[0] = False
    for left, top, width, height, _ in statistics[is_kept].tolist():
        yield left, top, left + width, top + height


def _find_glare(gray: ImageArray, strokes: Array) -> Iterator[Box]:
    """Yield each saturated spot on darker paper that fades out gradually, with writing around it."""
    brightness = gray[_CELL_SIZE // 2 :: _CELL_SIZE, _CELL_SIZE // 2 :: _CELL_SIZE]
    brightness = cv2.medianBlur(np.ascontiguousarray(brightness[: strokes.shape[0], : strokes.shape[1]]), 3)
    paper = float(np.median(brightness))
    if paper > _MIN_GLARE_BRIGHTNESS - _MIN_GLARE_CONTRAST:
        return
    is_saturated = (brightness >= _MIN_GLARE_BRIGHTNESS) & ~strokes
    group_count, labels, statistics, _ = cv2.connectedComponentsWithStats(
        _open_image(is_saturated.view(np.uint8), 5, 5)
    )
    for label in range(1, group_count):
        left, top, width, height, area = statistics[label].tolist()
        if not _MIN_GLARE_FRACTION < area / labels.size < _MAX_GLARE_FRACTION:
            continue
        spot = (labels == label).view(np.uint8)
        rim = cv2.dilate(spot, np.ones((5, 5), np.uint8)) > spot
        surroundings = cv2.dilate(spot, np.ones((21, 21), np.uint8)) > spot
        # A white label or border has a sharp edge.
        if np.median(brightness[rim]) > (paper + 255) / 2 and strokes[surroundings].mean() > 0.02:
            yield left, top, left + width, top + height
