"""Compute one student's statuses and total by the rules of the key."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from inkgrade.marking.question import Key, Question
from inkgrade.messages import Message

Status: TypeAlias = Literal["auto", "review", "confirmed", "blank", "excess", "dropped", "absent"]

NEAR_PASS_DOUBT = Message("marking.near_pass_mark")
_NEAR_PASS_FRACTION = 0.03  # of the exam's marks; the margin is at least one mark


class ScoredAttempt(NamedTuple):
    """One answer. A question that was answered twice has two attempts."""

    question: str  # its id in the key
    status: Status  # auto, review, blank, confirmed or absent; never a status from `compute_total`
    marks: float  # the teacher's mark if confirmed, otherwise the proposed mark


@dataclass(frozen=True)
class StudentTotal:
    # For each attempt: its own status, or excess, dropped, or review (an auto mark near the pass mark).
    statuses: tuple[Status, ...]
    marks: dict[str, float | None]  # by question id; None if pending, excess, dropped or absent
    question_statuses: dict[str, Status]
    total: float | None  # None while any answer is pending, and for an absent student
    provisional: float  # the total if every proposal were accepted
    pending: int  # the number of attempts in review
    absent: bool
    near_pass: bool


class _MarkRange(NamedTuple):
    """Bounds on a mark over all possible decisions on pending attempts, and its proposed value."""

    low: float
    high: float
    proposed: float


def compute_total(key: Key, attempts: Sequence[ScoredAttempt]) -> StudentTotal:
    """A question without an attempt is blank. A student without any attempt is absent.

    With paper sets, `key` is that of the student's set, from `Key.select_set`.
    """
    if all(attempt.status == "absent" for attempt in attempts):
        ids = [question.id for question in key.questions]
        return StudentTotal(
            statuses=tuple(attempt.status for attempt in attempts),
            marks=dict.fromkeys(ids),
            question_statuses=dict.fromkeys(ids, "absent"),
            total=None,
            provisional=0.0,
            pending=0,
            absent=True,
            near_pass=False,
        )
    total = _sum_attempts(key, attempts, near_pass=False)
    margin = max(1, _NEAR_PASS_FRACTION * key.maximum)
    if key.pass_mark is None or abs(total.provisional - key.pass_mark) > margin:
        return total
    is_failing = total.provisional < key.pass_mark
    reviewed = [
        attempt._replace(status="review") if _can_change_outcome(key, attempt, is_failing) else attempt
        for attempt in attempts
    ]
    return _sum_attempts(key, reviewed, near_pass=True)


def _can_change_outcome(key: Key, attempt: ScoredAttempt, is_failing: bool) -> bool:
    """True of an automatic free-text mark and, for a failing student, of any automatic mark below full."""
    question = key.find_question(attempt.question)
    if attempt.status != "auto" or question is None:
        return False
    return question.is_free_text or (is_failing and attempt.marks < question.marks)


def _sum_attempts(key: Key, attempts: Sequence[ScoredAttempt], near_pass: bool) -> StudentTotal:
    statuses: list[Status] = ["dropped"] * len(attempts)
    indices_by_question: dict[str, list[int]] = {}
    for index, attempt in enumerate(attempts):
        indices_by_question.setdefault(attempt.question, []).append(index)
    marks: dict[str, float | None] = dict.fromkeys(question.id for question in key.questions)
    question_statuses: dict[str, Status] = dict.fromkeys(marks, "dropped")
    provisional = 0.0
    for alternatives, best in key.pools:
        ranges = []
        for parts in alternatives:
            part_ranges = []
            for question in parts:
                indices = indices_by_question.get(question.id, [])
                mark_range, status = _resolve_attempts(attempts, indices, question, statuses)
                question_statuses[question.id] = status
                marks[question.id] = None if status == "review" else mark_range.proposed
                part_ranges.append(mark_range)
            ranges.append(_add_ranges(part_ranges))
        attempted = [
            index
            for index, parts in enumerate(alternatives)
            if any(question_statuses[question.id] != "blank" for question in parts)
        ]
        # An alternative that was not attempted must not displace a negative mark.
        provisional += sum(sorted(ranges[index].proposed for index in attempted)[-best:])
        for dominated in _find_dominated([ranges[index] for index in attempted], best):
            for question in alternatives[attempted[dominated]]:
                if question_statuses[question.id] != "blank":
                    marks[question.id], question_statuses[question.id] = None, "excess"
                    for index in indices_by_question[question.id]:
                        statuses[index] = "excess"
    provisional = round(provisional, 6) or 0.0  # never -0.0
    if key.round_up:
        provisional = float(math.ceil(provisional))
    pending = statuses.count("review")
    return StudentTotal(
        statuses=tuple(statuses),
        marks=marks,
        question_statuses=question_statuses,
        total=None if pending else provisional,
        provisional=provisional,
        pending=pending,
        absent=False,
        near_pass=near_pass,
    )


def _add_ranges(ranges: list[_MarkRange]) -> _MarkRange:
    return ranges[0] if len(ranges) == 1 else _MarkRange(*map(sum, zip(*ranges, strict=True)))


def _resolve_attempts(
    attempts: Sequence[ScoredAttempt], indices: list[int], question: Question, statuses: list[Status]
) -> tuple[_MarkRange, Status]:
    """Set `statuses` at `indices`, the attempts at one question. Return the question's range and status."""
    attempted = []
    for index in indices:
        statuses[index] = attempts[index].status
        if statuses[index] not in ("blank", "absent"):
            attempted.append(index)
    if not attempted:
        return _MarkRange(0.0, 0.0, 0.0), "blank"
    ranges = [
        _MarkRange(question.min_marks, question.marks, mark)
        if status == "review"
        else _MarkRange(mark, mark, mark)
        for _, status, mark in (attempts[index] for index in attempted)
    ]
    if len(ranges) == 1:
        return ranges[0], statuses[attempted[0]]
    for dominated in _find_dominated(ranges, 1):
        statuses[attempted[dominated]] = "excess"
    remaining = [statuses[index] for index in attempted if statuses[index] != "excess"]
    return _MarkRange(*map(max, zip(*ranges, strict=True))), "review" if "review" in remaining else remaining[
        0
    ]


def _find_dominated(ranges: Sequence[_MarkRange], best: int) -> list[int]:
    """Return the indices of `ranges` that cannot raise the sum of the `best` highest. Ties go by order."""
    order = sorted(range(len(ranges)), key=lambda index: (-ranges[index].low, index))
    if len(order) <= best:
        return []
    threshold = ranges[order[best - 1]].low
    return [index for index in order[best:] if ranges[index].high <= threshold]
