"""Connected components, stored as lists of pixels because ink covers only a few percent of a page."""

from typing import NamedTuple

import cv2
import numpy as np

from inkgrade.common.pixels import Array


class ConnectedComponents(NamedTuple):
    """`x`, `y` and `labels` have one entry for each pixel, and `area` has one for each component."""

    x: Array
    y: Array
    labels: Array
    area: Array

    def compute_means(self, pixel_values: Array) -> Array:
        means: Array = np.bincount(self.labels, pixel_values, len(self.area)) / self.area
        return means

    def compute_boxes(self) -> tuple[Array, Array, Array, Array]:
        """Return left, top, width and height."""
        low, high = (
            np.full((2, len(self.area)), np.iinfo(np.int64).max),
            np.zeros((2, len(self.area)), np.int64),
        )
        for axis, positions in enumerate((self.x, self.y)):
            np.minimum.at(low[axis], self.labels, positions)
            np.maximum.at(high[axis], self.labels, positions + 1)
        return low[0], low[1], high[0] - low[0], high[1] - low[1]


def find_foreground_pixels(mask: Array) -> tuple[Array, Array]:
    """Return the x and y of each 1 in a mask of 0 and 1."""
    y, x = np.divmod(np.flatnonzero(mask.view(bool)), mask.shape[1])
    return x, y


def find_components(mask: Array) -> ConnectedComponents:
    x, y = find_foreground_pixels(mask)
    # Labelling costs by the area, so each band of empty rows or columns is first compressed to one.
    (rows, height), (columns, width) = _compress_gaps(y, mask.shape[0]), _compress_gaps(x, mask.shape[1])
    packed, indexes = np.zeros((height, width), np.uint8), rows * width + columns
    packed.ravel()[indexes] = 1
    # There are no more components than runs of pixels, and narrow labels halve the memory to be written.
    depth = cv2.CV_16U if np.count_nonzero(np.diff(indexes) != 1) < 2**16 - 3 else cv2.CV_32S
    labels: Array = cv2.connectedComponents(packed, ltype=depth)[1].ravel()[indexes].astype(np.int64) - 1
    return ConnectedComponents(x, y, labels, np.bincount(labels))


def _compress_gaps(positions: Array, length: int) -> tuple[Array, int]:
    kept = np.zeros(length + 1, bool)
    kept[positions] = True
    kept[1:] |= kept[:-1].copy()
    moved = np.cumsum(kept) - 1
    return moved[positions], int(moved[-1]) + 2
