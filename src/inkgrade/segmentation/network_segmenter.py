"""The segmenter that finds lines, regions and rotation with the page network."""

import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from inkgrade.common.geometry import Box, get_bounding_box, get_enclosing_box, transform_box
from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.document import PageRegion
from inkgrade.errors import UnreadableFileError
from inkgrade.messages import Message
from inkgrade.preprocessing.binarization import compute_darkness
from inkgrade.preprocessing.blur import measure_edge_width
from inkgrade.preprocessing.perspective import correct_perspective
from inkgrade.preprocessing.red_ink import find_red_ink_mask
from inkgrade.preprocessing.ruling import remove_ruling
from inkgrade.preprocessing.yellow_ink import convert_to_grayscale
from inkgrade.segmentation.ink_classes import FIRST_TEXT_CLASS, InkClass
from inkgrade.segmentation.line_extraction import DetectedPage, extract_line_image
from inkgrade.segmentation.line_order import order_lines
from inkgrade.segmentation.lines import Segmentation
from inkgrade.segmentation.page_network import TYPICAL_LINE_HEIGHT, load_page_model, resize_image
from inkgrade.segmentation.regions import find_ink_groups, find_tables
from inkgrade.segmentation.strips import sample_strip
from inkgrade.segmentation.text_runs import (
    TextRun,
    compute_median_height,
    compute_median_slope,
    find_text_runs,
)

_MAX_LONG_SIDE = 2600  # more detail than this only costs time
_NETWORK_LONG_SIDE, _MAX_NETWORK_LONG_SIDE = 1024, 2048
# The line heights and slopes that the network is trained on most. Other pages are resampled and run again.
_MIN_NETWORK_LINE_HEIGHT, _MAX_NETWORK_LINE_HEIGHT = 19, 64
_MAX_SLOPE = 0.09
_MAX_RUN_COUNT = 1500  # a newspaper page has about 700
_MAX_RED_FRACTION = 0.5  # of the length of a page's lines
_MIN_RULE_FRACTION = 0.01  # of the page's cells
_RULE_THRESHOLD = 0.35  # of the text's darkness
_BLACK = 215
_MAX_SPECK_COUNT = 5000  # more could hide writing, so such a page is not called blank
_MIN_PAPER_BRIGHTNESS = 64  # of 255


class NetworkSegmenter:
    def segment_page(self, image: ImageArray, rotation: int | None = None) -> Segmentation:
        page, runs, rotation = detect_page(image, rotation)
        if not runs and np.median(image[::16, ::16]) < _MIN_PAPER_BRIGHTNESS:
            raise UnreadableFileError(Message("reading.page_too_dark"))
        if len(runs) > _MAX_RUN_COUNT or (not runs and _count_specks(page) > _MAX_SPECK_COUNT):
            raise UnreadableFileError(Message("reading.page_too_noisy"))
        line_height = compute_median_height(runs) if runs else page.maps.cell_size * TYPICAL_LINE_HEIGHT / 2
        slope, ink_mask = compute_median_slope(runs), _find_text_ink(page)
        page = _erase_ruling(page, ink_mask, line_height)
        ink_mask *= page.darkness > 0  # red ruling is no teacher's ink
        red_mask = _find_red_mask(page, ink_mask, image, line_height)
        student_page, red_runs = page, []
        if red_mask is not None:
            red_runs = [run for run in runs if _sum_along(red_mask, run) > _sum_along(ink_mask, run) / 2]
            if sum(run.width for run in red_runs) > _MAX_RED_FRACTION * sum(run.width for run in runs):
                red_runs = []  # the student's own pen
            else:
                student_page = replace(page, darkness=page.darkness * (1 - red_mask))
        order = order_lines([run for run in runs if run not in red_runs], slope)
        indexes = {chain[0]: index for index, chain in enumerate(order.left_to_right)}
        return Segmentation(
            lines=[extract_line_image(student_page, chain) for chain in order.left_to_right],
            right_to_left_order=[indexes[chain[0]] for chain in order.right_to_left],
            regions=_find_regions(page, order.columns, line_height),
            red_ink=[extract_line_image(page, chain) for chain in order_lines(red_runs, slope).left_to_right],
            edge_width=measure_edge_width(page.darkness, ink_mask, line_height / 2),
            rotation=rotation,
        )


def detect_page(image: ImageArray, rotation: int | None = None) -> tuple[DetectedPage, list[TextRun], int]:
    """Run the page network on the RGB `image`: once, unless it is rotated, skewed or has unusual text sizes.

    `rotation` is the clockwise quarter turns that make the text upright, or None to predict them.
    """
    network, page_size = load_page_model(), (image.shape[1], image.shape[0])
    # Rules are found as straight runs, so a photographed sheet is squared up first.
    image, to_image = correct_perspective(image)
    shrink = min(1.0, _MAX_LONG_SIDE / max(image.shape))
    gray = resize_image(convert_to_grayscale(image), shrink)
    darkness = compute_darkness(gray, max(30, max(gray.shape) // 50))
    to_page = to_image @ np.diag([1 / shrink, 1 / shrink, 1])
    scale = min(1.0, _NETWORK_LONG_SIDE / max(darkness.shape))
    maps = network.predict_maps(darkness, scale)
    if (quarter_turns := maps.rotation if rotation is None else rotation) % 4:
        for _ in range(quarter_turns % 4):
            to_page = to_page @ np.array([[0, 1, 0], [-1, 0, len(darkness)], [0, 0, 1]])
            darkness = cv2.rotate(darkness, cv2.ROTATE_90_CLOCKWISE)
        maps = network.predict_maps(darkness, scale)
    runs = find_text_runs(maps)
    if runs:
        height, slope = compute_median_height(runs), compute_median_slope(runs)
        is_skewed = abs(slope) > _MAX_SLOPE
        if is_skewed:
            darkness, from_level = _deskew_image(darkness, slope)
            to_page = to_page @ from_level
        if is_skewed or not _MIN_NETWORK_LINE_HEIGHT <= height * scale <= _MAX_NETWORK_LINE_HEIGHT:
            scale = min(
                np.clip(height * scale, 24, 36) / height, _MAX_NETWORK_LONG_SIDE / max(darkness.shape)
            )
            maps = network.predict_maps(darkness, scale)
            runs = find_text_runs(maps)
    return DetectedPage(darkness, maps, to_page, page_size), runs, quarter_turns


def _deskew_image(darkness: ForegroundImage, slope: float) -> tuple[ForegroundImage, Array]:
    """Return the level image, on a canvas that keeps every corner, and the homography back from it."""
    height, width = darkness.shape
    matrix = np.vstack([cv2.getRotationMatrix2D((0, 0), math.degrees(math.atan(slope)), 1), (0, 0, 1)])
    corners = matrix[:2] @ np.array([[0, width, 0, width], [0, 0, height, height], [1, 1, 1, 1]])
    matrix[:2, 2] -= corners.min(axis=1)
    size = np.ceil(np.ptp(corners, axis=1)).astype(int).tolist()
    return cv2.warpAffine(darkness, matrix[:2], size), np.linalg.inv(matrix)


def _count_specks(page: DetectedPage) -> int:
    is_black = (page.darkness > _BLACK).view(np.uint8)
    return cv2.connectedComponents(is_black)[0] - 1


def _find_text_ink(page: DetectedPage) -> Array:
    """Return 1 at the dark pixels of text cells."""
    row_count, column_count = page.darkness.shape
    is_text = (page.maps.classes >= FIRST_TEXT_CLASS).view(np.uint8)
    zoom = page.maps.cell_size
    text_mask = cv2.resize(is_text, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
    mask = np.zeros_like(page.darkness)
    mask[: len(text_mask), : text_mask.shape[1]] = text_mask[:row_count, :column_count]
    sample = page.darkness[::3, ::3][mask[::3, ::3] > 0]
    threshold = cv2.threshold(sample, 0, 1, cv2.THRESH_OTSU)[0] if sample.size else 255
    return cv2.bitwise_and(cv2.threshold(page.darkness, threshold, 1, cv2.THRESH_BINARY)[1], mask)


def _find_red_mask(
    page: DetectedPage, ink_mask: Array, image: ImageArray, line_height: float
) -> Array | None:
    if not np.allclose(page.to_page, np.diag(page.to_page.diagonal())) or page.to_page[0, 0] < 0:
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        image = cv2.warpPerspective(
            image, page.to_page, ink_mask.shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
    red_mask = find_red_ink_mask(ink_mask, image, line_height / 2)
    if red_mask is None:
        return None
    # The pale edges of red strokes go too, and the student's strokes beside them stay.
    return cv2.bitwise_and(cv2.dilate(red_mask, np.ones((5, 5), np.uint8)), 1 - (ink_mask - red_mask))


def _erase_ruling(page: DetectedPage, ink_mask: Array, line_height: float) -> DetectedPage:
    """The network's cells are too coarse to separate a rule from the letters that it runs through."""
    ink = page.darkness[::3, ::3][ink_mask[::3, ::3] > 0]
    if not ink.size or np.mean(page.maps.classes == InkClass.RULE) < _MIN_RULE_FRACTION:
        return page
    threshold = _RULE_THRESHOLD * float(np.median(ink))
    mask = (cv2.GaussianBlur(page.darkness, (3, 3), 0.6) > threshold).view(np.uint8)
    kept = remove_ruling(mask.copy(), page.darkness, line_height / 2)
    kernel = np.ones((3, 3), np.uint8)
    erased = cv2.dilate(cv2.subtract(mask, kept), kernel) > kept
    return replace(page, darkness=page.darkness * ~erased)


def _get_run_box(run: TextRun) -> Box:
    top, bottom = run.y.min() - run.height / 3, run.y.max() + run.height / 3
    return max(0, int(run.left)), max(0, int(top)), int(run.right) + 1, int(bottom) + 1


def _sum_along(mask: Array, run: TextRun) -> int:
    """Count the pixels of `mask` in the middle of `run`, where remarks between the lines do not reach."""
    x = np.arange(run.left, run.right)
    return int(np.count_nonzero(sample_strip(mask, x, np.interp(x, run.x, run.y), run.height / 4)))


def _find_regions(page: DetectedPage, columns: list[list[TextRun]], line_height: float) -> list[PageRegion]:
    to_page, maps = partial(_transform_to_page, page), page.maps
    return [
        *(
            PageRegion("column", to_page(get_enclosing_box(list(map(_get_run_box, runs)))))
            for runs in columns
        ),
        *(
            PageRegion("table", to_page(box), tuple(map(to_page, cells)))
            for box, cells in find_tables(maps, line_height)
        ),
        *(PageRegion("figure", to_page(box)) for box in find_ink_groups(maps, InkClass.FIGURE, line_height)),
        *(
            PageRegion("examiner_mark", to_page(box))
            for box in find_ink_groups(maps, InkClass.EXAMINER_MARK, line_height)
        ),
    ]


def _transform_to_page(page: DetectedPage, box: Box) -> Box:
    return get_bounding_box(transform_box(box, page.to_page, page.page_size))
