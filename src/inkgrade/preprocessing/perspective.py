"""Find the paper in a photograph, and correct its perspective."""

from functools import reduce

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ImageArray

_THUMBNAIL_SIZE = 320
_MAX_BACKGROUND_BRIGHTNESS = 0.75  # the table, as a fraction of the paper's brightness
_TRIM_FRACTION = 0.006  # of each side, so that the paper's own edge is not taken for ink


def correct_perspective(image: ImageArray) -> tuple[ImageArray, Array]:
    """Return the rectified paper and its homography to `image`. A flat scan is returned unchanged."""
    corners = _find_paper_corners(image)
    if corners is None:
        return image, np.eye(3)
    top, right, bottom, left = np.linalg.norm(corners - np.roll(corners, -1, axis=0), axis=1)
    size = (round(max(top, bottom)), round(max(left, right)))
    square = (np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (1 + 2 * _TRIM_FRACTION) - _TRIM_FRACTION) * size
    to_image = cv2.getPerspectiveTransform(square.astype(np.float32), corners.astype(np.float32))
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    paper = cv2.warpPerspective(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return paper, to_image


def _find_paper_corners(image: ImageArray) -> Array | None:
    """Return the corners clockwise from the top left."""
    step = max(image.shape) // _THUMBNAIL_SIZE
    if not step or min(image.shape[:2]) < 40 * step:
        return None
    # Paper is bright in every colour; wood and cloth seldom are.
    small = reduce(cv2.min, cv2.split(image[step // 2 :: step, step // 2 :: step].copy()))
    background = cv2.medianBlur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)), 7)
    otsu, _ = cv2.threshold(background, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    # Where part of the paper is in shade, only a lower threshold finds all of it.
    for threshold in (0.6 * otsu, 0.8 * otsu, otsu):
        corners = _find_bright_quadrilateral(background, threshold)
        if corners is not None:
            return np.asarray((corners + 0.5) * step)
    return None


def _find_bright_quadrilateral(background: ImageArray, threshold: float) -> Array | None:
    bright = cv2.morphologyEx(
        (background > threshold).view(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9), np.uint8)
    )
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    area, hull = cv2.contourArea(outline), cv2.convexHull(outline)
    # Other bright parts may be more of the page, beyond a fold or a dark band.
    if not 0.2 * bright.size < area < 0.95 * bright.size or area < 0.9 * cv2.countNonZero(bright):
        return None
    if len(hull) < 4:
        return None
    corners = cv2.approxPolyN(hull, 4).reshape(4, 2).astype(np.float32)
    if area < 0.93 * cv2.contourArea(corners):
        return None
    offsets = corners - corners.mean(axis=0)
    corners = corners[np.argsort(np.arctan2(offsets[:, 1], offsets[:, 0]))]
    sides = [_classify_side(background, corners[i], corners[(i + 1) % 4]) for i in range(4)]
    # One edge, or two that meet, may be a shadow with writing beyond it.
    edged = sides[0] == sides[2] == "edge" or sides[1] == sides[3] == "edge"
    return corners if edged and "unclear" not in sides else None


def _classify_side(background: ImageArray, start: Array, end: Array) -> str:
    along = start + np.linspace(0.1, 0.9, 15)[:, None] * (end - start)
    outward = 4 * np.array([end[1] - start[1], start[0] - end[0]]) / np.linalg.norm(end - start)
    limit = np.array(background.shape[::-1]) - 1
    outside, inside = ((along + way).round().astype(int) for way in (outward, -outward))
    seen = ((outside >= 0) & (outside <= limit)).all(axis=1)
    if seen.mean() < 0.5:
        return "out of the image"
    beyond, paper = (background[tuple(points[seen].clip(0, limit).T[::-1])] for points in (outside, inside))
    return "edge" if np.median(beyond / (paper + 1.0)) < _MAX_BACKGROUND_BRIGHTNESS else "unclear"
