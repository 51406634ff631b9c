"""Derive the allowed paths through a real booklet from the pages, opening and closing of each answer.

The labels do not name lines, so they only restrict the paths, and training sums over those that remain.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from inkgrade.common.pixels import Array
from inkgrade.extraction.reading_order import collect_segments
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence.booklet import encode_booklet
from inkgrade.extraction.sequence.states import BODY_ROLES, LABEL_ROLES, NON_ANSWER_ROLES, Role
from inkgrade.extraction.sequence.topics import normalize_text
from inkgrade.training.extraction.examples import Example, create_example
from inkgrade.training.extraction.real_booklets import AnswerPosition, RealBooklet

_MIN_SIMILARITY = 66  # out of 100
_MIN_ANCHOR_LENGTH = 8  # characters; a shorter text matches by chance
_MAX_LABEL_DISTANCE = 3  # segments between a label and the opening words
_MIN_BODY_LENGTH = 18  # characters; a shorter segment inside an answer may be noise
_HEADER_SEGMENT_COUNT = 12


class _Visit(NamedTuple):
    """Consecutive pages of one answer, with the segments of its opening and closing if they were found."""

    state: int
    pages: list[int]
    opening: int | None
    closing: int | None


def create_real_example(booklet: RealBooklet) -> Example | None:
    """Return None if no ink remains without the test pages."""
    booklet = _remove_test_pages(booklet)
    segments = collect_segments(booklet.pages)
    state_by_id = {question.id: state for state, question in enumerate(booklet.questions, 1)}
    visits = _list_visits(booklet.positions, segments, state_by_id)
    if not visits:
        return None
    unlocated = [state_by_id[position.question] for position in booklet.positions if not position.pages]
    transitions = np.eye(len(state_by_id) + 1, dtype=bool)
    for source, target in pairwise([0, *(visit.state for visit in visits)]):
        transitions[source, target] = True
    transitions[unlocated] = transitions[:, unlocated] = True
    allowed = _allow_roles(visits, segments, len(transitions))
    allowed[:, unlocated] = True
    return create_example(encode_booklet(booklet.pages, segments, booklet.questions), allowed, transitions)


def _remove_test_pages(booklet: RealBooklet) -> RealBooklet:
    """Also remove the pages that only continue an answer which starts on a test page."""
    removed = set(booklet.test_pages)
    intact = [
        position for position in booklet.positions if position.pages and position.pages[0] not in removed
    ]
    answered_pages = {page for position in booklet.positions for page in position.pages}
    removed |= answered_pages - {page for position in intact for page in position.pages}
    new_indexes = {old: new for new, old in enumerate(sorted(set(range(len(booklet.pages))) - removed))}
    positions = [position for position in booklet.positions if not position.pages]
    for position in booklet.positions:
        if pages := tuple(new_indexes[page] for page in position.pages if page in new_indexes):
            opening = "" if position.pages[0] in removed else position.opening
            closing = "" if position.pages[-1] in removed else position.closing
            positions.append(position._replace(pages=pages, opening=opening, closing=closing))
    return booklet._replace(pages=[booklet.pages[index] for index in new_indexes], positions=positions)


def _list_visits(
    positions: Sequence[AnswerPosition], segments: Sequence[TextSegment], state_by_id: dict[str, int]
) -> list[_Visit]:
    """Return the visits in the order of the booklet. Without an opening, the order of `positions` decides."""
    inked_pages = {segment.region.page for segment in segments}
    keyed_visits: list[tuple[tuple[int, bool, int], _Visit]] = []
    latest_openings: dict[int, int] = {}  # by page
    for position in positions:
        pages = [page for page in position.pages if page in inked_pages]
        runs = (
            [run.tolist() for run in np.split(pages, np.flatnonzero(np.diff(pages) > 1) + 1)] if pages else []
        )
        for run in runs:
            opening = _find_text(position.opening, segments, run[0], is_end=False) if run is runs[0] else None
            closing = _find_text(position.closing, segments, run[-1], is_end=True)
            if opening is not None:
                latest_openings[run[0]] = opening
            key = run[0], len(run) > 1, latest_openings.get(run[0], -1)
            keyed_visits.append((key, _Visit(state_by_id[position.question], run, opening, closing)))
    return [visit for _, visit in sorted(keyed_visits, key=lambda item: item[0])]


def _find_text(text: str, segments: Sequence[TextSegment], page: int, is_end: bool) -> int | None:
    """Return the index of the segment on `page` in which `text` starts, or ends if `is_end`."""
    owners, page_text = [], ""
    for index, segment in enumerate(segments):
        if segment.region.page == page:
            letters = normalize_text(segment.text).replace(" ", "")
            owners += [index] * len(letters)
            page_text += letters
    query = normalize_text(text).replace(" ", "")
    if not _MIN_ANCHOR_LENGTH <= len(query) < len(page_text):
        return None
    match = fuzz.partial_ratio_alignment(query, page_text, score_cutoff=_MIN_SIMILARITY)
    if match is None:
        return None
    # The alignment may overshoot by a few characters.
    inset = min(4, (match.dest_end - match.dest_start) // 2)
    return owners[match.dest_end - 1 - inset if is_end else match.dest_start + inset]


def _allow_roles(visits: Sequence[_Visit], segments: Sequence[TextSegment], state_count: int) -> Array:
    indexes = np.arange(len(segments))
    pages = np.array([segment.region.page for segment in segments])
    page_ranks = indexes - np.searchsorted(pages, pages)
    is_prose = np.array(
        [
            len(s.text) >= _MIN_BODY_LENGTH and s.kind != "printed" and 0.15 < s.center_y < 0.85
            for s in segments
        ]
    )
    allowed = np.zeros((len(segments), state_count, len(Role)), bool)
    allowed[..., NON_ANSWER_ROLES] = True
    allowed[-1, np.arange(state_count) != visits[-1].state] = False
    for visit in visits:
        is_inside = np.isin(pages, visit.pages)
        may_start = pages == visit.pages[0]
        if visit.opening is not None:
            is_inside &= indexes >= visit.opening - _MAX_LABEL_DISTANCE
            may_start &= is_inside & (indexes <= visit.opening)
        closing = visit.closing if (visit.closing or 0) >= (visit.opening or 0) else None
        if closing is not None:
            is_inside &= indexes <= closing + _MAX_LABEL_DISTANCE
        may_repeat_label = is_inside & (pages > visit.pages[0]) & (page_ranks < _HEADER_SEGMENT_COUNT)
        allowed[may_start | may_repeat_label, visit.state, LABEL_ROLES] = True
        allowed[is_inside, visit.state, BODY_ROLES] = True

        first = (
            visit.opening if visit.opening is not None else np.searchsorted(pages, visit.pages[0], "right")
        )
        last = closing if closing is not None else np.searchsorted(pages, visit.pages[-1]) - 1
        is_certain = is_prose & (indexes >= first) & (indexes <= last)
        is_certain[[index for index in (visit.opening, closing) if index is not None]] = True
        allowed[is_certain, :, NON_ANSWER_ROLES] = allowed[is_certain, :, Role.PRINTED_LABEL] = False
    return allowed
