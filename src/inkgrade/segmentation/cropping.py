"""Extract line images whose positions are already known."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from inkgrade.common.geometry import Polygon
from inkgrade.common.pixels import Array, ForegroundImage, ImageArray
from inkgrade.preprocessing.binarization import compute_crop_darkness, extract_crop_foreground
from inkgrade.segmentation.line_extraction import extract_line_image
from inkgrade.segmentation.lines import LineImage, Segmentation
from inkgrade.segmentation.network_segmenter import detect_page
from inkgrade.segmentation.page_network import TYPICAL_LINE_HEIGHT, load_page_model
from inkgrade.segmentation.strips import measure_line, sample_strip
from inkgrade.segmentation.text_runs import TextRun, compute_median_height, find_text_runs

_MAX_ROW_OFFSET = 0.6  # in line heights; a run further from the widest one is part of another line
_MIN_DETECTED_FRACTION = 0.5  # of the ink's columns, for the detected geometry to be used


def crop_lines(image: ImageArray, polygons: Sequence[Polygon], rotation: int = 0) -> list[LineImage]:
    """Return a line image for each of `polygons`, which are in the pixels of the RGB `image`.

    `rotation` clockwise quarter turns make the text upright. A polygon without text gives an empty image.
    """
    page, runs, _ = detect_page(image, rotation)
    lines = []
    for polygon in polygons:
        corners = cv2.perspectiveTransform(np.array([polygon], float), np.linalg.inv(page.to_page))[0]
        parts = [part for run in runs if (part := _clip_run(run, corners.astype(np.float32)))]
        empty = LineImage(np.zeros((1, 1), np.uint8), page.to_page, page.page_size)
        lines.append(extract_line_image(page, _select_main_row(parts)) if parts else empty)
    return lines


def segment_single_line(image: ImageArray) -> Segmentation:
    """Segment an RGB `image` that is known to hold one upright word or line."""
    line = extract_single_line(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY))
    return Segmentation([line], [0]) if line.foreground.any() else Segmentation()


def extract_single_line(gray: ImageArray, use_network: bool = True) -> LineImage:
    """Return all the ink of `gray` as one line.

    The page network finds its center and height amid ruling. Without it, they are measured from the ink.
    """
    foreground = extract_crop_foreground(gray)
    left, top, width, row_count = cv2.boundingRect(foreground)
    if not width:
        return LineImage.from_crop(foreground)
    darkness, x = compute_crop_darkness(gray), np.arange(gray.shape[1])
    center_y, height = measure_line(foreground[top : top + row_count, left : left + width])
    center_y = np.interp(x, left + np.arange(width), center_y + top + 0.5)
    if use_network and (runs := _detect_runs(darkness, height)):
        ink_columns = np.flatnonzero(foreground.any(axis=0))
        is_detected = np.any([(ink_columns >= run.left) & (ink_columns <= run.right) for run in runs], axis=0)
        # Ruling can fill the other columns, so several words are enough too.
        if is_detected.mean() > _MIN_DETECTED_FRACTION or is_detected.sum() > 3 * height:
            known_x = np.maximum.accumulate(np.concatenate([run.x for run in runs]))
            center_y = np.interp(x + 0.5, known_x, np.concatenate([run.y for run in runs]))
            height = compute_median_height(list(runs))
    strip = sample_strip(darkness, x, center_y, height)
    line = LineImage.from_crop(foreground)
    return replace(
        line,
        foreground=sample_strip(foreground, x, center_y, height),
        strip=strip,
        top_y=center_y - len(strip) / 2,
    )


def _detect_runs(darkness: ForegroundImage, estimated_height: float) -> tuple[TextRun, ...]:
    margin = round(estimated_height / 2)
    padded = np.pad(darkness, margin)
    scale = TYPICAL_LINE_HEIGHT / max(estimated_height, len(darkness) / 8)
    runs = find_text_runs(load_page_model().predict_maps(padded, scale))
    return (
        _select_main_row([replace(run, x=run.x - margin, y=run.y - margin) for run in runs]) if runs else ()
    )


def _select_main_row(runs: list[TextRun]) -> tuple[TextRun, ...]:
    widest = max(runs, key=lambda run: run.width)
    offsets = [abs(np.mean(run.y - np.interp(run.x, widest.x, widest.y))) for run in runs]
    row = [run for run, offset in zip(runs, offsets, strict=True) if offset < _MAX_ROW_OFFSET * widest.height]
    return tuple(sorted(row, key=lambda run: run.left))


def _clip_run(run: TextRun, corners: Array) -> TextRun | None:
    if run.y.max() < corners[:, 1].min() or run.y.min() > corners[:, 1].max():
        return None
    points = zip(run.x.tolist(), run.y.tolist(), strict=True)
    is_inside = np.array([cv2.pointPolygonTest(corners, point, False) >= 0 for point in points])
    return replace(run, x=run.x[is_inside], y=run.y[is_inside]) if is_inside.sum() > 1 else None
