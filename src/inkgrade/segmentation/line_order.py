"""Join runs into lines, in reading order: column by column where there are columns, else top to bottom."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from inkgrade.common.pixels import Array
from inkgrade.segmentation.ink_classes import InkClass
from inkgrade.segmentation.text_runs import TextRun, has_print_and_handwriting

RunChain: TypeAlias = tuple[TextRun, ...]  # one line, from left to right

# Lengths are in line heights.
_MIN_COLUMN_LINES = 8  # a table inside an answer has fewer, and is read across
_MIN_COLUMN_WIDTH = 4.5  # a margin of question numbers is narrower
_MIN_GUTTER_WIDTH = 0.3
_MAX_ROW_OFFSET = 0.45
_MAX_OVERLAP = 0.4
_MAX_HEIGHT_RATIO, _MAX_MIXED_HEIGHT_RATIO = 1.8, 1.2


@dataclass(frozen=True)
class OrderedLines:
    left_to_right: list[RunChain]
    right_to_left: list[RunChain]
    columns: list[list[TextRun]]  # empty unless text stands side by side, as on a two-page spread


def order_lines(runs: list[TextRun], slope: float) -> OrderedLines:
    """`slope` is that of the page's lines, in rows for each column."""
    levels = np.array([float(np.mean(run.y - slope * run.x)) for run in runs])
    gutter = _find_gutter(runs, levels, slope)
    if gutter is None:
        rows = [_split_row(row) for row in _group_rows(runs, slope)]
        return OrderedLines(
            [line for row in rows for line in row], [line for row in rows for line in row[::-1]], []
        )
    parts = [[run for run, side in zip(runs, gutter, strict=True) if side == part] for part in range(4)]
    above, left, right, below = (order_lines(part, slope) for part in parts)
    return OrderedLines(
        above.left_to_right + left.left_to_right + right.left_to_right + below.left_to_right,
        above.right_to_left + right.right_to_left + left.right_to_left + below.right_to_left,
        above.columns + (left.columns or [parts[1]]) + (right.columns or [parts[2]]) + below.columns,
    )


def _find_gutter(runs: list[TextRun], levels: Array, slope: float) -> Array | None:
    """Return for each run whether it is above (0), left of (1), right of (2) or below (3) the best gutter."""
    if len(runs) < 2 * _MIN_COLUMN_LINES:
        return None
    lefts, rights, heights = np.array([(run.left, run.right, run.height) for run in runs]).T
    lefts, rights = lefts + slope * levels, rights + slope * levels
    is_wide = rights - lefts > _MIN_COLUMN_WIDTH * heights
    best_score, best = (_MIN_COLUMN_LINES - 1, len(runs)), None
    for x, height in zip(rights[is_wide].tolist(), heights[is_wide].tolist(), strict=True):
        is_left, is_right = rights <= x, lefts >= x + _MIN_GUTTER_WIDTH * height
        is_crossing = ~(is_left | is_right)
        sections = np.searchsorted(np.sort(levels[is_crossing]), levels)
        counts = np.minimum(*(np.bincount(sections, is_wide & side) for side in (is_left, is_right)))
        section = int(counts.argmax())
        is_beside = (sections == section) & ~is_crossing
        if (score := (int(counts[section]), int(is_beside.sum()))) > best_score:
            best_score, best = score, np.where(is_beside, 1 + is_right, 3 * (sections >= section))
    return best


def _group_rows(runs: list[TextRun], slope: float) -> list[list[TextRun]]:
    """Link each run to the one that best continues it, and sort the chains from top to bottom."""
    if not runs:
        return []
    lefts, rights, starts, ends, heights = np.array(
        [(run.left, run.right, run.y[0], run.y[-1], run.height) for run in runs]
    ).T
    shared_heights = np.maximum(heights[:, None], heights)
    gaps = lefts - rights[:, None]
    offsets = np.abs(starts - ends[:, None] - slope * gaps) / shared_heights
    can_link = (offsets < _MAX_ROW_OFFSET) & (gaps > -_MAX_OVERLAP * shared_heights)
    can_link &= (lefts > lefts[:, None]) & (rights > rights[:, None])
    pairs = np.argwhere(can_link)
    costs = (gaps / shared_heights + 6 * offsets)[can_link]
    successors: dict[int, int] = {}
    linked: set[int] = set()
    for first, second in pairs[np.argsort(costs, kind="stable")].tolist():
        if first not in successors and second not in linked:
            successors[first] = second
            linked.add(second)
    rows = []
    for index in (index for index in range(len(runs)) if index not in linked):
        rows.append([runs[index]])
        while index in successors:
            index = successors[index]
            rows[-1].append(runs[index])
    return sorted(rows, key=lambda row: float(np.concatenate([run.y - slope * run.x for run in row]).mean()))


def _split_row(row: list[TextRun]) -> list[RunChain]:
    """A line is recognized at one size. Handwriting in a printed blank usually has another."""
    lines, is_mixed = [[row[0]]], has_print_and_handwriting(row)
    for run in row[1:]:
        previous = max(lines[-1], key=lambda other: other.width)
        is_other_kind = is_mixed and (run.ink_class == InkClass.PRINT) != (
            previous.ink_class == InkClass.PRINT
        )
        max_ratio = _MAX_MIXED_HEIGHT_RATIO if is_other_kind else _MAX_HEIGHT_RATIO
        if not 1 / max_ratio < run.height / previous.height < max_ratio:
            lines.append([])
        lines[-1].append(run)
    edges = [-math.inf, *((left[-1].right + right[0].left) / 2 for left, right in pairwise(lines)), math.inf]
    return [
        tuple(replace(run, limits=limits) for run in line)
        for line, limits in zip(lines, pairwise(edges), strict=True)
    ]
