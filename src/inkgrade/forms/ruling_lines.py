"""Detect the ruling lines of a table, including faint or curved ones, and their intersections."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.polynomial import Polynomial

from inkgrade.common.pixels import Array, ForegroundImage

_MIN_RIDGE_CONTRAST = 5  # gray levels above the adjacent background


class RulingLine(NamedTuple):
    """`curve` maps x to y for a horizontal line and y to x for a vertical one, from `start` to `end`."""

    curve: Polynomial
    start: float
    end: float

    @property
    def center_position(self) -> float:
        return float(self.get_position((self.start + self.end) / 2))

    def get_position(self, coordinate: Array | float) -> Array:
        """Evaluate `curve`, which is constant beyond the line's ends."""
        return np.asarray(self.curve(np.clip(coordinate, self.start, self.end)))

    def shift_position(self, offset: float) -> "RulingLine":
        return self._replace(curve=self.curve + offset)


def detect_ruling_lines(darkness: ForegroundImage) -> tuple[list[RulingLine], list[RulingLine]]:
    """Return the horizontal lines from the top, and the vertical lines from the left."""
    return _detect_horizontal_lines(darkness), _detect_horizontal_lines(np.ascontiguousarray(darkness.T))


def compute_intersections(horizontal: Sequence[RulingLine], vertical: Sequence[RulingLine]) -> Array:
    """Return x and y in shape (len(horizontal), len(vertical), 2), by fixed-point iteration."""
    xs = np.array([[line.center_position for line in vertical]] * len(horizontal))
    for _ in range(3):
        ys = np.array([line.get_position(row) for line, row in zip(horizontal, xs, strict=True)])
        xs = np.array([line.get_position(column) for line, column in zip(vertical, ys.T, strict=True)]).T
    return np.stack([xs, ys], axis=-1)


def _detect_horizontal_lines(darkness: ForegroundImage) -> list[RulingLine]:
    min_run_length = max(darkness.shape) // 22 | 1  # longer than a straight handwritten stroke
    ridges = cv2.morphologyEx(cv2.blur(darkness, (9, 1)), cv2.MORPH_TOPHAT, np.ones((13, 1), np.uint8))
    ridge_mask = (ridges > _MIN_RIDGE_CONTRAST).view(np.uint8)
    run_kernel = np.ones((1, min_run_length), np.uint8)
    run_mask = cv2.morphologyEx(cv2.dilate(ridge_mask, np.ones((3, 7), np.uint8)), cv2.MORPH_OPEN, run_kernel)
    merged_runs = cv2.dilate(run_mask, np.ones((3, 2 * min_run_length + 1), np.uint8))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(merged_runs)
    lines = []
    for label, (left, top, width, height, _) in enumerate(statistics.tolist()):
        if label and width > 2 * min_run_length + 0.25 * darkness.shape[1]:
            window = np.s_[top : top + height, left : left + width]
            y, x = np.nonzero((labels[window] == label) & (run_mask[window] > 0) & (ridge_mask[window] > 0))
            lines.append(_fit_line(x + left, y + top))
    return sorted(lines, key=lambda line: float(line.get_position(darkness.shape[1] / 2)))


def _fit_line(x: Array, y: Array) -> RulingLine:
    """Fit by iteratively reweighted least squares, so that handwriting on the line has little effect."""
    curve = Polynomial.fit(x, y, 3)
    for _ in range(2):
        residuals = np.abs(curve(x) - y)
        curve = Polynomial.fit(x, y, 4, w=1 / (1 + (residuals / (np.median(residuals) + 1)) ** 2))
    return RulingLine(curve, float(x.min()), float(x.max()))
