"""Trace the center bands of the page network into runs: the parts of a line between wide gaps."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.segmentation.ink_classes import FIRST_TEXT_CLASS, InkClass
from inkgrade.segmentation.page_network import PageMaps

_MIN_BAND_AREA = 0.025  # in squared line heights; the band of a single "1" has about 0.07
_MIN_KIND_LENGTH = 1.5  # in line heights; a shorter change between print and handwriting is noise
_CERTAIN_PROBABILITY = 0.9  # for a run to be clearly printed or clearly handwritten


@dataclass(frozen=True, eq=False)
class TextRun:
    """Coordinates are pixels of the darkness image."""

    x: Array  # ascending
    y: Array  # the center of the line at each `x`
    height: float
    ink_class: InkClass  # HANDWRITING, PRINT or FORMULA
    print_probability: float
    limits: tuple[float, float] = (-math.inf, math.inf)  # the x beyond which lie other lines of its row

    @property
    def left(self) -> float:
        return float(self.x[0])

    @property
    def right(self) -> float:
        return float(self.x[-1])

    @property
    def width(self) -> float:
        return self.right - self.left


def find_text_runs(maps: PageMaps) -> list[TextRun]:
    is_band = (maps.center_logits > 0).view(np.uint8)
    count, labels, statistics, _ = cv2.connectedComponentsWithStats(is_band, connectivity=4)
    runs: list[TextRun] = []
    for label in range(1, count):
        left, top, width, height, area = statistics[label].tolist()
        rows, columns = np.nonzero(labels[top : top + height, left : left + width] == label)
        rows, columns = rows + top, columns + left
        line_height = float(np.median(maps.get_line_heights(rows, columns)))
        if area * maps.cell_size**2 >= _MIN_BAND_AREA * line_height**2:
            for band_rows, band_columns in _split_forks(rows, columns, maps.cell_size / line_height):
                runs += _trace_band(maps, band_rows, band_columns)
    return runs


def _split_forks(rows: Array, columns: Array, cell_height: float) -> Iterator[tuple[Array, Array]]:
    """Separate the bands of two lines that touch. `cell_height` is a cell's size in line heights."""
    order = np.lexsort((rows, columns))
    rows, columns = rows[order], columns[order]
    is_new_column = np.diff(columns, prepend=-2) != 0
    is_start = is_new_column | (np.diff(rows, prepend=-2) > 1)
    if (is_start & ~is_new_column).sum() * cell_height < 0.5:
        yield rows, columns
        return
    # Follow each band from column to column. A track ends where no cells continue it.
    tracks: list[list[Array]] = []
    ends: list[tuple[int, float]] = []
    for cells in np.split(np.arange(len(rows)), np.flatnonzero(is_start)[1:]):
        column, row = int(columns[cells[0]]), float(rows[cells].mean())
        if len(cells) * cell_height > 0.5:
            continue  # the junction itself
        candidates = [
            (abs(row - end_row), index)
            for index, (end_column, end_row) in enumerate(ends)
            if 0 < (column - end_column) * cell_height < 1 and abs(row - end_row) * cell_height < 0.25
        ]
        index = min(candidates)[1] if candidates else len(tracks)
        if not candidates:
            tracks.append([])
            ends.append((column, row))
        tracks[index].append(cells)
        ends[index] = column, 0.8 * ends[index][1] + 0.2 * row
    for track in tracks:
        if len(track) * cell_height > 0.5:
            yield rows[np.concatenate(track)], columns[np.concatenate(track)]


def _trace_band(maps: PageMaps, rows: Array, columns: Array) -> Iterator[TextRun]:
    """Yield one run, or several where print and handwriting alternate."""
    heights = maps.get_line_heights(rows, columns)
    cells_per_height = float(np.median(heights)) / maps.cell_size
    left = int(columns.min())
    offsets, weights = columns - left, np.minimum(maps.center_logits[rows, columns], 3)

    def sum_columns(values: Array, radius: float) -> Array:
        """Sum `values` by column, and smooth over `radius` line heights."""
        sums = np.bincount(offsets, values)[None]
        return np.asarray(cv2.GaussianBlur(sums, (0, 0), radius * cells_per_height, sigmaY=1e-3)).ravel()

    y = (sum_columns(weights * rows, 0.5) / (sum_columns(weights, 0.5) + 1e-9) + 0.5) * maps.cell_size
    classes = maps.classes[rows, columns]
    is_text = classes >= FIRST_TEXT_CLASS
    print_probabilities = 0.5 + 0.5 * np.tanh(maps.print_logits[rows, columns] / 2)
    is_printed = sum_columns((print_probabilities - 0.5) * is_text, 0.6) > 0
    ink = sum_columns(is_text.astype(float), 0.1)
    edges, reach = [0], max(1, int(0.6 * cells_per_height))
    for change in (np.flatnonzero(np.diff(is_printed)) + 1).tolist():
        if min(change - edges[-1], len(y) - change) > max(reach + 1, _MIN_KIND_LENGTH * cells_per_height):
            # The cut is moved to the nearest gap between words.
            edges.append(change - reach + int(ink[change - reach : change + reach].argmin()))
    for start, end in pairwise([*edges, len(y)]):
        is_inside = (offsets >= start) & (offsets < end)
        if is_inside.any():
            counts = np.bincount(classes[is_inside], minlength=len(InkClass))
            print_probability = float(
                np.average(print_probabilities[is_inside], weights=is_text[is_inside] + 1e-3)
            )
            written_class = max((InkClass.HANDWRITING, InkClass.FORMULA), key=counts.__getitem__)
            ink_class = InkClass.PRINT if print_probability > 0.5 else written_class
            x = (left + np.linspace(start, end, max(2, end - start))) * maps.cell_size
            height = float(np.median(heights[is_inside]))
            yield TextRun(x, np.resize(y[start:end], len(x)), height, ink_class, print_probability)


def has_print_and_handwriting(runs: Sequence[TextRun]) -> bool:
    """Very neat writing is classed as a mixture throughout, which does not count."""
    probabilities = [run.print_probability for run in runs]
    return max(probabilities) >= _CERTAIN_PROBABILITY and min(probabilities) <= 1 - _CERTAIN_PROBABILITY


def compute_median_height(runs: list[TextRun]) -> float:
    """Weighted by width, so that stray marks do not count."""
    heights, widths = np.array([(run.height, run.width) for run in runs]).T
    return float(np.quantile(heights, 0.5, weights=widths, method="inverted_cdf"))


def compute_median_slope(runs: list[TextRun]) -> float:
    """In rows for each column, over the runs that are long enough to have a direction."""
    long_runs = [run for run in runs if run.width > 3 * run.height]
    if not long_runs:
        return 0.0
    slopes, widths = np.array([((run.y[-1] - run.y[0]) / run.width, run.width) for run in long_runs]).T
    return float(np.quantile(slopes, 0.5, weights=widths, method="inverted_cdf"))
