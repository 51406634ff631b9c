"""Pen strokes as polylines, which are transformed before they are rasterized."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import cv2
import numpy as np
from skimage.morphology import skeletonize

from inkgrade.common.pixels import Array, ForegroundImage

_ARC_POINT_COUNT = 24
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Strokes:
    """Polylines. In a text line the unit is the x-height: y is 0 at the midline and 1 at the baseline."""

    points: Array  # (n, 2) of x, y
    lengths: tuple[int, ...]  # the point count of each polyline

    @property
    def box(self) -> tuple[float, float, float, float]:
        (left, top), (right, bottom) = self.points.min(axis=0).tolist(), self.points.max(axis=0).tolist()
        return left, top, right, bottom

    @property
    def aspect_ratio(self) -> float:
        left, top, right, bottom = self.box
        return (right - left + 1e-3) / (bottom - top + 1e-3)

    def split_polylines(self) -> list[Array]:
        return np.split(self.points, np.cumsum(self.lengths)[:-1])

    def translate(self, x: float, y: float = 0.0, scale: float = 1.0) -> "Strokes":
        """Multiply the coordinates by `scale`, and then add (`x`, `y`)."""
        return Strokes(self.points * scale + (x, y), self.lengths)

    def fit_to_box(self, left: float, top: float, right: float, bottom: float) -> "Strokes":
        origin = self.points.min(axis=0)
        normalized = (self.points - origin) / (self.points.max(axis=0) - origin + 1e-6)
        return Strokes(normalized * (right - left, bottom - top) + (left, top), self.lengths)

    def warp(self, random: Random, amplitude: float) -> "Strokes":
        """Apply a smooth random displacement: three plane waves and a linear map, times `amplitude`."""
        centered = self.points - self.points.mean(axis=0)
        noise = np.array([random.gauss(0, 1) for _ in range(20)]).reshape(10, 2)
        waves = np.sin(centered @ (2.4 * noise[:3].T) + 3 * noise[3:6, 0]) @ noise[6:9]
        linear_map = np.array([[noise[9, 0], noise[3, 1] / 2], [noise[4, 1], noise[9, 1]]])
        return Strokes(self.points + amplitude * (0.45 * waves + centered @ linear_map), self.lengths)

    def shear(self, slant: float, scale_x: float = 1.0) -> "Strokes":
        """Scale x by `scale_x`. A positive `slant` leans the strokes to the right."""
        return Strokes(self.points @ np.array([[scale_x, 0], [-slant, 1]]), self.lengths)


def make_polyline(*vertices: tuple[float, float]) -> Strokes:
    """Connect `vertices`, subdividing each segment in four so that `Strokes.warp` can bend it."""
    coordinates = np.array(vertices, dtype=float)
    positions = np.linspace(0, len(vertices) - 1, 4 * len(vertices) - 3)
    axes = [np.interp(positions, np.arange(len(vertices)), coordinates[:, axis]) for axis in (0, 1)]
    return Strokes(np.stack(axes, axis=1), (len(positions),))


def make_arc(start: float, end: float) -> Strokes:
    """Return the arc of the unit circle from `start` to `end`, which are in revolutions."""
    angles = np.linspace(start, end, _ARC_POINT_COUNT) * 2 * np.pi
    return Strokes(np.stack([np.cos(angles), np.sin(angles)], axis=1), (_ARC_POINT_COUNT,))


def join_strokes(parts: Sequence[Strokes]) -> Strokes:
    points = np.concatenate([part.points for part in parts])
    return Strokes(points, tuple(length for part in parts for length in part.lengths))


def trace_skeleton(mask: Array) -> Strokes:
    """Return the center lines of the boolean `mask`, in its pixel coordinates."""
    skeleton = np.pad(skeletonize(mask), 1).astype(np.uint8)
    contours, _ = cv2.findContours(skeleton, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    polylines = [np.concatenate([contour[::3, 0], contour[:1, 0]]) for contour in contours]
    polylines = polylines or [np.zeros((2, 2))]
    return Strokes(np.concatenate(polylines).astype(np.float32) - 1, tuple(map(len, polylines)))


def render_strokes(strokes: Strokes, x_height: float, stroke_width: float) -> ForegroundImage:
    """Rasterize `strokes` into a tight image. `x_height` and `stroke_width` are in pixels."""
    points = (strokes.points - strokes.points.min(axis=0)) * x_height + stroke_width + 2
    width, height = (points.max(axis=0) + stroke_width + 3).astype(int)
    foreground = np.zeros((height, width), np.uint8)
    polylines = Strokes((points * 2**_SUBPIXEL_BITS).astype(np.int32), strokes.lengths).split_polylines()
    thickness = max(1, round(stroke_width))
    cv2.polylines(foreground, polylines, False, (255,), thickness, cv2.LINE_8, shift=_SUBPIXEL_BITS)
    return cv2.GaussianBlur(foreground, (3, 3), 0)
