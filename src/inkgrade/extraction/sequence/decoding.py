"""Decode a booklet with the sequence model, under the grader's constraints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from inkgrade.common.geometry import get_box_center, is_center_inside
from inkgrade.common.pixels import Array
from inkgrade.document import Region
from inkgrade.extraction.constraints import Constraint, NotAnAnswer, QuestionStart
from inkgrade.extraction.segments import TextSegment
from inkgrade.extraction.sequence.booklet import EncodedBooklet
from inkgrade.extraction.sequence.crf import BestPath, Lattice
from inkgrade.extraction.sequence.network import compute_scores
from inkgrade.extraction.sequence.states import (
    ANSWER_ROLES,
    LABEL_ROLES,
    NON_ANSWER_ROLES,
    Order,
    Role,
)

_RESTART_PENALTY = 5.0  # log-odds
_START_TOLERANCE = 3  # segments; a nearer start is a rival boundary and not a restart
_DECODING_PASS_COUNT = 3
_PRINTED_ROLES = [Role.PRINTED_LABEL, Role.PRINTED_TEXT]
_MIN_SENTENCE_WORD_COUNT = 4


@dataclass(frozen=True)
class Decoding:
    booklet: EncodedBooklet
    path: BestPath
    role_probabilities: Array  # shaped (segments, states, roles)
    forced_starts: frozenset[int]  # the indexes of the segments that a QuestionStart names
    excluded: frozenset[int]  # the indexes of the segments that a NotAnAnswer covers

    @cached_property
    def first_state(self) -> int:
        """The state of the first answer in the booklet, or 0 if it has none."""
        return next(filter(None, self.path.states), 0)

    @cached_property
    def answer_probabilities(self) -> Array:
        """The probability that each segment is part of each state's answer."""
        probabilities: Array = self.role_probabilities[..., ANSWER_ROLES].sum(axis=2)
        return probabilities

    @cached_property
    def start_probabilities(self) -> Array:
        """The probability that each segment starts each state."""
        probabilities: Array = self.role_probabilities[..., LABEL_ROLES].sum(axis=2)
        return probabilities


def decode_booklet(
    booklet: EncodedBooklet, weights: Mapping[str, Array], constraints: Sequence[Constraint]
) -> Decoding:
    """A constraint is ignored if its question is not in the key, or its page has no segments."""
    segments = booklet.segments
    state_by_id = {question.id: state for state, question in enumerate(booklet.questions, 1)}
    forced_states = {
        index: state_by_id[constraint.question]
        for constraint in constraints
        if isinstance(constraint, QuestionStart)
        and constraint.question in state_by_id
        and (index := _find_start_segment(segments, constraint.region)) is not None
    }
    excluded = frozenset(
        index
        for constraint in constraints
        if isinstance(constraint, NotAnAnswer)
        for index in _find_segments(segments, constraint.region)
    )
    scores, start_logits = compute_scores(weights, booklet.segment_features, booklet.state_features)
    allowed = np.ones((*scores.shape[:2], len(Role)), bool)
    allowed[list(excluded), :, : NON_ANSWER_ROLES.start] = False
    allowed[:, list(forced_states.values()), LABEL_ROLES] = False
    for index, state in forced_states.items():
        allowed[index] = False
        allowed[index, state, Role.PRINTED_LABEL] = index in excluded or segments[index].kind == "printed"
        allowed[index, state, Role.WRITTEN_LABEL] = index not in excluded
    path = Lattice(scores, booklet.orders, allowed).find_best_path()
    if not _is_printed_paper(segments, path):
        # Text that was classified as print is then a header or neat handwriting.
        allowed[..., _PRINTED_ROLES] = False
        for index in excluded & forced_states.keys():
            allowed[index, forced_states[index], Role.PRINTED_LABEL] = True
    if len(booklet.questions) == 1 and not forced_states:
        # The only question needs no label, so a `1.` below its first sentences starts a list.
        allowed[[index for index in _find_leading_sentences(segments, path) if index not in excluded], 0] = (
            False
        )
    lattice, path = _discourage_restarts(scores, start_logits, booklet.orders, allowed)
    return Decoding(
        booklet,
        path,
        lattice.compute_marginals().roles,
        frozenset(forced_states),
        excluded,
    )


def _discourage_restarts(
    scores: Array, start_logits: Array, orders: Array, allowed: Array
) -> tuple[Lattice, BestPath]:
    """Students seldom return to a question, but the CRF's state does not remember the answered ones.

    So each question keeps its clearest start on the best path, and its other starts are penalized. The
    returned lattice has half of the penalty, because the kept start may itself be the wrong one.
    """
    penalties = np.zeros_like(scores)
    restart_columns = [len(Role) + order for order in Order if order != Order.SAME]
    for _ in range(_DECODING_PASS_COUNT):
        path = Lattice(scores - penalties, orders, allowed).find_best_path()
        states = np.array(path.states)
        entries = np.flatnonzero(np.diff(states, prepend=0))
        is_restart = np.zeros(scores.shape[:2], bool)
        for index in sorted(entries, key=lambda index: start_logits[index, states[index]]):
            is_restart[:, states[index]] = np.abs(np.arange(len(states)) - index) > _START_TOLERANCE
        penalties[..., restart_columns] = _RESTART_PENALTY * is_restart[..., None]
        if len(entries) == len(set(states[entries])):
            break
    return Lattice(scores - penalties / 2, orders, allowed), path


def _is_printed_paper(segments: Sequence[TextSegment], path: BestPath) -> bool:
    pairs = zip(segments, path.roles, strict=True)
    has_print = any(segment.kind == "printed" and role in _PRINTED_ROLES for segment, role in pairs)
    return has_print and Role.PRINTED_LABEL in path.roles


def _find_leading_sentences(segments: Sequence[TextSegment], path: BestPath) -> list[int]:
    """Return the handwritten sentences that precede the first answer on its page."""
    start = next((index for index, state in enumerate(path.states) if state), 0)
    return [
        index
        for index, segment in enumerate(segments[:start])
        if segment.region.page == segments[start].region.page
        and segment.kind == "handwritten"
        and len(segment.words) >= _MIN_SENTENCE_WORD_COUNT
    ]


def _find_segments(segments: Sequence[TextSegment], region: Region) -> list[int]:
    return [
        index
        for index, segment in enumerate(segments)
        if segment.region.page == region.page and is_center_inside(segment.region.box, [region.box])
    ]


def _find_start_segment(segments: Sequence[TextSegment], region: Region) -> int | None:
    if covered := _find_segments(segments, region):
        return covered[0]
    x, y = get_box_center(region.box)

    def compute_distance(index: int) -> float:
        left, top, right, bottom = segments[index].region.box
        return float(np.hypot(max(left - x, 0, x - right), max(top - y, 0, y - bottom)))

    on_page = (index for index, segment in enumerate(segments) if segment.region.page == region.page)
    return min(on_page, key=compute_distance, default=None)
