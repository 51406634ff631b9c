"""Split a page into text segments: runs of words, each of which may start an answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median
from typing import Literal

from inkgrade.common.geometry import Box, get_enclosing_box, rotate_box
from inkgrade.document import Line, LineKind, Page, Region, Word

NUMBERED_CHOICE = re.compile(r"\W*\d{1,3}(?:\W+[^\W\d]|\s?(?:[)\-]|\.\s)\W*\d)\W*")  # but not 5.3
# Bounds the work on a row. Only noise, such as graph paper, has more segments side by side.
MAX_ROW_SEGMENTS = 64

_NUMBER_LABEL = re.compile(r"\(?\d{1,3}[.),]")
_DEFAULT_ROW_HEIGHT = 0.03
_MAX_ROW_OVERLAP = 0.025  # of the page's width; the pieces of a line that changes kind overlap


@dataclass(eq=False)
class TextSegment:
    """`left` to `bottom` are fractions of the upright page's width, mirrored for right-to-left text."""

    region: Region
    words: list[Word]
    raw: str
    has_crossed_out: bool
    left: float
    top: float
    right: float
    bottom: float
    center_y: float  # as a fraction of the page's height
    kind: LineKind | Literal["figure"] = "handwritten"
    starts_row: bool = True
    rest_of_row: list["TextSegment"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    @property
    def prefix_distribution(self) -> list[dict[str, float]]:
        """Probabilities of the first characters. After a short segment they continue into the next one."""
        slots: list[dict[str, float]] = []
        for segment in (self, *self.rest_of_row[:2]):
            if segment.words:
                certain_slots = ({character: 1.0} for character in segment.text[:14])
                slots += [*(segment.words[0].prefix_distribution or certain_slots), {" ": 1.0}]
            if len(segment.text) > 8:
                break
        return slots


def compute_row_height(segments: Sequence[TextSegment]) -> float:
    """Return the median height of the segments with words, as a positive fraction of the page's width."""
    heights = [segment.bottom - segment.top for segment in segments if segment.words]
    return median(heights or [0.0]) or _DEFAULT_ROW_HEIGHT


def split_page(page: Page, page_index: int, mirrored: bool) -> list[TextSegment]:
    """Return the segments of `page` row by row. With `mirrored`, each row runs from right to left."""
    rows: list[list[TextSegment]] = []
    for line in page.lines:
        for words, raw, crossed_out in _split_line(line):
            box = get_enclosing_box([word.box for word in words] + crossed_out or [line.box])
            segment = _create_segment(page, Region(page_index, box), mirrored, words, raw, bool(crossed_out))
            segment.kind = _classify_words(words, line)
            if rows and len(rows[-1]) < MAX_ROW_SEGMENTS and _extends_row(rows[-1], segment):
                rows[-1].append(segment)
            else:
                rows.append([segment])
    rows = _merge_insertions(rows)
    for row in rows:
        row.sort(key=lambda segment: segment.left)
        for index, segment in enumerate(row):
            segment.starts_row, segment.rest_of_row = index == 0, row[index + 1 :]
    return [segment for row in rows for segment in row]


def create_figure_segments(page: Page, page_index: int, mirrored: bool) -> list[TextSegment]:
    """Return a segment with no words for each figure of `page`."""
    regions = (Region(page_index, box) for box in page.figures)
    return [
        replace(_create_segment(page, region, mirrored, [], "", False), kind="figure") for region in regions
    ]


def _split_line(line: Line) -> Iterator[tuple[list[Word], str, list[Box]]]:
    """Split at wide gaps, between choices, and between print and handwriting.

    Yields each group's words, raw text and crossed-out boxes.
    """
    groups: list[list[Word]] = [[]]
    has_print = sum(word.is_printed for word in line.words) > 1
    for word in line.words:
        changes_kind = has_print and len(groups[-1]) > 1 and word.is_printed != groups[-1][-1].is_printed
        if groups[-1] and (word.prefix_distribution or changes_kind or _is_next_choice(groups[-1], word)):
            groups.append([])
        groups[-1].append(word)
    crossed_out: list[list[Box]] = [[] for _ in groups]
    for box in line.crossed_out:
        distances = [
            min((abs(word.box[0] - box[0]) + abs(word.box[1] - box[1]) for word in group), default=0)
            for group in groups
        ]
        crossed_out[distances.index(min(distances))].append(box)
    raw_words, start = line.raw.split(), 0
    for group, boxes in zip(groups, crossed_out, strict=True):
        if len(raw_words) == len(line.words):
            raw = " ".join(raw_words[start : start + len(group)])
        else:
            raw = line.raw if len(groups) == 1 else " ".join(word.text for word in group)
        yield group, raw, boxes
        start += len(group)


def _classify_words(words: Sequence[Word], line: Line) -> LineKind:
    """Return the kind of most characters of `words`, which are part of `line`."""
    if not (words and any(word.is_printed for word in line.words)):
        return line.kind
    balance = sum(len(word.text) * (1 if word.is_printed else -1) for word in words)
    return "printed" if balance > 0 else "handwritten"


def _is_next_choice(preceding_words: Sequence[Word], word: Word) -> bool:
    """Whether `word` is a number that follows a complete choice such as `1. B`."""
    return bool(
        _NUMBER_LABEL.match(word.text)
        and NUMBERED_CHOICE.fullmatch(" ".join(preceding.text for preceding in preceding_words))
    )


def _create_segment(
    page: Page, region: Region, mirrored: bool, words: list[Word], raw: str, has_crossed_out: bool
) -> TextSegment:
    size = page.width, page.height
    left, top, right, bottom = rotate_box(region.box, size, page.rotation)
    width, height = size[::-1] if page.rotation % 2 else size
    if mirrored:
        left, right = width - right, width - left
    edges = (left / width, top / width, right / width, bottom / width)
    return TextSegment(region, words, raw, has_crossed_out, *edges, center_y=(top + bottom) / 2 / height)


def _extends_row(row: Sequence[TextSegment], segment: TextSegment) -> bool:
    """Whether `segment` is level with the last segment of `row`, and is above or below none of them."""
    last = row[-1]
    overlap = min(last.bottom, segment.bottom) - max(last.top, segment.top)
    return overlap > 0.2 * min(last.bottom - last.top, segment.bottom - segment.top) and all(
        max(segment.left - other.right, other.left - segment.right) >= -_MAX_ROW_OVERLAP for other in row
    )


def _merge_insertions(rows: list[list[TextSegment]]) -> list[list[TextSegment]]:
    """Move up to three small words that are written just above a line into that line."""
    merged = set()
    for row, next_row in pairwise(rows):
        insertion = row[0]
        for target in next_row if len(row) == 1 else ():
            height = target.bottom - target.top
            is_within = target.left + 2 * height < insertion.left and insertion.right < target.right + height
            is_close = insertion.bottom > target.top and insertion.bottom - insertion.top < 0.8 * height
            is_small = 0 < len(insertion.words) <= 3 < len(target.words)
            if is_small and is_within and is_close and insertion.kind == target.kind:
                offset = insertion.left - target.left
                index = round(len(target.words) * offset / (target.right - target.left))
                target.words[index:index] = insertion.words
                box = get_enclosing_box([target.region.box, insertion.region.box])
                target.region = Region(target.region.page, box)
                merged.add(insertion)
                break
    return [row for row in rows if row[0] not in merged]
