"""Find writing in yellow, which is nearly white in gray. A highlighter's bands are not writing."""

import cv2
import numpy as np

from inkgrade.common.pixels import ImageArray
from inkgrade.preprocessing.components import find_components

_MIN_BLUE_DEFICIT, _MIN_YELLOW_GRAY, _MAX_INK_GRAY = 110, 170, 130
_SAMPLE_STEP = 8


def convert_to_grayscale(image: ImageArray) -> ImageArray:
    gray = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    sample = np.s_[::_SAMPLE_STEP, ::_SAMPLE_STEP]
    if not 0 < _is_yellow(gray[sample], image[sample][..., 2]).mean() < 0.1:
        return gray
    yellow = _is_yellow(gray, image[..., 2])
    components = find_components(yellow.view(np.uint8))
    _, _, _, height = components.compute_boxes()
    depth = cv2.distanceTransform(yellow.view(np.uint8), cv2.DIST_L1, 3)[components.y, components.x]
    near_ink = cv2.erode(gray, np.ones((5, 5), np.uint8))[components.y, components.x] < _MAX_INK_GRAY
    is_stroke = (components.compute_means(depth) < height / 8) & (components.compute_means(near_ink) < 0.02)
    x, y = (axis[is_stroke[components.labels]] for axis in (components.x, components.y))
    gray[y, x] = image[y, x, 2]
    return gray


def _is_yellow(gray: ImageArray, blue: ImageArray) -> ImageArray:
    return (gray > _MIN_YELLOW_GRAY) & (gray.astype(np.int16) - blue > _MIN_BLUE_DEFICIT)
