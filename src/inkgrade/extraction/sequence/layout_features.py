"""Features of the position and appearance of each segment, relative to its page and to nearby pages."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np
from rapidfuzz import fuzz

from inkgrade.common.geometry import is_center_inside
from inkgrade.common.pixels import Array
from inkgrade.document import Page
from inkgrade.extraction.segments import TextSegment, compute_row_height

_MIN_BODY_LENGTH = 15  # characters; shorter segments do not define the margin
_MARGIN_RADIUS = 4  # rows; the margin is estimated locally because it drifts on a skewed page
_NEARBY_PAGE_RADIUS = 4
_MAX_EDGE_SEGMENTS = 16  # at the top and at the bottom of a page, compared with other pages

LAYOUT_STYLE_FEATURE_COUNT = 6
LAYOUT_FEATURE_COUNT = 45


def compute_layout_features(segments: Sequence[TextSegment], pages: Sequence[Page]) -> Array:
    """Return LAYOUT_FEATURE_COUNT values for each of `segments`, which are in reading order."""
    by_page = {index: list(group) for index, group in groupby(segments, lambda segment: segment.region.page)}
    row_height = compute_row_height(segments)
    printed_fraction = _compute_printed_fraction(segments)
    blocks = [
        np.hstack(
            [
                _describe_geometry(page_segments, row_height),
                _describe_appearance(page_segments, pages[index]),
                _describe_repetition(index, by_page),
                np.tile(
                    [index == 0, index == len(pages) - 1, len(pages) == 1, printed_fraction],
                    (len(page_segments), 1),
                ),
            ]
        )
        for index, page_segments in by_page.items()
    ]
    return np.vstack(blocks).astype(np.float32)


def _describe_geometry(segments: Sequence[TextSegment], row_height: float) -> Array:
    left, top, right, bottom, center_y, starts_row, following_count, length = np.array(
        [
            (s.left, s.top, s.right, s.bottom, s.center_y, s.starts_row, len(s.rest_of_row), len(s.text))
            for s in segments
        ]
    ).T
    is_body = length >= _MIN_BODY_LENGTH
    row_starts = np.flatnonzero(starts_row) if starts_row[0] else np.r_[0, np.flatnonzero(starts_row)]
    rows = np.searchsorted(row_starts, np.arange(len(segments)), "right") - 1
    row_lefts, row_rights = left[row_starts], np.maximum.reduceat(right, row_starts)
    row_centers = (top + bottom)[row_starts] / 2
    row_steps = np.diff(row_centers)
    spacing = max(float(np.median(row_steps)) if len(row_steps) > 2 else 1.5 * row_height, 0.8 * row_height)

    body_indexes = np.flatnonzero(is_body) if is_body.any() else row_starts
    nearest = np.searchsorted(body_indexes, np.arange(len(segments)))
    windows = (nearest[:, None] + np.arange(-_MARGIN_RADIUS, _MARGIN_RADIUS + 1)).clip(
        0, len(body_indexes) - 1
    )
    local_lefts = np.sort(left[body_indexes][windows], axis=1)
    body_above = np.cumsum(is_body) - is_body

    def scale(distances: Array) -> Array:
        """Compress distances, so that small ones stay distinct and large ones bounded."""
        scaled: Array = np.tanh(distances / 0.06)
        return scaled

    return np.column_stack(
        [
            # The first LAYOUT_STYLE_FEATURE_COUNT columns are compared with the student's other labels.
            np.tanh(left * 3) * 4,
            scale(left - local_lefts[:, _MARGIN_RADIUS]),
            np.tanh(np.r_[1.0, row_steps / spacing][rows] - 1),
            starts_row,
            np.minimum(following_count, 2) / 2,
            body_above == 0,
            scale(left - local_lefts[:, 1]),
            scale(left - np.median(left[body_indexes])),
            scale(left - np.r_[row_lefts[0], row_lefts[:-1]][rows]),
            scale(left - np.r_[row_lefts[1:], row_lefts[-1]][rows]),
            scale(left - row_lefts.min()),
            scale(left - np.r_[0, right[:-1]]) * (1 - starts_row),
            scale(np.r_[left[1:], 0] - right) * (following_count > 0),
            np.tanh(np.r_[row_steps / spacing, 1.0][rows] - 1),
            right[body_indexes].max() - np.r_[0, row_rights[:-1]][rows],
            2 * left,
            right,
            right - left,
            np.exp(-20 * right),
            np.exp(-10 * np.abs(left + right - 1)),
            np.tanh((bottom - top) / row_height - 1),
            np.exp(-12 * center_y.clip(0, 1)),
            np.exp(-12 * (1 - center_y.clip(0, 1))),
            2 * center_y - 1,
            1 / (1 + rows),
            1 / (len(row_starts) - rows),
            1 / (1 + body_above),
            1 / (1 + is_body.sum() - body_above - is_body),
            np.full(len(segments), math.log1p(is_body.sum()) / 2),
        ]
    )


def _describe_appearance(segments: Sequence[TextSegment], page: Page) -> Array:
    tables = [region.box for region in page.regions if region.kind == "table"]
    printed_fraction = _compute_printed_fraction(segments)
    return np.array(
        [
            (
                segment.kind == "printed",
                segment.kind == "figure",
                segment.has_crossed_out,
                not segment.words,
                is_center_inside(segment.region.box, tables),
                is_center_inside(segment.region.box, page.figures[:_MAX_EDGE_SEGMENTS]),
                printed_fraction,
                page.confidence,
            )
            for segment in segments
        ]
    )


def _compute_printed_fraction(segments: Sequence[TextSegment]) -> float:
    widths = [(segment.right - segment.left, segment.kind) for segment in segments]
    return sum(width for width, kind in widths if kind == "printed") / (
        sum(width for width, _ in widths) + 0.5
    )


def _describe_repetition(page_index: int, by_page: dict[int, list[TextSegment]]) -> Array:
    """Measure how often nearby pages have similar text, or a similar box, at the position of each segment."""
    nearby_indexes = range(page_index - _NEARBY_PAGE_RADIUS, page_index + _NEARBY_PAGE_RADIUS + 1)
    nearby = [
        _list_edge_segments(by_page[index])
        for index in nearby_indexes
        if index != page_index and index in by_page
    ]
    segments = by_page[page_index]
    edge_segments = set(_list_edge_segments(segments))
    features = np.zeros((len(segments), 4))
    for index, segment in enumerate(segments):
        if segment in edge_segments and nearby:
            similarities = np.array([_find_repetition(segment, others) for others in nearby])
            features[index] = *similarities.max(axis=0), *similarities.sum(axis=0) / (len(nearby) + 0.5)
    return features


def _list_edge_segments(segments: Sequence[TextSegment]) -> list[TextSegment]:
    header = [segment for segment in segments[:_MAX_EDGE_SEGMENTS] if segment.center_y < 0.25]
    return header + [segment for segment in segments[-_MAX_EDGE_SEGMENTS:] if segment.center_y > 0.82]


def _find_repetition(segment: TextSegment, others: Sequence[TextSegment]) -> tuple[float, float]:
    """Return the best text similarity and box similarity between `segment` and `others`, in [0, 1]."""
    text_similarity = box_similarity = 0.0
    for other in others:
        horizontal_gap = max(other.left - segment.right, segment.left - other.right)
        if abs(other.center_y - segment.center_y) < 0.03 and horizontal_gap < 0.05:
            text_similarity = max(
                text_similarity, fuzz.ratio(segment.text, other.text, score_cutoff=50) / 100
            )
            offset = abs(other.center_y - segment.center_y) + abs(
                other.right - other.left - segment.right + segment.left
            )
            box_similarity = max(box_similarity, math.exp(-60 * offset))
    return text_similarity, box_similarity
