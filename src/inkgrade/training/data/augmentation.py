"""Random augmentation of line images: geometry, stroke width, clutter, ruling artifacts and noise."""

import cv2
import numpy as np
from numpy.random import Generator

from inkgrade.common.pixels import Array, ForegroundImage
from inkgrade.reading.line.normalization import normalize_contrast

OVERSAMPLING = 2  # lines are augmented at twice the recognizer's input height, so that thin strokes survive


def augment_line(foreground: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Augment a line normalized to OVERSAMPLING times the input height, and downsample it to that height."""
    foreground = _add_clutter(_vary_stroke_width(_warp_line(foreground, rng), rng), rng)
    if rng.random() < 0.12:
        foreground = _add_ruling_artifacts(foreground, rng)
    return _downsample_line(foreground, rng)


def augment_strip(line: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Like `augment_line`, for a recognizer of unmasked strips. `line_context` then adds the clutter."""
    line = _vary_stroke_width(_warp_line(line, rng), rng)
    if rng.random() < 0.1:  # a photocopier or scanner app binarizes the page
        line = cv2.threshold(
            cv2.blur(line, (2, 2)), rng.uniform(0.2, 0.45) * line.max(), 255, cv2.THRESH_BINARY
        )[1]
    return _downsample_line(line, rng)


def _downsample_line(foreground: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Reduce to the input height, and vary sharpness, contrast and pen pressure."""
    height, width = (side // OVERSAMPLING for side in foreground.shape)
    foreground = cv2.resize(foreground, (width, height), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.2:
        foreground = cv2.GaussianBlur(foreground, (3, 3), rng.uniform(0.4, 0.8))
    levels = np.linspace(0, 1, 256, dtype=np.float32) ** np.float32(rng.uniform(0.7, 1.4))
    intensity: Array = cv2.LUT(normalize_contrast(foreground), levels)
    if rng.random() < 0.5:
        pressure = rng.uniform(rng.uniform(0.3, 0.9), 1.15, (height // 6, width // 6 + 1)).astype(np.float32)
        intensity *= cv2.resize(pressure, (width, height))
    if rng.random() < 0.15:
        intensity += rng.standard_normal(intensity.shape, np.float32) * np.float32(rng.uniform(0.01, 0.08))
    augmented: ForegroundImage = (intensity.clip(0, 1) * 255).astype(np.uint8)
    return augmented


def _warp_line(foreground: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Apply a random scale and slant, and an elastic distortion."""
    height, width = foreground.shape
    scale_y = float(np.exp(rng.normal(0, 0.1)))
    scale_x = scale_y * float(np.exp(rng.uniform(-0.25, 0.2)))
    slant = rng.normal(0, 0.17)
    padding = abs(slant) * height / 4
    output_width = max(height // 2, round(width * scale_x + 2 * padding))
    y = np.arange(height, dtype=np.float32)[:, None] - height / 2
    x = np.arange(output_width, dtype=np.float32)
    knots = rng.normal(0, height * rng.uniform(0.005, 0.028), (4, 2 + 3 * output_width // height, 2))
    knots[..., 1] += rng.normal(0, 0.03 * height) + rng.normal(0, 0.012 * height, knots.shape[1])
    source_map = cv2.resize(knots.astype(np.float32), (output_width, height), interpolation=cv2.INTER_CUBIC)
    source_map[..., 0] += (x - padding + slant * y) / scale_x
    source_map[..., 1] += y / scale_y + height / 2
    return cv2.remap(foreground, source_map[..., 0], source_map[..., 1], cv2.INTER_LINEAR)


def _vary_stroke_width(foreground: ForegroundImage, rng: Generator) -> ForegroundImage:
    variant = rng.random()
    if variant < 0.2:
        return cv2.dilate(foreground, np.ones(rng.integers(1, 4, 2), np.uint8))
    if variant < 0.4:
        return cv2.addWeighted(cv2.erode(foreground, np.ones((2, 2), np.uint8)), 0.75, foreground, 0.25, 0)
    return foreground


def _add_ruling_artifacts(foreground: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Simulate what ruling removal leaves behind: stubs beside strokes, or gaps in them."""
    height, width = foreground.shape
    ruling_mask, thickness = np.zeros_like(foreground), int(rng.integers(2, 5))
    left_y, right_y = (int(y) for y in height * (rng.uniform(0.2, 0.85) + rng.normal(0, 0.04, 2)))
    cv2.line(ruling_mask, (0, left_y), (width, right_y), (1,), thickness)
    if rng.random() < 0.4:
        grid_pitch = int(height * rng.uniform(0.4, 1))
        ruling_mask[:, np.arange(width) % grid_pitch < thickness] = 1
    if rng.random() < 0.4:
        crossing_strokes = cv2.erode(foreground, np.ones((thickness + 3, 1), np.uint8))
        return np.where(ruling_mask, crossing_strokes, foreground)
    near_stroke = cv2.dilate(foreground, np.ones((3, int(rng.integers(3, 12))), np.uint8)) > 60
    return cv2.max(foreground, ruling_mask * near_stroke * np.uint8(foreground.max() * rng.uniform(0.3, 0.8)))


def _add_clutter(foreground: ForegroundImage, rng: Generator) -> ForegroundImage:
    """Add parts of adjacent lines, a ruling line, a margin line, specks and show-through."""
    height, width = foreground.shape
    clutter = np.zeros_like(foreground)
    if rng.random() < 0.15:
        overlap = int(height * rng.uniform(0.2, 0.36))
        adjacent_line = np.roll(foreground, rng.integers(width), axis=1)
        if rng.random() < 0.5:
            clutter[:overlap] = adjacent_line[-overlap:]
        else:
            clutter[-overlap:] = adjacent_line[:overlap]
    color, thickness = (int(rng.integers(60, 255)),), int(rng.integers(1, 3))
    if rng.random() < 0.1:
        left_y, right_y = (int(y) for y in height * (rng.uniform(0.66, 0.9) + rng.normal(0, 0.02, 2)))
        left_x = int(rng.uniform(-1, 0.5) * width)
        cv2.line(clutter, (left_x, left_y), (width, right_y), color, thickness, cv2.LINE_AA)
    if rng.random() < 0.03:
        x = int(rng.uniform(0, 1.5 * height))
        cv2.line(clutter, (x, 0), (x + int(rng.normal(0, 2)), height), color, thickness, cv2.LINE_AA)
    if rng.random() < 0.1:
        for x, y in rng.integers(0, (width, height), (rng.integers(1, 4), 2)).tolist():
            cv2.circle(clutter, (x, y), 1, color, -1)
    if rng.random() < 0.05:
        show_through = np.roll(cv2.blur(foreground[:, ::-1], (5, 5)), rng.integers(height), axis=0)
        clutter = cv2.addWeighted(clutter, 1, show_through, rng.uniform(0.1, 0.3), 0)
    return cv2.max(foreground, clutter)
