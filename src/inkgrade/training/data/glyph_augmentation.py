"""Augmentation of single characters. Inputs are `SOURCE_SIZE` pixels a side."""

import cv2
import numpy as np
from numpy.random import Generator
from skimage.morphology import skeletonize

from inkgrade.common.pixels import ForegroundImage
from inkgrade.reading.glyph.images import GLYPH_SIZE, normalize_glyph

SOURCE_SIZE = 2 * GLYPH_SIZE
_CANVAS_SIZE = 80
_CANVAS_COORDINATES = np.stack(
    np.meshgrid(*[np.arange(_CANVAS_SIZE, dtype=np.float32) - _CANVAS_SIZE / 2] * 2), axis=-1
)
_MAX_STROKE_WIDTH = 18  # a thicker shape is a dot, such as the Pashto zero


def augment_glyph(glyph: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Vary the stroke width, shape and resolution. The result is `GLYPH_SIZE` pixels a side."""
    if rng.random() < 0.3:
        glyph = redraw_with_stroke_width(glyph, int(rng.integers(2, 9)))
    elif rng.random() < 0.4:
        glyph = cv2.dilate(glyph, np.ones(rng.integers(1, 5, 2), np.uint8))
    strength = rng.uniform(0.3, 1.2)
    affine = np.eye(2) + strength * rng.normal(0, ((0.11, 0.1), (0.15, 0.11)))
    control_points = rng.normal(SOURCE_SIZE / 2, strength * 2.4, (5, 5, 2)).astype(np.float32)
    elastic = cv2.resize(control_points, (_CANVAS_SIZE, _CANVAS_SIZE), interpolation=cv2.INTER_CUBIC)
    source_map = cv2.add(elastic, cv2.transform(_CANVAS_COORDINATES, affine.T))
    warped = cv2.remap(glyph, source_map[..., 0], source_map[..., 1], cv2.INTER_LINEAR)
    if rng.random() < 0.2:
        size = int(rng.integers(26, 44))
        warped = cv2.resize(warped, (size, size), interpolation=cv2.INTER_AREA)
    return normalize_glyph(warped)


def rotate_glyph(glyph: ForegroundImage, rng: Generator) -> ForegroundImage:
    """The only augmentation in Rehman et al.: rotate by 20 degrees with probability 0.5."""
    center, angle = (SOURCE_SIZE / 2, SOURCE_SIZE / 2), rng.choice((-20.0, 0.0, 0.0, 20.0))
    rotation = cv2.getRotationMatrix2D(center, angle, 0.8)
    return normalize_glyph(cv2.warpAffine(glyph, rotation, (SOURCE_SIZE, SOURCE_SIZE)))


def redraw_with_stroke_width(glyph: ForegroundImage, width: int) -> ForegroundImage:
    """Dilate the skeleton to `width` pixels, so that a data set's stroke width cannot predict the class."""
    mask = glyph > 70
    skeleton = skeletonize(mask)
    if mask.sum() > _MAX_STROKE_WIDTH * skeleton.sum():
        return glyph
    return cv2.dilate(skeleton * np.uint8(255), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))


def generate_non_glyph(first: ForegroundImage, second: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Return a sample of the reject class: the two glyphs overlaid, or a random polyline."""
    if rng.random() < 0.4:
        return cv2.max(cv2.max(first, np.ascontiguousarray(second.T)), np.ascontiguousarray(second[::-1]))
    points = rng.integers(4, SOURCE_SIZE - 4, (rng.integers(9, 25), 2), dtype=np.int32)
    return cv2.polylines(np.zeros_like(first), [points], False, (255,), int(rng.integers(1, 5)))
