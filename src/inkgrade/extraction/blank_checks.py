"""The conditions for reporting a question as not attempted, which apply to the output of any extractor."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median, median_low
from typing import NamedTuple

from inkgrade.common.geometry import Box, is_center_inside, rotate_box
from inkgrade.document import Answer, Page, UnassignedRegion
from inkgrade.extraction.labels import parse_label
from inkgrade.messages import Message

_MIN_LEGIBLE_CONFIDENCE = 0.35
_MIN_LINE_FRACTION = 0.4  # of the page's width
_MIN_GAP_RATIO = 1.8  # the distance between two rows, over the booklet's usual distance
_MAX_PITCH_RATIO = 1.6  # caps the usual distance, in row heights, where every answer is one row
_MIN_UNUSED_PAGE_FRACTION = 0.3  # below an answer that seems to continue on the next page
# A bullet or the label of a sub-point, such as `b)` or `(ii)`, continues an answer.
_LIST_ITEM = re.compile(r"\s*(?:[-+*•→=>]|\(?(?:[a-h]|[ivx]{1,4})\s?[.)]\s)")


class _Row(NamedTuple):
    """One row of an answer. `center` and `height` are fractions of the upright page's height."""

    page: int
    center: float
    height: float
    text: str


def is_illegible(page: Page) -> bool:
    return len(page.lines) > 2 and page.confidence < _MIN_LEGIBLE_CONFIDENCE


def add_blank_doubts(
    answers: Sequence[Answer],
    unassigned_regions: Sequence[UnassignedRegion],
    pages: Sequence[Page],
    improbable_ids: Collection[str] = (),
) -> list[Answer]:
    """Add a doubt to each empty answer that some writing may belong to, and to the answer with that writing.

    `answers` are in the order of the key. A gap inside an answer casts no doubt on the questions in
    `improbable_ids`, which the extractor found very unlikely to start anywhere.
    """
    answers = list(answers)
    blank_indexes = [index for index, answer in enumerate(answers) if _is_blank(answer)]
    if not blank_indexes:
        return answers
    if doubt := _find_booklet_doubt(unassigned_regions, pages):
        return [replace(answer, doubts=(doubt,)) if _is_blank(answer) else answer for answer in answers]
    probable_indexes = [index for index in blank_indexes if answers[index].question not in improbable_ids]
    suspects = [
        *_find_embedded_labels(answers, blank_indexes, pages),
        *_find_unlabeled_paragraphs(answers, probable_indexes, pages),
    ]
    extent_doubt = Message("extraction.uncertain_extent")
    for blank_index, host_index, page_index in suspects:
        doubt = Message("extraction.possible_answer", page_number=page_index + 1)
        answers[blank_index] = replace(answers[blank_index], doubts=answers[blank_index].doubts or (doubt,))
        if extent_doubt not in (host := answers[host_index]).doubts:
            answers[host_index] = replace(host, doubts=(*host.doubts, extent_doubt))
    return answers


def _is_blank(answer: Answer) -> bool:
    return not (answer.text or answer.regions or answer.doubts)


def _find_booklet_doubt(unassigned_regions: Sequence[UnassignedRegion], pages: Sequence[Page]) -> str | None:
    for unassigned in unassigned_regions:
        if unassigned.kind == "unassigned":
            return Message("extraction.unassigned_writing", page_number=unassigned.region.page + 1)
    for page_number, page in enumerate(pages, 1):
        if is_illegible(page) or _has_illegible_line(page):
            return Message("extraction.illegible_page", page_number=page_number)
        if page.unread_areas:
            return Message("extraction.possible_answer", page_number=page_number)
    return None


def _has_illegible_line(page: Page) -> bool:
    """Whether a line that is long enough to be an answer was not recognized, so its label may be lost."""
    return any(
        line.confidence < _MIN_LEGIBLE_CONFIDENCE
        and not line.crossed_out
        and max(line.box[2] - line.box[0], line.box[3] - line.box[1])
        > _MIN_LINE_FRACTION * min(page.width, page.height)
        for line in page.lines
    )


def _find_embedded_labels(
    answers: Sequence[Answer], blank_indexes: Sequence[int], pages: Sequence[Page]
) -> Iterator[tuple[int, int, int]]:
    """Yield (blank, host, page) indexes where a label such as `28.` is inside a line, as on a spread."""
    index_by_label = {parse_label(answers[index].question): index for index in blank_indexes}
    for page_index, page in enumerate(pages):
        for word in (word for line in page.lines for word in line.words[1:-1]):
            blank_index = index_by_label.get(parse_label(word.text)) if word.text[-1:] in ".)" else None
            if blank_index is None or not any(map(str.isdigit, word.text)):
                continue
            for host_index, answer in enumerate(answers):
                if is_center_inside(
                    word.box, [item.box for item in answer.regions if item.page == page_index]
                ):
                    yield blank_index, host_index, page_index


def _find_unlabeled_paragraphs(
    answers: Sequence[Answer], blank_indexes: Sequence[int], pages: Sequence[Page]
) -> Iterator[tuple[int, int, int]]:
    """Yield (blank, host, page) indexes where the rows of an answer resume after a clear gap."""
    rows_by_index = {index: rows for index, item in enumerate(answers) if (rows := _list_rows(item, pages))}
    if not rows_by_index:
        return
    centers_by_page = defaultdict(list)
    for rows in rows_by_index.values():
        for row in rows:
            centers_by_page[row.page].append(row.center)
    row_height = median(row.height for rows in rows_by_index.values() for row in rows)
    pitches = [
        second.center - first.center
        for rows in rows_by_index.values()
        for first, second in pairwise(rows)
        if first.page == second.page
    ]
    # Few pitches may all be gaps.
    pitch = median_low(pitches) if len(pitches) > 4 else min([*pitches, _MAX_PITCH_RATIO * row_height])
    for host_index, rows in rows_by_index.items():
        for first, second in pairwise(rows):
            if first.page == second.page:
                has_gap = second.center - first.center > _MIN_GAP_RATIO * max(pitch, row_height)
            else:
                has_gap = max(centers_by_page[first.page]) < 1 - _MIN_UNUSED_PAGE_FRACTION
            continues_list = first.text.endswith(":") or _LIST_ITEM.match(second.text)
            if has_gap and not continues_list and not _has_ink_between(first, second, pages):
                yield from ((blank_index, host_index, second.page) for blank_index in blank_indexes)
                break


def _has_ink_between(first: _Row, second: _Row, pages: Sequence[Page]) -> bool:
    """Whether a figure, or a line such as a crossed-out one, separates the two rows."""
    start, end = (
        (first.page, first.center + first.height / 2),
        (second.page, second.center - second.height / 2),
    )
    for index in {first.page, second.page}:
        page = pages[index]
        boxes = [*page.figures, *(line.box for line in page.lines if first.page == second.page)]
        if any(start < (index, _measure_row(box, page)[0]) < end for box in boxes):
            return True
    return False


def _list_rows(answer: Answer, pages: Sequence[Page]) -> list[_Row]:
    """Return the legible rows of `answer`, from the top of its first page."""
    rows: list[_Row] = []
    for page_index in sorted({region.page for region in answer.regions}):
        page = pages[page_index]
        regions = [region.box for region in answer.regions if region.page == page_index]
        lines = [
            line
            for line in page.lines
            if line.confidence >= _MIN_LEGIBLE_CONFIDENCE
            and any(is_center_inside(word.box, regions) for word in line.words)
        ]
        for center, height, text in sorted((*_measure_row(line.box, page), line.text) for line in lines):
            if not rows or rows[-1].page != page_index or center - rows[-1].center > height / 2:
                rows.append(_Row(page_index, center, height, text))
    return rows


def _measure_row(box: Box, page: Page) -> tuple[float, float]:
    _, top, _, bottom = rotate_box(box, (page.width, page.height), page.rotation)
    page_height = page.width if page.rotation % 2 else page.height
    return (top + bottom) / 2 / page_height, (bottom - top) / page_height
