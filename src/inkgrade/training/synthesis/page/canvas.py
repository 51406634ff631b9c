"""A page that records the label of everything that is drawn on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.segmentation.ink_classes import InkClass

BAND_FRACTION = 0.24  # the center band's thickness, in line heights
MAX_WORD_GAP = 1.1  # in line heights; a wider gap interrupts the center band
STRIP_ROWS, STRIP_ZOOM = 64, 0.8  # a strip is a normalized line with room for long ascenders and descenders

Point = tuple[float, float]


@dataclass
class PageCanvas:
    """All three arrays are uint8 and have one shape."""

    darkness: ForegroundImage
    classes: Array  # InkClass values
    line_heights: Array  # in the center band of a line, its height in pixels; elsewhere 0
    is_partly_labelled: bool = False  # the classes of non-text pixels are unknown

    @classmethod
    def create_blank(cls, size: int) -> "PageCanvas":
        darkness, classes, line_heights = np.zeros((3, size, size), np.uint8)
        return cls(darkness, classes, line_heights)

    def draw_image(
        self, image: ForegroundImage, left: int, top: int, ink_class: InkClass, level: float
    ) -> None:
        """Blend `image` in at `level` (0 to 1) of its darkness, clipped to the page."""
        row_count, column_count = self.darkness.shape
        image = image[max(0, -top) : max(0, row_count - top), max(0, -left) : max(0, column_count - left)]
        if image.size:
            top, left = max(0, top), max(0, left)
            window = np.s_[top : top + image.shape[0], left : left + image.shape[1]]
            self.darkness[window] = np.maximum(self.darkness[window], cv2.convertScaleAbs(image, alpha=level))
            self.classes[window] = np.maximum(self.classes[window], (image > 50) * np.uint8(ink_class))

    def draw_paths(
        self, paths: Sequence[Array], ink_class: InkClass, level: float, thickness: int = 1
    ) -> None:
        """Each path is an (n, 2) array of x and y."""
        if not paths:
            return
        points = np.concatenate(paths)
        origin = (points.min(axis=0) - 3).astype(int)
        width, height = (points.max(axis=0) + 4).astype(int) - origin
        layer = np.zeros((height, width), np.uint8)
        fixed_point = [((path - origin) * 16).astype(np.int32) for path in paths]
        cv2.polylines(layer, fixed_point, False, (255,), thickness, cv2.LINE_AA, shift=4)
        self.draw_image(layer, int(origin[0]), int(origin[1]), ink_class, level)

    def draw_center_band(self, points: Array, line_height: float) -> None:
        """`points` is the line's center, from left to right."""
        points = points.astype(float)
        points[[0, -1], 0] += (-0.12 * line_height, 0.12 * line_height)
        offset = np.array([0, max(1.2, BAND_FRACTION * line_height / 2 - 0.5)])
        outline = (np.concatenate([points - offset, (points + offset)[::-1]]) * 16).astype(np.int32)
        cv2.fillPoly(self.line_heights, [outline], (min(255, round(line_height)),), shift=4)


def make_hand_path(random: Random, corners: Sequence[Point], wobble: float) -> Array:
    """A path through `corners` that strays by about `wobble` pixels."""
    steps = np.linspace(0, len(corners) - 1, 6 * len(corners) - 5)
    path = np.stack([np.interp(steps, range(len(corners)), axis) for axis in zip(*corners, strict=True)], 1)
    noise = np.array([(random.gauss(0, wobble), random.gauss(0, wobble)) for _ in steps])
    return np.asarray(path + cv2.blur(noise, (1, 3)))


def make_ellipse_path(random: Random, center: Point, radii: Point) -> Array:
    angles = random.uniform(0, 6.3) + np.linspace(0, random.uniform(5.9, 7), 24)
    drift = 1 + np.linspace(0, random.gauss(0, 0.08), 24)[:, None]
    path: Array = center + np.stack([np.cos(angles), np.sin(angles)], 1) * radii * drift
    return path


def make_curve_path(random: Random, start: Point, end: Point, bend: float) -> Array:
    """A cubic Bézier curve whose control points stray by `bend` times its length."""
    controls = np.linspace(start, end, 4)
    deviation = bend * float(np.linalg.norm(controls[3] - controls[0]))
    controls[1:3] += [[random.gauss(0, deviation) for _ in "xy"] for _ in range(2)]
    t = np.linspace(0, 1, 20)[:, None]
    path: Array = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]) @ controls
    return path
