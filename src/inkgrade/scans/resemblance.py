"""Decide whether a new scan shows the same writing as an earlier one.

Recognized text cannot decide this, because two students' correct choices read alike. The images are
registered by their keypoints instead, and compared tile by tile, so that a common printed form is not enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from inkgrade.errors import UnreadableFileError
from inkgrade.scans.files import Scan
from inkgrade.scans.pages import load_page

FloatImage: TypeAlias = NDArray[np.float32]

_LONG_SIDE = 1100  # all lengths are pixels at this size
_BACKGROUND_KERNEL_SIZE = 21
_MIN_INK_CONTRAST = 0.06
_TILE_SIZE = 32
_MAX_TILE_SHIFT = 8  # allows for paper that is not flat
_BLUR_SIGMAS = (1.0, 2.0, 3.5)
_MIN_INLIER_COUNT = 8
_MIN_VISIBLE_TILE_FRACTION = 0.6
_MIN_MEDIAN_CORRELATION = 0.75
_MAX_CORRELATION_DROP = 0.15  # below the median, for a tile with the same writing
_MAX_CHANGED_TILE_FRACTION = 0.03
_MAX_PAGE_OFFSET = 2  # how far an added or omitted page may have shifted the others


@dataclass(frozen=True)
class PageInk:
    ink: FloatImage  # 0 for paper, and about 1 for a stroke
    points: FloatImage
    descriptors: Any


def is_rescan(old_scan: Scan, old_page_numbers: Sequence[int], new_scan: Scan, new_page_count: int) -> bool:
    """Return whether `new_scan` can replace these pages of `old_scan` without losing other writing.

    A minority of the pages may differ, as an illegible page does, unless `new_scan` also has fewer pages.
    """

    @lru_cache(maxsize=2 * _MAX_PAGE_OFFSET + 1)
    def load_new_page(number: int) -> PageInk | None:
        return _load_page_ink(new_scan, number) if 1 <= number <= new_page_count else None

    matched_count = unmatched_count = offset = 0
    for number in old_page_numbers:
        if (old_page := _load_page_ink(old_scan, number)) is None:
            continue
        for shift in sorted(range(-_MAX_PAGE_OFFSET, _MAX_PAGE_OFFSET + 1), key=abs):
            if (new_page := load_new_page(number + offset + shift)) and has_same_writing(old_page, new_page):
                matched_count, offset = matched_count + 1, offset + shift
                break
        else:
            unmatched_count += 1
            if 2 * unmatched_count >= len(old_page_numbers):
                return False
    return not unmatched_count or (
        matched_count > unmatched_count and new_page_count >= matched_count + unmatched_count
    )


def extract_ink(image: NDArray[np.uint8]) -> PageInk | None:
    """Return None for an RGB `image` with no writing."""
    scale = _LONG_SIDE / max(image.shape[:2])
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    # The red channel omits a teacher's red ink, which may have been added between the scans.
    gray = cv2.resize(np.ascontiguousarray(image[..., 0]), size, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(gray.astype(np.float32), (0, 0), 1)
    kernel = np.ones((_BACKGROUND_KERNEL_SIZE, _BACKGROUND_KERNEL_SIZE), np.uint8)
    contrast = 1 - smooth / np.maximum(cv2.morphologyEx(smooth, cv2.MORPH_CLOSE, kernel), 1)
    stroke_contrasts = contrast[contrast > _MIN_INK_CONTRAST]
    if stroke_contrasts.size < _TILE_SIZE:
        return None
    ink = np.clip(contrast / np.percentile(stroke_contrasts, 90), 0, 1).astype(np.float32)
    detector = cv2.SIFT.create(2500, contrastThreshold=0.03)
    keypoints, descriptors = detector.detectAndCompute((ink * 255).astype(np.uint8), None)
    return PageInk(ink, np.array([keypoint.pt for keypoint in keypoints], np.float32), descriptors)


def has_same_writing(old: PageInk, new: PageInk) -> bool:
    """Return whether the writing of `old` is in `new`, which may also show more."""
    correlations = _correlate_pages(old, new)
    if correlations is None:
        return False
    median = np.median(correlations)
    changed_fraction = np.mean(correlations < median - _MAX_CORRELATION_DROP)
    return bool(median >= _MIN_MEDIAN_CORRELATION and changed_fraction <= _MAX_CHANGED_TILE_FRACTION)


def _load_page_ink(scan: Scan, page_number: int) -> PageInk | None:
    try:
        return extract_ink(load_page(scan, page_number))
    except UnreadableFileError:
        return None


def _correlate_pages(old: PageInk, new: PageInk) -> FloatImage | None:
    """Return the correlation of each written tile of `old`, or None if the pages cannot be registered."""
    homography = _estimate_homography(old, new)
    if homography is None:
        return None
    size = old.ink.shape[::-1]
    warped = cv2.warpPerspective(new.ink, homography, size)
    is_visible = cv2.warpPerspective(np.ones_like(new.ink), homography, size) > 0.5
    written_tiles = _find_written_tiles(old.ink)
    tiles = [(y, x) for y, x in written_tiles if is_visible[y : y + _TILE_SIZE, x : x + _TILE_SIZE].all()]
    if not tiles or len(tiles) < _MIN_VISIBLE_TILE_FRACTION * len(written_tiles):
        return None
    # The old scan may be out of focus, so the new one is blurred to match it.
    versions = [warped, *(cv2.GaussianBlur(warped, (0, 0), sigma) for sigma in _BLUR_SIGMAS)]
    return max((_correlate_tiles(old.ink, version, tiles) for version in versions), key=np.median)


def _estimate_homography(old: PageInk, new: PageInk) -> Any:
    """Return the transform from `new` to `old`, or None."""
    if min(len(old.points), len(new.points)) < _MIN_INLIER_COUNT:
        return None
    neighbors = cv2.BFMatcher().knnMatch(old.descriptors, new.descriptors, k=2)
    matches = [best for best, second in neighbors if best.distance < 0.85 * second.distance]
    if len(matches) < _MIN_INLIER_COUNT:
        return None
    old_points = old.points[[match.queryIdx for match in matches]]
    new_points = new.points[[match.trainIdx for match in matches]]
    homography, inliers = cv2.findHomography(new_points, old_points, cv2.USAC_MAGSAC, 5.0, maxIters=10_000)
    return homography if homography is not None and inliers.sum() >= _MIN_INLIER_COUNT else None


def _find_written_tiles(ink: FloatImage) -> list[tuple[int, int]]:
    """Return the top left corners of the tiles that hold strokes other than ruling lines and paper edges."""
    strokes = (ink > 0.5).astype(np.uint8)
    for shape in ((1, 2 * _TILE_SIZE), (2 * _TILE_SIZE, 1)):
        lines = cv2.morphologyEx((ink > 0.25).astype(np.uint8), cv2.MORPH_OPEN, np.ones(shape, np.uint8))
        strokes[cv2.dilate(lines, np.ones((5, 5), np.uint8)) > 0] = 0
    rows, columns = (range(_MAX_TILE_SHIFT, side - _TILE_SIZE, _TILE_SIZE) for side in ink.shape)
    return [
        (y, x)
        for y in rows
        for x in columns
        if strokes[y : y + _TILE_SIZE, x : x + _TILE_SIZE].sum() >= _TILE_SIZE
    ]


def _correlate_tiles(old: Any, new: Any, tiles: Sequence[tuple[int, int]]) -> FloatImage:
    shift, size = _MAX_TILE_SHIFT, _TILE_SIZE
    scores = (
        cv2.matchTemplate(
            new[y - shift : y + size + shift, x - shift : x + size + shift],
            old[y : y + size, x : x + size],
            cv2.TM_CCOEFF_NORMED,
        )
        for y, x in tiles
    )
    return np.array([score.max() for score in scores], np.float32)
