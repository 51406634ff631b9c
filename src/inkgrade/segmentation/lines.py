"""The interface of a page segmenter, and the data that it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol, Self

import cv2
import numpy as np

from inkgrade.common.geometry import Box, Polygon, get_bounding_box, transform_points
from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.document import LineKind, PageRegion

# In heights of the line image.
_BASELINE_STEP = 3
_MIN_WORD_GAP = 0.15


@dataclass(frozen=True)
class LineImage:
    """An upright, straightened line, and its position on the page."""

    foreground: ForegroundImage  # the line's own strokes
    to_page: Array  # the 3x3 homography from (column, row + `top_y` of that column) to the page's pixels
    page_size: tuple[int, int]
    strip: ForegroundImage | None = None  # the same pixels unmasked, as `segmentation.strips` defines them
    top_y: Array | None = None  # for each column; None means 0
    kind: LineKind = "handwritten"  # of most of the line
    is_printed: Array | None = None  # for each column

    @classmethod
    def from_crop(cls, foreground: ForegroundImage) -> Self:
        return cls(foreground, np.eye(3), (foreground.shape[1], foreground.shape[0]))

    def get_polygon(self, start: int = 0, end: int | None = None) -> Polygon:
        """Return the page coordinates of the corners of the ink between the columns `start` and `end`."""
        left, top, width, height = cv2.boundingRect(self.foreground[:, start:end])
        left += start
        offsets = self._get_offsets(np.arange(left, left + max(1, width)))
        # The sides follow the line's chord, and are moved apart to contain its curvature.
        deviations = offsets - np.linspace(offsets[0], offsets[-1], len(offsets))
        upper, lower = top + deviations.min(), top + height + deviations.max()
        first, last, right = offsets[0], offsets[-1], left + width
        corners = [(left, upper + first), (right, upper + last), (right, lower + last), (left, lower + first)]
        return transform_points(corners, self.to_page, self.page_size)

    def get_box(self, start: int, end: int) -> Box:
        return get_bounding_box(self.get_polygon(start, end))

    def split_words(self) -> list[Self]:
        """Return a copy for each part between gaps, with the rest of the line erased."""
        columns = np.flatnonzero((self.foreground > 1).any(axis=0))
        gaps = np.flatnonzero(np.diff(columns) > _MIN_WORD_GAP * len(self.foreground))
        edges = [0, *((columns[gaps] + columns[gaps + 1]) // 2).tolist(), self.foreground.shape[1]]
        x = np.arange(edges[-1])
        return [
            replace(
                self,
                foreground=self.foreground * mask,
                strip=None if self.strip is None else self.strip * mask,
            )
            for mask in ((x >= start) & (x < end) for start, end in pairwise(edges))
        ]

    def is_mostly_printed(self, start: int, end: int) -> bool:
        """Return whether the ink between the columns `start` and `end` is print."""
        if self.is_printed is None:
            return False
        has_ink = self.foreground[:, start:end].any(axis=0)
        return bool(2 * np.count_nonzero(self.is_printed[start:end] & has_ink) > np.count_nonzero(has_ink))

    def get_baseline(self) -> Polygon:
        """Return the polyline on which the letters stand: where the ink thins most below the center."""
        left, _, width, _ = cv2.boundingRect(self.foreground)
        row_count = len(self.foreground)
        profile = cv2.blur(self.foreground.sum(axis=1, dtype=float), (1, 1 + row_count // 16)).ravel()
        row = row_count // 2 + int(np.diff(profile[row_count // 2 :], append=0).argmin()) + 1
        x = np.linspace(left, left + width, 2 + width // (_BASELINE_STEP * row_count)).astype(int)
        points = list(zip(x.tolist(), (row + self._get_offsets(x)).tolist(), strict=True))
        return transform_points(points, self.to_page, self.page_size)

    def _get_offsets(self, columns: Array) -> Array:
        return np.zeros(len(columns)) if self.top_y is None else self.top_y.take(columns, mode="clip")


@dataclass(frozen=True)
class Segmentation:
    """A page's content. Coordinates refer to the unrotated image."""

    lines: Sequence[LineImage] = ()  # in the reading order of a left-to-right script
    right_to_left_order: Sequence[int] = ()  # indexes into `lines`
    regions: Sequence[PageRegion] = ()
    red_ink: Sequence[LineImage] = ()
    edge_width: float = 0.0  # the blur measure: the width of stroke edges, in letter heights
    rotation: int = 0  # the clockwise quarter turns that make the text upright


class Segmenter(Protocol):
    def segment_page(self, image: ImageArray, rotation: int | None = None) -> Segmentation:
        """Segment the RGB `image` at `rotation`, or at the rotation that makes it upright.

        Raises UnreadableFileError if it is too dark or noisy.
        """
