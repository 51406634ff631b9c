"""Cut a training crop from a labelled page, as a scanner, photocopier or phone would have imaged it."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.preprocessing.binarization import compute_darkness
from inkgrade.training.synthesis.page.canvas import PageCanvas

CROP_SIZE = 512
_ROTATION_PROBABILITIES = (0.7, 0.1, 0.1, 0.1)


class PageCrop(NamedTuple):
    """The labels have half the resolution of `darkness`."""

    darkness: ForegroundImage
    classes: Array
    line_heights: Array
    rotation: int  # clockwise quarter turns to upright
    is_partly_labelled: bool


def sample_page_crop(page: PageCanvas, rng: Generator, scale: float = 1.0) -> PageCrop:
    """`scale` is the crop's pixels for each pixel of `page`."""
    darkness, classes = page.darkness, page.classes
    if scale < 0.8:
        darkness = cv2.GaussianBlur(darkness, (0, 0), 0.35 / scale)
    # Without this, a thin stroke would fall between the labels' sample points.
    classes = cv2.dilate(classes, np.ones((max(2, round(2 / scale)),) * 2, np.uint8))
    coordinates = _sample_coordinates(darkness.shape, scale, rng)
    label_coordinates = np.asarray(
        cv2.resize(coordinates, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    )
    darkness = _degrade_image(cv2.remap(darkness, coordinates, None, cv2.INTER_LINEAR), rng)
    classes = cv2.remap(classes, label_coordinates + 0.5 / scale, None, cv2.INTER_NEAREST)
    heights = cv2.remap(page.line_heights, label_coordinates, None, cv2.INTER_NEAREST)
    rotation = int(rng.choice(4, p=_ROTATION_PROBABILITIES))
    darkness, classes, heights = (
        np.rot90(image, rotation) for image in (darkness, classes, cv2.convertScaleAbs(heights, alpha=scale))
    )
    return PageCrop(darkness, classes, heights, rotation, page.is_partly_labelled)


def _sample_coordinates(shape: tuple[int, ...], scale: float, rng: Generator) -> Array:
    """For each pixel of the crop, its x and y on the page: a skewed, foreshortened and curled view."""
    steps = (np.arange(32) + 0.5) / 32 - 0.5
    x, y = np.meshgrid(steps, steps)
    if rng.random() < 0.4:
        depth = 1 + x * rng.normal(0, 0.06) + y * rng.normal(0, 0.06)
        side = rng.choice((-1, 1))
        y = y / depth + rng.normal(0, 0.03) * np.exp(4 * (side * x - 0.5))
        y += rng.normal(0, 0.008) * np.sin(x * rng.uniform(3, 10) + y * rng.uniform(0, 4) + rng.uniform(0, 6))
        x = x / depth
    angle = rng.normal(0, rng.choice((0.01, 0.03, 0.16), p=(0.5, 0.35, 0.15)))
    offsets = np.stack([x * np.cos(angle) - y * np.sin(angle), x * np.sin(angle) + y * np.cos(angle)], -1)
    extent = np.array(shape[::-1])
    center = extent / 2 + rng.uniform(-0.5, 0.5, 2) * np.maximum(extent - CROP_SIZE / scale, 0.1 * extent)
    grid = (center + offsets * CROP_SIZE / scale).astype(np.float32)
    # The grid is extended by one cell, because resizing repeats its border instead of extrapolating.
    grid = np.pad(grid, ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    cell = CROP_SIZE // 32
    return np.ascontiguousarray(cv2.resize(grid, None, fx=cell, fy=cell)[cell:-cell, cell:-cell])


def _degrade_image(darkness: ForegroundImage, rng: Generator) -> ForegroundImage:
    def sample_field(cell_count: int, low: float, high: float) -> Array:
        return cv2.resize(rng.uniform(low, high, (cell_count, cell_count)).astype(np.float32), darkness.shape)

    level: Array = darkness * np.float32(rng.uniform(0.75, 1.25) / 255)
    if rng.random() < 0.4:
        level *= sample_field(int(rng.choice((3, 8, 100))), rng.uniform(0.3, 0.8), 1.15)
    if rng.random() < 0.25:
        level = cv2.GaussianBlur(level, (0, 0), rng.uniform(0.4, 1.3))
    if rng.random() < 0.2:
        # A photocopier or scanner app stretches the contrast.
        level = (level - 0.03) * np.float32(rng.uniform(1, 2) / max(0.2, level.max()))
    grey = (1 - level.clip(0, 1)) * sample_field(3, rng.uniform(0.35, 1), 1)
    if rng.random() < 0.15:
        grey *= 1 - np.float32(rng.uniform(0.2, 0.6)) * (sample_field(4, -20, 15).clip(0, 1))
    if rng.random() < 0.6:
        deviation = rng.choice((0.02, 0.05, 0.12), p=(0.7, 0.25, 0.05)) * rng.random()
        grey += sample_field(int(rng.choice((128, 256, 256, CROP_SIZE))), -deviation, deviation)
    image = cv2.convertScaleAbs(cv2.max(grey, 0), alpha=255)
    return compute_darkness(image, int(rng.integers(15, 30)))
