"""Strips: line images that are straightened along the line's center, and scaled to its height.

A line's height is defined by the spread of its ink, which one long descender does not disturb. The page
network is trained to predict this height and center amid ruling and other lines.
"""

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage

SPREAD = 0.128  # the ink's mean distance from the center, in line heights; stored models depend on it
STRIP_HEIGHT = 1.25  # in line heights


def measure_line(foreground: ForegroundImage) -> tuple[Array, float]:
    """Return the center row of each column, and the line height, of a tightly cropped line."""
    row_count, width = foreground.shape
    cell_count = max(1, 2 * width // row_count)
    mass = cv2.resize(foreground.astype(np.float32), (cell_count, row_count), interpolation=cv2.INTER_AREA)
    y = np.arange(row_count, dtype=np.float32)[:, None]
    moments = np.stack([(mass * y).sum(axis=0), mass.sum(axis=0)]) + 1e-6
    smoothed = cv2.GaussianBlur(moments, (25, 1), 4.0, borderType=cv2.BORDER_REPLICATE)
    centers = smoothed[0] / smoothed[1]
    spread = float((mass * np.abs(y - centers)).sum() / mass.sum())
    center_y = np.interp(np.arange(width), (np.arange(cell_count) + 0.5) * width / cell_count, centers)
    # The lower bounds limit the enlargement of a single rule or dash.
    return center_y, max(spread, 1.0, width / 1500) / SPREAD


def sample_strip(image: ForegroundImage, x: Array, center_y: Array, line_height: float) -> ForegroundImage:
    """Return STRIP_HEIGHT line heights of the columns `x` of `image`, each centered on its `center_y`."""
    row_count = max(4, round(STRIP_HEIGHT * line_height))
    rows = np.arange(row_count, dtype=np.float32)[:, None] - row_count / 2
    map_x = np.tile(x.astype(np.float32), (row_count, 1))
    return cv2.remap(image, map_x, rows + center_y.astype(np.float32), cv2.INTER_LINEAR)
