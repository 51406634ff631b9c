"""Surround a training line with what a crop from a page holds: other lines, ruling, ticks and noise."""

import cv2
import numpy as np
from numpy.random import Generator

from inkgrade.common.pixels import ForegroundImage


def add_line_context(
    line: ForegroundImage, other_line: ForegroundImage, zoom: float, rng: Generator, frequency: float = 1.0
) -> ForegroundImage:
    """`other_line` has the height of `line`. `frequency` scales the probability of every addition."""
    height, width = line.shape
    pitch = height * zoom * rng.uniform(0.72, 1.2)
    clutter = np.zeros_like(line)

    def is_applied(probability: float) -> bool:
        return rng.random() < probability * frequency

    def sample_other() -> ForegroundImage:
        return other_line.take(np.arange(width) + rng.integers(other_line.shape[1]), axis=1, mode="wrap")

    if is_applied(0.55):
        for is_above in (True, False):
            overlap = height - round(pitch + rng.normal(0, 0.04 * height))
            if overlap > 0 and rng.random() < 0.8:
                target, source = (np.s_[:overlap], np.s_[-overlap:])[:: 1 if is_above else -1]
                clutter[target] = np.maximum(clutter[target], sample_other()[source])
    if is_applied(0.45):
        clutter = np.maximum(clutter, _draw_ruling(height, width, pitch, zoom, rng))
    for _ in range(is_applied(0.22) * int(rng.integers(1, 3))):
        _draw_stray_stroke(clutter, zoom, rng)
    if is_applied(0.18):
        mirrored = np.roll(
            cv2.GaussianBlur(sample_other()[:, ::-1], (5, 5), rng.uniform(0.5, 1.5)), rng.integers(height), 0
        )
        clutter = cv2.addWeighted(clutter, 1, mirrored, rng.uniform(0.08, 0.42), 0)
    if is_applied(0.12):
        for x, y in rng.integers(0, (width, height), (rng.integers(1, 2 + width // 40), 2)).tolist():
            cv2.circle(clutter, (x, y), int(rng.random() < 0.3), (int(rng.integers(60, 255)),), -1)
    line = np.maximum(line, clutter)
    if is_applied(0.15):
        scale = rng.uniform(0.5, 0.85)
        line = cv2.resize(
            cv2.resize(line, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), (width, height)
        )
    if is_applied(0.5):
        grain = int(rng.integers(1, 4))
        noise = rng.integers(
            0, int(rng.choice((12, 25, 60))), (height // grain, width // grain + 1), np.uint8
        )
        line = cv2.add(line, cv2.resize(noise, (width, height)))
    return line


def _draw_ruling(height: int, width: int, pitch: float, zoom: float, rng: Generator) -> ForegroundImage:
    ruling = np.zeros((height, width), np.uint8)
    level, thickness = rng.uniform(0.1, 1) * rng.choice((0.5, 1)), 1 + int(rng.random() < 0.15)
    # A pale rule may run anywhere. A dark one through the letters would be a crossing-out.
    offset = rng.uniform(0.12, 0.45) if level > 0.5 or rng.random() < 0.7 else rng.uniform(-0.3, 0.3)
    is_squared = level < 0.6 and rng.random() < 0.18
    step = pitch / (rng.choice((1, 2, 3)) if is_squared else 1)
    x = np.linspace(0, width, 2 + width // 100)
    drift = rng.normal(0, 0.015 * height, len(x)) + rng.normal(0, 0.03 * height) * np.linspace(-1, 1, len(x))
    for y in np.arange((height * (0.5 + offset * zoom)) % step, height, step):
        points = (np.stack([x, y + drift], 1) * 16).astype(np.int32)
        cv2.polylines(ruling, [points], False, (255 * level,), thickness, cv2.LINE_AA, 4)
    if is_squared and rng.random() < 0.7:
        ruling[:, np.arange(rng.uniform(0, step), width, step).astype(int)] = 200 * level
    if rng.random() < 0.3:
        is_kept = rng.random(width // 2 + 1) > rng.uniform(0.1, 0.5)
        ruling *= is_kept.repeat(rng.integers(2, 12))[:width]
    return ruling


def _draw_stray_stroke(image: ForegroundImage, zoom: float, rng: Generator) -> None:
    """A margin or table border, an underline, or part of an examiner's tick."""
    height, width = image.shape
    x, kind = rng.uniform(0, width), rng.random()
    if kind < 0.4:
        x = rng.choice((x, rng.uniform(0, 2 * height)))
        points = [(x, -1), (x + rng.normal(0, 1.5), height)]
    elif kind < 0.65:
        y = height * (0.5 + zoom * rng.uniform(0.24, 0.42))
        points = [(x - rng.uniform(1, 6) * height, y), (x + height, y + rng.normal(0, 0.04 * height))]
    else:
        points = [(x, height), (x + height * rng.uniform(0.7, 3.5) * rng.choice((1, 1, 1, -1)), -1)]
    color = (int(rng.integers(70, 255)),)
    cv2.polylines(image, [(np.array(points) * 16).astype(np.int32)], False, color, 1, cv2.LINE_AA, 4)
