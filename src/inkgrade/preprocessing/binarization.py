"""Separate ink from paper under uneven lighting."""

import cv2
import numpy as np

from inkgrade.common.pixels import ForegroundImage, ImageArray
from inkgrade.preprocessing.components import find_components

# Fraction of the paper's brightness below which a component is grain or show-through, never writing.
MIN_INK_DARKNESS = 0.16


def compute_darkness(gray: ImageArray, radius: int) -> ForegroundImage:
    """Return how much darker each pixel is than the paper within `radius` pixels, 0 to 255."""
    height, width = gray.shape
    step = max(1, radius // 6)
    across, down = max(1, width // step), max(1, height // step)
    # Halving is much the quickest way to average, so the image is first sampled at twice the size.
    small = cv2.resize(cv2.resize(gray, (2 * across, 2 * down)), (across, down), interpolation=cv2.INTER_AREA)
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)), (3, 3))
    paper = cv2.resize(paper, (width, height), interpolation=cv2.INTER_LINEAR)
    return cv2.bitwise_not(cv2.divide(gray, cv2.max(paper, gray, paper), paper, scale=255), paper)


def compute_crop_darkness(gray: ImageArray) -> ForegroundImage:
    """Return the darkness of an image of one word or line."""
    return compute_darkness(gray, max(12, len(gray) // 2))


def compute_foreground_threshold(darkness: ForegroundImage) -> float:
    """Return Otsu's threshold, raised above the grain of blank paper."""
    otsu, _ = cv2.threshold(darkness, 0, 255, cv2.THRESH_BINARY | cv2.THRESH_OTSU)
    return max(float(otsu), MIN_INK_DARKNESS * 255)


def extract_crop_foreground(gray: ImageArray) -> ForegroundImage:
    """Return the foreground of an image of one word or line, without the edges of a form's box."""
    height, width = gray.shape
    darkness = compute_crop_darkness(gray)
    smooth = cv2.GaussianBlur(darkness, (3, 3), 0)
    threshold = compute_foreground_threshold(smooth)
    components = find_components((smooth > 0.7 * threshold).astype(np.uint8))
    _, top, across, down = components.compute_boxes()
    keep = components.compute_means(smooth[components.y, components.x] > threshold) > 0
    keep &= components.area > (height / 50) ** 2
    at_edge = (top + down < 0.16 * height) | (top > 0.88 * height)
    keep &= ~(at_edge & (across > 8 * down))
    keep &= ~((across > 0.6 * width) & (across > 14 * down) & (down < height / 6))
    keep &= ~((down > 0.95 * height) & (down > 10 * across) & (width > 1.5 * height))
    if (body := keep & ~at_edge).any():
        # Dots and subscripts stay close to the writing; a neighboring line's fragments do not.
        keep &= (top + down > top[body].min() - height / 10) & (top < (top + down)[body].max() + height / 10)
    mask = np.zeros_like(darkness)
    mask[components.y, components.x] = keep[components.labels]
    if width > 1.5 * height:
        # An edge that the writing touches is part of a component, so it is cut out by its shape.
        edge = cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((1, int(0.4 * width) | 1), np.uint8))
        edge[height // 6 : -height // 6] = 0
        mask[cv2.dilate(edge, np.ones((5, height | 1), np.uint8)) > 0] = 0
    return darkness * cv2.dilate(mask, np.ones((3, 3), np.uint8))
