"""Put the text segments of a booklet in the order in which they were written."""

import re
from collections.abc import Sequence

from inkgrade.document import Page
from inkgrade.extraction.segments import NUMBERED_CHOICE, TextSegment, create_figure_segments, split_page
from inkgrade.reading.script.direction import is_right_to_left

_MAX_CHOICE_COLUMNS = 12


def collect_segments(pages: Sequence[Page]) -> list[TextSegment]:
    """Return the segments and figures of `pages` in reading order."""
    right_to_left_length = sum(len(page.text) for page in pages if is_right_to_left(page.script))
    mirrored = 2 * right_to_left_length > sum(len(page.text) for page in pages)
    segments: list[TextSegment] = []
    for page_index, page in enumerate(pages):
        page_segments = _order_by_column(split_page(page, page_index, mirrored))
        segments += _insert_figures(page_segments, create_figure_segments(page, page_index, mirrored))
    return segments


def _insert_figures(segments: list[TextSegment], figures: list[TextSegment]) -> list[TextSegment]:
    """Insert each of `figures` before the first row that starts below its center."""
    pending = sorted(figures, key=lambda figure: -figure.center_y)
    merged = []
    for segment in segments:
        while pending and segment.starts_row and 2 * segment.top > pending[-1].top + pending[-1].bottom:
            merged.append(pending.pop())
        merged.append(segment)
    return merged + pending[::-1]


def _order_by_column(segments: list[TextSegment]) -> list[TextSegment]:
    """Order choices that are numbered down two or more columns by column, and not by row."""
    before: list[TextSegment] = []
    after: list[TextSegment] = []
    for _ in range(_MAX_CHOICE_COLUMNS - 1):
        split = _split_first_column(segments)
        if split is None:
            break
        first_column, segments, below = split
        before, after = before + first_column, below + after
    return before + segments + after


def _split_first_column(
    segments: list[TextSegment],
) -> tuple[list[TextSegment], list[TextSegment], list[TextSegment]] | None:
    """Return the segments up to the end of the first column, the other columns, and the text below them.

    Rows are cut at the column boundary. Returns None if the segments do not form columns.
    """
    starts = [index for index, segment in enumerate(segments) if _is_column_start(segment)]
    # A column of printed brackets is read as the same number, 1, in each row.
    numbers = {re.findall(r"\d+", segments[index].text + " 0")[0] for index in starts}
    if len(numbers) < max(2, 0.6 * len(starts)):
        return None
    if 2 * sum(_continues_numbering(segments, index) for index in starts) >= len(starts):
        return None
    boundary = min(segments[index].left for index in starts) - 0.02
    top, bottom = segments[starts[0]].top, segments[starts[-1]].bottom
    right_side = {s for s in segments if s.left > boundary and s.bottom > top and s.top < bottom}
    left_side = [segment for segment in segments if segment not in right_side]
    if not left_side:
        return None
    row_continuations = {following for segment in right_side for following in segment.rest_of_row}
    for segment in right_side - row_continuations:
        segment.starts_row = True
    for segment in left_side:
        segment.rest_of_row = [other for other in segment.rest_of_row if other not in right_side]
    # The first column may extend below the others.
    end = next((i for i, s in enumerate(left_side) if s.top > bottom and len(s.text) > 8), len(left_side))
    return left_side[:end], [segment for segment in segments if segment in right_side], left_side[end:]


def _is_column_start(segment: TextSegment) -> bool:
    """Whether `segment` is a numbered choice in the middle of a row."""
    texts = (segment.text, " ".join(part.text for part in (segment, *segment.rest_of_row[:1])))
    return not segment.starts_row and any(map(NUMBERED_CHOICE.fullmatch, texts))


def _continues_numbering(segments: Sequence[TextSegment], index: int) -> bool:
    """Whether the number at `index` is one more than the number before it, as when rows are numbered."""
    text = " ".join(segment.text for segment in segments[max(0, index - 2) : index + 1])
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    return len(numbers) > 1 and numbers[-1] == numbers[-2] + 1
