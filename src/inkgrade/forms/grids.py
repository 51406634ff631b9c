"""Locate the cells of a filled-in page, and assign each its label."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.errors import UnreadableFileError
from inkgrade.forms.form import (
    ARUCO_DICTIONARY,
    ARUCO_POSITIONS,
    ARUCO_SIZE,
    MAX_PAGE_COUNT,
    PAGE_SIZE,
    CollectionForm,
)
from inkgrade.forms.ruling_lines import RulingLine, compute_intersections, detect_ruling_lines
from inkgrade.preprocessing.binarization import compute_darkness
from inkgrade.preprocessing.perspective import correct_perspective

_PIXELS_PER_MM = 8
_LONG_SIDE = _PIXELS_PER_MM * max(PAGE_SIZE)
_MAX_LINE_OFFSET = 3 * _PIXELS_PER_MM  # on curled paper, from where the homography predicts a ruling line
_BACKGROUND_WINDOW = 8 * _PIXELS_PER_MM  # wider than any blot
_MIN_ARUCO_COUNT = 3
_UNIT_SQUARE = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


class CellGrid(NamedTuple):
    darkness: ForegroundImage
    corners: Array  # (row count + 1, column count + 1, 2) of x, y
    labels: dict[tuple[int, int], str]  # by row and column, for the cells to extract
    page_index: int = 0  # within a CollectionForm


def detect_form_grid(image: ImageArray, form: CollectionForm) -> CellGrid:
    """Rectify a page of `form` by its ArUco markers, and then fit each ruling line to the RGB `image`."""
    grayscale = _resize_to_grayscale(image, min(max(image.shape), 1.3 * _LONG_SIDE))
    quads, ids, _ = cv2.aruco.ArucoDetector(ARUCO_DICTIONARY).detectMarkers(grayscale)
    quads_by_id = dict(zip(map(int, np.ravel(ids)), quads, strict=True)) if quads else {}
    page_index = _identify_page(list(quads_by_id), form)
    rectified = _rectify_page(grayscale, quads_by_id, form.compute_aruco_ids(page_index))
    darkness = compute_darkness(rectified, _BACKGROUND_WINDOW)
    horizontal, vertical = (
        [_match_line(lines, _PIXELS_PER_MM * position, length) for position in positions]
        for lines, positions, length in zip(
            detect_ruling_lines(darkness), form.get_ruling_positions(), darkness.shape[::-1], strict=True
        )
    )
    labels = {
        (2 * (index // form.column_count) + 1, index % form.column_count): prompt
        for index, prompt in enumerate(form.paginate_prompts()[page_index])
    }
    return CellGrid(darkness, compute_intersections(horizontal, vertical), labels, page_index)


def detect_table_grid(
    image: ImageArray, label_rows: Sequence[Sequence[str]], right_to_left: bool
) -> CellGrid:
    """Locate any upright ruled table. Each of `label_rows` is in writing order; "" skips a cell."""
    grayscale = _resize_to_grayscale(correct_perspective(image)[0], _LONG_SIDE)
    darkness = compute_darkness(grayscale, _BACKGROUND_WINDOW)
    if (frame := _detect_frame(darkness)) is None:
        darkness = _deskew_table(darkness)
    else:
        darkness = compute_darkness(_rectify_frame(grayscale, frame), _BACKGROUND_WINDOW)
    horizontal, vertical = detect_ruling_lines(darkness)
    horizontal, vertical = _keep_table_lines(horizontal, vertical), _keep_table_lines(vertical, horizontal)
    if not horizontal or not vertical:
        raise UnreadableFileError("shows no ruled table.")
    horizontal, vertical = _add_border_lines(horizontal, vertical), _add_border_lines(vertical, horizontal)
    row_count, column_count = len(label_rows), max(map(len, label_rows))
    if (len(horizontal) - 1, len(vertical) - 1) != (row_count, column_count):
        raise UnreadableFileError(
            f"shows {len(horizontal) - 1} rows of {len(vertical) - 1} cells, "
            f"and the labels have {row_count} rows of {column_count}."
        )
    labels = {
        (row, column_count - 1 - column if right_to_left else column): text
        for row, texts in enumerate(label_rows)
        for column, text in enumerate(texts)
        if text
    }
    return CellGrid(darkness, compute_intersections(horizontal, vertical), labels)


def _resize_to_grayscale(image: ImageArray, long_side: float) -> ImageArray:
    grayscale, scale = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), long_side / max(image.shape)
    size = (max(1, round(grayscale.shape[1] * scale)), max(1, round(grayscale.shape[0] * scale)))
    return cv2.resize(grayscale, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _identify_page(aruco_ids: Sequence[int], form: CollectionForm) -> int:
    """Return the page index by majority vote: each corner's id increases by one from page to page."""
    if len(aruco_ids) < _MIN_ARUCO_COUNT:
        raise UnreadableFileError(
            "shows fewer than three corner squares. Photograph the whole page, in even light."
        )
    first_page_ids = form.compute_aruco_ids(0)
    votes = [
        (aruco_id - first_page_ids[aruco_id // MAX_PAGE_COUNT]) % MAX_PAGE_COUNT for aruco_id in aruco_ids
    ]
    page_index = max(votes, key=votes.count)
    if votes.count(page_index) < _MIN_ARUCO_COUNT or page_index >= len(form.paginate_prompts()):
        raise UnreadableFileError("was printed from another sheet than the one given with --sheet.")
    if len(votes) - votes.count(page_index) > 1:
        raise UnreadableFileError("shows more than one page. Photograph each page separately.")
    return page_index


def _rectify_page(
    grayscale: ImageArray, quads_by_id: Mapping[int, Array], page_ids: Sequence[int]
) -> ImageArray:
    matches = [
        (quads_by_id[aruco_id][0], ARUCO_SIZE * _UNIT_SQUARE + position)
        for aruco_id, position in zip(page_ids, ARUCO_POSITIONS, strict=True)
        if aruco_id in quads_by_id
    ]
    image_points, form_points = (
        np.concatenate(quads, dtype=np.float32) for quads in zip(*matches, strict=True)
    )
    homography, _ = cv2.findHomography(image_points, _PIXELS_PER_MM * form_points)
    size = (_PIXELS_PER_MM * PAGE_SIZE[0], _PIXELS_PER_MM * PAGE_SIZE[1])
    return cv2.warpPerspective(grayscale, homography, size, borderMode=cv2.BORDER_REPLICATE)


def _match_line(lines: Sequence[RulingLine], expected_position: float, page_length: int) -> RulingLine:
    """Return the longest of `lines` near `expected_position`, or else a straight line there."""
    nearby = [
        line
        for line in lines
        if abs(line.get_position(page_length / 2) - expected_position) < _MAX_LINE_OFFSET
    ]
    expected_line = RulingLine(Polynomial([expected_position]), 0, page_length)
    return max(nearby, key=lambda line: line.end - line.start, default=expected_line)


def _detect_frame(darkness: ForegroundImage) -> Array | None:
    """Return the corners of the table's frame, clockwise from the top left. Glare can hide the paper's."""
    mask = cv2.dilate((darkness > 25).view(np.uint8), np.ones((7, 7), np.uint8))  # joins dotted lines
    contours, hierarchy = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    large_outer_contours = [
        contour
        for index, contour in enumerate(contours)
        if hierarchy[0, index, 3] < 0 and cv2.contourArea(contour) > darkness.size / 6
    ]
    for contour in sorted(large_outer_contours, key=cv2.contourArea):
        corners = cv2.approxPolyN(cv2.convexHull(contour), 4).reshape(4, 2).astype(np.float32)
        if cv2.contourArea(contour) > 0.93 * cv2.contourArea(corners):
            x, y = (corners - corners.mean(axis=0)).T
            return corners[np.argsort(np.arctan2(y, x))]
    return None


def _rectify_frame(grayscale: ImageArray, frame: Array) -> ImageArray:
    top, right, bottom, left = np.linalg.norm(frame - np.roll(frame, -1, axis=0), axis=1)
    frame_size = np.array([top + bottom, left + right])
    frame_size *= _LONG_SIDE / frame_size.max()
    target = (_UNIT_SQUARE * frame_size + _MAX_LINE_OFFSET).astype(np.float32)
    size = (frame_size + 2 * _MAX_LINE_OFFSET).astype(int).tolist()
    homography = cv2.getPerspectiveTransform(frame, target)
    return cv2.warpPerspective(grayscale, homography, size, borderMode=cv2.BORDER_REPLICATE)


def _deskew_table(darkness: ForegroundImage) -> ForegroundImage:
    mask = (cv2.resize(darkness, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA) > 8).view(np.uint8)
    lines = cv2.HoughLines(mask, 1, np.pi / 720, min(mask.shape) // 3)
    if lines is None:
        return darkness
    skew_degrees = float(np.median((np.degrees(lines.reshape(-1, 2)[:20, 1]) + 45) % 90 - 45))
    height, width = darkness.shape
    rotation = cv2.getRotationMatrix2D((width / 2, height / 2), skew_degrees, 1)
    return cv2.warpAffine(darkness, rotation, (width, height))


def _keep_table_lines(lines: Sequence[RulingLine], perpendicular: Sequence[RulingLine]) -> list[RulingLine]:
    """Keep the `lines` that most of `perpendicular` reach, which drops paper edges and underlines."""
    tolerance = 2 * _MAX_LINE_OFFSET

    def count_intersections(position: float) -> int:
        return sum(other.start - tolerance < position < other.end + tolerance for other in perpendicular)

    return [line for line in lines if 2 * count_intersections(line.center_position) > len(perpendicular)]


def _add_border_lines(lines: Sequence[RulingLine], perpendicular: Sequence[RulingLine]) -> list[RulingLine]:
    """For a table without a frame, add a line on each side where `perpendicular` extend past `lines`."""
    positions = [line.center_position for line in lines]
    overhang_before = positions[0] - float(np.median([other.start for other in perpendicular]))
    overhang_after = float(np.median([other.end for other in perpendicular])) - positions[-1]
    pitch = float(np.median(np.diff(positions))) if len(lines) > 1 else max(overhang_before, overhang_after)
    first = [lines[0].shift_position(-max(overhang_before, pitch))] if overhang_before > pitch / 2 else []
    last = [lines[-1].shift_position(max(overhang_after, pitch))] if overhang_after > pitch / 2 else []
    return [*first, *lines, *last]
