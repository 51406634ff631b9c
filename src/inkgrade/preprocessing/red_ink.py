"""Separate a teacher's red ink from the student's writing."""

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ImageArray
from inkgrade.preprocessing.components import find_components, find_foreground_pixels

_MAX_RED_FRACTION = 0.6  # with this fraction of the ink, red is the student's own pen
_PAPER_GRID_SIZE = 64
_MIN_TINT = 0.09
_SAMPLE_STEP = 7  # one pixel in so many shows whether there is any red


def find_red_ink_mask(mask: Array, image: ImageArray, letter_height: float) -> Array | None:
    """Return the red part of `mask`, which may be at another scale than `image`."""
    x, y = find_foreground_pixels(mask)
    # The paper's color is local, since lamplight can tint one corner.
    step = max(1, max(image.shape) // _PAPER_GRID_SIZE)
    paper = cv2.medianBlur(np.ascontiguousarray(image[::step, ::step]), 9) + 1.0

    def measure_redness(selection: slice) -> tuple[Array, Array, Array]:
        rows, columns = (
            y[selection] * image.shape[0] // mask.shape[0],
            x[selection] * image.shape[1] // mask.shape[1],
        )
        local_paper = paper[rows // step, columns // step]
        red, green, blue = (image[rows, columns] / local_paper).T
        is_red = (red > 1.25 * green + 0.06) & (red > 1.15 * blue + 0.06) & (blue < green + 0.3)
        # Subpixel rendering gives black strokes one red and one blue fringe, which cancel across the stroke.
        across = np.mean(
            [image[rows, (columns + shift).clip(0, image.shape[1] - 1)] for shift in range(-2, 3)], axis=0
        )
        mean_red, _, mean_blue = (across / local_paper).T
        return red, red - green, is_red & (mean_red > mean_blue + _MIN_TINT / 3)

    if _SAMPLE_STEP * measure_redness(slice(None, None, _SAMPLE_STEP))[2].sum() < letter_height:
        return None
    red, tint, is_red = measure_redness(slice(None))
    components = find_components(mask)
    red_fraction = components.compute_means(is_red)[components.labels]
    # Brown or maroon ink is red in parts and tinted elsewhere, so it is not a second pen.
    is_one_pen = components.compute_means(~is_red * (tint - _MIN_TINT))[components.labels] > 0
    red_fraction[is_one_pen & (red_fraction <= 0.75)] = 0
    removed: Array = np.zeros_like(mask)
    removed[y, x] = is_red & (red_fraction > 0.08)
    removed = np.asarray(cv2.dilate(removed, np.ones((3, 3), np.uint8)), np.uint8)
    # Where a tick crosses a word, the word's own dark strokes stay.
    removed[y, x] = (removed[y, x] & (is_red | (red > 0.55))) | (red_fraction > 0.75)
    removed = cv2.bitwise_and(removed, mask)
    return None if cv2.countNonZero(removed) > _MAX_RED_FRACTION * len(x) else removed
